#pragma once

#include <optional>
#include <span>
#include <vector>

#include "coverset/dataset.h"

// For solvers with no novelty of their own, it is the squared distance of a unit row from the
// calibrating rows' mean. That takes no rows, so an ensemble's predictor still holds none.
namespace coverset {

struct Saved;

/// Stores the mean of the dataset's `rows`, which are the ranked ones, and each one's novelty
/// against the mean of the other groups.
void add_centre(const Dataset& dataset, std::span<const std::size_t> rows, Saved& saved);

class CentreFamiliarity {
 public:
  /// Nothing if no centre was stored.
  static std::optional<CentreFamiliarity> of(const Saved& saved);

  /// The rows must be finite and not zero.
  void fill(MatrixView<float> rows, std::span<double> out) const;

 private:
  std::span<const float> centre_;
  std::vector<float> sorted_;
};

/// Each one's mid-rank from the top, as a new row like it would have on average.
std::vector<double> familiarity_among(std::span<const double> novelty);

}  // namespace coverset
