#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "coverset/options.h"

namespace coverset {

/// The support rows that a new row's score is ranked among.
struct RankedRows {
  std::vector<std::int32_t> labels;
  std::vector<std::int32_t> groups;
  /// How many support rows each stands for: more than 1 where its group was thinned.
  std::vector<std::int32_t> shares;
};

/// A guarantee, applied to ranked rows: which of them a label meets, and what each weighs.
struct Reference {
  Reference(const RankedRows& rows, std::size_t classes, Guarantee guarantee, Count count);

  struct Fraction {
    std::int64_t numerator = 1;
    std::int64_t denominator = 1;
    double value() const {
      return static_cast<double>(numerator) / static_cast<double>(denominator);
    }
  };

  bool meets(std::int32_t row_label, std::size_t candidate) const {
    return pooled || static_cast<std::size_t>(row_label) == candidate;
  }

  bool pooled;                     ///< Whether each label meets all rows, or only its own.
  std::vector<Fraction> weights;   ///< For each row.
  std::vector<std::size_t> sizes;  ///< For each label, the total weight that it meets: |R(y)|.
};

/// Weighted counts of the reference rows that are as strange as a new row.
struct Rank {
  double at_least = 0;
  double above = 0;  ///< Without the ties. Only smoothing needs it.
  double total = 0;
  double own = 1;  ///< The new row's weight.

  double p_value() const { return (own + at_least) / (own + total); }
  double smoothed_p_value(double draw) const {
    return (above + draw * (own + at_least - above)) / (own + total);
  }
  /// The one of those two that the options ask for, for this new row.
  double p_value(std::span<const float> row, const PredictOptions& options) const;
};

/// The least n for which 1 / (n + 1) is not above alpha.
double rows_needed(double alpha);

/// Fixed scores, sorted so that a rank takes a binary search.
class SortedScores {
 public:
  SortedScores(std::span<const double> scores, std::span<const std::int32_t> labels,
               const Reference& reference);

  /// Scores within `slack` of `score` are ties.
  Rank rank(std::size_t label, double score, double slack) const;

 private:
  struct Pool {
    std::vector<double> scores;  // Strangest first.
    std::vector<double> weight_before;
    double total = 0;
  };
  std::vector<Pool> pools_;
};

}  // namespace coverset
