#pragma once

#include <set>
#include <string>

#include "coverset/evaluation.h"

namespace coverset {

/// Leaves out of an evaluation the rows on which coverage would look too good, or cannot be told.
class TestRowFilter {
 public:
  TestRowFilter(const Predictor& predictor, const Schema& schema, GroupNames names)
      : predictor_(predictor), schema_(schema), names_(names) {}

  /// If not, it counts the row in `result`.
  bool passes(const Rows& rows, std::size_t row, Evaluation& result);

  /// Adds the warnings. Throws InputError if none of that many rows passed.
  void finish(std::size_t rows, Evaluation& result) const;

 private:
  const Predictor& predictor_;
  const Schema& schema_;
  GroupNames names_;
  std::set<std::string> shared_groups_;
  bool any_group_ = false;
};

}  // namespace coverset
