#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "base/text.h"
#include "coverset/alarms.h"
#include "data/rows.h"

namespace coverset {
namespace {

/// The first so many say enough.
constexpr std::size_t most_sized_groups = std::size_t{1} << 16;
/// Patients with fewer or more images by this factor are another kind of patient.
constexpr double far_off = 1.5;

double number_in(const SizeCounts& sizes) {
  double number = 0;
  for (const auto& [size, count] : sizes) number += static_cast<double>(count);
  return number;
}

double mean_of(const SizeCounts& sizes) {
  double rows = 0;
  for (const auto& [size, count] : sizes) rows += static_cast<double>(size * count);
  return rows / number_in(sizes);
}

/// By Mann and Whitney's test, with its corrections for ties and for continuity.
bool rank_differently(const SizeCounts& support, const SizeCounts& seen) {
  std::map<std::size_t, std::pair<double, double>> both;
  for (const auto& [size, count] : support) both[size].first = static_cast<double>(count);
  for (const auto& [size, count] : seen) both[size].second = static_cast<double>(count);
  if (support.empty() || seen.empty() || both.size() < 2) return false;
  double n = 0;
  double m = 0;
  double wins = 0;
  double ties = 0;
  for (const auto& [size, counts] : both) {
    const auto [theirs, own] = counts;
    wins += own * (n + theirs / 2);
    ties += std::pow(own + theirs, 3) - (own + theirs);
    n += theirs;
    m += own;
  }
  // Where nearly all sizes are tied, a few others are far from normal, so ties count only by half.
  const double variance = n * m / 12 * (n + m + 1 - ties / 2 / ((n + m) * (n + m - 1)));
  const double z = (std::abs(wins - n * m / 2) - 0.5) / std::sqrt(variance);
  return std::erfc(z / std::numbers::sqrt2) < alarm_level;
}

}  // namespace

void SizeMonitor::add(const Rows& rows) {
  for (const std::size_t size : rows.bag_sizes) {
    if (size > 0) ++bags_[size];
  }
  if (predictor_.summary().group_sizes.empty()) return;
  std::size_t* count = nullptr;
  for (std::size_t i = 0; i < rows.groups.size(); ++i) {
    if (i == 0 || rows.groups[i] != rows.groups[i - 1]) {
      const std::size_t key = std::hash<std::string>()(group_key(rows.groups[i]));
      const bool is_counted = group_rows_.size() < most_sized_groups || group_rows_.contains(key);
      count = is_counted && !group_of(rows, i).empty() ? &group_rows_[key] : nullptr;
    }
    if (count != nullptr) ++*count;
  }
}

std::vector<std::string> SizeMonitor::warnings() const {
  const Summary& summary = predictor_.summary();
  SizeCounts groups;
  for (const auto& [key, size] : group_rows_) ++groups[size];
  std::vector<std::string> all;
  if (rank_differently(summary.group_sizes, groups) &&
      std::abs(std::log(mean_of(groups) / mean_of(summary.group_sizes))) >= std::log(far_off)) {
    all.push_back(fmt::format(
        "these patients have {:.1f} {} each, and those of the support set had {:.1f}. The "
        "guarantee is for a random one of a patient's, so it may not hold for first visits alone, "
        "or for follow-ups. Fit on patients who were sampled in the same way",
        mean_of(groups), answered_units(summary), mean_of(summary.group_sizes)));
  }
  if (rank_differently(summary.bag_sizes, bags_)) {
    all.push_back(fmt::format(
        "these {} have {:.1f} tiles or images each, and those of the support set had {:.1f}. The "
        "guarantee is for sizes like the support set's, so fit on {} like these",
        answered_units(summary), mean_of(bags_), mean_of(summary.bag_sizes),
        answered_units(summary)));
  }
  return all;
}

}  // namespace coverset
