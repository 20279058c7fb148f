#include "fitting/fit.h"

#include <algorithm>

#include "base/fail.h"
#include "base/memory.h"
#include "base/vectors.h"
#include "conformal/classifier.h"
#include "coverset/threads.h"
#include "data/classes.h"
#include "data/findings.h"
#include "data/outcomes.h"
#include "data/own_features.h"
#include "data/rows.h"
#include "decide/acceptance.h"
#include "evaluation/suspects.h"
#include "fitting/ensemble.h"
#include "fitting/estimate.h"
#include "fitting/findings.h"
#include "solvers/probe.h"

namespace coverset {
namespace {

std::size_t count_tied(std::vector<double> scores) {
  std::ranges::sort(scores);
  std::size_t tied = 0;
  for (std::size_t i = 0; i < scores.size(); ++i) {
    const bool as_previous = i > 0 && scores[i] == scores[i - 1];
    if (as_previous || (i + 1 < scores.size() && scores[i] == scores[i + 1])) ++tied;
  }
  return tied;
}

double zero_shot_accuracy(const Dataset& dataset, const Support& support, const Saved& saved) {
  const Training prototypes_only{.classes = saved.training.classes,
                                 .prototypes = saved.training.prototypes,
                                 .logit_scale = saved.training.logit_scale};
  const auto model = rule_for(Solver::zero_shot).code->model(prototypes_only, {});
  const std::size_t labels = saved.summary.labels().size();
  std::vector<double> no_novelty;
  const HeldOut held = hold_out(model.get(), dataset, support.order, labels, no_novelty, {},
                                columns_of(saved.summary));
  return balanced_accuracy(
      held.best, labels_for(pick(support.labels, support.order), support.outcomes), labels);
}

/// An outcome's prototype is the mean of its classes'.
Matrix<float> mean_prototypes(const Matrix<float>& by_class, const Outcomes& outcomes) {
  if (by_class.empty() || outcomes.empty()) return by_class;
  Matrix<float> means(outcomes.names.size(), by_class.cols());
  for (std::size_t c = 0; const std::int32_t outcome : outcomes.of_class) {
    const auto members = static_cast<float>(std::ranges::count(outcomes.of_class, outcome));
    for (std::size_t k = 0; const float value : by_class.row(c++))
      means(outcome, k++) += value / members;
  }
  return means;
}

void summarise_sources(const Support& support, const RankedRows& all, const Reference& ranked,
                       Summary& summary) {
  const std::size_t classes = support.classes.size();
  const Reference rows(all, classes, Guarantee::per_source, Count::images);
  const Reference groups(all, classes, Guarantee::per_source, Count::groups);
  for (std::int32_t s = 0; const std::string& name : support.sources.names) {
    SourceSummary source{name, rows.size(0, s), groups.size(0, s), {}};
    for (std::size_t c = 0; c < classes; ++c) {
      source.ranked.push_back(ranked.size(support.outcomes.ranked_as(c), s));
      summary.by_class[c].ranked = std::min(summary.by_class[c].ranked, source.ranked.back());
    }
    summary.sources.push_back(std::move(source));
    ++s;
  }
}

void count_sizes(const Rows& rows, const Support& support, Summary& summary) {
  for (const std::size_t size : pick(rows.bag_sizes, support.order)) ++summary.bag_sizes[size];
  if (!summary.groups_given || summary.options.ignore_groups) return;
  std::vector<std::size_t> sizes(support.groups.count);
  for (const std::size_t i : support.order) ++sizes[support.groups.of_row[i]];
  for (const std::size_t size : sizes) ++summary.group_sizes[size];
}

Summary summarise_rows(const Dataset& dataset, const Support& support, const Saved& saved,
                       const FitOptions& options) {
  const std::size_t classes = support.classes.size();
  RankedRows all = ranked_of(support, both_roles(support));
  all.labels = pick(support.own_classes, support.order);
  const RankedRows by_class = all.by_class();
  const Reference rows(by_class, classes, Guarantee::per_class, Count::images);
  const Reference groups(by_class, classes, Guarantee::per_class, Count::groups);
  const Reference ranked(saved.ranked.by_class(options.joins_findings()), classes,
                         options.guarantee, counted_by(options));
  Summary summary;
  for (std::size_t c = 0; c < classes; ++c) {
    summary.by_class.push_back(
        {rows.sizes[c], groups.sizes[c], ranked.size(support.outcomes.ranked_as(c), 0)});
  }
  if (all.source_count > 0) summarise_sources(support, all, ranked, summary);
  summary.options = options;
  summary.content = dataset.schema.content;
  summary.width = dataset.schema.width;
  summary.blocks = dataset.schema.blocks;
  summary.weighs_blocks = saved.training.weighs_blocks;
  summary.encoder = dataset.schema.encoder;
  summary.provenance = dataset.schema.provenance;
  summary.group_by = dataset.schema.group_by;
  summary.has_prototypes = !saved.training.prototypes.empty();
  summary.classes = support.classes;
  summary.outcomes = support.outcomes;
  summary.findings = support.findings;
  if (summary.content != Content::features) summary.class_columns = support.columns;
  summary.rows = support.order.size();
  summary.groups = support.groups.count;
  summary.train_only_rows = support.train_only.size();
  summary.groups_given = std::ranges::any_of(
      support.order, [&](std::size_t i) { return !group_of(dataset.rows, i).empty(); });
  summary.joined_rows = support.groups.joined_rows;
  summary.crowded_rows = support.groups.crowded_rows;
  summary.stored_rows = saved.training.labels.size();
  summary.ranked_rows = saved.ranked.labels.size();
  summary.least_halved = least_halved_for(std::ranges::min(summary.rates(options.alpha)));
  count_sizes(dataset.rows, support, summary);
  return summary;
}

void solve(Saved& saved) {
  saved.training.solve(saved.summary.options);
  saved.summary.stored_rows = saved.training.labels.size();
  saved.summary.block_weights = block_weights_of(saved.training);
}

/// Split conformal's scores.
LeftOutScores calibrate(const Dataset& dataset, const Roles& roles, Saved& saved) {
  const Summary& summary = saved.summary;
  const auto [merged, findings] = columns_of(summary);
  std::vector<std::int32_t> labels(merged.begin(), merged.end());
  labels.resize(std::max(labels.size(), summary.class_columns.size()));
  for (std::size_t c = 0; const std::size_t column : summary.class_columns)
    labels[column] = summary.outcomes.of(c++);
  HeldOut held =
      hold_out(make_model(saved.training, summary.options).get(), dataset, roles.ranked,
               logits_of(summary), saved.novelty, saved.ranked.sources, {labels, findings});
  return {std::move(held), dataset.rows.values, roles.ranked, saved};
}

LeftOutScores left_out_under_full(const Dataset& dataset, const Roles& roles, const Saved& saved) {
  const auto model = make_model(saved.training, saved.summary.options);
  HeldOut held = dynamic_cast<const FullModel&>(*model).left_out(saved.summary.options.guarantee);
  held.best.resize(roles.ranked.size());
  if (saved.training.unranked > 0) held.logits = pick(held.logits, every_index(held.best.size()));
  LeftOutScores left_out(std::move(held), dataset.rows.values, roles.ranked, saved);
  if (probe_of(saved.summary.options)) run_trials(saved, left_out);
  return left_out;
}

double seconds_to_fit(const Probe& probe, const Training& training, bool full) {
  const ProbeSeconds seconds = time_probe(probe, training);
  if (!full) return seconds.for_fits(1);
  const double estimates =
      probe_folds * seconds.for_fits(1) + seconds.for_fits(trial_fits(training));
  return seconds.for_fits(1) + estimates / static_cast<double>(ThreadLimit::current());
}

/// Whether there is room for the parts, beside the fit on all rows and the data.
bool has_room(const Saved& saved) {
  const FitOptions& options = saved.summary.options;
  return options.procedure != Procedure::full ||
         2 * bytes_for(components_of(saved), saved.training, options) <= memory_limit();
}

Predictor assemble(const Dataset& dataset, const Support& support, const Roles& roles, Saved saved,
                   const Forecast& forecast) {
  const FitOptions& options = saved.summary.options;
  if (const Probe* const probe = probe_of(options); probe && forecast) {
    forecast(seconds_to_fit(*probe, saved.training, options.procedure == Procedure::full));
  }
  solve(saved);
  return finish(dataset, support, roles, std::move(saved), Estimates::made);
}

/// The first `own` rows, with the classes of all.
Dataset support_part(const Dataset& all, std::size_t own) {
  Dataset support{all.schema, select(all.rows, every_index(own))};
  if (!are_findings(all.schema, all.rows))
    support.schema.classes = class_names(all.schema, all.rows);
  return support;
}

/// The last `train_only` rows only train.
Predictor fit_rows(const Dataset& all, std::size_t train_only, const FitOptions& options,
                   const Forecast& forecast) {
  const Schema& schema = all.schema;
  if (takes_own_part(schema, options))
    return taken_from(fit_rows(own_features(schema, all.rows), train_only, options, forecast),
                      schema);
  if (schema.content != Content::features && are_findings(schema, all.rows)) {
    check_shape(schema, all.rows);
    const std::vector<std::string> names = class_names(schema, all.rows);
    if (const auto column = no_finding_column(schema.content, names))
      return fit_rows(without_column(all, names, *column), train_only, options, forecast);
  }
  const std::size_t own = all.rows.size() - train_only;
  if (train_only > 0) check_support(schema, own, options, train_only);
  FitOptions resolved = resolve_options(schema, own, options, train_only);
  if (rule_for(resolved).combines_experts) return train_ensemble(all, resolved);
  Support rows =
      train_only > 0 ? Support(support_part(all, own), resolved) : Support(all, resolved);
  const std::size_t shared = train_only > 0 ? rows.add_train_only(all, resolved) : 0;
  Roles roles = assign_roles(rows, resolved);
  Saved saved = unsolved(all, rows, roles, resolved);
  if (!has_room(saved)) {
    if (options.procedure) {
      fail(
          "{}: some groups have several rows, so full conformal needs one fit for each class, and "
          "those do not fit in {} MB. Use ‹procedure=split›, which loses little with so many "
          "groups",
          schema.origin, memory_limit() >> 20);
    }
    resolved.procedure = Procedure::split;
    roles = assign_roles(rows, resolved);
    saved = unsolved(all, rows, roles, resolved);
    saved.summary.split_for_memory = true;
  }
  saved.summary.shared_rows = shared;
  return assemble(all, rows, roles, std::move(saved), forecast);
}

bool needs_preparing(const Dataset& given, const FitOptions& options) {
  return (options.per && !given.schema.pooled) ||
         (options.cannot_tell == CannotTell::leave_out &&
          std::ranges::any_of(given.rows.labels, says_cannot_tell));
}

/// As bags if the options ask for those, and without the rows that they leave out.
Dataset prepared(const Dataset& given, const FitOptions& options) {
  Dataset rows = options.per && !given.schema.pooled ? support_bags(given, options) : given;
  if (options.cannot_tell == CannotTell::leave_out) leave_out_untold(rows.schema, rows.rows);
  return rows;
}

}  // namespace

Saved unsolved(const Dataset& dataset, const Support& support, const Roles& roles,
               const FitOptions& options) {
  if (rule_for(options).trains) {
    if (roles.training.empty() || roles.ranked.empty()) {
      fail("{}: it has too few groups to both train and calibrate. {}", dataset.schema.origin,
           options.confidence ? "Label more" : "Use ‹procedure=full›"_marked);
    }
    rule_for(options).code->check_size(dataset.schema, roles.training.size());
  }
  Saved saved;
  saved.training = training_of(dataset, support, roles.training, options);
  if (options.procedure == Procedure::full) saved.training.unranked = support.train_only.size();
  saved.ranked = ranked_of(support, roles);
  saved.sketches = support.sketches;
  if (!options.ignore_groups) saved.group_hashes = GroupHashes::of(dataset.rows);
  saved.summary = summarise_rows(dataset, support, saved, options);
  saved.summary.spare_rows = roles.spare;
  return saved;
}

Predictor finish(const Dataset& dataset, const Support& support, const Roles& roles, Saved saved,
                 Estimates estimates) {
  const bool full = saved.summary.options.procedure == Procedure::full;
  const auto sealed = [&](std::span<const double> scores) {
    count_rules(saved);
    seal(saved, scores);
    const auto fitted = std::make_shared<Fitted>(std::move(saved));
    if (fitted->saved.summary.options.max_error) {
      fitted->saved.summary.acceptance =
          calibrate_acceptance(Predictor(fitted), select(dataset.rows, roles.sampled),
                               pick(support.own_classes, roles.sampled), dataset.schema);
    }
    return Predictor(fitted);
  };
  if (estimates == Estimates::skipped)
    return full ? sealed({}) : sealed(calibrate(dataset, roles, saved).own_scores);
  const LeftOutScores left_out =
      full ? left_out_under_full(dataset, roles, saved) : calibrate(dataset, roles, saved);

  Summary& summary = saved.summary;
  if (summary.options.solver && !has_own_novelty(summary.options))
    add_centre(dataset, roles.ranked, saved);
  if (!summary.findings.empty()) {
    estimate_findings(left_out, saved.ranked, summary);
    return sealed(left_out.own_scores);
  }
  summary.tied_rows = count_tied(left_out.own_scores);
  const auto labels = labels_for(saved.ranked.labels, summary.outcomes);
  summary.left_out_accuracy =
      balanced_accuracy(left_out.held_out.best, labels, summary.labels().size());
  auto [suspects, are_many] = find_suspects(left_out.held_out, labels, roles.ranked);
  saved.suspects = std::move(suspects);
  summary.many_suspects = are_many;
  summary.suspect_rows = saved.suspects.size();
  if (summary.has_prototypes)
    summary.zero_shot_accuracy = zero_shot_accuracy(dataset, support, saved);
  estimate_sizes(left_out, saved.ranked, summary);
  return sealed(left_out.own_scores);
}

Training training_of(const Dataset& dataset, const Support& support,
                     std::span<const std::size_t> rows, const FitOptions& options) {
  const Schema& schema = dataset.schema;
  Matrix<float> prototypes =
      uses_prototypes(options) && support.findings.empty() ? schema.prototypes : Matrix<float>();
  if (!support.columns.empty()) prototypes = pick(prototypes, support.columns);
  const Outcomes outcomes = rule_for(options).trains ? support.outcomes : Outcomes();
  Training training{.classes = outcomes.empty() ? support.classes.size() : outcomes.names.size(),
                    .features = pick(dataset.rows.values, rows),
                    .labels = labels_for(pick(support.labels, rows), outcomes),
                    .groups = pick(support.groups.of_row, rows),
                    .prototypes = mean_prototypes(prototypes, outcomes),
                    .logit_scale = uses_logit_scale(schema, options) ? schema.logit_scale : 0,
                    .marks = pick(support.marks, rows)};
  if (rule_for(options).takes_blocks) training.blocks = schema.blocks;
  training.weighs_blocks = rule_for(options).weighs_blocks &&
                           suits_weighing(training, options.procedure.value_or(Procedure::full));
  return training;
}

RankedRows ranked_of(const Support& support, const Roles& roles) {
  return {pick(support.labels, roles.ranked), pick(support.groups.of_row, roles.ranked),
          pick(support.sources.of_row, roles.ranked), support.sources.names.size(),
          pick(support.marks, roles.ranked)};
}

Predictor fit_without_estimates(const Dataset& dataset, const Support& support, const Roles& roles,
                                const FitOptions& options) {
  Saved saved = unsolved(dataset, support, roles, options);
  solve(saved);
  return finish(dataset, support, roles, std::move(saved), Estimates::skipped);
}

Predictor taken_from(const Predictor& predictor, const Schema& whole) {
  Saved saved = fitted_of(predictor).saved;
  saved.summary.taken_from = whole.encoder.value_or(EncoderIdentity{}).parts;
  return Predictor(std::make_shared<Fitted>(std::move(saved)));
}

Predictor fit(const Dataset& support, const FitOptions& options, const Forecast& forecast) {
  if (needs_preparing(support, options))
    return fit_rows(prepared(support, options), 0, options, forecast);
  return fit_rows(support, 0, options, forecast);
}

Predictor fit_with_train_only(const Dataset& support, const Dataset& train_only,
                              const FitOptions& options, const Forecast& forecast) {
  // Rows that never calibrate may be chosen in any way, so the promise loses nothing by this.
  FitOptions lenient = options;
  lenient.cannot_tell = options.cannot_tell.value_or(CannotTell::leave_out);
  std::vector<Dataset> both;
  both.push_back(prepared(support, options));
  both.push_back(prepared(train_only, lenient));
  if (options.independent_groups) both[1].rows.groups.clear();
  const std::size_t count = both[1].rows.size();
  Dataset all = join_datasets(std::move(both));
  all.schema.origin = support.schema.origin;
  all.schema.group_by = support.schema.group_by;
  all.schema.has_repeated_ids = support.schema.has_repeated_ids;
  return fit_rows(all, count, options, forecast);
}

Predictor fit_split(const Dataset& training, const Rows& calibration, FitOptions options) {
  if (needs_preparing(training, options) ||
      needs_preparing({training.schema, {.labels = calibration.labels}}, options)) {
    return fit_split(prepared(training, options),
                     prepared({training.schema, calibration}, options).rows, options);
  }
  if (takes_own_part(training.schema, options)) {
    return taken_from(fit_split(own_features(training.schema, training.rows),
                                own_features(training.schema, calibration).rows, options),
                      training.schema);
  }
  check_shape(training.schema, training.rows);
  check_shape(training.schema, calibration);
  const auto joined = [&](std::vector<std::string> Rows::* column) {
    std::vector<std::string> both = training.rows.*column;
    both.resize(training.rows.size());
    both.insert(both.end(), (calibration.*column).begin(), (calibration.*column).end());
    both.resize(training.rows.size() + calibration.size());
    return both;
  };
  std::vector<std::size_t> bag_sizes = training.rows.bag_sizes;
  std::ranges::copy(calibration.bag_sizes, std::back_inserter(bag_sizes));
  const Dataset all{training.schema,
                    {.values = stacked(training.rows.values, calibration.values),
                     .labels = joined(&Rows::labels),
                     .groups = joined(&Rows::groups),
                     .sources = joined(&Rows::sources),
                     .problems = joined(&Rows::problems),
                     .copy_of = joined(&Rows::copy_of),
                     .bag_sizes = std::move(bag_sizes)}};
  options.procedure = Procedure::split;
  options = resolve_options(all.schema, 2 * training.rows.size(), options);
  if (!rule_for(options).trains) {
    fail<OptionError>("there is nothing to train, so give the calibration rows to fit instead");
  }
  const Support rows(all, options);
  const Roles roles =
      with_independent_rows(roles_as_given(all, rows, training.rows.size()), rows, options);
  return assemble(all, rows, roles, unsolved(all, rows, roles, options), {});
}

}  // namespace coverset
