#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "coverset/options.h"

namespace coverset {

/// The support rows that a new row's score is ranked among.
struct RankedRows {
  std::vector<std::int32_t> labels;  ///< Their classes, also where a solver is fitted on outcomes.
  std::vector<std::int32_t> groups;
  std::vector<std::int32_t> sources = {};  ///< Empty if they play no part.
  std::size_t source_count = 0;
  Matrix<float> marks = {};  ///< See Training.

  std::int32_t source(std::size_t row) const { return sources.empty() ? 0 : sources[row]; }
  RankedRows only(std::span<const std::size_t> rows) const;
  /// With `labels_of_finding`.
  RankedRows for_finding(std::size_t k) const;
  /// A row of findings once for each that is not uncertain, with its class. Other rows as they are.
  /// See `for_ranked_classes_in`.
  RankedRows by_class(bool joint = false) const;
};

/// For each row, 0 where that finding is present, and otherwise 1.
std::vector<std::int32_t> labels_of_finding(const Matrix<float>& marks, std::size_t k);

/// A guarantee sorts rows into bins. A new row's label is ranked within the one that it falls
/// in.
class Bins {
 public:
  Bins(Guarantee guarantee, std::size_t classes, std::size_t sources);

  std::size_t count() const { return classes_ * sources_; }
  /// An unknown source, -1, has no bin. It gets the first source's, and the caller overrules that.
  std::size_t of(std::size_t label, std::int32_t source) const {
    return (sources_ > 1 && source > 0 ? source * classes_ : 0) + (classes_ > 1 ? label : 0);
  }
  /// The bin of label 0 at that bin's source.
  std::size_t first_at_source(std::size_t bin) const { return bin - bin % classes_; }

 private:
  std::size_t classes_;
  std::size_t sources_;
};

/// A guarantee, applied to ranked rows: which of them a label meets, and what each weighs.
struct Reference {
  Reference(const RankedRows& rows, std::size_t classes, Guarantee guarantee, Count count);

  double weight(std::size_t row) const { return 1.0 / sharing[row]; }

  /// |R(y)|: the total weight that a label meets.
  std::size_t size(std::size_t label, std::int32_t source) const {
    return sizes[bins.of(label, source)];
  }

  Bins bins;
  std::vector<std::size_t> bin_of_row;
  std::vector<std::int32_t> sharing;  ///< For each row: how many share a weight of 1 with it.
  std::vector<std::size_t> sizes;     ///< For each bin.
};

/// Weighted counts of the reference rows that score at least as high as a new row.
struct Rank {
  double at_least = 0;
  double above = 0;  ///< Without the ties. Only smoothing needs it.
  double total = 0;
  double own = 1;  ///< The new row's weight.

  double p_value() const { return std::min((own + at_least) / (own + total), 1.0); }
  double smoothed_p_value(double draw) const {
    return std::min((above + draw * (own + at_least - above)) / (own + total), 1.0);
  }
  /// As the strict jackknife+ counts it.
  Rank doubled() const { return {2 * at_least, 2 * above, total, own}; }
  /// The one of those two that the options ask for, for this new row.
  double p_value(std::span<const float> row, const PredictOptions& options) const;
};

/// All that ranking needs of fixed scores, with the highest first. Nothing else in it ties a
/// score to a row, a group, or a label that is not its bin's.
struct PooledScores {
  static PooledScores of(std::span<const double> scores, const Reference& reference);

  std::vector<double> scores;
  std::vector<std::int32_t> bins;
  std::vector<std::int32_t> sharing;
};

/// Fixed scores, sorted so that a rank takes a binary search.
class SortedScores {
 public:
  SortedScores(const PooledScores& pooled, Bins bins);
  SortedScores(std::span<const double> scores, const Reference& reference)
      : SortedScores(PooledScores::of(scores, reference), reference.bins) {}

  /// Scores within `slack` of `score` are ties.
  Rank rank(std::size_t label, std::int32_t source, double score, double slack) const;

 private:
  struct Sorted {
    std::vector<double> scores;  // Highest first.
    std::vector<double> weight_before;
    double total = 0;
  };
  Bins bins_;
  std::vector<Sorted> sorted_;
};

}  // namespace coverset
