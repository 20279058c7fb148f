#include "store/predictor_checks.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/vectors.h"
#include "coverset/limits.h"
#include "data/blocks.h"
#include "data/outcomes.h"

namespace coverset {
namespace {

bool is_finite(const Matrix<float>& matrix) { return all_finite(matrix.flat()); }

bool has_shape(const Matrix<float>& matrix, std::size_t rows, std::size_t cols) {
  return matrix.rows() == rows && (matrix.cols() == cols || (rows == 0 && matrix.cols() == 0)) &&
         is_finite(matrix);
}

bool within(const std::vector<std::int32_t>& values, std::size_t size, std::int32_t low,
            std::size_t end) {
  return values.size() == size && std::ranges::all_of(values, [&](std::int32_t value) {
           return value >= low && std::cmp_less(value, end);
         });
}

bool are_scores(std::span<const double> scores, std::size_t size) {
  return scores.size() == size &&
         std::ranges::none_of(scores, [](double x) { return std::isnan(x); });
}

/// A NaN would leave the sweeps' tables with no order to be sorted in.
bool is_sound(const Training& training) {
  for (const Matrix<float>* const rows : {&training.features, &training.prototypes}) {
    for (std::size_t i = 0; i < rows->rows(); ++i) {
      if (squared_length(rows->row(i)) == 0) return false;
    }
  }
  return std::ranges::all_of(training.solution | std::views::values, is_finite);
}

bool is_full(const Saved& saved) { return saved.summary.options.procedure == Procedure::full; }

bool has_sound_novelty(const Saved& saved) {
  const bool optional = is_full(saved) || !has_own_novelty(saved.summary.options);
  return std::ranges::all_of(saved.novelty, [](double x) { return x >= 0 && x < 1e6; }) &&
         (saved.novelty.size() == saved.summary.ranked_rows || (saved.novelty.empty() && optional));
}

bool has_sound_findings(const Saved& saved) {
  const Summary& summary = saved.summary;
  const Matrix<float>& marks = saved.training.marks;
  if (summary.finding_coverages.size() > summary.findings.size()) return false;
  if (summary.findings.empty()) return true;
  std::vector<bool> said(marks.cols());
  for (std::size_t i = 0; i < marks.rows(); ++i)
    for_classes_in(marks.row(i), [&](std::size_t c) { said[c % said.size()] = true; });
  return summary.classes.size() == 2 * summary.findings.size() && !summary.has_prototypes &&
         summary.class_columns.empty() &&
         has_shape(marks, summary.stored_rows, summary.findings.size()) &&
         (!is_full(saved) || std::ranges::all_of(said, std::identity{}));
}

/// Once the features' shape is known to be right.
bool has_sound_blocks(const Saved& saved) {
  const Training& training = saved.training;
  for (std::size_t i = 0; i < training.features.rows(); ++i) {
    if (zero_block(training.features.row(i), training.blocks)) return false;
  }
  // A sweep holds a matrix of blocks x blocks for each class. No fit comes near this many.
  constexpr std::size_t most_weights = 20'000;
  return !training.weighs_blocks ||
         (rule_for(saved.summary.options).weighs_blocks && training.blocks.size() > 1 &&
          (!is_full(saved) || training.marks.cols() > 0 ||
           training.classes * training.blocks.size() <= most_weights));
}

bool has_sound_confidence(const Summary& summary) {
  const auto& acceptance = summary.acceptance;
  return summary.options.confidence == summary.options.chosen_confidence() &&
         acceptance.has_value() == summary.options.max_error.has_value() &&
         (!acceptance || (acceptance->predicted.size() == summary.labels().size() &&
                          acceptance->wrong <= acceptance->passed && acceptance->rows > 0 &&
                          acceptance->class_rows.size() <= summary.classes.size() &&
                          acceptance->class_wrong.size() == acceptance->class_rows.size()));
}

}  // namespace

bool has_sound_model(const Saved& saved) {
  const Summary& summary = saved.summary;
  const Training& training = saved.training;
  const std::size_t classes = summary.classes.size();
  const std::size_t stored = summary.stored_rows;
  const FitOptions& options = summary.options;
  const bool full = is_full(saved);
  const bool features = summary.content == Content::features;
  const bool suits_solver =
      options.solver ? features && rule_for(*options.solver).trains == (stored > 0) &&
                           (summary.has_prototypes || !rule_for(*options.solver).needs_prototypes())
                     : !features && !full && summary.width == summary.named_classes().size();
  const std::size_t sources = summary.sources.size();
  const bool suits_sources =
      sources <= limits::sources && sources * classes <= limits::sources_by_classes &&
      (sources > 0 || !is_by_source(options.guarantee)) &&
      std::ranges::all_of(summary.sources,
                          [&](const auto& one) { return one.ranked.size() == classes; });
  const bool suits_ensemble = rule_for(options).combines_experts == summary.ensemble.has_value() &&
                              !(full && stored == 0) &&
                              (!features || training.features.cols() == summary.width);
  const bool sound_columns =
      summary.class_columns.empty() ||
      (!features && std::ranges::is_permutation(summary.class_columns, every_index(classes)));
  const bool sound_scale = training.logit_scale >= 0 && training.logit_scale <= limits::logit_scale;
  return is_sound(training) && sound_columns && sound_scale && suits_solver && suits_sources &&
         suits_ensemble && has_sound_confidence(summary) && has_sound_findings(saved) &&
         options.procedure && classes >= 2 && classes <= limits::classes && summary.width > 0 &&
         summary.width <= limits::width && summary.rows <= limits::rows &&
         summary.by_class.size() == classes && summary.ranked_rows > 0 &&
         has_shape(training.features, stored, summary.width) && has_sound_blocks(saved) &&
         has_shape(training.prototypes, summary.has_prototypes ? training.classes : 0,
                   summary.width) &&
         has_shape(saved.sketches, features ? saved.sketches.rows() : 0, Sketches::length) &&
         within(training.labels, stored, 0, training.classes) &&
         summary.train_only_rows <= limits::rows && (!full || training.unranked < stored) &&
         within(training.groups, stored, 0, summary.rows + summary.train_only_rows);
}

bool has_sound_ranked_rows(const Saved& saved, std::span<const double> scores) {
  const Summary& summary = saved.summary;
  const RankedRows& ranked = saved.ranked;
  const std::size_t count = summary.ranked_rows;
  return within(ranked.labels, count, 0, summary.classes.size()) &&
         within(ranked.groups, count, 0, summary.rows) &&
         within(ranked.sources, summary.sources.empty() ? 0 : count, 0, summary.sources.size()) &&
         (is_full(saved)
              ? std::ranges::equal(labels_for(ranked.labels, summary.outcomes),
                                   std::span(saved.training.labels).first(saved.training.ranked()))
              : are_scores(scores, count)) &&
         has_sound_novelty(saved);
}

bool is_sound_after_sealing(const Saved& saved) {
  const auto& [scores, bin_of_score, sharing] = saved.calibration;
  // A row of findings has a score for each.
  const std::size_t count = is_full(saved)                   ? 0
                            : saved.summary.findings.empty() ? saved.summary.ranked_rows
                                                             : scores.size();
  const std::size_t bins = bins_of(saved.summary).count();
  return (!is_full(saved) || has_sound_ranked_rows(saved, {})) && are_scores(scores, count) &&
         std::ranges::is_sorted(scores, std::greater{}) && within(bin_of_score, count, 0, bins) &&
         within(sharing, count, 1, count + 1) && has_sound_novelty(saved) &&
         std::ranges::is_sorted(saved.novelty) &&
         (saved.strata.empty() ||
          (saved.strata.size() == numbers_of_a_stratum * (strata_of(saved.summary).count() + 1) &&
           std::ranges::all_of(saved.strata, [](double x) { return x >= 0 && x < 1e9; }))) &&
         saved.group_hashes.is_sound();
}

}  // namespace coverset
