#pragma once

#include <vector>

#include "studies/population.h"

namespace coverset {

/// A running mean, by Welford's method. It skips NaN.
class Average {
 public:
  void add(double value);
  Mean mean() const;
  double count() const { return count_; }

 private:
  double count_ = 0;
  double mean_ = 0;
  double squares_ = 0;
};

/// One setting's runs.
class ResultTally {
 public:
  void add(const Run& run, const TestPart& test);
  /// If every draw had the same test rows, their luck is not in the spread among draws.
  Result result(bool same_test) const;

 private:
  Setting setting_;
  Average balanced_accuracy_;
  Average coverage_;
  Average size_;
  Average ccv_;
  Average test_groups_;
  std::vector<Average> by_class_;
  std::vector<Average> class_groups_;
};

}  // namespace coverset
