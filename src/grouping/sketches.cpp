#include "grouping/sketches.h"

#include <oneapi/tbb/parallel_for.h>

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/draws.h"
#include "base/vectors.h"
#include "data/blocks.h"

namespace coverset {

Sketches::Sketches(MatrixView<float> sorted, std::size_t width, std::span<const std::size_t> blocks)
    : sorted_(sorted), blocks_(blocks.begin(), blocks.end()), directions_(width, length) {
  // With this spread, the distance between two sketches estimates that between their unit rows.
  const float spread = std::sqrt(12.0F / length);
  for (std::uint64_t k = 0; double& value : directions_.flat()) {
    value = (random_uniform({}, k++, Purpose::sketch) - 0.5F) * spread;
  }
}

Matrix<float> Sketches::of(MatrixView<float> rows, std::span<const std::size_t> blocks) {
  const Sketches sketcher({}, rows.cols, blocks);
  Matrix<float> sketches(rows.rows, length);
  tbb::parallel_for(std::size_t{0}, rows.rows, [&](std::size_t i) {
    std::ranges::copy(sketcher.sketch(rows.row(i)), sketches.row(i).begin());
  });
  return merged(sketches, {});
}

Matrix<float> Sketches::merged(const Matrix<float>& some, const Matrix<float>& others) {
  const Matrix<float> all = stacked(some, others);
  auto order = every_index(all.rows());
  std::ranges::sort(order, std::ranges::lexicographical_compare,
                    [&](std::size_t i) { return all.row(i); });
  return all.empty() ? all : pick(all, order);
}

std::array<float, Sketches::length> Sketches::sketch(std::span<const float> row) const {
  const BalancedRows balanced({row.data(), 1, row.size()}, blocks_);
  row = balanced.view().row(0);
  using Sums = Eigen::Array<double, length, 1>;
  Sums sums = Sums::Zero();
  double squared = 0;
  for (const double* direction = directions_.data(); const double value : row) {
    sums += value * Sums::Map(direction);
    squared += value * value;
    direction += length;
  }
  const double norm = std::sqrt(squared);
  std::array<float, length> result{};
  std::ranges::transform(sums, result.begin(),
                         [&](double sum) { return static_cast<float>(sum / norm); });
  return result;
}

std::optional<std::size_t> Sketches::find(std::span<const float> row) const {
  // float16 moves a unit row by 3e-4. In few dimensions, distinct rows come that close by chance.
  const float tolerance = row.size() >= 16 ? 1e-3F : 1e-6F;
  const auto wanted = sketch(row);
  const auto rows = std::views::iota(std::size_t{0}, sorted_.rows);
  const auto leading = [&](std::size_t i) { return sorted_.row(i)[0]; };
  for (auto at = std::ranges::lower_bound(rows, wanted[0] - tolerance, {}, leading);
       at != rows.end() && leading(*at) <= wanted[0] + tolerance; ++at) {
    if (std::abs(sorted_.row(*at)[1] - wanted[1]) > tolerance) continue;
    float squared = 0;
    for (std::size_t j = 0; j < length; ++j) {
      const float difference = sorted_.row(*at)[j] - wanted[j];
      squared += difference * difference;
    }
    if (squared <= tolerance * tolerance) return *at;
  }
  return std::nullopt;
}

}  // namespace coverset
