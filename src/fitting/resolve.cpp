#include "fitting/resolve.h"

#include "base/fail.h"
#include "coverset/limits.h"
#include "coverset/predictor.h"
#include "data/own_features.h"
#include "data/rows.h"
#include "solvers/probe.h"

namespace coverset {
namespace {

void check_logit_scale(const Schema& schema) {
  if (schema.logit_scale > 0 && schema.logit_scale <= limits::logit_scale) return;
  fail("{}: its logit scale is {}; it must be above 0 and at most {}", schema.origin,
       schema.logit_scale, limits::logit_scale);
}

void check_prototypes(const Schema& schema) {
  if (schema.prototypes.empty()) return;
  if (schema.prototypes.cols() != schema.width) {
    fail("{}: its prototypes have width {}, and its features have width {}", schema.origin,
         schema.prototypes.cols(), schema.width);
  }
  check_values({.origin = schema.origin + ": prototypes"}, {.values = schema.prototypes});
}

}  // namespace

FitOptions resolve_options(const Schema& schema, std::size_t rows, FitOptions options,
                           std::size_t train_only) {
  options.validate();
  options.score = options.chosen_score();
  options.confidence = options.chosen_confidence();
  if (options.confidence || options.joins_findings()) options.procedure = Procedure::split;
  if (schema.content != Content::features) {
    if (options.solver || options.procedure == Procedure::full) {
      fail(
          "{}: it holds {}, which are calibrated as they are, by split conformal with no solver. "
          "Leave out ‹solver› and ‹procedure›, or give features",
          schema.origin, name_of(schema.content));
    }
    options.procedure = Procedure::split;
    return options;
  }
  const std::size_t training =
      train_only + (options.procedure == Procedure::split ? (rows + 1) / 2 : rows);
  const Solver solver =
      options.solver ? *options.solver : default_solver(training, schema.width, options);
  if (rule_for(solver).needs_prototypes() && schema.prototypes.empty()) {
    fail(
        "{}: the {} solver needs text prototypes. Give ‹prompts› or a `prototypes` array, or use "
        "ridge or simpleshot, which need none",
        schema.origin, name_of(solver));
  }
  options.solver = solver;
  options.procedure = rule_for(solver).trains
                          ? options.procedure.value_or(default_procedure(solver))
                          : Procedure::split;
  return options;
}

Procedure default_procedure(Solver solver) {
  const SolverRule& rule = rule_for(solver);
  const bool slow = rule.code->probe && rule.code->probe->steps > 0;
  return !rule.trains || rule.split_only || slow ? Procedure::split : Procedure::full;
}

void check_takes_train_only(const FitOptions& options) {
  if (rule_for(options).trains) return;
  fail<OptionError>("{}, so ‹train_only› has nothing to train. Leave it out",
                    options.solver ? fmt::format("the {} solver is not fitted on the rows that "
                                                 "are given",
                                                 name_of(*options.solver))
                                   : "probabilities and logits are calibrated as they are");
}

bool takes_own_part(const Schema& schema, const FitOptions& options) {
  return own_width(schema) > 0 && !rule_for(options).takes_inner_layers();
}

bool uses_prototypes(const FitOptions& options) {
  return rule_for(options).prototypes != SolverRule::Prototypes::ignored;
}

bool uses_logit_scale(const Schema& schema, const FitOptions& options) {
  if (!uses_prototypes(options)) return false;
  return !schema.prototypes.empty() ||
         rule_for(options).prototypes == SolverRule::Prototypes::for_scale;
}

void check_support(const Schema& schema, std::size_t rows, const FitOptions& given,
                   std::size_t train_only) {
  if (takes_own_part(schema, given))
    return check_support(own_schema(schema), rows, given, train_only);
  const FitOptions options = resolve_options(schema, rows, given, train_only);
  if (train_only > 0) check_takes_train_only(options);
  if (rows == 0) fail("{}: it has no rows", schema.origin);
  if (schema.width == 0 || schema.width > limits::width) {
    fail("{}: its width is {}; the limits are 1 and {}", schema.origin, schema.width,
         limits::width);
  }
  check_prototypes(schema);
  if (uses_logit_scale(schema, options)) check_logit_scale(schema);
  if (options.solver) {
    const bool halved = options.procedure == Procedure::split;
    rule_for(*options.solver).code->check_size(schema, train_only + (halved ? rows / 2 : rows));
  }
  rows += train_only;
  const std::size_t most = rule_for(options).most_rows;
  if (rows > most) {
    fail(
        "{}: {} rows exceed the limit of {} for a support set of {}. Use {}a random sample of the "
        "groups",
        schema.origin, rows, most, name_of(schema.content),
        rows <= limits::landmark_ridge_rows ? "‹solver=landmark-ridge›, or "_marked : "");
  }
}

}  // namespace coverset
