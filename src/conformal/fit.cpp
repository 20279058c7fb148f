#include <oneapi/tbb/parallel_for.h>

#include <algorithm>

#include "conformal/classifier.h"
#include "conformal/estimate.h"
#include "conformal/fitted.h"
#include "conformal/support.h"
#include "coverset/predictor.h"
#include "data/fail.h"
#include "data/vectors.h"
#include "scores/score.h"

namespace coverset {
namespace {

/// A model's answers for the given rows. Their novelty is appended to `novelty`.
HeldOut hold_out(const Model* model, const Dataset& dataset, std::span<const std::size_t> rows,
                 std::size_t classes, std::vector<double>& novelty) {
  HeldOut held{Matrix<double>(rows.size(), classes), std::vector<std::int32_t>(rows.size())};
  novelty.resize(model && model->has_novelty() ? rows.size() : 0);
  const Classifier classifier(model);
  tbb::parallel_for(std::size_t{0}, rows.size(), kernels::tile_rows, [&](std::size_t first) {
    const auto tile = rows.subspan(first, std::min(kernels::tile_rows, rows.size() - first));
    const auto answers = classifier.answer(pick(dataset.rows.values, tile), dataset.schema.content);
    if (!answers) fail("{}: a row's features have no direction", dataset.schema.origin);
    std::ranges::copy(answers->logits.flat(), &held.logits(first, 0));
    std::ranges::copy(answers->best, &held.best[first]);
    if (!novelty.empty()) std::ranges::copy(answers->novelty, &novelty[first]);
  });
  return held;
}

Rehearsal rehearse(HeldOut held_out, const Dataset& dataset, const Roles& roles,
                   const Saved& saved) {
  const FitOptions& options = saved.summary.options;
  Rehearsal rehearsal{std::move(held_out), {}, {}};
  std::vector<Strangeness> scores(saved.training.classes);
  for (std::size_t i = 0; i < roles.ranked.size(); ++i) {
    rehearsal.draws.push_back(score_draw(dataset.rows.values.row(roles.ranked[i]), options));
    rule_for(options.score).score(rehearsal.held_out.logits.row(i), rehearsal.draws[i], scores);
    rehearsal.own_scores.push_back(scores[saved.ranked.labels[i]].value);
  }
  return rehearsal;
}

std::size_t count_tied(std::vector<double> scores) {
  std::ranges::sort(scores);
  std::size_t tied = 0;
  for (std::size_t i = 0; i < scores.size(); ++i) {
    const bool as_previous = i > 0 && scores[i] == scores[i - 1];
    if (as_previous || (i + 1 < scores.size() && scores[i] == scores[i + 1])) ++tied;
  }
  return tied;
}

double zero_shot_accuracy(const Dataset& dataset, const Support& support,
                          const Training& training) {
  const Training prototypes_only{.classes = training.classes,
                                 .prototypes = training.prototypes,
                                 .logit_scale = training.logit_scale};
  const auto model = rule_for(Solver::zero_shot).model(prototypes_only, {});
  std::vector<double> no_novelty;
  const HeldOut held = hold_out(model.get(), dataset, support.order, training.classes, no_novelty);
  return balanced_accuracy(held.best, pick(support.labels, support.order), training.classes);
}

Summary summarise_rows(const Dataset& dataset, const Support& support, const Saved& saved,
                       const FitOptions& options) {
  const std::size_t classes = support.classes.size();
  const RankedRows all{support.labels, support.groups.of_row,
                       std::vector<std::int32_t>(support.labels.size(), 1)};
  const Reference rows(all, classes, Guarantee::per_class, Count::images);
  const Reference groups(all, classes, Guarantee::per_class, Count::groups);
  const Reference ranked(saved.ranked, classes, options.guarantee, options.count);
  Summary summary;
  for (std::size_t c = 0; c < classes; ++c) {
    summary.by_class.push_back({rows.sizes[c], groups.sizes[c], ranked.sizes[c]});
  }
  summary.options = options;
  summary.content = dataset.schema.content;
  summary.width = dataset.schema.width;
  summary.encoder = dataset.schema.encoder;
  summary.has_prototypes = !saved.training.prototypes.empty();
  summary.classes = support.classes;
  summary.rows = support.labels.size();
  summary.groups = support.groups.count;
  summary.groups_given =
      std::ranges::any_of(dataset.rows.groups, [](const auto& name) { return !name.empty(); });
  summary.joined_rows = support.groups.joined_rows;
  summary.crowded_rows = support.groups.crowded_rows;
  summary.stored_rows = saved.training.labels.size();
  summary.ranked_rows = saved.ranked.labels.size();
  return summary;
}

Predictor assemble(const Dataset& dataset, const Support& support, const Roles& roles,
                   const FitOptions& options) {
  const auto& [schema, rows] = dataset;
  if (options.solver && rule_for(*options.solver).trains) {
    if (roles.training.empty() || roles.ranked.empty()) {
      fail("{}: it has too few groups to both train and calibrate. Use --procedure full",
           schema.origin);
    }
    rule_for(*options.solver).check_size(schema, roles.training.size());
  }
  Saved saved;
  saved.training = {.classes = support.classes.size(),
                    .features = pick(rows.values, roles.training),
                    .labels = pick(support.labels, roles.training),
                    .groups = pick(support.groups.of_row, roles.training),
                    .prototypes = options.solver ? schema.prototypes : Matrix<float>(),
                    .logit_scale = schema.prototypes.empty() ? 0 : schema.logit_scale};
  saved.ranked = {pick(support.labels, roles.ranked), pick(support.groups.of_row, roles.ranked),
                  roles.shares};
  saved.sketches = support.sketches;
  Summary& summary = saved.summary = summarise_rows(dataset, support, saved, options);

  if (options.solver) saved.training.solution = rule_for(*options.solver).solve(saved.training);
  const auto model = make_model(saved);
  const bool full = options.procedure == Procedure::full;
  const Rehearsal rehearsal = rehearse(
      full ? model->left_out()
           : hold_out(model.get(), dataset, roles.ranked, support.classes.size(), saved.novelty),
      dataset, roles, saved);
  if (!full) saved.scores = rehearsal.own_scores;

  summary.tied_rows = count_tied(rehearsal.own_scores);
  summary.left_out_accuracy =
      balanced_accuracy(rehearsal.held_out.best, saved.ranked.labels, support.classes.size());
  if (summary.has_prototypes) {
    summary.zero_shot_accuracy = zero_shot_accuracy(dataset, support, saved.training);
  }
  estimate_sizes(rehearsal, saved.ranked, summary);
  return Predictor(std::make_shared<Fitted>(std::move(saved)));
}

}  // namespace

Predictor fit(const Dataset& support, const FitOptions& options) {
  const FitOptions resolved = resolve_options(support.schema, options);
  const Support rows(support, resolved);
  return assemble(support, rows, assign_roles(rows, resolved), resolved);
}

Predictor fit_split(const Dataset& training, const Rows& calibration, FitOptions options) {
  check_shape(training.schema, training.rows);
  check_shape(training.schema, calibration);
  const auto joined = [&](std::vector<std::string> Rows::* column) {
    std::vector<std::string> both = training.rows.*column;
    both.resize(training.rows.size());
    both.insert(both.end(), (calibration.*column).begin(), (calibration.*column).end());
    both.resize(training.rows.size() + calibration.size());
    return both;
  };
  const Dataset all{training.schema,
                    {.values = stacked(training.rows.values, calibration.values),
                     .labels = joined(&Rows::labels),
                     .groups = joined(&Rows::groups),
                     .problems = joined(&Rows::problems)}};
  options.procedure = Procedure::split;
  options = resolve_options(all.schema, options);
  if (!options.solver || !rule_for(*options.solver).trains) {
    fail<OptionError>("there is nothing to train, so give the calibration rows to fit instead");
  }
  const Support rows(all, options);
  return assemble(all, rows, roles_as_given(all, rows, training.rows.size()), options);
}

}  // namespace coverset
