#include "monitor/labelled_rows.h"

#include <fmt/format.h>

#include "base/text.h"
#include "base/vectors.h"
#include "conformal/fitted.h"
#include "data/findings.h"
#include "monitor/shortfall.h"
#include "wording/phrases.h"

namespace coverset {

std::string patient_of(const LoggedRow& row) {
  return row.group.empty() ? "" : folded(row.source) + '\n' + group_key(row.group);
}

LabelledRows::LabelledRows(const Predictor& predictor)
    : predictor_(predictor),
      classes_(predictor.summary().named_classes()),
      by_class_(predictor.summary().classes.size()),
      by_ranked_class_(by_class_) {}

std::optional<bool> LabelledRows::add(const LoggedRow& row, const std::string& origin) {
  const Summary& summary = predictor_.summary();
  if (row.in_support || !keys_.insert(row.key).second) return std::nullopt;
  const bool has_findings = !summary.findings.empty();
  const auto own_class = classes_.find(row.label);
  const std::string unknown(has_findings ? unknown_finding(row.label, classes_)
                            : own_class  ? std::string_view()
                                         : row.label);
  if (!unknown.empty()) {
    unknown_.add(unknown, !row.reviewed);
    return std::nullopt;
  }
  std::vector<std::size_t> classes;
  if (has_findings) {
    const Matrix<float> marks =
        marks_of({.origin = origin}, {.labels = {row.label}, .ids = {row.id}}, summary.findings);
    for (std::size_t k = 0; k < marks.cols(); ++k) {
      if (marks(0, k) == mark::present) classes.push_back(k);
    }
  } else if (own_class) {
    classes.push_back(*own_class);
  }

  const std::string patient = patient_of(row);
  const auto count = [&](Tally& tally, bool hit) { tally.add(patient, hit, row.set.size()); };
  bool covered = true;
  std::map<std::size_t, bool> covered_as_ranked;
  for (const std::size_t c : classes) {
    const bool is_held = std::ranges::count(row.set, summary.outcomes.of(c)) > 0;
    count(by_class_[c], is_held);
    covered &= is_held;
    covered_as_ranked.try_emplace(summary.outcomes.ranked_as(c), true).first->second &= is_held;
  }
  const auto source = fitted_of(predictor_).sources.find(row.source);
  Source* const at = source ? &by_source_[summary.sources[*source].name] : nullptr;
  for (const auto [c, is_held] : covered_as_ranked) {
    count(by_ranked_class_[c], is_held);
    if (at != nullptr) count(at->by_ranked_class[c], is_held);
  }
  count(overall_, covered);
  if (at != nullptr) count(at->overall, covered);
  if (summary.options.max_error && own_class) {
    Decisions& own = by_patient_[patient_key(row)];
    ++own.rows;
    own.answered += row.reviewed ? 0 : 1;
    own.wrong += !row.reviewed && row.best != summary.outcomes.of(*own_class) ? 1 : 0;
  }
  return covered;
}

/// The likelihood ratio of higher shares to the bound is a supermartingale while that holds.
UnreviewedErrors LabelledRows::errors(double bound) const {
  UnreviewedErrors found{.bound = bound};
  double answered = 0;
  double wrong = 0;
  for (const auto& [patient, own] : by_patient_) {
    found.rows += static_cast<std::size_t>(own.answered);
    found.wrong += static_cast<std::size_t>(own.wrong);
    answered += own.answered / own.rows;
    wrong += own.wrong / own.rows;
  }
  found.share = answered > 0 ? wrong / answered : 0;
  std::array<double, worse_odds.size()> log_ratios{};
  for (std::size_t k = 0; k < worse_odds.size(); ++k)
    log_ratios[k] =
        wrong * std::log(worse_odds[k]) - answered * std::log1p((worse_odds[k] - 1) * bound);
  found.alarm = log_sum_exp(log_ratios) >= std::log(worse_odds.size() / lasting_error_level);
  return found;
}

void LabelledRows::conclude(Monitoring& result) const {
  const Summary& summary = predictor_.summary();
  result.unknown = unknown_;
  result.coverage = overall_.coverage();
  RankedCoverage measured{result.coverage, {}, {}};
  for (const Tally& tally : by_class_) result.by_class.push_back(tally.coverage());
  for (const Tally& tally : by_ranked_class_) measured.by_class.push_back(tally.coverage());
  for (const auto& [name, source] : by_source_) {
    measured.by_source.push_back({name, source.overall.coverage(), {}});
    for (const auto& [c, tally] : source.by_ranked_class)
      measured.by_source.back().by_class[c] = tally.coverage();
  }
  result.shortfalls =
      find_lasting_shortfalls(measured, summary, result.alpha, lasting_shortfall_level);
  if (summary.options.max_error && !by_patient_.empty())
    result.errors = errors(*summary.options.max_error);
}

std::string describe(const UnreviewedErrors& errors) {
  const std::string counts = fmt::format(
      "{} of the {} labelled answers that were given without review are wrong, which is {:.1f}% "
      "counting patients, against a bound of {}",
      errors.wrong, errors.rows, 100 * errors.share, share_text(errors.bound));
  if (!errors.alarm) return counts + '.';
  return counts +
         ". That is too many to be chance, so do not rely on the bound. Fit again on a random "
         "sample of cases like these.";
}

std::optional<std::string> describe_chosen_labels(const Monitoring& result) {
  if (!result.chosen_labels) return std::nullopt;
  return fmt::format(
      "The labels follow the decisions: {}. Such cases are not like the others, so {}",
      *result.chosen_labels,
      result.audited ? "coverage is measured on the audit's cases alone."
                     : "coverage cannot be measured on them. Draw a random sample with `coverset "
                       "audit`, label all of it, and give it with ‹audit›."_marked);
}

}  // namespace coverset
