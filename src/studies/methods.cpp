#include "studies/methods.h"

#include <fmt/ranges.h>

#include "base/fail.h"
#include "base/text.h"
#include "base/vectors.h"
#include "conformal/classifier.h"
#include "coverset/spelling.h"
#include "data/classes.h"
#include "data/own_features.h"
#include "fitting/fit.h"

namespace coverset {
namespace {

Prediction deployed(const Draw& draw, const FitOptions& options, const PredictOptions& smoothing) {
  const Support support(draw.support, options);
  return fit_without_estimates(draw.support, support, assign_roles(support, options), options)
      .predict(draw.test->dataset.rows.values, smoothing);
}

/// The mistake that the FCA paper is about. It must stay out of reach of `fit`.
Prediction adapt_then_calibrate(const Draw& draw, const FitOptions& options,
                                const PredictOptions& smoothing) {
  const Support support(draw.support, options);
  return fit_without_estimates(draw.support, support, both_roles(support), options)
      .predict(draw.test->dataset.rows.values, smoothing);
}

Method deployable(std::string name, Solver solver, Procedure procedure) {
  const bool trains = rule_for(solver).trains;
  const bool halves = trains && procedure == Procedure::split;
  return {.name = std::move(name),
          .description =
              fmt::format("{}, {} conformal{}", name_of(solver), name_of(procedure),
                          halves ? ": half of the support set trains and half calibrates" : ""),
          .solver = solver,
          .procedure = trains ? procedure : Procedure::split,
          .run = deployed,
          .splits_support = halves,
          .takes_outcomes = true};
}

std::vector<Method> named_methods() {
  return {
      deployable("scp", Solver::zero_shot, Procedure::split),
      {.name = "adapt+scp",
       .promise = Promise::invalid,
       .description =
           "ss-text, calibrated on the rows that trained it. INVALID: its coverage is too low",
       .solver = Solver::ss_text,
       .procedure = Procedure::split,
       .run = adapt_then_calibrate},
      deployable("fca", Solver::ss_text, Procedure::full),
      {.name = "so-lda",
       .promise = Promise::none,
       .description =
           "SO-LDA, full conformal. No guarantee: its update treats the new row differently",
       .solver = Solver::ss_text,
       .run = so_lda,
       .widest = limits::so_lda_width},
      {.name = "conf-ot",
       .description = "Conf-OT, then split conformal. It needs all test rows at once",
       .solver = Solver::zero_shot,
       .procedure = Procedure::split,
       .run = conf_ot},
      {.name = "logistic-split",
       .description = "logistic regression: half of the support set trains and half calibrates",
       .solver = Solver::simpleshot,
       .procedure = Procedure::split,
       .run = logistic_split,
       .splits_support = true,
       .takes_inner_layers = true},
      {.name = "logistic-cross",
       .promise = Promise::twice_alpha,
       .description =
           "logistic regression, five-fold cross-conformal. It guarantees only about 1 - 2 alpha",
       .solver = Solver::simpleshot,
       .procedure = Procedure::split,
       .run = logistic_cross,
       .splits_support = true,
       .takes_inner_layers = true}};
}

}  // namespace

Method method_named(std::string_view name) {
  const std::string key = folded(name);
  std::vector<std::string> names;
  std::vector<std::string> known;
  for (Method& method : named_methods()) {
    if (method.name == key) return std::move(method);
    known.push_back(method.name);
    names.push_back(method.name + (method.promise == Promise::invalid ? " (invalid)" : ""));
  }
  if (key.starts_with("ensemble"))
    fail<OptionError>(
        "an ensemble needs all the rows of several sources, not a few for each class. Use "
        "‹protocol=ce-vits›");
  const std::size_t colon = key.find(':');
  if (const auto solver = from_name<Solver>(key.substr(0, colon))) {
    const auto procedure = colon == std::string::npos ? default_procedure(*solver)
                                                      : from_name<Procedure>(key.substr(colon + 1));
    FitOptions{.solver = solver, .procedure = procedure}.validate();
    if (procedure) return deployable(key, *solver, *procedure);
  }
  std::vector solvers(choices<Solver>().begin(), choices<Solver>().end());
  std::erase(solvers, name_of(Solver::ensemble));
  for (const std::string_view solver : solvers) {
    if (colon == std::string::npos) {
      known.emplace_back(solver);
      continue;
    }
    for (const std::string_view procedure : choices<Procedure>())
      known.push_back(fmt::format("{}:{}", solver, procedure));
  }
  fail<OptionError>(
      "unknown method {:?}.{} The methods are {}, and these solvers, which may be followed by "
      ":full or :split: {}",
      name, suggestion(name, known), fmt::join(names, ", "), fmt::join(solvers, ", "));
}

FitOptions options_for(const Method& method, const Schema& schema, const CompareOptions& options,
                       Score score, std::uint64_t seed) {
  const bool weighs_images = rule_for(method.solver).has_visual_weight;
  return {
      .solver = schema.content == Content::features ? std::optional(method.solver) : std::nullopt,
      .procedure = method.procedure,
      .score = score,
      .guarantee = options.guarantee.value_or(Guarantee::per_class),
      .count = options.count,
      .visual_weight = weighs_images ? options.visual_weight : 1,
      .seed = seed,
      .outcomes = options.outcomes};
}

Draw on_own_features(const Draw& draw) {
  auto test = std::make_shared<TestPart>(*draw.test);
  test->dataset = own_features(draw.support.schema, test->dataset.rows);
  return {own_features(draw.support.schema, draw.support.rows), std::move(test), draw.seed};
}

Training whole_support(const Draw& draw) {
  const auto& [schema, rows] = draw.support;
  return {.classes = schema.classes.size(),
          .features = rows.values,
          .labels = label_indices(schema, rows, schema.classes),
          .groups = std::vector<std::int32_t>(rows.size()),
          .prototypes = schema.prototypes,
          .logit_scale = schema.logit_scale};
}

std::vector<std::int32_t> point_predictions(Solver solver, const Draw& draw, double visual_weight) {
  const SolverRule& rule = rule_for(solver);
  const FitOptions options{.solver = solver,
                           .procedure = Procedure::split,
                           .visual_weight = rule.has_visual_weight ? visual_weight : 1};
  Training training = whole_support(draw);
  if (!rule.trains) {
    training.features = {};
    training.labels = {};
  }
  training.solve(options);
  std::vector<double> novelty;
  return hold_out(rule.code->model(training, options).get(), draw.test->dataset,
                  every_index(draw.test->labels.size()), training.classes, novelty)
      .best;
}

}  // namespace coverset
