#include "model_file/contents.hpp"

#include "kernel/layout.hpp"
#include "model_file/bytes.hpp"

namespace pytsvm::model_file {
namespace {

Kernel read_kernel(Fields& fields) {
  // The rows of a precomputed kernel each pick one column of the kernel values.
  if (fields["kernel"].text() == "precomputed") {
    fields.ignore({"gamma", "degree", "coef0"});
    return {KernelType::linear};
  }
  return {static_cast<KernelType>(fields["kernel"].choice(kKernelNames)), fields["gamma"].number(),
          static_cast<int>(fields["degree"].count()), fields["coef0"].number()};
}

// A radial kernel subtracts the medians of a few rows from all of them, which fills in sparse rows.
// If those few were made dense and the rest empty, a small file could ask for gigabytes.
void check_fill_in(const Rows& rows, const Entry& source) {
  const std::size_t filled = Centre(rows, index_range(0, rows.n_rows)).columns.size() * rows.n_rows;
  if (filled > 64 * rows.n_stored() + (1 << 20)) source.refuse("would take too much memory");
}

void add_column_of_zeros(OwnedRows& rows) {
  const std::size_t width = rows.n_columns++;
  if (!rows.offsets.empty()) return;
  std::vector<double> values(rows.n_rows * (width + 1));
  for (std::size_t i = 0; i < rows.n_rows; ++i) {
    std::copy_n(rows.values.data() + i * width, width, &values[i * (width + 1)]);
  }
  rows.values = std::move(values);
}

double read_share(const Entry& entry) {
  const double share = entry.number();
  if (share < 0 || share > 1) entry.refuse("is not a number from 0 to 1");
  return share;
}

}  // namespace

Expansion read_expansion(Fields& fields, std::size_t width, bool is_open) {
  const Kernel kernel = read_kernel(fields);
  const std::vector<double> intercept = fields["intercept"].numbers({kAnyLength});
  const std::size_t n_planes = intercept.size();
  // An array with no columns could claim any number of rows.
  if (n_planes == 0 || width == 0) refuse("a model has no planes, or no columns");
  const bool holds_weights = kernel.type == KernelType::linear && !fields.has("coef");
  OwnedRows rows = fields["rows"].matrix(holds_weights ? n_planes : kAnyLength, width);
  const OwnedRows coef =
      holds_weights ? OwnedRows::identity(n_planes) : fields["coef"].matrix(rows.n_rows, n_planes);
  if (kernel.is_radial()) check_fill_in(rows.view(), fields["rows"]);
  if (is_open) add_column_of_zeros(rows);
  return {kernel, rows.view(), coef.view(), intercept.data()};
}

ColumnKind read_kind(const Entry& kind) {
  // In the order of ColumnKind.
  static constexpr const char* kNames[] = {"number", "date", "text", "unused"};
  return static_cast<ColumnKind>(kind.choice(kNames));
}

Certificate read_certificate_fields(const Entry& fields) {
  Certificate certificate;
  certificate.method = fields.at("method").text();
  certificate.risk_bound = read_share(fields.at("risk_bound"));
  certificate.delta = read_share(fields.at("delta"));
  certificate.assumptions = fields.at("assumptions").texts();
  return certificate;
}

}  // namespace pytsvm::model_file
