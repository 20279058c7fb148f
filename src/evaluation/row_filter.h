#pragma once

#include <set>
#include <string>
#include <vector>

#include "coverset/evaluation.h"
#include "data/blocks.h"
#include "grouping/near_copies.h"

namespace coverset {

/// Leaves out of an evaluation the rows on which coverage would look too good, or cannot be told.
class TestRowFilter {
 public:
  TestRowFilter(const Predictor& predictor, const Schema& schema, GroupNames names);

  /// Takes a batch's rows in order, from the first. If not, it counts the row in `result`.
  bool passes(const Rows& rows, std::size_t row, Evaluation& result);

  /// Adds the warnings. Throws InputError if none of that many rows passed.
  void finish(std::size_t rows, Evaluation& result) const;

 private:
  const Predictor& predictor_;
  const Schema& schema_;
  GroupNames names_;
  BalancedRows support_;
  NearCopyFinder finder_;
  std::vector<char> near_copies_;  ///< Of the batch.
  std::set<std::string> shared_groups_;
  bool any_group_ = false;
};

}  // namespace coverset
