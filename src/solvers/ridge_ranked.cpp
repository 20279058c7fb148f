#include "solvers/ridge_ranked.h"

#include <cmath>
#include <numeric>

#include "base/blas.h"
#include "base/vectors.h"
#include "kernels/cholesky.h"

namespace coverset {
namespace {

Matrix<double> entries(MatrixView<float> matrix, std::span<const std::size_t> rows,
                       std::span<const std::size_t> columns) {
  auto result = Matrix<double>::uninitialised(rows.size(), columns.size());
  for (std::size_t r = 0; r < rows.size(); ++r) {
    const auto row = matrix.row(rows[r]);
    for (std::size_t c = 0; c < columns.size(); ++c) result(r, c) = row[columns[c]];
  }
  return result;
}

template <class T>
double dot(std::span<T> a, std::span<T> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

}  // namespace

double left_out_logit(const kernels::RidgeRanked& ranked, const Matrix<double>& zero_shot,
                      std::size_t i, std::size_t c, double balance) {
  const double fit = (std::cmp_equal(c, ranked.labels[i]) ? 1.0 : 0.0) - ranked.residuals(i, c);
  const double offset = zero_shot.empty() ? 0 : kernels::ridge::offset_weight * zero_shot(i, c);
  return kernels::ridge::gain * balance * fit + offset;
}

void tabulate_rivals(kernels::RidgeRanked& ranked, const Matrix<double>& zero_shot) {
  ranked.slopes = ranked.left_out_odds = {ranked.residuals.rows(), ranked.residuals.cols()};
  for (std::size_t i = 0; i < ranked.labels.size(); ++i) {
    const auto label = static_cast<std::size_t>(ranked.labels[i]);
    const auto odds = ranked.left_out_odds.row(i);
    const double own = left_out_logit(ranked, zero_shot, i, label);
    double total = 0;
    for (std::size_t c = 0; c < odds.size(); ++c) {
      if (c == label) continue;
      const double bits = (left_out_logit(ranked, zero_shot, i, c) - own) * std::numbers::log2e;
      total += odds[c] = static_cast<float>(
          std::exp2(std::clamp<double>(bits, -kernels::exp2_range, kernels::exp2_range)));
    }
    for (std::size_t c = 0; c < odds.size(); ++c)
      ranked.slopes(i, c) = c == label ? 1 : static_cast<float>(-odds[c] / total);
    const auto [low, high] = std::ranges::minmax(ranked.residuals.row(i));
    ranked.rivals.push_back(
        {.log_total = static_cast<float>(std::log2(total)),
         .largest_share = static_cast<float>(std::ranges::max(odds) / total),
         .residual_range = high - low,
         .residual_slope = static_cast<float>(dot(ranked.slopes.row(i), ranked.residuals.row(i)))});
  }
}

ThinnedRidge::ThinnedRidge(MatrixView<float> solver, const Subproblem& problem,
                           std::vector<std::size_t> dropped, std::vector<std::size_t> scored_rows,
                           std::span<const std::size_t> group_ends)
    : removal{std::move(dropped), std::move(scored_rows), problem.classes, {}} {
  const std::size_t count = removal.ranked.size();
  const std::size_t classes = problem.classes.size();
  std::vector<std::size_t> changed = removal.ranked;
  for (const std::size_t c : problem.classes) changed.push_back(solver.cols + c);

  Matrix<double> block = entries(solver, removal.dropped, removal.dropped);
  if (!block.empty()) blas::invert(block);
  Matrix<double> ties = entries(solver, changed, removal.dropped);
  Matrix<double> changes = blas::product(ties, block);
  removal.changes = stacked(block, changes);

  const Matrix<double> lost =
      blas::dot_products(changes.view().slice(0, count), ties.view().slice(count, classes));
  ranked.labels = pick(problem.labels, removal.ranked);
  ranked.residuals = {count, classes};
  for (std::size_t begin = 0; const std::size_t end : group_ends) {
    const auto group = std::span(removal.ranked).subspan(begin, end - begin);
    Matrix<double> inverse = entries(solver, group, group);
    const Matrix<double> removed = blas::dot_products(changes.view().slice(begin, group.size()),
                                                      ties.view().slice(begin, group.size()));
    std::ranges::transform(inverse.flat(), removed.flat(), inverse.data(), std::minus{});
    blas::invert(inverse);
    Matrix<double> coefficients(group.size(), classes);
    for (std::size_t r = 0; r < group.size(); ++r) {
      ranked.variances.push_back(static_cast<float>(inverse(r, r)));
      for (std::size_t c = 0; c < classes; ++c)
        coefficients(r, c) = solver.row(changed[count + c])[group[r]] - lost(begin + r, c);
    }
    std::ranges::copy(blas::product(inverse, coefficients).flat(), &ranked.residuals(begin, 0));
    std::ranges::copy(inverse.flat(), std::back_inserter(group_inverses));
    begin = end;
  }
}

}  // namespace coverset
