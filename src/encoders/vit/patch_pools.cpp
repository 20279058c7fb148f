#include "encoders/vit/patch_pools.h"

#include <algorithm>
#include <cmath>

#include "encoders/vit/rows.h"

namespace coverset::vit {

std::vector<PatchWeights> patch_weights(const Architecture& model) {
  const auto [columns, rows] = model.grid();
  const auto from_centre = [](std::size_t place, std::size_t count) {
    return static_cast<float>(2 * place + 1) / static_cast<float>(count) - 1;
  };
  std::vector<PatchWeights> all;
  PatchWeights totals{};
  for (std::size_t patch = 0; patch < model.patches(); ++patch) {
    const float x = from_centre(patch % columns, columns);
    const float y = from_centre(patch / columns, rows);
    const float squared = x * x + y * y;
    all.push_back({1, std::exp(-squared / 0.4F), std::exp(-squared / 0.12F)});
    std::ranges::transform(totals, all.back(), totals.begin(), std::plus{});
  }
  for (PatchWeights& weights : all)
    std::ranges::transform(weights, totals, weights.begin(), std::divides{});
  return all;
}

PatchPools::PatchPools(const Architecture& model)
    : width_(model.width),
      stride_(padded(width_)),
      weights_(patch_weights(model)),
      origin_(stride_),
      sums_(poolings * stride_) {}

void PatchPools::add(std::size_t patch, const float* token) {
  if (patch == 0) {
    std::copy_n(token, stride_, origin_.begin());
    std::ranges::fill(sums_, 0);
  }
  add_moments(token, origin_.data(), weights_[patch], stride_, sums_.data());
}

Matrix<float> PatchPools::pools() const {
  Matrix<float> pools(poolings, width_);
  for (std::size_t k = 0; k < width_; ++k) {
    const auto sum = [&](std::size_t kind) { return sums_[kind * stride_ + k]; };
    pools(0, k) = origin_[k] + sum(0);
    pools(1, k) = std::sqrt(std::max(sum(3) - sum(0) * sum(0), 0.0F));
    pools(2, k) = origin_[k] + sum(1);
    pools(3, k) = origin_[k] + sum(2);
  }
  return pools;
}

}  // namespace coverset::vit
