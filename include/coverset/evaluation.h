#pragma once

#include <cmath>
#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "coverset/alarms.h"
#include "coverset/predictor.h"

namespace coverset {

struct Interval {
  double low = 0;
  double high = 1;
};

/// A share, with a 95% interval that counts a group once. It is NaN if it is a share of nothing.
struct Rate {
  double value = NAN;
  Interval interval = {};

  /// The share of the rest.
  Rate complement() const { return {1 - value, {1 - interval.high, 1 - interval.low}}; }
};

/// Coverage and set size over some rows. The means are NaN if there are none.
struct Coverage {
  std::size_t rows = 0;
  std::size_t groups = 0;
  double coverage = 0;
  Interval interval;  ///< 95%, with a group's rows counted as one observation.
  double size = 0;
  double by_group = 0;        ///< The mean of the groups' own coverages, which is what is promised.
  double effective_rows = 0;  ///< The number of observations behind the interval.
  Interval by_group_interval = {};
  Interval size_interval = {};

  Rate rate() const { return {coverage, interval}; }
  Rate rate_by_group() const { return {by_group, by_group_interval}; }
};

struct SourceCoverage {
  std::string name;
  Coverage overall;
  std::map<std::size_t, Coverage> by_class;  ///< For the classes that it has.
};

/// A row is cleared of an outcome if its decision is another one. A row in review is not cleared.
struct OutcomeFigures {
  std::size_t rows = 0;
  std::size_t groups = 0;
  double share = 0;     ///< Of all rows, those that have it.
  Rate decided;         ///< Of all rows, those whose decision it is.
  Rate mistaken;        ///< Of all rows, those whose decision it is wrongly.
  Rate reviewed;        ///< Of the rows that have it.
  Rate sensitivity;     ///< Of the rows that have it, those that are not cleared.
  Rate specificity;     ///< Of the rows that lack it, those that are cleared.
  Rate positive_value;  ///< Of the rows that are not cleared, those that have it.
  Rate negative_value;  ///< Of the rows that are cleared, those that lack it.
  // Of the answers that were made.
  Rate found = {};         ///< Of the rows that have it, those whose decision it is.
  Rate answer_value = {};  ///< Of the rows whose decision it is, those that have it.
};

/// Of the rows of one class, whatever the prevalence.
struct ClassDecisions {
  Rate reviewed;
  Rate wrong;  ///< Those that get another label without review.
};

/// Where one outcome is the harmless one: any other decision is a referral, and any other truth
/// an illness.
struct Triage {
  Rate referred_ill;
  Rate ill_cleared;
};

/// What the decisions come to, in the test rows or in a population with another mix of classes.
struct DecisionFigures {
  std::vector<double> shares;  ///< Of each class.
  bool reweighted = false;     ///< The shares are a given prevalence.
  Rate reviewed;
  Rate error;  ///< Among the rows that are not reviewed.
  /// For each label. Empty past limits::classes_by_outcomes.
  std::vector<OutcomeFigures> by_outcome;
  std::vector<ClassDecisions> by_class = {};
  std::optional<Triage> triage = {};
  /// Rows, by their true label and their decision. It lists no zeros.
  std::map<std::pair<std::int32_t, std::int32_t>, std::size_t> confusion = {};
};

/// Uncertain labels count in none of these.
struct FindingFigures {
  std::size_t positives = 0;
  std::size_t negatives = 0;
  Rate sensitivity;           ///< Of the positives, those on which it is not ruled out.
  Rate specificity;           ///< Of the negatives, those on which it is.
  Rate present;               ///< Of the positives, those on which it is surely present.
  Rate falsely_present;       ///< The same of the negatives.
  Rate present_value = {};    ///< Of the rows on which it is surely present, the positives.
  Rate ruled_out_value = {};  ///< Of those on which it is ruled out, the negatives.
};

/// What is measured on all rows, and on each subgroup. With findings, a row is covered if its set
/// holds all that it has.
struct Figures {
  Coverage overall;
  std::vector<Coverage> by_class;
  /// Of the classes that are calibrated together, by the first of them.
  std::map<std::size_t, Coverage> as_one;
  std::map<std::size_t, Coverage> by_size;

