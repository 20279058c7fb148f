#include "coverset/evaluation.h"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <set>

#include "base/fail.h"
#include "base/text.h"
#include "conformal/fitted.h"
#include "coverset/limits.h"
#include "data/classes.h"
#include "data/findings.h"
#include "data/own_features.h"
#include "data/rows.h"
#include "decide/acceptance.h"
#include "evaluation/figures.h"
#include "evaluation/roc.h"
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

/// A batch's labels, as the predictor knows them.
struct TrueLabels {
  TrueLabels(const Schema& schema, const Rows& rows, const Summary& summary, const NameIndex& known)
      : classes(rows.size()), unknown(rows.size()) {
    check_has_labels(schema, rows);
    const bool has_findings = !summary.findings.empty();
    Rows plain{.labels = has_findings ? rows.labels : std::vector<std::string>(),
               .first = rows.first};
    std::unordered_map<std::string_view, std::size_t> first_rows;  // Few labels are distinct.
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::string& label = rows.labels[i];
      if (const auto [first, is_new] = first_rows.try_emplace(label, i); !is_new) {
        classes[i] = classes[first->second];
        unknown[i] = unknown[first->second];
      } else if (has_findings) {
        unknown[i] = unknown_finding(label, known);
      } else if (const auto c = known.find(label)) {
        classes[i] = *c;
      } else {
        check_is_one_class(schema, rows, i);
        unknown[i] = label;
      }
      if (has_findings && !unknown[i].empty()) plain.labels[i] = no_findings_text;
    }
    if (has_findings) marks = marks_of(schema, plain, summary.findings);
  }

  std::vector<std::int32_t> classes;
  Matrix<float> marks;
  std::vector<std::string_view> unknown;  ///< The row's label, or its first such finding.
};

/// All that is kept of the rows that are not left out.
class Measures {
 public:
  Measures(const Summary& summary, const SetRule& rule, const RowSource& source,
           std::span<const std::string> by)
      : summary_(summary),
        rule_(rule),
        by_(by),
        cases_(summary, rule),
        has_areas_(source.size() * summary.labels().size() <= limits::auroc_scores) {
    std::set<std::string> keys;
    for (const std::string& column : by) {
      if (!keys.insert(column_key(column)).second)
        fail<OptionError>("‹by› names the column `{}` twice", column);
      columns_.emplace_back(source.schema(), column);
    }
    if (has_areas_) probabilities_.reserve(source.size() * summary.labels().size());
  }

  /// The rows whose class is not -1.
  void add(const Rows& rows, const Prediction& prediction, const TrueLabels& labels) {
    const auto take = [&](ColumnValues& values, std::span<const std::string> cells) {
      static const std::string none;
      for (std::size_t i = 0; i < rows.size(); ++i) {
        if (labels.classes[i] >= 0) values.add(cells.empty() ? none : cells[i]);
      }
    };
    for (ColumnValues& values : columns_) take(values, values.cells_in(rows));
    take(sources_, rows.sources);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (labels.classes[i] < 0) continue;
      cases_.add(group_of(rows, i), prediction, i, labels.classes[i],
                 prediction.findings ? labels.marks.row(i) : std::span<const float>());
      const auto own = prediction.probabilities.row(i);
      if (has_areas_) probabilities_.insert(probabilities_.end(), own.begin(), own.end());
    }
  }

  std::size_t size() const { return cases_.size(); }

  /// There must be a row.
  void finish(const ClassMix& mix, Evaluation& result) const {
    const RowNumbers rows = cases_.by_group();
    const Sample all(cases_, rows);
    static_cast<Figures&>(result) = figures_of(all, summary_, rule_, mix);
    std::vector<Partition> partitions(by_.size());
    result.subgroups.resize(by_.size());
    tbb::parallel_for(std::size_t{0}, by_.size(), [&](std::size_t k) {
      partitions[k] = columns_[k].finish();
      result.subgroups[k] = {by_[k], subgroups_of(partitions[k], rows, mix)};
    });
    if (has_areas_) add_areas(rows, std::move(partitions), result);

    RankedCoverage ranked{result.overall, coverage_by_class(all, summary_, true), {}};
    add_sources(rows, result.by_source, ranked.by_source);
    result.shortfalls = find_shortfalls(ranked, summary_, rule_.alpha);
    if (const Rate error = all.error_by_group();
        error.interval.low > summary_.options.max_error.value_or(1))
      result.excess_error = error;
  }

 private:
  std::vector<Subgroup> subgroups_of(const Partition& partition, const RowNumbers& rows,
                                     const ClassMix& mix) const {
    const std::vector<RowNumbers> parts = partition.divide(rows);
    std::vector<Subgroup> all(parts.size());
    tbb::parallel_for(std::size_t{0}, parts.size(), [&](std::size_t p) {
      all[p] = {partition.names[p], figures_of({cases_, parts[p]}, summary_, rule_, mix)};
    });
    return all;
  }

  void add_areas(const RowNumbers& rows, std::vector<Partition> partitions,
                 Evaluation& result) const {
    partitions.push_back({{""}, RowNumbers(size())});
    const auto areas =
        roc_areas(cases_, rows, probabilities_, summary_.labels().size(), partitions);
    for (std::size_t k = 0; k < areas.size(); ++k) {
      for (std::size_t p = 0; p < areas[k].size(); ++p) {
        Figures& own = k < by_.size() ? result.subgroups[k].by_value[p].figures : result;
        own.auroc_by_label = areas[k][p].by_label;
        own.auroc = areas[k][p].mean;
      }
    }
  }

  void add_sources(const RowNumbers& rows, std::vector<SourceCoverage>& by_class,
                   std::vector<SourceCoverage>& as_ranked) const {
    const Partition partition = sources_.finish();
    if (partition.names[0] == ColumnValues::missing) return;
    for (std::size_t p = 0; const RowNumbers& own : partition.divide(rows)) {
      const std::string& name = partition.names[p++];
      if (name == ColumnValues::missing) continue;
      const Sample sample(cases_, own);
      for (auto* const list : {&by_class, &as_ranked}) {
        list->push_back({name, overall_coverage(sample), {}});
        const std::vector<Coverage> parts = coverage_by_class(sample, summary_, list == &as_ranked);
        for (std::size_t c = 0; c < parts.size(); ++c) {
          if (parts[c].rows > 0) list->back().by_class[c] = parts[c];
        }
      }
    }
  }

  const Summary& summary_;
  const SetRule& rule_;
  std::span<const std::string> by_;
  Cases cases_;
  bool has_areas_;
  std::vector<float> probabilities_;
  std::vector<ColumnValues> columns_;
  ColumnValues sources_;
};

}  // namespace

