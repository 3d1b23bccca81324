// A model that was trained in C++ is saved with its predictor, and as the estimator that Python
// opens.

#include "model_file/written_models.hpp"

#include <algorithm>
#include <limits>

#include "model_file/contents.hpp"
#include "model_file/document.hpp"

namespace pytsvm::model_file {
namespace {

template <class T>
WrittenArray array_of(const std::vector<T>& items, const Shape& shape) {
  const char* type = std::is_same_v<T, double> ? "<f8"
                     : sizeof(T) == 8          ? "<i8"
                     : sizeof(T) == 4          ? "<i4"
                                               : "|b1";
  return {write_array(type, shape,
                      {reinterpret_cast<const char*>(items.data()), items.size() * sizeof(T)})};
}

template <class T>
WrittenArray array_of(const std::vector<T>& items) {
  return array_of(items, {items.size()});
}

Written whole(std::size_t number) { return static_cast<std::int64_t>(number); }

WrittenObject object_of(const char* type) { return WrittenObject().add("type", type); }

Written matrix_of(const OwnedRows& rows) {
  if (rows.offsets.empty()) return array_of(rows.values, {rows.n_rows, rows.n_columns});
  return object_of("csr")
      .add("shape", WrittenList{whole(rows.n_rows), whole(rows.n_columns)})
      .add("data", array_of(rows.values))
      .add("indices", array_of(rows.columns))
      .add("indptr", array_of(rows.offsets));
}

WrittenObject kernel_fields(const Kernel& kernel) {
  return WrittenObject()
      .add("kernel", kKernelNames[static_cast<int>(kernel.type)])
      .add("gamma", kernel.gamma)
      .add("degree", std::int64_t{kernel.degree})
      .add("coef0", kernel.coef0);
}

// The predictor and the estimator's state hold these alike.
WrittenObject expansion_fields(const Trained& trained) {
  // Python keeps no parameter of the linear kernel, which reads none.
  WrittenObject fields = kernel_fields(trained.is_linear() ? Kernel{KernelType::linear}
                                                           : trained.shared_options().kernel);
  fields.add("rows", matrix_of(trained.is_linear() ? trained.weights : trained.support_vectors));
  if (!trained.is_linear()) fields.add("coef", matrix_of(trained.coef));
  return fields.add("intercept", array_of(trained.intercept));
}

WrittenObject with_nulls(WrittenObject object, std::initializer_list<const char*> keys) {
  for (const char* key : keys) object.add(key, nullptr);
  return object;
}

Written written_rule(const DecisionRule& rule) {
  return with_nulls(object_of("rule"), {"plane_scales", "takes_part", "tie_ranks"})
      .add("kind", kRuleNames[static_cast<int>(rule.kind)])
      .add("n_classes", whole(rule.n_classes))
      .add("against_rest", rule.against_rest)
      .add("break_ties", rule.break_ties)
      .add("scores_pairs", rule.scores_pairs)
      .add("earlier_wins_boundary", rule.earlier_wins_boundary);
}

Written written_output(const std::vector<int>& labels) {
  if (labels.empty()) {
    return with_nulls(object_of("numbers"), {"interval"})
        .add("scale", 1.0)
        .add("centre", 0.0)
        .add("exponential", false);
  }
  WrittenList list;
  for (const int label : labels) list.emplace_back(std::int64_t{label});
  return with_nulls(object_of("classes"), {"known", "calibration", "threshold", "min_lead"})
      .add("labels", list)
      .add("label_type", "int64");
}

Written written_predictor(const Trained& trained, const DecisionRule& rule) {
  WrittenObject planes = with_nulls(expansion_fields(trained), {"sigmoids"});
  planes.add("type", "planes").add("rule", written_rule(rule));
  if (trained.is_linear()) planes.add("coef", nullptr);
  const WrittenObject columns = with_nulls(object_of("columns"), {"names", "kinds", "labels"})
                                    .add("durations", WrittenList())
                                    .add("zones", WrittenList())
                                    .add("count", whole(trained.support_vectors.n_columns))
                                    .add("open", false);
  return with_nulls(object_of("predictor"), {"centres"})
      .add("columns", columns)
      .add("steps", WrittenList())
      .add("models", WrittenList(1, planes))
      .add("output", written_output(trained.labels));
}

void add_record_of_fit(WrittenObject& state, const Trained& trained) {
  state.add("n_features", whole(trained.support_vectors.n_columns));
  state.add("has_row_weights", trained.has_row_weights);
  state.add("n_iter", array_of(trained.n_iter));
  state.add("converged", trained.status == Status::converged);
  state.add("kkt_violation", std::min(trained.kkt_violation, std::numeric_limits<double>::max()));
}

void add_classes(WrittenObject& state, const std::vector<int>& labels, const DecisionRule& rule) {
  state.add("classes", array_of(std::vector<std::int64_t>(labels.begin(), labels.end())));
  state.add("class_weight", array_of(std::vector<double>(labels.size(), 1.0)));
  state.add("earlier_wins_boundary", rule.earlier_wins_boundary);
}

// As in LIBSVM, a support vector has a line for each class that it is set against. Its planes come
// in the order of those classes.
WrittenArray dual_coef(const Trained& trained) {
  const std::size_t n_classes = trained.labels.size();
  const std::size_t n_lines = std::max<std::size_t>(n_classes, 2) - 1;
  const std::size_t n_vectors = trained.support.size();
  std::vector<std::pair<std::size_t, std::size_t>> pairs;
  for (std::size_t earlier = 0; earlier < n_lines; ++earlier) {
    for (std::size_t later = earlier + 1; later <= n_lines; ++later)
      pairs.push_back({earlier, later});
  }
  std::vector<double> lines(n_lines * n_vectors);
  std::size_t vector = 0;
  for (std::size_t own = 0; own < trained.n_support.size(); ++own) {
    for (Index i = 0; i < trained.n_support[own]; ++i, ++vector) {
      trained.coef.view().for_each(vector, [&](std::size_t plane, double beta) {
        const auto [earlier, later] = pairs[plane];
        lines[(own == earlier ? later - 1 : earlier) * n_vectors + vector] = beta;
      });
    }
  }
  return array_of(lines, {n_lines, n_vectors});
}

void add_support(WrittenObject& state, const Trained& trained) {
  state.add("support", array_of(trained.support));
  state.add("n_support", array_of(trained.n_support));
  state.add("dual_coef", dual_coef(trained));
  state.add("n_training_rows", whole(trained.n_training_rows));
  if (trained.is_linear()) state.add("support_vectors", matrix_of(trained.support_vectors));
}

void add_twin_planes(WrittenObject& state, const Trained& trained) {
  const std::size_t n_planes = trained.norms.size();
  state.add("against_rest", false);
  state.add("takes_part", array_of(std::vector<char>(trained.labels.size(), true)));
  state.add("plane_scales", array_of(std::vector<double>(n_planes, 1.0)));
  state.add("plane_norms",
            array_of(trained.norms, n_planes == 2 ? Shape{2} : Shape{n_planes / 2, 2}));
}

Written estimator_of(const char* type, WrittenObject params, WrittenObject state) {
  return object_of(type).add("params", std::move(params)).add("state", std::move(state));
}

Written written_estimator(const Trained& trained, const DecisionRule& rule) {
  const TrainingOptions& shared = trained.shared_options();
  WrittenObject params = kernel_fields(shared.kernel);
  WrittenObject state = expansion_fields(trained);
  params.add("tol", shared.settings.tol);
  params.add("max_iter", shared.settings.max_iter);
  add_record_of_fit(state, trained);
  if (!trained.labels.empty()) add_classes(state, trained.labels, rule);

  if (const auto* twin = std::get_if<TwinOptions>(&trained.options)) {
    params.add("C1", twin->C1);
    if (twin->C2) params.add("C2", *twin->C2);
    params.add("ridge", twin->ridge);
    params.add("penalty", "rkhs");
    params.add("distance", "raw");
    add_twin_planes(state, trained);
    return estimator_of(twin->least_squares ? "LeastSquaresTwinSVC" : "TwinSVC", params, state);
  }
  add_support(state, trained);
  if (const auto* svr = std::get_if<SvrOptions>(&trained.options)) {
    params.add("C", svr->C);
    params.add("epsilon", svr->epsilon);
    return estimator_of("SVR", params, state);
  }
  params.add("C", std::get<SvmOptions>(trained.options).C);
  return estimator_of("SVC", params, state);
}

}  // namespace

std::string file_of(const Trained& trained, const DecisionRule& rule) {
  return write_model_file(written_predictor(trained, rule), written_estimator(trained, rule));
}

}  // namespace pytsvm::model_file
