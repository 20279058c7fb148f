#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "images/picture.h"

namespace coverset::vit {

enum class Activation { gelu, tanh_gelu, quick_gelu, silu };

enum class Pooling {
  class_token,
  class_and_patch_mean,
  patch_mean,      ///< Of the normed tokens.
  mean_then_norm,  ///< The patches are averaged before the last norm.
  attention,       ///< SigLIP's head, which runs as one more block, for one learnt query.
};

/// Inputs are rotated in groups of this many, so every row is padded to a multiple of it.
inline constexpr std::size_t rotation_width = 128;

constexpr std::size_t padded(std::size_t size, std::size_t multiple = rotation_width) {
  return (size + multiple - 1) / multiple * multiple;
}

/// Of a linear layer. Its widths are padded.
struct LayerShape {
  std::size_t rows = 0;
  std::size_t inputs = 0;
  std::size_t outputs = 0;
};

/// A block's linear layers.
enum class Role : std::size_t { qkv, attention_out, mlp_in, mlp_out };
inline constexpr std::size_t layers_in_block = 4;

/// A pre-norm vision transformer. Its tokens are the class token, the registers and the patches.
struct Architecture {
  Size input;
  std::size_t patch = 0;
  std::size_t width = 0;
  std::size_t depth = 0;
  std::size_t heads = 0;
  std::size_t hidden = 0;  ///< The MLP's width, after any gate.
  std::size_t class_tokens = 1;
  std::size_t registers = 0;
  std::size_t projection = 0;  ///< The width of a last linear map, if there is one.
  float epsilon = 0;
  Activation activation = Activation::gelu;
  bool gated = false;
  bool norms_embeddings = false;
  Pooling pooling = Pooling::class_token;

  Size grid() const { return {input.width / patch, input.height / patch}; }
  std::size_t patches() const { return grid().width * grid().height; }
  std::size_t first_patch() const { return class_tokens + registers; }
  std::size_t tokens() const { return first_patch() + patches(); }
  std::size_t blocks() const { return depth + (pooling == Pooling::attention ? 1 : 0); }
  std::size_t own_width() const;
  /// The blocks, counted from 0, whose outputs make the pooled features.
  std::array<std::size_t, 4> pooled_blocks() const;

  /// The patch embedding, each block's layers, and any projection. Since the pooling head's query
  /// is fixed, its first layer gives scores. Its values come last, from each head's mean token.
  std::vector<LayerShape> layers() const;
};

constexpr std::size_t layer_index(std::size_t block, Role role) {
  return 1 + block * layers_in_block + static_cast<std::size_t>(role);
}

}  // namespace coverset::vit
