#include "grouping/points.h"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_invoke.h>

#include <bit>

#include "base/draws.h"
#include "base/vectors.h"

namespace coverset {
namespace {

constexpr std::size_t median_sample = 2048;
/// A cut parts near-copies at most once in 16, so a dozen cuts leave half of them.
constexpr std::size_t rounds_of_cuts = 8;

/// Halves `chosen` at the median of each column of `sides` in turn, and visits the last parts.
void cut(const Matrix<float>& sides, std::size_t column, std::span<std::size_t> chosen,
         const Points::VisitSet& visit) {
  if (column == sides.cols()) {
    std::ranges::sort(chosen);
    return visit(chosen);
  }
  const std::size_t half = chosen.size() / 2;
  std::ranges::nth_element(chosen, chosen.begin() + std::ssize(chosen) / 2, {},
                           [&](std::size_t i) { return std::pair(sides(i, column), i); });
  tbb::parallel_invoke([&] { cut(sides, column + 1, chosen.first(half), visit); },
                       [&] { cut(sides, column + 1, chosen.subspan(half), visit); });
}

}  // namespace

Points::Points(MatrixView<float> features, std::span<const std::size_t> order)
    : rows_(Matrix<float>::uninitialised(order.size(), features.cols)), norms_(order.size()) {
  std::vector<double> mean(features.cols);
  for (std::size_t i = 0; i < size(); ++i) {
    const auto unit = unit_rows<float>(features.slice(order[i], 1));
    std::ranges::copy(unit.flat(), rows_.row(i).begin());
    for (std::size_t k = 0; k < mean.size(); ++k)
      mean[k] += unit(0, k) / static_cast<double>(size());
  }
  tbb::parallel_for(std::size_t{0}, size(), [&](std::size_t i) {
    for (std::size_t k = 0; k < mean.size(); ++k) rows_(i, k) -= static_cast<float>(mean[k]);
    norms_[i] = static_cast<float>(squared_length(rows_.row(i)));
  });
}

Matrix<float> Points::squared_distances(std::span<const std::size_t> chosen) const {
  checkpoint();
  const Matrix<float> picked = pick(rows_, chosen);
  const std::vector<float> norms = pick(norms_, chosen);
  auto result = Matrix<float>::uninitialised(chosen.size(), chosen.size());
  blas::multiply_transposed(picked, picked, result);
  for (std::size_t a = 0; a < chosen.size(); ++a) {
    for (std::size_t b = 0; b < chosen.size(); ++b)
      result(a, b) = norms[a] + norms[b] - 2 * result(a, b);
  }
  return result;
}

float Points::median_squared_distance() const {
  const std::size_t sample = std::min(size(), median_sample);
  std::vector<float> squared;
  for (std::size_t first = 0; first < sample; first += block_rows) {
    for_later_pairs(first, sample, [&](auto, auto, float value) { squared.push_back(value); });
  }
  const auto middle = squared.begin() + std::ssize(squared) / 2;
  std::ranges::nth_element(squared, middle);
  return *middle;
}

void Points::for_likely_neighbours(const VisitSet& visit) const {
  Matrix<float> directions(std::bit_width(2 * size() / block_rows), rows_.cols());
  Matrix<float> sides(size(), directions.rows());
  auto chosen = every_index(size());
  for (std::uint64_t round = 0, draw = 0; round < rounds_of_cuts; ++round) {
    for (float& value : directions.flat())
      value = random_uniform({}, draw++, Purpose::order) - 0.5F;
    if (!directions.empty()) blas::multiply_transposed(rows_, directions, sides);
    cut(sides, 0, chosen, visit);
  }
}

}  // namespace coverset
