#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "coverset/matrix.h"

namespace coverset {

template <class T>
double squared_length(std::span<T> row) {
  double sum = 0;
  for (const double value : row) sum += value * value;
  return sum;
}

inline bool all_finite(std::span<const float> values) {
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

/// 1 - their cosine.
inline double cosine_gap(std::span<const float> a, std::span<const float> b) {
  double product = 0;
  for (std::size_t k = 0; k < a.size(); ++k) product += double{a[k]} * b[k];
  return 1 - product / std::sqrt(squared_length(a) * squared_length(b));
}

/// Those widths of blocks or, if there are none, the whole `width`, which must outlive the result.
inline std::span<const std::size_t> blocks_or_whole(std::span<const std::size_t> blocks,
                                                    const std::size_t& width) {
  return blocks.empty() ? std::span(&width, 1) : blocks;
}

/// Each row scaled to unit length, with any blocks equally long. No row or block may be zero.
template <class T>
Matrix<T> unit_rows(MatrixView<float> rows, std::span<const std::size_t> blocks = {}) {
  auto unit = Matrix<T>::uninitialised(rows.rows, rows.cols);
  blocks = blocks_or_whole(blocks, rows.cols);
  for (std::size_t i = 0; i < rows.rows; ++i) {
    for (std::size_t first = 0; const std::size_t width : blocks) {
      const auto block = rows.row(i).subspan(first, width);
      const double scale =
          1 / std::sqrt(squared_length(block) * static_cast<double>(blocks.size()));
      std::ranges::transform(block, unit.row(i).subspan(first).begin(),
                             [&](double value) { return static_cast<T>(value * scale); });
      first += width;
    }
  }
  return unit;
}

/// `top` above `bottom`, rounded to float. Either may have no rows.
template <class T>
Matrix<float> stacked(const Matrix<T>& top, const Matrix<T>& bottom = {}) {
  auto both =
      Matrix<float>::uninitialised(top.rows() + bottom.rows(), std::max(top.cols(), bottom.cols()));
  const auto round = [](T value) { return static_cast<float>(value); };
  float* const middle = std::ranges::transform(top.flat(), both.data(), round).out;
  std::ranges::transform(bottom.flat(), middle, round);
  return both;
}

template <class To, class From>
Matrix<To> transposed(const Matrix<From>& matrix) {
  auto result = Matrix<To>::uninitialised(matrix.cols(), matrix.rows());
  for (std::size_t i = 0; i < matrix.rows(); ++i) {
    for (std::size_t j = 0; j < matrix.cols(); ++j) result(j, i) = matrix(i, j);
  }
  return result;
}

/// Minus infinity if every value is.
inline double log_sum_exp(std::span<const double> values) {
  const double top = std::ranges::max(values);
  if (std::isinf(top)) return top;
  double total = 0;
  for (const double value : values) total += std::exp(value - top);
  return top + std::log(total);
}

inline std::vector<std::size_t> every_index(std::size_t count) {
  std::vector<std::size_t> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

/// The indices below `count` that are not among the sorted `indices`.
inline std::vector<std::size_t> every_index_but(std::size_t count,
                                                std::span<const std::size_t> indices) {
  std::vector<std::size_t> others;
  std::ranges::set_difference(every_index(count), indices, std::back_inserter(others));
  return others;
}

/// The indices that sort the keys.
template <class Key>
std::vector<std::size_t> order_by(const std::vector<Key>& keys) {
  auto order = every_index(keys.size());
  std::ranges::sort(order, {}, [&](std::size_t i) { return std::pair(keys[i], i); });
  return order;
}

/// The given entries, or none of an empty column.
template <class T>
std::vector<T> pick(const std::vector<T>& column, std::span<const std::size_t> indices) {
  std::vector<T> picked;
  if (column.empty()) return picked;
  picked.reserve(indices.size());
  for (const std::size_t i : indices) picked.push_back(column.at(i));
  return picked;
}

template <class T>
Matrix<T> pick(const Matrix<T>& rows, std::span<const std::size_t> indices) {
  if (rows.empty()) return {};
  auto picked = Matrix<T>::uninitialised(indices.size(), rows.cols());
  for (std::size_t i = 0; i < indices.size(); ++i) {
    std::ranges::copy(rows.row(indices[i]), picked.row(i).begin());
  }
  return picked;
}

template <class T>
std::int32_t index_of_largest(std::span<T> values) {
  return static_cast<std::int32_t>(std::ranges::max_element(values) - values.begin());
}

}  // namespace coverset
