#pragma once

#include <array>
#include <vector>

#include "data/blocks.h"
#include "encoders/vit/architecture.h"

namespace coverset::vit {

/// Pools the patch tokens of several layers: their mean, their standard deviation, and two means
/// that favour the picture's centre.
class PatchPools {
 public:
  explicit PatchPools(const Architecture& model);

  /// Takes a layer's tokens in order, each padded.
  void add(std::size_t patch, const float* token);
  /// Adds that layer's pools, each scaled to unit length, to the blocks of `totals`.
  void finish_layer(std::vector<float>& totals) const;

 private:
  /// Of each patch, for the mean and for the two central means. Each adds up to 1.
  using Weights = std::array<float, 3>;

  std::size_t width_;
  std::size_t stride_;
  std::vector<Weights> weights_;
  std::vector<float> origin_;  // The first token. Sums are of what differs from it, or they cancel.
  std::vector<float> sums_;    // The three means, and then the mean square.
};

}  // namespace coverset::vit
