#include "coverset/evaluation.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/text.h"
#include "conformal/fitted.h"
#include "data/classes.h"
#include "data/own_features.h"
#include "data/rows.h"
#include "decide/acceptance.h"
#include "evaluation/decision_tally.h"
#include "evaluation/finding_tally.h"
#include "evaluation/prevalence.h"
#include "evaluation/row_filter.h"
#include "monitor/shortfall.h"
#include "solvers/experts/digest.h"

namespace coverset {
namespace {

void check_unseen(const Digests& digests, const EnsembleSummary& ensemble, const Schema& schema) {
  for (const MemberSummary& member : ensemble.members) {
    if (!digests.include(member.digests)) continue;
    fail(
        "{}: it holds the rows that trained the expert of '{}', so coverage on it would look too "
        "good",
        schema.origin, member.source);
  }
}

void summarise_classes(const std::vector<Tally>& tallies, const SetRule& rule, Evaluation& result) {
  double present = 0;
  for (std::size_t c = 0; c < tallies.size(); ++c) {
    const Coverage& one = result.by_class.emplace_back(tallies[c].coverage());
    if (one.rows == 0) continue;
    ++present;
    result.ccv += 100 * std::abs(one.coverage - (1 - rule.alpha[c]));
    result.balanced_accuracy += tallies[c].accuracy();
  }
  result.ccv /= present;
  result.balanced_accuracy /= present;
}

void summarise_sizes(const std::map<std::size_t, Tally>& tallies, Evaluation& result) {
  const std::size_t rows = result.overall.rows;
  std::size_t before = 0;
  for (const auto& [size, tally] : tallies) {
    const Coverage& one = result.by_size[size] = tally.coverage();
    for (const std::size_t middle : {(rows - 1) / 2, rows / 2}) {
      if (middle >= before && middle < before + one.rows) result.median_size += one.size / 2;
    }
    before += one.rows;
    const double share = static_cast<double>(one.rows) / static_cast<double>(rows);
    if (size == 0) result.empty_rate = share;
    if (size == 1) result.singleton_rate = share;
  }
}

/// All that is counted of the rows that are not left out.
class Measures {
 public:
  Measures(const Summary& summary, const SetRule& rule)
      : summary_(summary),
        rule_(rule),
        by_class_(summary.classes.size()),
        decisions_(summary),
        findings_(summary.findings.size()) {}

  /// `marks` are the rows' findings, if they have those in place of classes.
  void add(const Rows& rows, const Prediction& prediction, std::size_t row, std::int32_t own_class,
           const Matrix<float>& marks) {
    prediction.list_set(row, rule_, set_);
    const std::int32_t truth = summary_.outcomes.of(own_class);
    RowResult result{.covered = std::ranges::count(set_.labels, truth) > 0,
                     .correct = prediction.best[row] == truth,
                     .size = set_.labels.size(),
                     .group = group_key(group_of(rows, row))};
    const auto add_to_class = [&](std::size_t c, const RowResult& for_class) {
      by_class_[c].add(for_class);
      by_source_.add(rows, row, c, for_class);
    };
    const std::int32_t decision = prediction.decision(row, set_);
    if (prediction.findings) {
      findings_.add(marks.row(row), prediction.class_p_values.row(row), rule_, decision, result,
                    add_to_class);
    } else {
      add_to_class(own_class, result);
      decisions_.add(result.group, own_class, decision);
    }
    overall_.add(result);
    by_size_[result.size].add(result);
    by_source_.add(rows, row, {}, result);
  }

  Coverage overall() const { return overall_.coverage(); }

  /// The result must have its overall coverage, of at least one row.
  void finish(const Prevalence& prevalence, const std::string& origin, Evaluation& result) const {
    result.by_source = by_source_.coverages();
    result.coverage_by_group = result.overall.by_group;
    summarise_classes(by_class_, rule_, result);
    summarise_sizes(by_size_, result);
    result.shortfalls = find_shortfalls(result, summary_, rule_.alpha);
    if (!summary_.findings.empty()) return findings_.finish(result);
    result.decisions = decisions_.figures(
        result, class_shares(prevalence, summary_, result.by_class, origin), !prevalence.empty());
    const Rate error = decisions_.error();
    if (error.interval.low > summary_.options.max_error.value_or(1)) result.excess_error = error;
  }

 private:
  const Summary& summary_;
  const SetRule& rule_;
  Tally overall_;
  std::vector<Tally> by_class_;
  std::map<std::size_t, Tally> by_size_;
  SourceTallies by_source_;
  DecisionTally decisions_;
  FindingTally findings_;
  LabelSet set_;
};

}  // namespace

Evaluation evaluate(const Predictor& predictor, RowSource& labelled, const SetRule& rule,
                    const PredictOptions& options, const Observer& observe, GroupNames names,
                    const Prevalence& prevalence) {
  const Schema& schema = labelled.schema();
  const Summary& summary = predictor.summary();
  check_rates(summary, rule.alpha);
  check_prevalence(prevalence, summary);
  Evaluation result;
  TestRowFilter row_filter(predictor, schema, names);
  Measures measures(summary, rule);
  const auto& ensemble = summary.ensemble;
  Digests digests;
  ShiftMonitor monitor(predictor);
  MixMonitor mix(predictor);
  predictor.predict(labelled, options, [&](const Rows& given, const Prediction& prediction) {
    // The support is known by the features that it was fitted on.
    std::optional<Rows> own;
    if (schema.content == Content::features && schema.width != summary.width)
      own.emplace(given).values = own_values(parts_of_rows(schema, summary), given.values);
    const Rows& rows = own ? *own : given;
    const Matrix<float> marks =
        prediction.findings ? marks_of(schema, rows, summary.findings) : Matrix<float>();
    auto labels = prediction.findings ? std::vector<std::int32_t>(rows.size())
                                      : label_indices(schema, rows, summary.classes);
    monitor.add(rows, prediction);
    mix.add(rows, prediction);
    if (ensemble) digests.add(rows);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (!row_filter.passes(rows, i, result)) {
        labels[i] = -1;
        continue;
      }
      measures.add(rows, prediction, i, labels[i], marks);
      if (prediction.is_new_source(i)) ++result.new_source_rows;
    }
    if (observe) observe(rows, prediction, labels);
  });

  if (ensemble) check_unseen(digests, *ensemble, schema);
  result.overall = measures.overall();
  row_filter.finish(labelled.size(), result);
  measures.finish(prevalence, schema.origin, result);
  result.shift = monitor.result();
  result.mix = mix.result();
  return result;
}

}  // namespace coverset
