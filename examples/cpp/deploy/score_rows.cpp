// Loads a model that `pytsvm certify --save MODEL` wrote, and answers for the rows on standard
// input.
//
//     score_rows MODEL < ROWS
//
// A row is a line of cells with tabs between them, in the model's order. An empty cell is a gap.

#include <cstdlib>
#include <iostream>
#include <pytsvm/model.hpp>
#include <sstream>

std::vector<pytsvm::Value> read_row(const pytsvm::Model& model, const std::string& line) {
  std::vector<pytsvm::Value> cells;
  std::istringstream stream(line + '\t');
  for (std::string cell; std::getline(stream, cell, '\t');) {
    const pytsvm::ColumnKind kind = model.column_kind(cells.size());
    if (cell.empty() || kind == pytsvm::ColumnKind::unused) {
      cells.emplace_back();
    } else if (kind == pytsvm::ColumnKind::text) {
      cells.emplace_back(cell);
    } else {
      char* end;
      cells.emplace_back(std::strtod(cell.c_str(), &end));  // a date is days since 1970
      if (*end != '\0') throw std::invalid_argument(cell + " is not a number");
    }
  }
  return cells;
}

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("usage: score_rows MODEL < ROWS");
  const pytsvm::Model model = pytsvm::Model::load(argv[1]);
  if (model.certificate()) std::cerr << model.certificate()->sentence << '\n';
  for (const std::string& name : model.feature_names()) std::cerr << "Column: " << name << '\n';

  for (std::string line; std::getline(std::cin, line);) {
    const pytsvm::EncodedRows row = model.encode(read_row(model, line));
    std::cout << model.predict(row).at(0);
    for (const double score : model.decision_function(row)) std::cout << '\t' << score;
    std::cout << (model.accepts(row).at(0) ? "\n" : "\tabstains\n");
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
