#pragma once

#include <functional>
#include <span>
#include <vector>

#include "kernels/ridge.h"
#include "solvers/geometry.h"
#include "solvers/solver.h"

// Kernel ridge on one-hot labels, with k(a, b) = 2 - |a - b|: one fit on whole rows, or one for
// each block if those are weighed. The symbols are those of docs/internals/methods.md.
namespace coverset {

std::size_t fits_of(const Training& training);

std::vector<std::size_t> group_ends_of(std::span<const std::int32_t> groups);

/// z. Empty without prototypes.
Matrix<double> zero_shot_of(const Training& training);

/// For each fit: A = inverse(K + lambda I), a = A (Y - m), B_g = inverse(A_gg) and e = B a.
Solution solve_ridge_fits(const Training& training);

/// Each fit's labels, variances and residuals, from that solution.
std::vector<kernels::RidgeRanked> left_out_rows(const Training& training, const Solution& solution);

/// Each row's variance with its group left out, as a mean over the fits.
std::vector<double> own_variances(const Training& training);

/// The fits, ready for new rows.
class RidgeFits {
 public:
  explicit RidgeFits(const Training& training);

  /// For one fit, with or without some of its rows.
  kernels::Chunk make_chunk(std::size_t width, std::size_t classes) const;
  /// Fills a chunk for each fit, as `kernels::ridge_logits` does. False for a bad row.
  bool predict(MatrixView<float> rows, std::span<kernels::Chunk> chunks) const;

  /// Adds up each fit's left-out logits, by share(fit, row, class).
  HeldOut left_out(std::span<const kernels::RidgeRanked> fits,
                   const std::function<double(std::size_t, std::size_t, std::size_t)>& share) const;

  Matrix<double> zero_shot;  ///< z of the training rows; empty without prototypes.
  std::vector<kernels::RidgeTables> tables;

 private:
  const Training& training_;
};

}  // namespace coverset
