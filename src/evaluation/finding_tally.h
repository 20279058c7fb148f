#pragma once

#include "data/findings.h"
#include "monitor/tally.h"

namespace coverset {

/// Counts what became of each finding of labelled rows.
class FindingTally {
 public:
  explicit FindingTally(std::size_t findings) : count_(findings), other_ruled_out_(2 * findings) {}

  /// `result` is the row's, and is covered if the set holds all its findings. Calls `each` with
  /// every class that the row has, and the result for that.
  template <class Each>
  void add(std::span<const float> marks, std::span<const double> p_values, const SetRule& rule,
           std::int32_t decision, RowResult& result, const Each& each) {
    bool has_any = false;
    result.covered = true;
    RowResult own = result;
    for_classes_in(marks, [&](std::size_t c) {
      const std::size_t other = (c + count_) % (2 * count_);
      own.covered = !kept(p_values[other], rule.alpha[other]);
      other_ruled_out_[c].add(own);
      own.covered = kept(p_values[c], rule.alpha[c]);
      each(c, own);
      has_any = has_any || c < count_;
      result.covered = result.covered && (own.covered || c >= count_);
    });
    const auto count = [&](Tally& tally, bool hit) {
      own.covered = hit;
      tally.add(own);
    };
    count(all_ruled_out_, result.size == 0);
    count(reviewed_, decision == Prediction::review);
    if (decision != Prediction::review) count(wrong_, has_any);
  }

  /// The result must have its coverages by class.
  void finish(Evaluation& result) const {
    for (std::size_t k = 0; k < count_; ++k) {
      const Coverage& present = result.by_class[k];
      const Coverage& absent = result.by_class[count_ + k];
      result.by_finding.push_back(
          {present.rows,
           absent.rows,
           {present.coverage, present.interval},
           other_ruled_out_[count_ + k].rate(),
           other_ruled_out_[k].rate(),
           {1 - absent.coverage, {1 - absent.interval.high, 1 - absent.interval.low}}});
    }
    result.all_ruled_out = all_ruled_out_.rate();
    result.decisions.reviewed = reviewed_.rate();
    result.decisions.error = wrong_.rate();
    result.balanced_accuracy = NAN;
  }

 private:
  std::size_t count_;
  std::vector<Tally> other_ruled_out_;  // For each class.
  Tally all_ruled_out_;
  Tally reviewed_;
  Tally wrong_;
};

}  // namespace coverset
