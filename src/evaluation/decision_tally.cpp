#include "evaluation/decision_tally.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/fail.h"
#include "coverset/limits.h"

namespace coverset {
namespace {

constexpr std::int32_t review = Prediction::review;

bool always(std::int32_t /*truth*/, std::int32_t /*decision*/) { return true; }
bool is_reviewed(std::int32_t /*truth*/, std::int32_t decision) { return decision == review; }
bool is_answered(std::int32_t /*truth*/, std::int32_t decision) { return decision != review; }
bool is_wrong(std::int32_t truth, std::int32_t decision) { return decision != truth; }

/// A weighted sum of the classes' rates. Its interval is built from theirs (Zou and Donner, 2008).
struct WeightedSum {
  void add(double weight, double rate, double trials) {
    const auto [low, high] = binomial_interval(rate * trials, trials);
    value += weight * rate;
    squared_below += std::pow(weight * (rate - low), 2);
    squared_above += std::pow(weight * (high - rate), 2);
  }
  double low(double spread) const {
    return std::max(value - std::sqrt(spread * squared_below), 0.0);
  }
  double high(double spread) const { return value + std::sqrt(spread * squared_above); }

  double value = 0;
  double squared_below = 0;
  double squared_above = 0;
};

}  // namespace

void DecisionTally::add(const std::string& group, std::int32_t own_class, std::int32_t decision) {
  const std::int32_t number =
      group.empty() ? alone : groups_.try_emplace(group, groups_.size()).first->second;
  ++cells_[{number, own_class, decision}];
  ++by_class_and_decision_[{own_class, decision}];
}

Rate DecisionTally::counted(const Test& among, const Test& hit,
                            std::span<const double> sizes) const {
  double rows = 0;
  double hits = 0;
  double squares = 0;  // For Kish's effective size.
  std::int32_t group = alone;
  double in_group = 0;
  for (const auto& [cell, own] : cells_) {
    const std::int32_t truth = summary_.outcomes.of(cell.own_class);
    if (!among(truth, cell.decision)) continue;
    const double count = sizes.empty() || cell.group == alone ? own : own / sizes[cell.group];
    if (std::exchange(group, cell.group) != cell.group) in_group = 0;
    squares += group == alone ? count : count * (2 * in_group + count);
    in_group += count;
    rows += count;
    if (hit(truth, cell.decision)) hits += count;
  }
  if (rows == 0) return {};
  const double trials = rows * rows / squares;
  return {hits / rows, binomial_interval(hits / rows * trials, trials)};
}

Rate DecisionTally::weighed(const Test& among, const Test& hit, const Evaluation& measured,
                            std::span<const double> shares) const {
  // For each class: its rows that are no hits, and those that are.
  std::vector<std::array<double, 2>> counts(shares.size());
  for (const auto& [cell, count] : by_class_and_decision_) {
    const std::int32_t truth = summary_.outcomes.of(cell.first);
    if (among(truth, cell.second)) counts[cell.first][hit(truth, cell.second) ? 1 : 0] += count;
  }
  std::array<WeightedSum, 2> sums;
  double groups = 0;
  for (std::size_t c = 0; c < shares.size(); ++c) {
    const Coverage& own = measured.by_class[c];
    groups += static_cast<double>(own.groups);
    // A kind of row that was never seen still widens the interval, unless it cannot occur.
    std::array<bool, 2> possible{};
    const std::int32_t truth = summary_.outcomes.of(c);
    for (std::int32_t decision = review; decision < std::ssize(summary_.labels()); ++decision) {
      if (among(truth, decision)) possible.at(hit(truth, decision) ? 1 : 0) = true;
    }
    for (const std::size_t side : {0, 1}) {
      if (shares[c] > 0 && possible.at(side))
        sums.at(side).add(shares[c], counts[c].at(side) / static_cast<double>(own.rows),
                          own.effective_rows);
    }
  }
  const auto& [misses, hits] = sums;
  if (hits.value + misses.value == 0) return {};
  // A patient who is in several classes ties their rates together.
  const double spread = groups / static_cast<double>(measured.overall.groups);
  const auto share = [](double part, double rest) { return part > 0 ? part / (part + rest) : 0; };
  return {
      share(hits.value, misses.value),
      {share(hits.low(spread), misses.high(spread)), share(hits.high(spread), misses.low(spread))}};
}

Rate DecisionTally::error() const {
  std::vector<double> sizes(groups_.size());
  for (const auto& [cell, count] : cells_) {
    if (cell.group != alone) sizes[cell.group] += count;
  }
  return counted(is_answered, is_wrong, sizes);
}

DecisionFigures DecisionTally::figures(const Evaluation& measured, std::vector<double> shares,
                                       bool reweighted) const {
  const auto rate = [&](const Test& among, const Test& hit) {
    return reweighted ? weighed(among, hit, measured, shares) : counted(among, hit);
  };
  DecisionFigures all{
      shares, reweighted, rate(always, is_reviewed), rate(is_answered, is_wrong), {}};
  const std::size_t labels = summary_.labels().size();
  if (labels * shares.size() > limits::classes_by_outcomes) return all;
  for (std::int32_t o = 0; std::cmp_less(o, labels); ++o) {
    const Test has = [o](std::int32_t truth, std::int32_t) { return truth == o; };
    const Test given = [o](std::int32_t, std::int32_t decision) { return decision == o; };
    const Test mistaken = [o](std::int32_t truth, std::int32_t decision) {
      return decision == o && truth != o;
    };
    const Test cleared = [o](std::int32_t, std::int32_t decision) {
      return decision != o && decision != review;
    };
    const Test lacks = std::not_fn(has);
    const Test uncleared = std::not_fn(cleared);
    all.by_outcome.push_back({.decided = rate(always, given),
                              .mistaken = rate(always, mistaken),
                              .reviewed = rate(has, is_reviewed),
                              .sensitivity = rate(has, uncleared),
                              .specificity = rate(lacks, cleared),
                              .positive_value = rate(uncleared, has),
                              .negative_value = rate(cleared, lacks)});
  }
  for (std::size_t c = 0; c < shares.size(); ++c)
    all.by_outcome[summary_.outcomes.of(c)].share += shares[c];
  std::vector<std::int32_t> last_group(labels, alone);
  for (const auto& [cell, count] : cells_) {
    const std::int32_t o = summary_.outcomes.of(cell.own_class);
    OutcomeFigures& own = all.by_outcome[o];
    own.rows += static_cast<std::size_t>(count);
    if (cell.group == alone) own.groups += static_cast<std::size_t>(count);
    if (std::exchange(last_group[o], cell.group) != cell.group) ++own.groups;
  }
  return all;
}

std::string describe_excess_error(const Rate& error, const Summary& summary) {
  return fmt::format(
      "Of the answers given without review, {:.1f}% are wrong (95% interval {:.1f}% to {:.1f}%), "
      "and the bound is {:.6g}%. Either these rows are not like the support set, or that was an "
      "unlucky sample. Do not rely on the bound.",
      100 * error.value, 100 * error.interval.low, 100 * error.interval.high,
      100 * summary.options.max_error.value_or(0));
}

}  // namespace coverset
