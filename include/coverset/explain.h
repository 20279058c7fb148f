#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "coverset/predictor.h"

namespace coverset {

/// A row of the support set that is like a new one.
struct Similar {
  std::int32_t label = 0;  ///< The member of the new row's set that it is an example of.
  std::size_t row = 0;
  std::string id = {};
  double similarity = 0;  ///< The cosine of the two rows' features, to four decimals.
};

/// For each row: in the order of its set, and then with the most similar first.
using Explanations = std::vector<std::vector<Similar>>;

/// Finds the labelled rows that are most like new ones. It is immutable, and safe on any thread.
class Explainer {
 public:
  /// The most that a label of a set gets. No two are of one group.
  static constexpr std::size_t examples = 3;

  /// Throws InputError unless these are the rows and labels that the predictor was fitted on.
  Explainer(const Predictor& predictor, const Dataset& support);

  /// `prediction` is the predictor's for those rows.
  Explanations explain(const Schema& schema, const Rows& rows, const Prediction& prediction,
                       const SetRule& rule) const;

 private:
  struct Index;
  std::shared_ptr<const Index> index_;
};

}  // namespace coverset
