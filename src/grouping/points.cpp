#include "grouping/points.h"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_invoke.h>

#include <Eigen/Core>
#include <array>
#include <bit>

#include "base/blas.h"
#include "base/checkpoint.h"
#include "base/draws.h"
#include "base/vectors.h"
#include "kernels/product.h"

namespace coverset {
namespace {

constexpr std::size_t median_sample = 2048;
/// A cut parts near-copies at most once in 16, so a dozen cuts leave half of them.
constexpr std::size_t rounds_of_cuts = 8;

Eigen::Map<const Eigen::VectorXf> vector_of(std::span<const float> row) {
  return {row.data(), std::ssize(row)};
}

/// Halves `chosen` at the median of each of those columns of `sides` in turn, and visits the last
/// parts.
void cut(const Matrix<float>& sides, std::size_t column, std::size_t end,
         std::span<std::size_t> chosen, const Points::VisitSet& visit) {
  if (column == end) {
    std::ranges::sort(chosen);
    return visit(chosen);
  }
  const std::size_t half = chosen.size() / 2;
  std::vector<std::pair<float, std::size_t>> keys;
  keys.reserve(chosen.size());
  for (const std::size_t i : chosen) keys.emplace_back(sides(i, column), i);
  std::ranges::nth_element(keys, keys.begin() + std::ssize(keys) / 2);
  std::ranges::transform(keys, chosen.begin(), [](const auto& key) { return key.second; });
  tbb::parallel_invoke([&] { cut(sides, column + 1, end, chosen.first(half), visit); },
                       [&] { cut(sides, column + 1, end, chosen.subspan(half), visit); });
}

/// Counting their leading bits leaves few values to put in order.
float median_of(std::span<const std::vector<float>> lists) {
  const auto bin_of = [](float x) { return std::bit_cast<std::uint32_t>(std::max(0.0F, x)) >> 17; };
  std::vector<std::uint32_t> counts(bin_of(HUGE_VALF) + 1);
  std::size_t rank = 0;
  for (const std::vector<float>& list : lists) {
    for (const float value : list) ++counts[bin_of(value)];
    rank += list.size();
  }
  std::uint32_t bin = 0;
  for (rank /= 2; rank >= counts.at(bin); ++bin) rank -= counts[bin];
  std::vector<float> alike;
  for (const std::vector<float>& list : lists)
    std::ranges::copy_if(list, std::back_inserter(alike),
                         [&](float x) { return bin_of(x) == bin; });
  std::ranges::nth_element(alike, alike.begin() + static_cast<std::ptrdiff_t>(rank));
  return alike[rank];
}

/// Puts the chosen rows in the panels, as images.
void fill_panels(const Matrix<float>& rows, Points::Chosen chosen, kernels::Panels<float>& panels) {
  for (std::size_t first = 0; first < chosen.size(); first += kernels::max_lanes) {
    std::array<const float*, kernels::max_lanes> from{};
    for (std::size_t t = first; const float*& row : from)
      row = &rows(chosen[std::min(t++, chosen.size() - 1)], 0);
    for (std::size_t k = 0; k < rows.cols(); ++k) {
      float* const lanes = &panels(k, first);
      for (std::size_t t = 0; t < from.size(); ++t) lanes[t] = from[t][k];
    }
  }
}

}  // namespace

Points::Points(std::size_t size, std::size_t width)
    : rows_(Matrix<float>::uninitialised(size, width)), norms_(size) {}

Points::Points(MatrixView<float> features, Chosen order) : Points(order.size(), features.cols) {
  tbb::parallel_for(std::size_t{0}, size(), [&](std::size_t i) {
    std::ranges::copy(unit_rows<float>(features.slice(order[i], 1)).flat(), rows_.row(i).begin());
  });
  std::vector<double> sums(features.cols);
  for (std::size_t i = 0; i < size(); ++i)
    std::ranges::transform(sums, rows_.row(i), sums.begin(), std::plus());
  std::vector<float> mean(features.cols);
  std::ranges::transform(sums, mean.begin(), [&](double sum) {
    return static_cast<float>(sum / static_cast<double>(size()));
  });
  tbb::parallel_for(std::size_t{0}, size(), [&](std::size_t i) {
    std::ranges::transform(rows_.row(i), mean, rows_.row(i).begin(), std::minus());
    norms_[i] = static_cast<float>(squared_length(rows_.row(i)));
  });
}

Points Points::in_columns(Chosen columns) const {
  Points narrow(size(), columns.size());
  tbb::parallel_for(std::size_t{0}, size(), [&](std::size_t i) {
    std::ranges::transform(columns, narrow.rows_.row(i).begin(),
                           [&](std::size_t k) { return rows_(i, k); });
    narrow.norms_[i] = static_cast<float>(squared_length(narrow.rows_.row(i)));
  });
  return narrow;
}

void Points::for_later_blocks(std::size_t first, std::size_t end,
                              const std::function<void(Chosen, Chosen)>& visit) {
  const auto block_at = [&](std::size_t at) {
    std::vector<std::size_t> block(std::min(block_rows, end - at));
    std::iota(block.begin(), block.end(), at);
    return block;
  };
  const std::vector<std::size_t> left = block_at(first);
  for (std::size_t start = first; start < end; start += block_rows) visit(left, block_at(start));
}

Matrix<float> Points::later_squared_distances(Chosen left, Chosen right) const {
  // Few columns at a time, so that few of the entries that are not wanted are computed.
  constexpr std::size_t strip_points = 4 * kernels::max_lanes;
  thread_local kernels::Panels<float> panels;
  thread_local kernels::Panels<float> products(block_rows);
  if (panels.rows() < rows_.cols()) panels = kernels::Panels<float>(rows_.cols());
  checkpoint();
  const Matrix<float> picked = pick(rows_, left);
  const std::vector<float> norms = pick(norms_, right);
  auto squared = Matrix<float>::uninitialised(left.size(), right.size());
  for (std::size_t start = 0; start < right.size(); start += strip_points) {
    const Chosen strip = right.subspan(start, std::min(strip_points, right.size() - start));
    fill_panels(rows_, strip, panels);
    const std::size_t wanted = first_later(strip.back(), left);
    for (std::size_t first = 0; first < wanted; first += block_rows) {
      const std::size_t count = std::min(block_rows, wanted - first);
      kernels::multiply(picked.view().slice(first, count), panels, strip.size(), products);
      for (std::size_t a = 0; a < count; ++a) {
        const float own = norms_[left[first + a]];
        for (std::size_t t = 0; t < strip.size(); t += kernels::max_lanes) {
          const std::span dots(&products(a, t), std::min(kernels::max_lanes, strip.size() - t));
          Eigen::Map<Eigen::ArrayXf>(&squared(first + a, start + t), std::ssize(dots)) =
              own + vector_of({&norms[start + t], dots.size()}).array() -
              2 * vector_of(dots).array();
        }
      }
    }
  }
  return squared;
}

Matrix<float> Points::squared_distances(Chosen chosen) const {
  Matrix<float> squared = later_squared_distances(chosen, chosen);
  // In strips, so that the columns that are read stay in the cache.
  constexpr std::size_t strip = 8;
  for (std::size_t first = 0; first < chosen.size(); first += strip) {
    for (std::size_t b = first; b < chosen.size(); ++b) {
      for (std::size_t a = first; a < std::min(first + strip, b); ++a)
        squared(b, a) = squared(a, b);
    }
  }
  for (std::size_t a = 0; a < chosen.size(); ++a) squared(a, a) = 0;
  return squared;
}

float Points::squared_distance(std::size_t i, std::size_t j) const {
  return (vector_of(rows_.row(i)) - vector_of(rows_.row(j))).squaredNorm();
}

float Points::median_squared_distance() const {
  const std::size_t sample = std::min(size(), median_sample);
  std::vector<std::vector<float>> squared((sample + block_rows - 1) / block_rows);
  tbb::parallel_for(std::size_t{0}, sample, block_rows, [&](std::size_t first) {
    std::vector<float>& own = squared[first / block_rows];
    own.reserve(std::min(block_rows, sample) * (sample - first));
    for_later_pairs(first, sample, [&](auto, auto, float value) { own.push_back(value); });
  });
  return median_of(squared);
}

void Points::for_likely_neighbours(const VisitSet& visit) const {
  const std::size_t cuts = std::bit_width(2 * size() / block_rows);
  auto chosen = every_index(size());
  if (cuts == 0) return visit(chosen);
  Matrix<float> directions(rounds_of_cuts * cuts, rows_.cols());
  for (std::uint64_t draw = 0; float& value : directions.flat())
    value = random_uniform({}, draw++, Purpose::order) - 0.5F;
  auto sides = Matrix<float>::uninitialised(size(), directions.rows());
  blas::multiply_transposed(rows_, directions, sides);
  for (std::size_t first = 0; first < sides.cols(); first += cuts)
    cut(sides, first, first + cuts, chosen, visit);
}

}  // namespace coverset
