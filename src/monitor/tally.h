#pragma once

#include <string>
#include <unordered_map>

#include "monitor/share_sums.h"

namespace coverset {

/// The coverage of a log's rows, which come in any order.
class Tally {
 public:
  /// `group` is empty for a row that is its own.
  void add(const std::string& group, bool is_covered, std::size_t size) {
    const Part own{1, is_covered ? 1.0 : 0.0, static_cast<double>(size)};
    if (group.empty()) return own.add_to(covered_, labels_);
    Part& part = groups_[group];
    part = {part.rows + 1, part.covered + own.covered, part.labels + own.labels};
  }

  Coverage coverage() const {
    ShareSums covered = covered_;
    ShareSums labels = labels_;
    for (const auto& [name, part] : groups_) part.add_to(covered, labels);
    return coverage_of(covered, labels);
  }

 private:
  struct Part {
    double rows = 0;
    double covered = 0;
    double labels = 0;

    void add_to(ShareSums& all_covered, ShareSums& all_labels) const {
      all_covered.add(rows, covered);
      all_labels.add(rows, labels);
    }
  };
  // Of the rows that are their own groups.
  ShareSums covered_;
  ShareSums labels_;
  std::unordered_map<std::string, Part> groups_;
};

}  // namespace coverset
