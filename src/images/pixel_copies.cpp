#include "images/pixel_copies.h"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numeric>

#include "base/disjoint_sets.h"
#include "base/vectors.h"
#include "grouping/near_pairs.h"

namespace coverset {
namespace {

constexpr std::size_t side = Miniature::side;
constexpr std::size_t views = 8;
using Grid = std::array<float, side * side>;

constexpr float least_correlation = 0.995F;
constexpr float least_correlation_of_detail = 0.8F;
/// In grey levels. Blank glass has less.
constexpr float least_contrast = 1;

std::size_t place_in(std::size_t view, std::size_t x, std::size_t y) {
  if ((view & 1) != 0) x = side - 1 - x;
  if ((view & 2) != 0) y = side - 1 - y;
  return (view & 4) != 0 ? x * side + y : y * side + x;
}

Grid centred(Grid grid) {
  const float mean = std::accumulate(grid.begin(), grid.end(), 0.0F) / grid.size();
  for (float& value : grid) value -= mean;
  return grid;
}

float correlation(const Grid& a, const Grid& b, std::size_t view) {
  double sum = 0;
  for (std::size_t k = 0; k < a.size(); ++k) sum += a[k] * b[place_in(view, k % side, k / side)];
  return static_cast<float>(sum / std::sqrt(squared_length(std::span<const float>(a)) *
                                            squared_length(std::span<const float>(b))));
}

/// Two photographs of a fundus correlate well, through the black frame that they share. In this,
/// each cell has about an equal say: how it differs from its neighbours, capped at the median.
Grid detail_of(const Grid& grid) {
  Grid detail{};
  std::vector<float> sizes;
  for (std::size_t k = side; k + side < grid.size(); ++k) {
    if (k % side == 0 || k % side == side - 1) continue;
    detail[k] = 4 * grid[k] - grid[k - 1] - grid[k + 1] - grid[k - side] - grid[k + side];
    if (std::abs(detail[k]) > 0.01F) sizes.push_back(std::abs(detail[k]));
  }
  if (sizes.empty()) return {};
  const auto median = sizes.begin() + std::ssize(sizes) / 2;
  std::ranges::nth_element(sizes, median);
  for (float& value : detail) value = std::clamp(value, -*median, *median);
  return detail;
}

bool are_copies(const Miniature& a, const Miniature& b) {
  const Grid left = centred(a.values);
  const Grid right = centred(b.values);
  for (std::size_t view = 0; view < views; ++view) {
    if (correlation(left, right, view) >= least_correlation &&
        correlation(detail_of(left), detail_of(right), view) >= least_correlation_of_detail)
      return true;
  }
  return false;
}

/// The cells that the views exchange, sorted among themselves. That is the same for every view, and
/// two grids are no further apart in it than in their best view.
void write_invariant(const Grid& grid, std::span<float> out) {
  auto next = out.begin();
  for (std::size_t y = 0; y < side / 2; ++y) {
    for (std::size_t x = 0; x <= y; ++x) {
      const auto begin = next;
      for (std::size_t view = 0; view < (x == y ? views / 2 : views); ++view)
        *next++ = grid[place_in(view, x, y)];
      std::sort(begin, next);
    }
  }
}

}  // namespace

Miniature Miniature::of(const Picture& picture) {
  const auto [width, height] = picture.size;
  Miniature result;
  if (std::min(width, height) < side) return result;
  // A pixel on the border of two cells is shared, so that a mirror image gives the mirrored grid.
  const auto share_out = [](std::size_t at, std::size_t length, const auto& add) {
    const std::size_t cell = at * side / length;
    const float first = static_cast<float>(std::min((cell + 1) * length - at * side, side));
    add(cell, first / static_cast<float>(length));
    if (first < side) add(cell + 1, (side - first) / static_cast<float>(length));
  };
  Matrix<float> strips(side, width);
  for (std::size_t y = 0; y < height; ++y) {
    const std::uint8_t* const row = &picture.pixels[3 * y * width];
    share_out(y, height, [&](std::size_t cell, float weight) {
      for (std::size_t x = 0; x < strips.cols(); ++x)
        strips(cell, x) +=
            weight / 3 * static_cast<float>(row[3 * x] + row[3 * x + 1] + row[3 * x + 2]);
    });
  }
  for (std::size_t x = 0; x < width; ++x) {
    share_out(x, width, [&](std::size_t cell, float weight) {
      for (std::size_t y = 0; y < side; ++y)
        result.values[y * side + cell] += weight * strips(y, x);
    });
  }
  return result;
}

std::vector<std::size_t> first_copies(std::span<const Miniature> miniatures) {
  Matrix<float> invariants(miniatures.size(), side * side);
  tbb::parallel_for(std::size_t{0}, miniatures.size(), [&](std::size_t i) {
    write_invariant(centred(miniatures[i].values), invariants.row(i));
  });
  std::vector<std::size_t> shown;
  for (std::size_t i = 0; i < miniatures.size(); ++i) {
    if (squared_length(invariants.row(i)) >= least_contrast * least_contrast * side * side)
      shown.push_back(i);
  }
  const Points points(std::exchange(invariants, {}), shown);
  DisjointSets copies(miniatures.size());
  std::mutex mutex;
  NearPairs(points, 2 * (1 - least_correlation)).find_all([&](std::size_t i, std::size_t j) {
    if (!are_copies(miniatures[shown[i]], miniatures[shown[j]])) return;
    const std::scoped_lock lock(mutex);
    const std::pair roots(copies.root(shown[i]), copies.root(shown[j]));
    copies.join(std::max(roots.first, roots.second), std::min(roots.first, roots.second));
  });
  std::vector<std::size_t> firsts(miniatures.size());
  for (std::size_t i = 0; i < firsts.size(); ++i) firsts[i] = copies.root(i);
  return firsts;
}

}  // namespace coverset
