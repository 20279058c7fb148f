#pragma once

#include <span>
#include <vector>

#include "conformal/reference.h"
#include "coverset/options.h"

namespace coverset {

/// Ranks a new row among the support rows, by the logits of one fit that saw them all.
class InSampleRanker {
 public:
  /// `features` are the ranked rows'.
  InSampleRanker(const RankedRows& rows, MatrixView<float> features, std::size_t classes,
                 const FitOptions& options, Outcomes outcomes = {});

  /// `logits` has a row for each support row, then for any that only train, and last the new
  /// row's, whose U is `draw`. The candidate is a class.
  Rank rank(MatrixView<double> logits, std::size_t candidate, std::int32_t source,
            float draw) const;

 private:
  Outcomes outcomes_;
  std::vector<std::int32_t> labels_;
  Reference reference_;
  Score score_;
  std::vector<float> draws_;
};

}  // namespace coverset
