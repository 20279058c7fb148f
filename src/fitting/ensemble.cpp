// Gives a support's rows their parts in an ensemble.
#include "fitting/ensemble.h"

#include <oneapi/tbb/parallel_for.h>

#include <map>

#include "base/fail.h"
#include "base/text.h"
#include "base/vectors.h"
#include "coverset/limits.h"
#include "data/classes.h"
#include "data/own_features.h"
#include "fitting/support.h"
#include "solvers/experts/checks.h"
#include "solvers/experts/digest.h"
#include "solvers/experts/overlap.h"
#include "solvers/experts/seen_rows.h"
#include "solvers/experts/training.h"
#include "solvers/experts/weighing.h"

namespace coverset {
namespace {

MemberSummary member_of(const Expert& expert, std::span<const std::string> classes) {
  const ExpertSummary& own = expert.summary;
  MemberSummary member{own.source,
                       std::accumulate(own.rows.begin(), own.rows.end(), std::size_t{0}),
                       {},
                       0,
                       own.digests};
  const NameIndex index(classes);
  for (const std::string& name : own.classes)
    member.classes.push_back(classes[index.find(name).value_or(0)]);
  return member;
}

/// Every expert's classes, each once. Throws for an expert that has none of the support's.
std::vector<std::string> experts_classes(const Dataset& support, std::span<const Expert> experts) {
  const auto own = support_classes(support.schema, support.rows);
  const NameIndex index(own);
  std::map<std::string, std::string> spellings;
  for (const Expert& expert : experts) {
    const auto& classes = expert.summary.classes;
    if (std::ranges::none_of(classes,
                             [&](const auto& name) { return index.find(name).has_value(); })) {
      fail(
          "{}: its classes ({}) share no name with those of {} ({}). Sites must agree on the names",
          expert.origin, listed(classes), support.schema.origin, listed(own));
    }
    for (const std::string& name : classes) spellings.emplace(folded(name), name);
  }
  std::vector<std::string> all;
  all.reserve(spellings.size());
  for (auto& [key, name] : spellings) all.push_back(std::move(name));
  return all;
}

/// An expert looks too good on the rows that it has seen, so the sets would be too small.
void leave_out_seen(const Dataset& dataset, std::span<const Expert> experts,
                    const FitOptions& options, Support& support) {
  constexpr std::string_view remedy =
      "Calibrate on other rows, such as those that `expert train` holds out";
  Digests digests;
  digests.add(dataset.rows);
  std::vector<bool> known(dataset.rows.size());
  for (const Expert& expert : experts) {
    if (expert.seen) {
      expert.seen->mark_known(dataset.rows, !options.ignore_groups && !options.independent_groups,
                              known);
    } else if (digests.include(expert.summary.digests)) {
      fail(
          "{}: it holds the rows that trained {}. An expert is more accurate on those than on new "
          "rows, so the sets would be too small. {}",
          dataset.schema.origin, expert.origin, remedy);
    }
  }
  support.leave_out(known);
  if (support.groups.count >= 2) return;
  fail(
      "{}: {} of its {} rows trained an expert, or share a group with a row that did, so too few "
      "are left. {}{}",
      dataset.schema.origin, known.size() - support.order.size(), known.size(), remedy,
      dataset.rows.groups.empty() ? ""
                                  : ". If the same ids mean different patients in the two files, "
                                    "give ‹independent_groups›"_marked);
}

/// So that `evaluate` also leaves out the rows and patients that trained the expert.
void remember(const SeenRows& seen, const FitOptions& options, Saved& saved) {
  saved.sketches =
      Sketches::merged(saved.sketches, Sketches::of(seen.features, saved.summary.blocks));
  if (!options.ignore_groups && !options.independent_groups)
    saved.group_hashes.add(seen.group_hashes);
}

}  // namespace

Predictor calibrate_ensemble(const Dataset& dataset, const Support& support,
                             std::span<const Expert> experts, const EnsembleRoles& roles,
                             const FitOptions& options, Estimates estimates) {
  if (support.classes.size() > limits::classes ||
      experts.size() * support.classes.size() > limits::experts_by_classes) {
    fail("{}: {} experts and {} classes exceed the limits of {} classes and {} experts x classes",
         dataset.schema.origin, experts.size(), support.classes.size(), limits::classes,
         limits::experts_by_classes);
  }
  const Roles plain = with_independent_rows({{}, roles.ranked}, support, options);
  Saved saved = unsolved(dataset, support, plain, options);
  for (const Expert& expert : experts) {
    if (expert.seen) remember(*expert.seen, options, saved);
  }
  saved.training.solution = gather_experts(experts, support.classes, support.sources.names);

  EnsembleSummary ensemble{.members = {},
                           .own_weight = {},
                           .trained_rows = roles.trained_rows,
                           .seen_rows = support.labels.size() - support.order.size()};
  const auto& weights = saved.training.solution.at("weights");
  if (options.combine == Combine::site_aware) {
    ensemble.weighing_rows = roles.weighing.size();
    if (weigh_experts(pick(dataset.rows.values, roles.weighing),
                      pick(support.own_classes, roles.weighing),
                      pick(support.sources.of_row, roles.weighing), saved.training)) {
      ensemble.own_weight = weights(1, experts.size());
    }
  }
  for (std::size_t e = 0; const Expert& expert : experts) {
    ensemble.members.push_back(member_of(expert, support.classes));
    ensemble.members.back().weight = weights(ensemble.own_weight ? 1 : 0, e++);
    ensemble.members.back().too_good =
        estimates == Estimates::made && roles.trained_rows == 0 &&
        seems_trained_on(expert, dataset, roles.ranked, support.groups.of_row);
    auto& encoder = saved.summary.encoder;
    if (!encoder) encoder = expert.summary.encoder;
    if (encoder && encoder->pixel_rules == 0 && expert.summary.encoder)
      encoder->pixel_rules = expert.summary.encoder->pixel_rules;
  }
  saved.summary.ensemble = std::move(ensemble);
  return finish(dataset, support, plain, std::move(saved), estimates);
}

FitOptions for_experts(FitOptions options) {
  if (!options.solver) options.solver = Solver::ensemble;
  if (!rule_for(options).combines_experts)
    fail<OptionError>("the solver is {}; ‹experts› needs the ensemble solver",
                      rule_for(options).name);
  return options;
}

Predictor fit_ensemble(const Dataset& support, std::span<const Expert> given, FitOptions options) {
  if (options.per && !support.schema.pooled)
    return fit_ensemble(support_bags(support, options), given, options);
  options = for_experts(options);
  check_experts(given, &support.schema);
  if (is_own_width(support.schema, given[0].summary.width))
    return taken_from(fit_ensemble(own_features(support.schema, support.rows), given, options),
                      support.schema);
  options = resolve_options(support.schema, support.rows.size(), options);
  // So that the order in which they were named has no effect.
  std::vector<Expert> experts(given.begin(), given.end());
  std::ranges::sort(experts, {},
                    [](const Expert& expert) { return folded(expert.summary.source); });
  Support rows(support, options, experts_classes(support, experts));
  leave_out_seen(support, experts, options, rows);

  const auto turns = group_turns(rows, options);
  EnsembleRoles roles;
  for (const std::size_t i : rows.order) {
    const bool weighs = options.combine == Combine::site_aware && turns[i] % 3 == 2;
    (weighs ? roles.weighing : roles.ranked).push_back(i);
  }
  return calibrate_ensemble(support, rows, experts, roles, options, Estimates::made);
}

Predictor train_ensemble(const Dataset& dataset, const FitOptions& options) {
  // The paper's 60 : 10 : 20. The rows that validate also weigh, so that neither takes any from
  // calibration.
  constexpr std::string_view parts = "cttvtcttt";
  const Sources sources(dataset.schema, dataset.rows);
  const Support support(dataset, options);
  const auto turns = group_turns(support, options);
  std::vector<ExpertRows> rows_by_expert(sources.names.size(),
                                         {dataset, support.classes, support.own_classes});
  EnsembleRoles roles;
  for (const std::size_t i : support.order) {
    ExpertRows& expert_rows = rows_by_expert[sources.of_row[i]];
    const char part = parts[turns[i] % parts.size()];
    (part == 'c'   ? roles.ranked
     : part == 'v' ? expert_rows.validation
                   : expert_rows.training)
        .push_back(i);
    if (part == 'v') roles.weighing.push_back(i);
  }

  std::vector<std::size_t> taught;
  for (std::size_t s = 0; s < rows_by_expert.size(); ++s) {
    if (!rows_by_expert[s].has_two_classes()) continue;
    taught.push_back(s);
    roles.trained_rows += rows_by_expert[s].training.size();
  }
  if (taught.empty())
    fail("{}: no source has enough rows of two classes to train an expert", dataset.schema.origin);
  std::vector<Expert> experts(taught.size());
  tbb::parallel_for(std::size_t{0}, taught.size(), [&](std::size_t e) {
    experts[e] = train(rows_by_expert[taught[e]], sources.names[taught[e]], {.seed = options.seed});
  });
  return calibrate_ensemble(dataset, support, experts, roles, options, Estimates::made);
}

}  // namespace coverset
