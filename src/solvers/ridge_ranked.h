#pragma once

#include <span>

#include "kernels/ridge.h"
#include "solvers/solver.h"

// What `ridge` compares images with. The symbols are those of docs/internals/methods.md.
namespace coverset {

/// Row i's logit c in nats, from the fit without its group. `zero_shot` is z, or empty.
double left_out_logit(const kernels::RidgeRanked& ranked, const Matrix<double>& zero_shot,
                      std::size_t i, std::size_t c, double balance = 1);

/// Fills the rest, from the labels and the residuals.
void tabulate_rivals(kernels::RidgeRanked& ranked, const Matrix<double>& zero_shot);

/// The fit without some rows, from the whole one's. It takes D^3 for D of them, where a new fit
/// would take N^3.
struct ThinnedRidge {
  /// `solver` is A, then a'. `group_ends` divides the rows that are to be scored.
  ThinnedRidge(MatrixView<float> solver, const Subproblem& problem,
               std::vector<std::size_t> dropped, std::vector<std::size_t> scored_rows,
               std::span<const std::size_t> group_ends);

  kernels::RidgeRemoval removal;
  kernels::RidgeRanked ranked;  ///< Its labels, variances and residuals.
  std::vector<float> group_inverses;
};

}  // namespace coverset
