#pragma once

#include <array>
#include <vector>

#include "data/blocks.h"
#include "encoders/vit/architecture.h"

namespace coverset::vit {

/// A patch's weight in the mean, and in the two central means.
using PatchWeights = std::array<float, 3>;
/// Each kind adds up to 1.
std::vector<PatchWeights> patch_weights(const Architecture& model);

/// Pools the patch tokens of a layer: their mean, their standard deviation, and two means
/// that favour the picture's centre.
class PatchPools {
 public:
  explicit PatchPools(const Architecture& model);

  /// Takes a layer's tokens in order, each padded.
  void add(std::size_t patch, const float* token);
  /// A row for each pooling of that layer.
  Matrix<float> pools() const;

 private:
  std::size_t width_;
  std::size_t stride_;
  std::vector<PatchWeights> weights_;
  std::vector<float> origin_;  // The first token. Sums are of what differs from it, or they cancel.
  std::vector<float> sums_;    // The three means, and then the mean square.
};

}  // namespace coverset::vit
