#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/beta.h"
#include "base/text.h"
#include "coverset/alarms.h"
#include "monitor/strata.h"

namespace coverset {
namespace {

// The three tests mostly sound together, so by chance one does about as often as `alarm_level`.
constexpr double critical_z = 2.58;
constexpr double count_level = 0.0075;
constexpr double label_level = 0.0025;

/// Groups that share a bucket count as one, which matters only past this many.
constexpr std::size_t group_buckets = std::size_t{1} << 16;

/// A small stratum may have none of the least familiar rows by luck, so a low weight is drawn
/// towards the usual one. A high one may be its class's own, and stands.
double expected_weight(const Stratum& stratum) {
  constexpr double usual_groups = 10;
  return std::max(stratum.weight, (stratum.groups * stratum.weight + usual_groups * usual_weight) /
                                      (stratum.groups + usual_groups));
}

/// The chance of so large a mean weight among `rows`, where `support` rows gave the expected one.
double chance_of(double mean, double expected, double rows, double support) {
  // At this scale a weight has the variance of a count of 0 or 1 with the same mean.
  constexpr double scale = 1.5;
  constexpr double most_rows = 100'000;  // Past that, only the support set's luck matters.
  const double rate = std::min(scale * expected, 0.99);
  if (mean <= expected) return 1;
  const double trials = std::round(std::min(rows, most_rows));
  return beta_binomial_tail(scale * mean * trials, static_cast<std::size_t>(trials), rate * support,
                            (1 - rate) * support);
}

}  // namespace

ShiftMonitor::ShiftMonitor(const Predictor& predictor)
    : predictor_(predictor),
      by_stratum_(Strata(predictor).count()),
      by_label_(predictor.summary().findings.empty() ? predictor.classes().size() : 0) {}

void ShiftMonitor::add(const Rows& rows, const Prediction& prediction) {
  const Strata strata(predictor_);
  std::size_t bucket = 0;
  for (std::size_t i = 0, hashed = prediction.size(); i < prediction.size(); ++i) {
    const double familiarity = prediction.familiarity[i];
    if (std::isnan(familiarity)) continue;
    const std::size_t s =
        strata.of(prediction.best[i], rows.sources.empty() ? std::string_view() : rows.sources[i]);
    const Stratum stratum = strata[s];
    const auto count = [&](Count& own) {
      own.rows += 1;
      own.weight += unfamiliar_weight(familiarity, predictor_.summary().ranked_rows);
      own.expected += expected_weight(stratum);
    };
    count(by_stratum_[s]);
    if (!by_label_.empty()) count(by_label_[prediction.best[i]]);
    ++sums_.rows;
    sums_.unfamiliar += prediction.is_unfamiliar(i) ? 1 : 0;
    sums_.least_familiar += is_least_familiar(familiarity) ? 1 : 0;
    sums_.familiarity += familiarity;
    sums_.expected += stratum.familiarity;
    const double gap = familiarity - stratum.familiarity;
    squares_ += gap * gap;
    neighbours_ += gap * std::exchange(last_, gap);

    if (rows.groups.empty() || rows.groups[i].empty()) {
      ++lone_rows_;
      continue;
    }
    if (hashed == prediction.size() || rows.groups[i] != rows.groups[hashed]) {
      bucket = std::hash<std::string>()(group_key(rows.groups[i])) % group_buckets;
      hashed = i;
    }
    ++group_rows_[bucket];
  }
}

/// Kish's effective size. Rows that name no group may still share patients: as many as in the
/// support, or as the likeness of neighbouring rows suggests.
double ShiftMonitor::effective_rows() const {
  const auto rows = static_cast<double>(sums_.rows);
  const double mean = (sums_.familiarity - sums_.expected) / rows;
  const double variance = squares_ / rows - mean * mean;
  const double likeness =
      variance > 1e-12 ? std::clamp((neighbours_ / rows - mean * mean) / variance, 0.0, 0.999) : 0;
  const double together =
      std::max(Strata(predictor_).rows_of_a_group(), (1 + likeness) / (1 - likeness));
  double squares = lone_rows_ * std::min(together, lone_rows_);
  for (const auto& [bucket, count] : group_rows_) squares += count * count;
  return rows * rows / squares;
}

std::optional<Shift> ShiftMonitor::result() const {
  if (sums_.rows == 0) return std::nullopt;
  const auto rows = static_cast<double>(sums_.rows);
  const double effective = effective_rows();
  const Strata strata(predictor_);
  double support_spread = 0;
  Count all;
  for (std::size_t s = 0; const Count& own : by_stratum_) {
    support_spread += std::pow(own.rows / rows, 2) / std::max(strata[s++].groups, 1.0);
    all.weight += own.weight;
    all.expected += own.expected;
  }
  Shift shift = sums_;
  shift.familiarity /= rows;
  shift.expected /= rows;
  shift.z = (shift.expected - shift.familiarity) / std::sqrt((1 / effective + support_spread) / 12);
  shift.p_value =
      chance_of(all.weight / rows, all.expected / rows, effective, 1 / support_spread + 1);

  double least = label_level / static_cast<double>(std::max<std::size_t>(by_label_.size(), 1));
  for (std::size_t c = 0; c < by_label_.size(); ++c) {
    const double chance =
        chance_of(by_label_[c].weight / rows, by_label_[c].expected / rows + stray_weight,
                  effective, strata.whole().groups + 1);
    if (chance >= least) continue;
    least = chance;
    shift.label = predictor_.classes()[c];
  }
  // One slide is one group, which can never pass those tests. But however rows depend on each
  // other, most are flagged at most twice as often as one is (Markov's inequality).
  shift.alarm = shift.z > critical_z || shift.p_value < count_level || !shift.label.empty() ||
                2 * shift.unfamiliar > shift.rows;
  return shift;
}

std::string describe(const Shift& shift) {
  const std::string figures = fmt::format(
      "{} of {} are as unusual as the most unusual tenth of the support set, and {} are flagged "
      "`unfamiliar`. Their mean familiarity is {:.2f}, where {:.2f} is expected.",
      shift.least_familiar, shift.rows, shift.unfamiliar, shift.familiarity, shift.expected);
  if (!shift.alarm)
    return "There is no sign that these images are unlike the labelled ones. " + figures;
  return fmt::format(
      "These images are unlike the labelled ones, so the guarantee may not hold for them. {} "
      "{}Look for another site, scanner, stain or population, and fit on labelled images like "
      "these.",
      figures,
      shift.label.empty()
          ? ""
          : fmt::format("It is clearest among those predicted as {}. ", shift.label));
}

}  // namespace coverset
