#pragma once

#include <optional>
#include <span>
#include <vector>

#include "conformal/reference.h"
#include "coverset/dataset.h"
#include "coverset/prediction.h"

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

/// See Prediction::unfamiliar_level.
inline double unfamiliar_level_of(std::size_t ranked_rows) {
  return std::max(alarm_level, 1 / static_cast<double>(ranked_rows + 1));
}

/// A row is among the least familiar up to this familiarity.
inline constexpr double least_familiar_level = 0.1;

/// What a row adds to a count of those: 1 at a familiarity of 0, and nothing from that level on.
/// `ranked_rows` calibrate, so familiarities come in steps, and each stands for its step's middle.
inline double unfamiliar_weight(double familiarity, std::size_t ranked_rows) {
  const double middle = familiarity - 0.5 / static_cast<double>(ranked_rows + 1);
  return std::max(1 - middle / least_familiar_level, 0.0);
}

/// For each bin, and then for all rows: their mean familiarity, their effective number of groups
/// and their mean `unfamiliar_weight`. The alarms compare new rows with those. Empty if `novelty`
/// is.
inline constexpr std::size_t numbers_of_a_stratum = 3;
std::vector<double> familiarity_by_bin(const RankedRows& rows, Bins bins,
                                       std::span<const double> novelty);

}  // namespace coverset
