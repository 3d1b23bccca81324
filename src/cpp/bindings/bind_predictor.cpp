#include <pybind11/stl.h>

#include <string>
#include <vector>

#include "bindings/matrix.hpp"
#include "model_file/contents.hpp"
#include "runtime/commit.hpp"

namespace pytsvm::bindings {
namespace {

// Python's Predictor. It is read as a file would be, so that there is one reading of each part.
struct HeldPredictor : Model {
  explicit HeldPredictor(ModelParts parts) : Model(std::move(parts)) {}
};

HeldPredictor read_document(const std::string& document, const std::vector<py::array>& arrays) {
  std::vector<std::string> contents;
  for (const py::array& given : arrays) {
    const py::array array = py::array::ensure(given, py::array::c_style);
    contents.push_back(model_file::write_array(
        std::string(py::str(array.dtype().attr("str"))).c_str(),
        model_file::Shape(array.shape(), array.shape() + array.ndim()),
        {static_cast<const char*>(array.data()), static_cast<std::size_t>(array.nbytes())}));
  }
  const py::gil_scoped_release release;
  return HeldPredictor(model_file::read_format_3(model_file::Entry::root_of(document, contents)));
}

Array<double> encode_texts(const HeldPredictor& model, std::size_t column, const py::list& texts) {
  std::vector<double> codes;
  for (const py::handle text : texts)
    codes.push_back(model.encode(column, std::string(py::str(text))));
  return to_array(codes);
}

// Adds a new array to the list, and returns its values. A width of 0 stands for one dimension.
template <class T>
T* add_array(py::list& arrays, std::size_t n_rows, std::size_t width = 0) {
  Array<T> array =
      width == 0 ? Array<T>(static_cast<py::ssize_t>(n_rows)) : Array<T>({n_rows, width});
  arrays.append(array);
  return array.mutable_data();
}

py::list run_predictor(const HeldPredictor& model, const py::object& matrix,
                       const std::vector<std::string>& outputs, int n_threads) {
  static_assert(sizeof(Interval) == 2 * sizeof(double));
  const HeldRows x(matrix);
  const std::size_t n = x.rows().n_rows;
  py::list arrays;
  Answers answers;
  for (const std::string& output : outputs) {
    if (output == "scores" && !answers.scores) {
      answers.scores = add_array<double>(arrays, n, model.n_scores() == 1 ? 0 : model.n_scores());
    } else if (output == "class" && !answers.classes) {
      answers.classes = add_array<Index>(arrays, n);
    } else if (output == "probabilities" && !answers.probabilities) {
      answers.probabilities = add_array<double>(arrays, n, model.labels().size());
    } else if (output == "accepted" && !answers.accepted) {
      answers.accepted = add_array<bool>(arrays, n);
    } else if (output == "interval" && !answers.intervals) {
      answers.intervals = reinterpret_cast<Interval*>(add_array<double>(arrays, n, 2));
    } else {
      throw py::value_error("the output " + output + " is unknown or repeated");
    }
  }
  {
    const py::gil_scoped_release release;
    model.answer(x.rows(), answers, interruptible(n_threads));
  }
  return arrays;
}

}  // namespace

void bind_predictor(py::module_& module) {
  using namespace py::literals;
  py::class_<HeldPredictor, Model>(module, "Predictor")
      .def(py::init(&read_document), "document"_a, "arrays"_a)
      .def("encode", &encode_texts, "column"_a, "texts"_a)
      .def("run", &run_predictor, "X"_a, "outputs"_a, "n_threads"_a = 1);
  module.attr("commit") = built_commit();
}

}  // namespace pytsvm::bindings
