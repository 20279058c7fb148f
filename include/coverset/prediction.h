#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "coverset/matrix.h"

namespace coverset {

/// Whether a label stays in the set: p > alpha, where a difference of rounding is no difference.
constexpr bool kept(double p_value, double alpha) { return p_value > alpha + 1e-9; }

/// Each alarm sounds by chance about this often.
inline constexpr double alarm_level = 0.01;

/// Turns p-values into sets.
struct SetRule {
  std::vector<double> alpha;  ///< One for each class; see Alpha::resolve.
  bool never_empty = false;   ///< Put the best label in a plain set that would be empty.
  bool plain = false;         ///< Exactly {p > alpha}. Otherwise a set also holds the best label.
};

struct LabelSet {
  std::vector<std::int32_t> labels;  ///< Indices, by grade or else most plausible first.
  /// No p-value is above its alpha. With findings: that is so for one finding and its absence.
  bool ruled_all_out = false;
  bool forced = false;  ///< That is so, and the rule has `never_empty`.
};

/// The answer for a batch, whichever method gave it. Its labels are the predictor's outcomes if it
/// has any, and otherwise its classes.
struct Prediction {
  /// The `best` of a row that could not be read. Its p-values are 1 and its other figures NaN.
  static constexpr std::int32_t unreadable = -1;

  /// The decision for a row that a person must look at.
  static constexpr std::int32_t review = -1;
  /// The decision for a row on which every finding is ruled out.
  static constexpr std::int32_t no_finding = -2;

  static constexpr auto every_flag = std::to_array<std::string_view>(
      {"empty", "never-empty", "incomplete", "new-source", "returning", "small-bag", "unfamiliar",
       "unreadable", "no-tissue"});

  Matrix<double> p_values;      ///< Rows x labels.
  Matrix<float> probabilities;  ///< Rows x labels. These carry no guarantee.
  std::vector<std::int32_t> best = {};
  /// A label-free p-value, small for a row unlike the support. NaN if the rows are not features.
  std::vector<double> familiarity = {};
  /// Whether each row's source is one that was not calibrated. Under a source guarantee its
  /// p-values are then 1, and otherwise they promise nothing. Empty if sources play no part.
  std::vector<bool> new_source = {};
  /// A familiarity up to this is flagged: 0.01 or, for a small support, the least that there is.
  double unfamiliar_level = 0;
  /// See PredictOptions. A set at a smaller alpha is refused.
  double least_alpha = 0;
  /// The classes are grades, and p-values rise to one peak. Where rates by class would still leave
  /// a gap in a set, it is filled.
  bool graded = false;

  /// With outcomes: each class's own p-value, and its outcome. An outcome has the largest of its
  /// classes'.
  Matrix<double> class_p_values = {};
  std::vector<std::int32_t> outcome_of = {};
  /// Under FitOptions::max_error, what a row's top probability must be above to be answered.
  std::optional<double> threshold = {};
  /// The labels are findings. `class_p_values` then has theirs, and after them those of their
  /// absence.
  bool findings = false;
  /// Of the unreadable rows, the slides that have no tissue. It may be empty.
  std::vector<bool> bare = {};
  std::vector<bool> incomplete = {};  ///< As in Rows.
  /// The rows whose group is one of the support's. It may be empty, and so may the next.
  std::vector<bool> returning = {};
  std::vector<bool> small_bag = {};  ///< The bags that are smaller than 95% of the support's.

  std::size_t size() const { return best.size(); }
  /// Rows x classes: the p-values that are compared with alpha.
  Matrix<double>& by_class() { return class_p_values.cols() == 0 ? p_values : class_p_values; }
  const Matrix<double>& by_class() const {
    return class_p_values.cols() == 0 ? p_values : class_p_values;
  }
  bool is_new_source(std::size_t row) const { return !new_source.empty() && new_source[row]; }
  bool is_incomplete(std::size_t row) const { return !incomplete.empty() && incomplete[row]; }
  bool is_returning(std::size_t row) const { return !returning.empty() && returning[row]; }
  bool is_small_bag(std::size_t row) const { return !small_bag.empty() && small_bag[row]; }
  /// Whether the row goes to review whatever its set.
  bool is_in_doubt(std::size_t row) const {
    return best[row] == unreadable || is_unfamiliar(row) || is_new_source(row) ||
           is_incomplete(row) || is_returning(row) || is_small_bag(row);
  }
  bool is_unfamiliar(std::size_t row) const { return familiarity[row] <= unfamiliar_level + 1e-9; }

  /// The labels whose p-value is above alpha, and the best one.
  std::vector<std::int32_t> set(std::size_t row, double alpha) const;
  LabelSet set(std::size_t row, const SetRule& rule) const;
  /// The same labels in no order, which is quicker. It reuses the memory of `set`.
  void list_set(std::size_t row, const SetRule& rule, LabelSet& set) const;
  /// The findings whose absence is ruled out.
  LabelSet present(std::size_t row, const SetRule& rule) const;
  /// What a reader of that row's set must know.
  std::vector<std::string_view> flags(std::size_t row, const LabelSet& set) const;
  /// The one label that is left, or `review`. The bound of FitOptions::max_error holds only for
  /// unsmoothed sets at the fitted alpha.
  std::int32_t decision(std::size_t row, const LabelSet& set) const;
};

}  // namespace coverset
