// Prints the CPU time in microseconds that a saved model takes to predict one row.
//
//     saved_model MODEL ROWS
//
// ROWS holds doubles, row after row. The figure is the best of five passes over them.

#include <algorithm>
#include <cstdio>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <pytsvm/model.hpp>
#include <vector>

int main(int n_arguments, char** arguments) {
  if (n_arguments != 3) return std::fputs("usage: saved_model MODEL ROWS\n", stderr), 2;
  const pytsvm::Model model = pytsvm::Model::load(arguments[1]);
  std::vector<double> values(std::filesystem::file_size(arguments[2]) / sizeof(double));
  std::ifstream(arguments[2], std::ios::binary)
      .read(reinterpret_cast<char*>(values.data()), values.size() * sizeof(double));
  const std::size_t width = model.n_features(), n_rows = values.size() / width;

  double best = 1e300;
  for (int pass = 0; pass < 5; ++pass) {
    const std::clock_t start = std::clock();
    for (std::size_t i = 0; i < n_rows; ++i) {
      const pytsvm::Rows row = pytsvm::Rows::dense(&values[i * width], 1, width);
      double number;
      pytsvm::Index position;
      if (model.labels().empty()) {
        model.decision_function(row, &number);
      } else {
        model.classify(row, &position);
      }
    }
    best = std::min(best, 1e6 * (std::clock() - start) / CLOCKS_PER_SEC / n_rows);
  }
  std::printf("%.2f\n", best);
}
