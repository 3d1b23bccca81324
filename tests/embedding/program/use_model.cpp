// Uses a model as an outside program would, and prints all that it says.
//
//     use_model load MODEL CELLS COPY
//     use_model svm|twin|least-squares|svr linear|rbf CELLS COPY N_COLUMNS
//
// CELLS has one cell on each line: a number, or "t" and then text in hexadecimal. To train, the
// last column is the target. The model is saved as COPY. Each line printed is a name and a value.

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <new>
#include <pytsvm/pytsvm.hpp>
#include <stdexcept>

using namespace pytsvm;

static long n_allocations = 0;

// The address that malloc gave is kept just before the block.
void* operator new(std::size_t size, std::align_val_t alignment) {
  ++n_allocations;
  std::size_t room = size + static_cast<std::size_t>(alignment);
  void* const start = std::malloc(sizeof(void*) + room);
  if (!start) throw std::bad_alloc();
  void* block = static_cast<void**>(start) + 1;
  std::align(static_cast<std::size_t>(alignment), size, block, room);
  static_cast<void**>(block)[-1] = start;
  return block;
}
void operator delete(void* block, std::align_val_t) noexcept {
  if (block) std::free(static_cast<void**>(block)[-1]);
}
void operator delete(void* block, std::size_t, std::align_val_t alignment) noexcept {
  operator delete(block, alignment);
}
void* operator new(std::size_t size, const std::nothrow_t&) noexcept {
  ++n_allocations;
  return std::malloc(size + 1);
}
void* operator new(std::size_t size) {
  if (void* block = operator new(size, std::nothrow)) return block;
  throw std::bad_alloc();
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t) noexcept { std::free(block); }

namespace {

void print(const char* name, const Value& value) {
  std::printf("%s ", name);
  for (const unsigned char byte : value.text()) std::printf("%02x", byte);
  std::puts("");
}

std::vector<Value> read_cells(const char* path) {
  std::ifstream file(path);
  std::vector<Value> cells;
  for (std::string line; std::getline(file, line);) {
    std::string text;
    for (std::size_t at = 1; line[0] == 't' && at < line.size(); at += 2) {
      text += static_cast<char>(std::stoi(line.substr(at, 2), nullptr, 16));
    }
    cells.push_back(line[0] == 't' ? Value(text) : Value(std::strtod(line.c_str(), nullptr)));
  }
  return cells;
}

// Takes the last column out of the cells.
Model train(const std::string& kind, const std::string& kernel, std::vector<Value>& cells,
            std::size_t n_columns) {
  std::vector<double> x, targets;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    ((i + 1) % (n_columns + 1) ? x : targets).push_back(cells[i].number());
  }
  cells.assign(x.begin(), x.end());
  const Rows rows = Rows::dense(x.data(), targets.size(), n_columns);
  TrainingOptions shared;
  shared.kernel = {kernel == "linear" ? KernelType::linear : KernelType::rbf, 0.5};
  shared.settings.tol = 1e-8;
  if (kind == "svr") return Regressor::train_svr(rows, targets, {shared, 2.0, 0.25}).model();
  const std::vector<int> labels(targets.begin(), targets.end());
  if (kind == "svm") return Classifier::train_svm(rows, labels, {shared, 2.0}).model();
  return Classifier::train_twin_svm(rows, labels, {shared, 0.5, 0.25, 2.0, kind != "twin"}).model();
}

void describe(const Model& model) {
  for (const std::string& name : model.feature_names()) print("column", name);
  for (const Value& label : model.labels()) print("label", label);
  if (const auto& certificate = model.certificate()) {
    print("sentence", certificate->sentence);
    print("method", certificate->method);
    print("risk_bound", certificate->risk_bound);
    print("delta", certificate->delta);
    for (const std::string& assumption : certificate->assumptions) print("assumption", assumption);
  }
}

void answer_together(const Model& model, const Rows& x) {
  for (const double score : model.decision_function(x)) print("score", score);
  for (const Value& prediction : model.predict(x)) print("prediction", prediction);
  for (const bool is_accepted : model.accepts(x)) print("accepted", is_accepted);
  if (model.has_probabilities()) {
    for (const double probability : model.predict_proba(x)) print("probability", probability);
  }
  if (!model.has_interval()) return;
  for (const Interval& interval : model.predict_interval(x)) {
    print("interval", interval.low);
    print("interval", interval.high);
  }
}

void answer_sparse(const Model& model, const Rows& x) {
  std::vector<double> values{0};
  std::vector<Index> columns{0};
  std::vector<std::int64_t> offsets{1};
  for (std::size_t i = 0; i < x.n_rows; ++i) {
    x.for_each(i, [&](std::size_t column, double value) {
      if (value == 0) return;
      values.push_back(value);
      columns.push_back(static_cast<Index>(column));
    });
    offsets.push_back(static_cast<std::int64_t>(values.size()));
  }
  const Rows sparse =
      Rows::sparse(values.data(), offsets.data(), columns.data(), x.n_rows, x.n_columns);
  for (const double score : model.decision_function(sparse, {2, {}})) print("sparse_score", score);
}

void answer_one_by_one(const Model& model, const Rows& x) {
  std::vector<double> scores(x.n_rows * model.n_scores());
  const long before_first = n_allocations;
  long after_first = 0;
  long after_all = 0;
  for (std::size_t turn = 0; turn < 2 * x.n_rows; ++turn) {
    const std::size_t i = turn % x.n_rows;
    const Rows row = x.slice(i, i + 1);
    Index position;
    bool is_accepted;
    Interval interval;
    model.decision_function(row, &scores[i * model.n_scores()]);
    model.accepts(row, &is_accepted);
    if (!model.labels().empty()) model.classify(row, &position);
    if (model.has_interval()) model.predict_interval(row, &interval);
    if (turn == 0) after_first = n_allocations;
    if (turn + 1 == x.n_rows) after_all = n_allocations;
  }
  print("repeated_allocations", n_allocations - after_all);
  print("later_allocations", after_all - after_first);
  print("first_allocations", after_first - before_first);
  for (const double score : scores) print("lone_score", score);
}

}  // namespace

int main(int, char** argv) try {
  std::vector<Value> cells = read_cells(argv[3]);
  const Model model = std::strcmp(argv[1], "load") == 0
                          ? Model::load(argv[2])
                          : train(argv[1], argv[2], cells, std::stoul(argv[5]));
  model.save(argv[4]);
  describe(model);
  const EncodedRows rows = model.encode(cells);
  answer_one_by_one(model, rows);
  answer_together(model, rows);
  answer_sparse(model, rows);
} catch (const std::invalid_argument& error) {
  print("error", error.what());
}