Evaluation evaluate(const Predictor& predictor, RowSource& labelled, const SetRule& rule,
                    const PredictOptions& options, const Observer& observe, GroupNames names,
                    const Prevalence& prevalence, std::span<const std::string> by) {
  const Schema& schema = labelled.schema();
  const Summary& summary = predictor.summary();
  check_rates(summary, rule.alpha);
  const ClassMix class_mix(prevalence, summary);
  Evaluation result;
  TestRowFilter row_filter(predictor, schema, names);
  Measures measures(summary, rule, labelled, by);
  const NameIndex known(summary.named_classes());
  Digests digests;
  ShiftMonitor monitor(predictor);
  MixMonitor mix(predictor);
  SizeMonitor sizes(predictor);
  PredictOptions unflagged = options;
  unflagged.independent_groups = true;  // Either they are, or the support's are left out.
  predictor.predict(labelled, unflagged, [&](const Rows& given, const Prediction& prediction) {
    // The support is known by the features that it was fitted on.
    std::optional<Rows> own;
    if (schema.content == Content::features && schema.width != summary.width)
      own.emplace(given).values = own_values(parts_of_rows(schema, summary), given.values);
    const Rows& rows = own ? *own : given;
    TrueLabels labels(schema, rows, summary, known);
    monitor.add(rows, prediction);
    mix.add(rows, prediction);
    sizes.add(rows);
    if (summary.ensemble) digests.add(rows);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const bool passes = row_filter.passes(rows, i, result);
      if (passes && labels.unknown[i].empty()) {
        result.new_source_rows += prediction.is_new_source(i) ? 1 : 0;
        continue;
      }
      labels.classes[i] = -1;
      if (passes)
        result.unknown.add(std::string(labels.unknown[i]),
                           prediction.decision(i, prediction.set(i, rule)) != Prediction::review);
    }
    measures.add(rows, prediction, labels);
    if (observe) observe(rows, prediction, labels.classes);
  });

  if (summary.ensemble) check_unseen(digests, *summary.ensemble, schema);
  if (measures.size() == 0 && result.unknown.rows > 0)
    fail(
        "{}: no row is left to evaluate, since it has only unknown labels, such as {:?}. The "
        "predictor knows {}",
        schema.origin, result.unknown.names[0],
        listed_for(result.unknown.names[0], summary.named_classes()));
  if (measures.size() > 0) measures.finish(class_mix, result);
  row_filter.finish(labelled.size(), result);
  for (const auto& more : {class_mix.check(result.by_class, schema.origin), sizes.warnings()})
    result.warnings.insert(result.warnings.end(), more.begin(), more.end());
  result.shift = monitor.result();
  result.mix = mix.result();
  return result;
}

}  // namespace coverset
