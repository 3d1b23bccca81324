#include <doctest/doctest.h>

#include <fstream>
#include <iterator>
#include <set>

#include "model_files.hpp"
#include "pytsvm/regressor.hpp"
#include "sample.hpp"

namespace pytsvm::test {
namespace {

namespace fs = std::filesystem;

std::string content_of(const fs::path& path) {
  std::ifstream stream(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(stream), {}};
}

// Files that Python wrote, of every kind of step and model.
std::vector<std::string> files_in(const char* folder) {
  std::set<fs::path> paths;
  for (const auto& entry : fs::directory_iterator(std::string(TESTS_FOLDER) + folder)) {
    if (entry.path().extension() == ".model") paths.insert(entry.path());
  }
  std::vector<std::string> files;
  for (const fs::path& path : paths) files.push_back(content_of(path));
  return files;
}

std::string small_file() {
  const Sample sample({12, 2});
  return Classifier::train_svm(sample.rows(), sample.classes).model().to_bytes();
}

std::string edited(const std::string& file, const std::string& from, const std::string& to) {
  NamedMembers members = members_of(file);
  for (auto& [name, content] : members) {
    if (const std::size_t at = content.find(from); at != content.npos) {
      content.replace(at, from.size(), to);
      break;
    }
  }
  return model_file::write_archive(members);
}

bool contains(const std::string& text, const char* part) { return text.find(part) != text.npos; }

class Damage {
 public:
  std::string to(const std::string& file) {
    if (below(5) == 0) {
      // The archive's directory is at its end.
      std::string damaged = file;
      damaged[file.size() - 1 - below(std::min<std::size_t>(file.size(), 900))] = any_byte();
      return with_good_checksum(damaged);
    }
    NamedMembers members = members_of(file);
    if (members.size() == 1) members.emplace_back("unused", std::string(80, ' '));
    std::string& array = members[1 + below(members.size() - 1)].second;
    switch (below(6)) {
      case 0:
        array[below(array.size())] = any_byte();
        break;
      case 1:
        array[10 + below(60)] = "0123456789(), fiuUSMO<>"[below(23)];
        break;
      case 2:
        std::swap(array, members[1 + below(members.size() - 1)].second);
        break;
      default:
        replace_a_value(members[0].second);
    }
    return model_file::write_archive(members);
  }

 private:
  std::size_t below(std::size_t end) {
    return static_cast<std::size_t>(random_.uniform(0, static_cast<double>(end)));
  }
  char any_byte() { return static_cast<char>(below(3) == 0 ? 255 : below(256)); }

  void replace_a_value(std::string& json) {
    static const char* const kValues[] = {
        "null",       "true",       "0",  "-1", "1",    "3",          "1e308",           "1e999",
        "2147483647", "4294967296", "[]", "{}", "\"\"", "\"linear\"", "\"Pipeline\"",    "\"text\"",
        "\"unused\"", "\"select\"", "-2", "[[", "0.5",  "\"csr\"",    "\"arrays/0.npy\""};
    const std::size_t colon = json.find("\": ", below(json.size()));
    if (colon == json.npos) return;
    const std::size_t start = colon + 3;
    const std::string value = kValues[below(std::size(kValues))];
    if (json[start] == '{' || json[start] == '[') {
      json.insert(start, value + ", \"type\": ");
    } else {
      json.replace(start, json.find_first_of(",\n", start) - start, value);
    }
  }

