// Reads the predictor of a file in format 3. docs/reference/model-format.md describes each object.

#include <cmath>
#include <limits>
#include <map>

#include "model_file/bytes.hpp"
#include "model_file/contents.hpp"
#include "predictor/utf8.hpp"

namespace pytsvm::model_file {
namespace {

// What the readers of nested parts share.
struct Context {
  std::shared_ptr<const Folding> folding;
  // The most columns that a step may give. Steps that each double a row could otherwise make a
  // small file ask for any amount of memory.
  std::size_t most_width;
  int depth = 0;

  Context deeper() const {
    if (depth >= kDeepest) refuse("its parts are nested too deeply");
    return {folding, most_width, depth + 1};
  }
};

// Reads an object of this type, and refuses it if it has a key that `read` did not ask for.
template <class Read>
auto read_object(const Entry& entry, const std::string& type, Read read) {
  if (entry.type() != type) entry.refuse("is not of the type " + in_quotes(type));
  Fields fields(entry, type);
  fields.ignore({"type"});
  auto result = read(fields);
  fields.refuse_unknown();
  return result;
}

std::optional<double> optional_number(Fields& fields, const char* key) {
  if (!fields.has(key)) return std::nullopt;
  return fields[key].number();
}

// Steps

Steps read_steps(const Entry& list, const Columns& given, const Context& context,
                 std::shared_ptr<const Encoding>* first_encoding = nullptr);

double read_marker(Fields& step) {
  return optional_number(step, "marker").value_or(std::numeric_limits<double>::quiet_NaN());
}

Step read_select(Fields& step, std::size_t width, const Context&) {
  return select_step(width, step["columns"].indices());
}

Step read_fill(Fields& step, std::size_t width, const Context&) {
  return fill_step(read_marker(step), step["values"].numbers_or_gaps({width}));
}

Step read_gaps(Fields& step, std::size_t width, const Context&) {
  return gaps_step(width, read_marker(step));
}

Step read_affine(Fields& step, std::size_t width, const Context&) {
  const auto part = [&](const char* key) {
    return step.has(key) ? step[key].numbers_or_gaps({width}) : std::vector<double>();
  };
  return affine_step(width, {part("subtract"), part("divide"), part("multiply"), part("add")});
}

Step read_clip(Fields& step, std::size_t width, const Context&) {
  return clip_step(width, step["low"].value().number(), step["high"].value().number());
}

Step read_project(Fields& step, std::size_t width, const Context&) {
  step.ignore({"centre"});
  return project_step(width, step["matrix"].numbers_or_gaps({kAnyLength, width}),
                      step["offset"].numbers_or_gaps({kAnyLength}));
}

Step read_piecewise_linear(Fields& step, std::size_t, const Context&) {
  return piecewise_linear_step(step["offsets"].indices(), step["knots"].numbers({kAnyLength}),
                               step["values"].numbers({kAnyLength}));
}

Step read_branches(Fields& step, std::size_t width, const Context& context) {
  std::vector<Steps> branches;
  for (const Entry& branch : step["branches"].items()) {
    branches.push_back(read_steps(branch, Columns{width}, context.deeper()));
  }
  return branches_step(width, std::move(branches));
}

Indicators read_indicators(Fields& block) {
  block["cell_types"].texts();  // for a reader whose cells have other types than text
  return {block["column"].count(),      block["width"].count(), block["categories"].values(),
          block["positions"].indices(), block["keys"].texts(),  block["key_positions"].indices(),
          block["gap"].index(),         block["other"].index()};
}

std::shared_ptr<const Encoding> read_encoding(const Entry& entry, const Columns& given,
                                              const Context& context) {
  return read_object(entry, "encode", [&](Fields& step) {
    std::vector<Indicators> blocks;
    for (const Entry& block : step["indicators"].items()) {
      blocks.push_back(read_object(block, "indicators", read_indicators));
    }
    return std::make_shared<const Encoding>(given, step["numbers"].indices(), blocks,
                                            context.folding);
  });
}

Step read_step(const Entry& entry, std::size_t width, const Context& context) {
  static const std::map<std::string, Step (*)(Fields&, std::size_t, const Context&)> kReaders = {
      {"select", read_select},
      {"fill", read_fill},
      {"gaps", read_gaps},
      {"affine", read_affine},
      {"clip", read_clip},
      {"project", read_project},
      {"piecewise_linear", read_piecewise_linear},
      {"branches", read_branches},
  };
  const auto reader = kReaders.find(entry.type());
  if (reader == kReaders.end()) refuse("it has the unknown step " + in_quotes(entry.type()));
  return read_object(entry, reader->first,
                     [&](Fields& step) { return reader->second(step, width, context); });
}

Steps read_steps(const Entry& list, const Columns& given, const Context& context,
                 std::shared_ptr<const Encoding>* first_encoding) {
  Steps steps;
  for (const Entry& entry : list.items()) {
    const std::size_t width = steps.empty() ? given.count : steps.back().n_outputs;
    if (entry.type() == "encode") {
      const auto encoding = read_encoding(entry, steps.empty() ? given : Columns{width}, context);
      if (steps.empty() && first_encoding) *first_encoding = encoding;
      steps.push_back(Encoding::step(encoding));
    } else {
      steps.push_back(read_step(entry, width, context));
    }
    if (steps.back().n_outputs > context.most_width) entry.refuse("gives too many columns");
  }
  return steps;
}

// Models

DecisionRule read_rule(Fields& fields) {
  DecisionRule rule;
  rule.kind = static_cast<DecisionRule::Kind>(fields["kind"].choice(kRuleNames));
  rule.n_classes = fields["n_classes"].count();
  if (fields.has("plane_scales")) rule.plane_scales = fields["plane_scales"].numbers({kAnyLength});
  if (fields.has("takes_part")) rule.takes_part = fields["takes_part"].flags();
  if (fields.has("tie_ranks")) rule.tie_ranks = fields["tie_ranks"].indices();
  rule.against_rest = fields["against_rest"].flag();
  rule.break_ties = fields["break_ties"].flag();
  rule.scores_pairs = fields["scores_pairs"].flag();
  rule.earlier_wins_boundary = fields["earlier_wins_boundary"].flag();
  return rule;
}

Planes read_planes(const Entry& entry, std::size_t width, bool is_open) {
  return read_object(entry, "planes", [&](Fields& fields) {
    Planes planes{read_expansion(fields, width, is_open),
                  read_object(fields["rule"], "rule", read_rule)};
    const std::size_t n_planes = planes.rule.n_planes = planes.expansion.n_outputs();
    if (fields.has("sigmoids")) {
      const std::vector<double> both = fields["sigmoids"].numbers({2, n_planes});
      for (std::size_t p = 0; p < n_planes; ++p) {
        planes.sigmoids.push_back({both[p], both[n_planes + p]});
      }
    }
    return planes;
  });
}

// A Predictor is a constant if it knows only one class.
void read_constant_model(const Entry& entry, Predictor& predictor) {
  const std::size_t position =
      read_object(entry, "constant", [](Fields& fields) { return fields["position"].count(); });
  Classes* classes = std::get_if<Classes>(&predictor.output);
  if (!classes || position >= classes->known.size()) entry.refuse("predicts no known class");
  classes->known = {classes->known[position]};
}

// Outputs

Predictor read_predictor(const Entry& entry, const Context& context);

std::shared_ptr<const Predictor> read_inner(const Entry& entry, const Context& context) {
  return std::make_shared<const Predictor>(read_predictor(entry, context.deeper()));
}

Calibration read_calibration(Fields& fields, const Context& context) {
  // In the order of Calibration::Method.
  static constexpr const char* kMethods[] = {"sigmoid", "isotonic", "temperature"};
  const auto method = static_cast<Calibration::Method>(fields["method"].choice(kMethods));
  const Shape shape =
      method == Calibration::Method::isotonic ? Shape{2, kAnyLength} : Shape{kAnyLength};
  const auto read_member = [&](Fields& member) {
    std::vector<std::vector<double>> curves;
    for (const Entry& curve : member["curves"].items()) curves.push_back(curve.numbers(shape));
    return Calibration::Member{read_inner(member["predictor"], context),
                               member["classes"].indices(), std::move(curves)};
  };
  Calibration calibration{method, {}};
  for (const Entry& member : fields["members"].items()) {
    calibration.members.push_back(read_object(member, "member", read_member));
  }
  return calibration;
}

Classes read_classes_output(Fields& fields, const Context& context) {
  Classes classes = Classes::of(fields["labels"].values());
  fields.ignore({"label_type"});
  if (fields.has("known")) classes.known = fields["known"].indices();
  if (fields.has("calibration")) {
    classes.calibration = read_object(fields["calibration"], "calibration", [&](Fields& inner) {
      return read_calibration(inner, context);
    });
  }
  classes.threshold = optional_number(fields, "threshold");
  classes.min_lead = optional_number(fields, "min_lead");
  return classes;
}

IntervalRule read_interval(Fields& fields, const Context& context) {
  IntervalRule interval;
  interval.factor = fields["factor"].value().number();
  if (fields.has("spread")) interval.spread = read_inner(fields["spread"], context);
  interval.floor = optional_number(fields, "floor").value_or(0);
  interval.of_logarithm = fields["of_logarithm"].flag();
  interval.lowest = optional_number(fields, "lowest");
  return interval;
}

Numbers read_numbers_output(Fields& fields, const Context& context) {
  Numbers numbers{fields["scale"].number(), fields["centre"].number(),
                  fields["exponential"].flag()};
  if (fields.has("interval")) {
    numbers.interval = read_object(fields["interval"], "interval",
                                   [&](Fields& inner) { return read_interval(inner, context); });
  }
  return numbers;
}

std::variant<Classes, Numbers> read_output(const Entry& entry, const Context& context) {
  if (entry.type() == "numbers") {
    return read_object(entry, "numbers",
                       [&](Fields& fields) { return read_numbers_output(fields, context); });
  }
  return read_object(entry, "classes",
                     [&](Fields& fields) { return read_classes_output(fields, context); });
}

// The whole

Columns read_columns(Fields& fields) {
  Columns columns{fields["count"].count()};
  if (fields.has("names")) columns.names = fields["names"].texts();
  if (fields.has("kinds")) {
    for (const Entry& kind : fields["kinds"].items()) columns.kinds.push_back(read_kind(kind));
  }
  columns.is_open = fields["open"].flag();
  fields.ignore({"durations", "zones", "labels"});  // for a reader of data frames
  return columns;
}

void read_models(Fields& fields, Predictor& predictor) {
  const std::vector<Entry> models = fields["models"].items();
  if (models.size() == 1 && models[0].type() == "constant") {
    return read_constant_model(models[0], predictor);
  }
  const std::size_t width = width_after(predictor.steps, predictor.columns.count);
  const bool is_open = predictor.columns.is_open && predictor.steps.empty();
  for (const Entry& model : models) predictor.models.push_back(read_planes(model, width, is_open));
  if (is_open) predictor.steps.push_back(further_columns_step(width));
  if (fields.has("centres")) {
    predictor.router.emplace(fields["centres"].matrix(models.size(), width).view());
  }
}

Predictor read_predictor(const Entry& entry, const Context& context) {
  return read_object(entry, "predictor", [&](Fields& fields) {
    Predictor predictor;
    predictor.columns = read_object(fields["columns"], "columns", read_columns);
    const std::vector<Entry> steps = fields["steps"].items();
    if (predictor.columns.is_open && !steps.empty() && steps[0].type() != "select") {
      refuse("it takes wider rows, but its first step does not select columns");
    }
    predictor.steps = read_steps(fields["steps"], predictor.columns, context, &predictor.encoding);
    predictor.output = read_output(fields["output"], context);
    fields.ignore({"centres"});
    read_models(fields, predictor);
    return predictor;
  });
}

char32_t one_character(const std::string& text) {
  const std::u32string characters = from_utf8(text);
  if (characters.size() != 1) refuse("its folding lists " + in_quotes(text) + " as one character");
  return characters[0];
}

std::shared_ptr<const Folding> read_folding(const Entry& entry) {
  // No character of Unicode has a longer fold.
  constexpr std::size_t kLongestFold = 8;
  auto folding = std::make_shared<Folding>();
  const Entry folds = entry.at("folds");
  for (const std::string& character : folds.keys()) {
    const std::u32string fold = from_utf8(folds.at(character).text());
    if (fold.size() > kLongestFold) folds.at(character).refuse("is too long");
    folding->folds[one_character(character)] = fold;
  }
  const Entry marks = entry.at("marks");
  for (const std::string& mark : marks.keys()) {
    folding->marks[one_character(mark)] = marks.at(mark).count();
  }
  return folding;
}

}  // namespace

ModelParts read_format_3(const Entry& document) {
  const Entry predictor = document.at("predictor", "its predictor");
  if (predictor.is_null()) {
    refuse("only Python can run it. " + printable(document.at("python_only").text(), 400));
  }
  // Each column that a step adds is backed by something in the file, or is a copy of a given one.
  const std::size_t n_given = predictor.at("columns").at("count").count();
  Context context{nullptr, document.file_size() + 8 * n_given};
  if (const Entry folding = document.at("folding", "its folding"); !folding.is_null()) {
    context.folding = read_folding(folding);
  }
  ModelParts parts{read_predictor(predictor, context)};
  if (document.has("certificate") && !document.at("certificate").is_null()) {
    const Entry stored = document.at("certificate", "its certificate");
    parts.certificate = read_certificate_fields(stored.at("fields"));
    parts.certificate->sentence = stored.at("sentence").text();
  }
  return parts;
}

}  // namespace pytsvm::model_file
