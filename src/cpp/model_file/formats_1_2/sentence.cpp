#include <cmath>

#include "model_file/formats_1_2/estimators.hpp"

namespace pytsvm::model_file {
namespace {

// Rounded up, so that the printed figure is true as well.
std::string percent_up(double bound) {
  const long per_percent = bound >= 0.01 ? 10 : 1000;
  const double steps = 100.0 * static_cast<double>(per_percent);
  long count = std::lround(bound * steps);
  if (static_cast<double>(count) / steps < bound) ++count;
  return std::to_string(count / per_percent) + "." +
         std::to_string(per_percent + count % per_percent).substr(1) + "%";
}

// For a file that holds no sentence, as none in format 1 does. All of those limit a classifier's
// error. Where Python names the chief conditions, this gives every assumption.
std::string sentence_from_figures(const Certificate& certificate, const Entry& details) {
  std::string sentence = "With probability at least 1 - " + Value(certificate.delta).text() +
                         ", this " + details.at("model").text() + " misclassifies at most " +
                         percent_up(certificate.risk_bound) + " of new rows (" +
                         certificate.method + " bound), provided that all of the following holds.";
  for (const std::string& assumption : certificate.assumptions) sentence += " " + assumption;
  if (details.at("predicts_one_class").flag()) {
    sentence += " Note that the model predicts one class for every given row.";
  }
  if (certificate.risk_bound >= details.at("majority_error").number()) {
    sentence += " Note that this bound is no better than always predicting the commonest class.";
  }
  return sentence;
}

}  // namespace

Certificate read_certificate(const Entry& entry) {
  if (entry.type() != "Certificate") entry.refuse("is not a certificate");
  const Entry fields = entry.at("fields", "its certificate");
  Certificate certificate = read_certificate_fields(fields);
  certificate.sentence = entry.has("sentence")
                             ? entry.at("sentence").text()
                             : sentence_from_figures(certificate, fields.at("details"));
  return certificate;
}

}  // namespace pytsvm::model_file
