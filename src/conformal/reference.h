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
  std::vector<std::int32_t> sources = {};  ///< Empty if they play no part.
  std::size_t source_count = 0;

  std::int32_t source(std::size_t row) const { return sources.empty() ? 0 : sources[row]; }
};

/// A guarantee parts rows into pools. A new row's label is ranked within the one that it falls in.
class Pools {
 public:
  Pools(Guarantee guarantee, std::size_t classes, std::size_t sources);

  std::size_t count() const { return classes_ * sources_; }
  /// An unknown source, -1, has no pool. It gets the first source's, and the caller overrules that.
  std::size_t of(std::size_t label, std::int32_t source) const {
    return (sources_ > 1 && source > 0 ? source * classes_ : 0) + (classes_ > 1 ? label : 0);
  }

 private:
  std::size_t classes_;
  std::size_t sources_;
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

  /// |R(y)|: the total weight that a label meets.
  std::size_t size(std::size_t label, std::int32_t source) const {
    return sizes[pools.of(label, source)];
  }

  Pools pools;
  std::vector<std::size_t> pool_of_row;
  std::vector<Fraction> weights;   ///< For each row.
  std::vector<std::size_t> sizes;  ///< For each pool.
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
  SortedScores(std::span<const double> scores, const Reference& reference);

  /// Scores within `slack` of `score` are ties.
  Rank rank(std::size_t label, std::int32_t source, double score, double slack) const;

 private:
  struct Sorted {
    std::vector<double> scores;  // Strangest first.
    std::vector<double> weight_before;
    double total = 0;
  };
  Pools pools_;
  std::vector<Sorted> sorted_;
};

}  // namespace coverset
