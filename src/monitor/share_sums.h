#pragma once

#include "coverset/evaluation.h"

namespace coverset {

/// Sums over groups, which give a share of rows an interval that counts groups.
/// docs/internals/methods.md has the formulas.
class ShareSums {
 public:
  /// So many groups, each with these rows and these hits among them.
  void add(double rows, double hits, double groups = 1) {
    groups_ += groups;
    rows_ += groups * rows;
    hits_ += groups * hits;
    rows_squared_ += groups * rows * rows;
    hits_squared_ += groups * hits * hits;
    products_ += groups * rows * hits;
    group_shares_ += groups * hits / rows;
  }

  double groups() const { return groups_; }
  double rows() const { return rows_; }
  double hits() const { return hits_; }
  double share() const { return rows_ > 0 ? hits_ / rows_ : NAN; }
  /// As many independent rows would say as much.
  double trials() const;

  Rate rate() const;
  /// For one random row of each group.
  Rate rate_by_group() const;
  /// Of the mean, where a row may count for more than one hit.
  Interval mean_interval() const;

 private:
  double kish_size() const { return rows_ * rows_ / rows_squared_; }
  double robust_variance() const;

  double groups_ = 0;
  double rows_ = 0;
  double hits_ = 0;
  double rows_squared_ = 0;
  double hits_squared_ = 0;
  double products_ = 0;
  double group_shares_ = 0;
};

/// `labels` counts the labels in the sets of the same rows.
Coverage coverage_of(const ShareSums& covered, const ShareSums& labels);

}  // namespace coverset
