#include <fmt/format.h>

#include <cmath>
#include <numbers>
#include <numeric>

#include "base/text.h"
#include "coverset/alarms.h"

namespace coverset {
namespace {

/// A group whose hash was seen is passed over, which loses little until there are this many.
constexpr std::size_t remembered_groups = std::size_t{1} << 20;

/// Anscombe's transform, whose variance is 1 / (4 n + 2) whatever the share.
double anscombe_transform(double share, double n) {
  return std::asin(std::sqrt((share * n + 0.375) / (n + 0.75)));
}

}  // namespace

MixMonitor::MixMonitor(Predictor predictor) : predictor_(std::move(predictor)) {
  if (predictor_.summary().acceptance) predicted_.resize(predictor_.classes().size());
}

void MixMonitor::add(const Rows& rows, const Prediction& prediction) {
  if (predicted_.empty()) return;
  if (!rows.groups.empty()) seen_groups_.resize(remembered_groups);
  for (std::size_t i = 0; i < prediction.size(); ++i) {
    if (prediction.best[i] == Prediction::unreadable) continue;
    // One row of each group counts, as one calibrated.
    if (!rows.groups.empty() && !rows.groups[i].empty()) {
      auto seen =
          seen_groups_[std::hash<std::string>()(group_key(rows.groups[i])) % remembered_groups];
      if (seen) continue;
      seen = true;
    }
    ++predicted_[prediction.best[i]];
  }
}

std::optional<Mix> MixMonitor::result() const {
  const Summary& summary = predictor_.summary();
  const double rows = std::accumulate(predicted_.begin(), predicted_.end(), 0.0);
  if (!summary.acceptance || rows == 0) return std::nullopt;
  // Rows that name no group may share patients as the support's did.
  const double m = seen_groups_.empty() ? rows * static_cast<double>(summary.groups) /
                                              static_cast<double>(summary.rows)
                                        : rows;
  const auto n = static_cast<double>(summary.acceptance->rows);
  Mix mix;
  double largest = -1;
  for (std::size_t c = 0; c < predicted_.size(); ++c) {
    const double share = predicted_[c] / rows;
    const double expected = static_cast<double>(summary.acceptance->predicted[c]) / n;
    const double z = (anscombe_transform(share, m) - anscombe_transform(expected, n)) /
                     std::sqrt(1 / (4 * m + 2) + 1 / (4 * n + 2));
    // With two labels the gaps are equal, and the one that grew says more.
    const double gap = std::abs(z) + (z > 0 ? 1e-9 : 0);
    if (gap <= largest) continue;
    largest = gap;
    mix = {summary.labels()[c], share, expected};
  }
  const double tests = predicted_.size() == 2 ? 1 : static_cast<double>(predicted_.size());
  mix.alarm = tests * std::erfc(largest / std::numbers::sqrt2) < alarm_level;
  return mix;
}

std::string describe(const Mix& mix) {
  return fmt::format(
      "The mix of predictions has {}shifted: {} is {:.1f}% of these, and was {:.1f}% of the "
      "labelled rows.{}",
      mix.alarm ? "" : "not clearly ", mix.label, 100 * mix.share, 100 * mix.expected,
      mix.alarm ? " The bound on wrong answers holds only at the labelled rows' prevalence, so do "
                  "not rely on it here. Fit on a random sample of cases like these."
                : "");
}

}  // namespace coverset
