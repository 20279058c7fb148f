// What is taken from a transformer's layers, wherever it runs.
#pragma once

#include <vector>

#include "coverset/matrix.h"
#include "encoders/encoder_name.h"
#include "encoders/vit/architecture.h"

namespace coverset::vit {

/// Inner layers' tokens are standardised with PyTorch's default for a layer norm.
inline constexpr float inner_epsilon = 1e-5F;

/// The blocks, counted from 0, whose outputs are pooled. A shallow model repeats some.
std::vector<std::size_t> inner_blocks(const Architecture& model, Layers layers);
std::size_t blocks_to_run(const Architecture& model, Layers layers);

/// A part that was not asked for is empty.
struct Features {
  std::vector<float> own;
  std::vector<float> early;   ///< Each inner layer's mean, of unit length.
  std::vector<float> pooled;  ///< For each pooling, the sum of the layers' unit pools.

  /// An inner layer's mean alone, or all its poolings.
  void add_layer(MatrixView<float> pools);
  /// Of unit length, with every part or pooling equally long. If one is zero, it is not finite.
  std::vector<float> joined() const;
};

}  // namespace coverset::vit
