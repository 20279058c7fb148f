#include "evaluation/figures.h"

#include "data/findings.h"
#include "evaluation/weighted_sum.h"

namespace coverset {
namespace {

/// Calls visit(case, count), where count(key, is_covered) counts the case under a key.
template <class Visit>
std::vector<Coverage> coverages(const Sample& sample, std::size_t keys, const Visit& visit) {
  const std::vector<ShareSums> sums =
      sample.sums(2 * keys, [&](const Case& one, const auto& count) {
        visit(one, [&](std::size_t key, bool is_covered) {
          count(2 * key, is_covered);
          count(2 * key + 1, one.size);
        });
      });
  std::vector<Coverage> all;
  all.reserve(keys);
  for (std::size_t key = 0; key < keys; ++key)
    all.push_back(coverage_of(sums[2 * key], sums[2 * key + 1]));
  return all;
}

void add_classes(const Sample& sample, const SetRule& rule, Figures& figures) {
  const std::vector<ShareSums> right = sample.sums(
      figures.by_class.size(),
      [](const Case& one, const auto& count) { count(one.own_class, one.is_best_right); });
  const auto present = static_cast<double>(
      std::ranges::count_if(figures.by_class, [](const Coverage& one) { return one.rows > 0; }));
  WeightedSum accuracy;
  double groups = 0;
  for (std::size_t c = 0; c < right.size(); ++c) {
    if (figures.by_class[c].rows > 0)
      figures.ccv += 100 * std::abs(figures.by_class[c].coverage - (1 - rule.alpha[c])) / present;
    if (right[c].rows() > 0) accuracy.add(1 / present, right[c].rate());
    groups += right[c].groups();
  }
  figures.balanced_accuracy = accuracy.value;
  figures.balanced_accuracy_interval =
      accuracy.interval(groups / static_cast<double>(figures.overall.groups));
}

void add_sizes(const Sample& sample, const Summary& summary, Figures& figures) {
  const std::vector<Coverage> by_size =
      coverages(sample, summary.labels().size() + 1,
                [](const Case& one, const auto& count) { count(one.size, one.is_covered); });
  const std::size_t rows = figures.overall.rows;
  for (std::size_t size = 0, before = 0; size < by_size.size(); before += by_size[size++].rows) {
    if (by_size[size].rows > 0) figures.by_size[size] = by_size[size];
    for (const std::size_t middle : {(rows - 1) / 2, rows / 2}) {
      if (middle >= before && middle < before + by_size[size].rows)
        figures.median_size += static_cast<double>(size) / 2;
    }
  }
  figures.singleton_rate = static_cast<double>(by_size[1].rows) / static_cast<double>(rows);
  figures.empty_rate = sample.sum(any_case, &Case::ruled_all_out).share();
}

void add_finding_figures(const Sample& sample, std::size_t findings, Figures& figures) {
  enum Share : std::size_t { ruled_out, present, present_value, ruled_out_value, shares };
  const std::vector<ShareSums> sums =
      sample.sums(shares * findings, [](const Case& one, const auto& count) {
        for (std::size_t k = 0; k < one.findings.size(); ++k) {
          const auto [own_mark, is_kept, is_called_present] = one.findings[k];
          if (own_mark < 0) continue;
          const bool has_it = own_mark > 0;
          has_it ? count(shares * k + present, is_called_present)
                 : count(shares * k + ruled_out, !is_kept);
          if (is_called_present) count(shares * k + present_value, has_it);
          if (!is_kept) count(shares * k + ruled_out_value, !has_it);
        }
      });
  for (std::size_t k = 0; k < findings; ++k) {
    const Coverage& positives = figures.by_class[k];
    const Coverage& negatives = figures.by_class[findings + k];
    const auto rate = [&](Share share) { return sums[shares * k + share].rate(); };
    figures.by_finding.push_back({positives.rows, negatives.rows, positives.rate(), rate(ruled_out),
                                  rate(present), negatives.rate().complement(), rate(present_value),
                                  rate(ruled_out_value)});
  }
  figures.all_ruled_out =
      sample.sum(any_case, [](const Case& one) { return one.size == 0; }).rate();
  figures.decisions.reviewed = sample.sum(any_case, &Case::is_reviewed).rate();
  figures.decisions.error = sample.sum(&Case::is_answered, &Case::is_wrong).rate();
  figures.balanced_accuracy = NAN;
  figures.balanced_accuracy_interval = {};
}

}  // namespace

Coverage overall_coverage(const Sample& sample) {
  return coverages(sample, 1,
                   [](const Case& one, const auto& count) { count(0, one.is_covered); })[0];
}

std::vector<Coverage> coverage_by_class(const Sample& sample, const Summary& summary,
                                        bool as_ranked) {
  const std::size_t findings = summary.findings.size();
  const bool joint = as_ranked && summary.options.joins_findings();
  return coverages(sample, summary.classes.size(), [&](const Case& one, const auto& count) {
    if (findings == 0)
      count(as_ranked ? summary.outcomes.ranked_as(one.own_class) : one.own_class, one.is_covered);
    if (joint && one.truth != Prediction::no_finding) count(0, one.is_covered);
    for (std::size_t k = 0; k < findings; ++k) {
      const FindingCase& own = one.findings[k];
      if (own.mark > 0 && !joint) count(k, own.is_kept);
      if (own.mark == 0) count(findings + k, !own.is_called_present);
    }
  });
}

Figures figures_of(const Sample& sample, const Summary& summary, const SetRule& rule,
                   const ClassMix& mix) {
  Figures figures;
  figures.overall = overall_coverage(sample);
  figures.coverage_by_group = figures.overall.by_group;
  figures.by_class = coverage_by_class(sample, summary, false);
  if (!summary.options.as_one.empty()) {
    for (std::size_t c = 0; const Coverage& own : coverage_by_class(sample, summary, true)) {
      if (std::cmp_equal(summary.outcomes.ranked_as(c), c) && summary.outcomes.is_as_one(c))
        figures.as_one[c] = own;
      ++c;
    }
  }
  add_classes(sample, rule, figures);
  add_sizes(sample, summary, figures);
  if (summary.findings.empty()) {
    figures.decisions = decision_figures(sample, summary, figures.by_class, mix);
  } else {
    add_finding_figures(sample, summary.findings.size(), figures);
  }
  return figures;
}

}  // namespace coverset