  double coverage_by_group = 0;  ///< The mean of the groups' own coverages.
  double ccv = 0;                ///< 100 x the mean gap between a class's coverage and its target.
  double balanced_accuracy = 0;
  Interval balanced_accuracy_interval;
  double median_size = 0;
  double singleton_rate = 0;
  double empty_rate = 0;  ///< Of the rows on which every label was ruled out.

  /// Each label's probability against the rest, and their mean. See limits::auroc_scores.
  std::vector<Rate> auroc_by_label;
  Rate auroc;

  DecisionFigures decisions;
  std::vector<FindingFigures> by_finding;
  Rate all_ruled_out;  ///< Of the rows, those on which every finding is ruled out.
};

struct Subgroup {
  static constexpr std::size_t least_groups = 10;

  std::string value;
  Figures figures;

  /// Its intervals would say next to nothing, and its figures could be told to be one patient's.
  bool is_too_small() const { return figures.overall.groups < least_groups; }
};

struct Subgroups {
  std::string column;
  std::vector<Subgroup> by_value;
};

/// Rows whose label the predictor does not have. No set can hold it, so no other figure has them.
struct UnknownLabels {
  std::size_t rows = 0;
  std::size_t answered = 0;             ///< Without review.
  std::vector<std::string> names = {};  ///< The first few.

  void add(const std::string& name, bool is_answered);
  double answered_rate() const { return static_cast<double>(answered) / static_cast<double>(rows); }
};

std::string describe(const UnknownLabels& unknown, const Summary& summary);

struct Evaluation : Figures {
  std::vector<SourceCoverage> by_source;  ///< Of the rows that name one.
  std::vector<Subgroups> subgroups;
  UnknownLabels unknown;

  std::size_t new_source_rows = 0;      ///< Measured like the others; see Prediction::new_source.
  std::size_t support_rows = 0;         ///< Left out, because they are also in the support.
  std::size_t near_copy_rows = 0;       ///< Left out, because they are near-copies of its rows.
  std::size_t support_group_rows = 0;   ///< Left out, because their group is in the support.
  std::size_t support_groups = 0;       ///< The groups of those.
  std::vector<std::string> unreadable;  ///< Left out too: where and why.

  /// Those counts in words, and whatever else was assumed or is unlike the support.
  std::vector<std::string> warnings;

  std::vector<Shortfall> shortfalls;
  std::optional<Shift> shift;

  std::optional<Mix> mix;
  /// The test rows' own error, if it is above FitOptions::max_error by more than chance.
  std::optional<Rate> excess_error;
};

/// If there is no shortfall: the classes that have a guarantee, and whose whole interval is below
/// it.
std::vector<std::string> classes_below_target(const Evaluation& result, const Summary& summary,
                                              std::span<const double> alphas);

std::string describe_excess_error(const Rate& error, const Summary& summary);

/// Sees each batch, with its labels as class indices. A row that is left out has -1, and
/// with findings any other has 0.
using Observer = std::function<void(const Rows&, const Prediction&, std::span<const std::int32_t>)>;

/// Whether a group's name means the same in the labelled rows as in the support.
enum class GroupNames { shared, independent };

/// Throws InputError for a missing label, if no row is left to measure, or if the rows are those
/// that trained one of the predictor's experts. `prevalence` changes only `decisions`. Each of `by`
/// names one of the rows' other columns, or their source.
Evaluation evaluate(const Predictor& predictor, RowSource& labelled, const SetRule& rule,
                    const PredictOptions& options = {}, const Observer& observe = {},
                    GroupNames names = GroupNames::shared, const Prevalence& prevalence = {},
                    std::span<const std::string> by = {});

/// The Clopper-Pearson 95% interval. The counts need not be whole.
Interval binomial_interval(double successes, double trials);

/// Where the coverage given by one support falls 9 times in 10, for a label that is ranked
/// against `ranked` rows. Exact under split conformal, and close under full.
Interval likely_coverage(std::size_t ranked, double alpha, std::optional<double> confidence = {});

/// For the class at that index. If the guarantee is for each source, the widest range among them.
Interval likely_coverage(const Summary& summary, std::size_t c, double alpha);

}  // namespace coverset