  Random random_{14};
};

}  // namespace

TEST_CASE("the checksums are the standard ones") {
  CHECK(model_file::sha256("abc") ==
        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  CHECK(model_file::sha256("abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq") ==
        "248d6a61d20638b8e5c026930c3e6039a33ce45964ff2167f6ecedd419db06c1");
  CHECK(model_file::crc32("123456789") == 0xCBF43926);
}

TEST_CASE("a damaged file with a good checksum is refused or usable") {
  Damage damage;
  std::set<std::string> faults;
  for (const std::string& file : files_in("/fuzz/seeds")) {
    REQUIRE(fault_of(file) == "");
    for (int trial = 0; trial < 40; ++trial) faults.insert(fault_of(damage.to(file)));
  }
  for (const char* folder : {"/io/format_1", "/released/format_2"}) {
    for (const std::string& file : files_in(folder)) {
      for (int trial = 0; trial < 6; ++trial) faults.insert(fault_of(damage.to(file)));
    }
  }
  // The damage gets past the checksum, and reaches many of the checks.
  CHECK(faults.size() > 60);
  for (const std::string& fault : faults) CHECK(!contains(fault, "checksum"));
}

TEST_CASE("no answer depends on the threads, or on which others are asked for") {
  for (const std::string& file : files_in("/fuzz/seeds")) {
    const Model model = Model::from_bytes(file);
    const EncodedRows rows = rows_for(model, 700);
    const Execution three{3, {}};
    std::vector<double> scores(700 * model.n_scores());
    std::vector<double> probabilities(700 * model.labels().size());
    std::vector<Index> classes(700);
    Answers answers;
    answers.scores = scores.data();
    if (!model.labels().empty()) answers.classes = classes.data();
    if (model.has_probabilities()) answers.probabilities = probabilities.data();
    model.answer(rows, answers, three);
    CHECK(scores == model.decision_function(rows));
    if (answers.classes) CHECK(classes == model.classify(rows));
    if (answers.probabilities) CHECK(probabilities == model.predict_proba(rows));
    CHECK(model.accepts(rows, three) == model.accepts(rows));
  }
}

TEST_CASE("a call through steps and cells can be cancelled") {
  struct Cancelled {};
  const Model model = Model::load(TESTS_FOLDER "/fuzz/seeds/cells.model");
  for (const int n_threads : {1, 3}) {
    const Execution execution{n_threads, [](double) { throw Cancelled(); }};
    // The first poll comes after some time, so the rows grow until they take that long.
    const auto run_ever_more = [&] {
      for (std::size_t n_rows = 1 << 12; n_rows <= 1 << 24; n_rows *= 4) {
        const std::vector<double> zeros(n_rows * model.n_features());
        model.classify(Rows::dense(zeros.data(), n_rows, model.n_features()), execution);
      }
    };
    CHECK_THROWS_AS(run_ever_more(), Cancelled);
  }
}

TEST_CASE("a file that is cut short or altered says which") {
  const std::string file = small_file();
  for (std::size_t at = 0; at < file.size(); at += at + 110 < file.size() ? 13 : 1) {
    CAPTURE(at);
    CHECK(contains(fault_of(file.substr(0, at)), "cut short"));
    std::string altered = file;
    altered[at] ^= 0x40;
    CHECK(contains(fault_of(altered), "altered or damaged"));
  }
  CHECK(contains(fault_of("a,b\n1,2\n"), "not a pytsvm model file"));
  CHECK(contains(fault_of("\x80\x04"), "a pickle"));
}

TEST_CASE("a file's fault is named") {
  const std::string file = small_file();
  const char* const cases[][3] = {
      {"\"format\": 3", "\"format\": 4", "format 4, which is newer"},
      {"\"steps\": []", "\"steps\": [{\"type\": \"fold\"}]", "the unknown step 'fold'"},
      {"\"min_lead\"", "\"offset\"", "the entry 'offset', which this version does not know"},
      {"\"against_rest\"", "\"against\"", "'against_rest' is missing"},
      {"\"count\": 2", "\"count\": 3", "'rows' has shape"},
      {"\"n_classes\": 2", "\"n_classes\": 3", "does not match the number of classes"},
      {"\"centres\": null", "\"centres\": 1", "'centres' is not an array"},
      {"'shape': (1, )", "'shape': (9, )", "not as long as it says"},
      {"\"state\": {", "\"state\": [", "not valid JSON"},
  };
  for (const auto& each : cases) {
    const std::string fault = fault_of(edited(file, each[0], each[1]));
    CAPTURE(fault);
    CHECK(contains(fault, each[2]));
  }
}

TEST_CASE("a fault in a file of format 2 is named") {
  const std::string file = content_of(TESTS_FOLDER "/released/format_2/svc.model");
  const char* const cases[][3] = {
      {"\"SVC\"", "\"Forest\"", "'Forest', which C++ cannot run"},
      {"\"converged\"", "\"offset\"", "the entry 'offset', which this version does not know"},
      {"\"intercept\"", "\"bias\"", "'intercept' is missing"},
      {"arrays/1.npy", "arrays/99.npy", "missing or used too often"},
  };
  for (const auto& each : cases) {
    const std::string fault = fault_of(edited(file, each[0], each[1]));
    CAPTURE(fault);
    CHECK(contains(fault, each[2]));
  }
}

TEST_CASE("steps can neither exhaust the stack nor double a row without end") {
  const auto fault_of_steps = [](const std::string& steps) {
    return fault_of(edited(small_file(), "\"steps\": []", "\"steps\": [" + steps + "]"));
  };
  const std::string doubling = R"({"type": "branches", "branches": [[], []]})";
  std::string nested, closing, doublings = doubling;
  for (int i = 0; i < 2000; ++i) {
    nested += R"({"type": "branches", "branches": [[)";
    closing += "]]}";
    doublings += ", " + doubling;
  }
  CHECK(contains(fault_of_steps(nested + closing), "nested too deeply"));
  CHECK(contains(fault_of_steps(doublings), "too many columns"));
}

TEST_CASE("deep nesting does not exhaust the stack") {
  const auto fault_of_model = [](const std::string& model) {
    const std::string document = "{\"format\": 2, \"model\": " + model + "}";
    return fault_of(model_file::write_archive({{"model.json", document}}));
  };
  CHECK(contains(fault_of_model(std::string(50000, '[') + std::string(50000, ']')), "estimator"));
  std::string nested;
  for (int i = 0; i < 2000; ++i) {
    nested += R"({"type": "FrozenEstimator", "state": {}, "params": {"estimator": )";
  }
  CHECK(contains(fault_of_model(nested + "0" + std::string(4000, '}')), "nested too deeply"));
}

TEST_CASE("a trained model comes back from its file with the same bits") {
  for (const double density : {1.0, 0.4}) {
    const Sample sample({60, 5, density, 4});
    const Rows x = sample.rows();
    for (const Kernel& kernel : {kLinear, kRbf}) {
      SvmOptions svm;
      TwinOptions twin;
      SvrOptions svr;
      svm.kernel = twin.kernel = svr.kernel = kernel;
      for (const Model& model : {Classifier::train_svm(x, sample.classes, svm).model(),
                                 Classifier::train_twin_svm(x, sample.classes, twin).model(),
                                 Regressor::train_svr(x, sample.weights, svr).model()}) {
        const Model loaded = Model::from_bytes(model.to_bytes());
        CHECK(loaded.decision_function(x) == model.decision_function(x));
        CHECK((loaded.predict(x) == model.predict(x)));
      }
    }
  }
}

TEST_CASE("saving replaces a file whole, and a path that cannot be used is an error") {
  const Model model = Model::from_bytes(small_file());
  const fs::path folder =
      fs::temp_directory_path() / ("pytsvm-test-" + std::to_string(std::random_device()()));
  REQUIRE(fs::create_directory(folder));
  std::ofstream(folder / "a.model") << "older";
  model.save(folder / "a.model");
  CHECK(Model::load(folder / "a.model").to_bytes() == model.to_bytes());
  CHECK_THROWS_AS(Model(model.planes(), model.rule()).save(folder / "a.model"),
                  std::invalid_argument);
  CHECK(content_of(folder / "a.model") == model.to_bytes());
  CHECK_THROWS_AS(model.save(folder), fs::filesystem_error);
  CHECK_THROWS_AS(model.save(folder / "none" / "a.model"), fs::filesystem_error);
  CHECK_THROWS_AS(Model::load(folder), fs::filesystem_error);
  CHECK_THROWS_AS(Model::load(folder / "b.model"), fs::filesystem_error);
  CHECK(fs::remove_all(folder) == 2);
}

}  // namespace pytsvm::test
