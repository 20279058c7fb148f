#include "monitor/share_sums.h"

#include <algorithm>

#include "base/beta.h"

namespace coverset {

double ShareSums::robust_variance() const {
  const double mean = share();
  const double squares = hits_squared_ - 2 * mean * products_ + mean * mean * rows_squared_;
  return groups_ > 1 ? std::max(squares, 0.0) / (rows_ * rows_) * groups_ / (groups_ - 1) : 0;
}

double ShareSums::trials() const {
  // Kish's size is right if a group's rows hit or miss together, whatever their number.
  const double variance = robust_variance();
  if (rows_ == groups_ || variance == 0) return kish_size();
  return std::min(kish_size(), share() * (1 - share()) / variance);
}

Rate ShareSums::rate() const {
  return rows_ > 0 ? Rate{share(), binomial_interval(share() * trials(), trials())} : Rate{};
}

Rate ShareSums::rate_by_group() const {
  if (rows_ == groups_) return rate();
  return {group_shares_ / groups_, binomial_interval(group_shares_, groups_)};
}

Interval ShareSums::mean_interval() const {
  if (groups_ < 2) return {NAN, NAN};
  // The last term allows for larger sets, which a few groups may happen not to show.
  const double reach = t_for_95(groups_ - 1) * std::sqrt(robust_variance()) + 2 / kish_size();
  return {std::max(share() - reach, 0.0), share() + reach};
}

Coverage coverage_of(const ShareSums& covered, const ShareSums& labels) {
  const Rate by_row = covered.rate();
  const Rate by_group = covered.rows() == covered.groups() ? by_row : covered.rate_by_group();
  return {.rows = static_cast<std::size_t>(covered.rows()),
          .groups = static_cast<std::size_t>(covered.groups()),
          .coverage = by_row.value,
          .interval = by_row.interval,
          .size = labels.share(),
          .by_group = by_group.value,
          .effective_rows = covered.rows() > 0 ? covered.trials() : 0,
          .by_group_interval = by_group.interval,
          .size_interval = labels.mean_interval()};
}

}  // namespace coverset
