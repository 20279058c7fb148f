#pragma once

#include <algorithm>

#include "monitor/share_sums.h"

namespace coverset {

/// A weighted sum of rates. Its interval is built from theirs (Zou and Donner, 2008).
struct WeightedSum {
  void add(double weight, const Rate& rate) {
    value += weight * rate.value;
    squared_below += std::pow(weight * (rate.value - rate.interval.low), 2);
    squared_above += std::pow(weight * (rate.interval.high - rate.value), 2);
  }
  /// `overlap` is the mean number of the rates that a patient takes part in.
  Interval interval(double overlap) const {
    return {std::max(value - std::sqrt(overlap * squared_below), 0.0),
            std::min(value + std::sqrt(overlap * squared_above), 1.0)};
  }

  double value = 0;
  double squared_below = 0;
  double squared_above = 0;
};

}  // namespace coverset
