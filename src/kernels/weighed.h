#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/chunk.h"

// `ridge` with a weight for each block. The symbols are those of docs/internals/methods.md. The
// kernels work with shares, w / gain, of the logits that each block's own `ridge` gives.
namespace coverset::kernels {

/// The kernels take so many blocks at a time, and tables are padded with zeros to a multiple of it.
inline constexpr std::size_t blocks_at_once = 5;

constexpr std::size_t padded_blocks(std::size_t blocks) {
  return (blocks + blocks_at_once - 1) / blocks_at_once * blocks_at_once;
}

/// The rows that fit the weights, as each block's fit scores them without their group.
struct WeighedRows {
  std::size_t blocks = 0;
  std::size_t classes = 0;
  std::vector<std::int32_t> labels;
  // Each row has the blocks of class 0, then those of class 1, and so on.
  Matrix<float> gaps;       ///< A class's logit less the label's, in bits.
  Matrix<float> residuals;  ///< e.

  // Only a sweep needs these.
  std::vector<std::size_t> group_ends = {};
  std::vector<std::vector<float>> group_inverses = {};  ///< For each block: see RidgeTables.
  std::vector<std::size_t> swept = {};                  ///< The rows that images are compared with.
};

/// The blocks' shares, from the rows alone.
std::vector<float> support_shares(const WeighedRows& rows);

/// Full conformal, with the weights fitted for each image and each of the sweep's candidates. Adds
/// to `counts`, which are right for rows that are a group of their own.
void weighed_sweep(const WeighedRows& rows, std::span<Chunk> blocks, const Sweep& sweep,
                   Chunk& chunk, Panels<std::int32_t>& counts);

}  // namespace coverset::kernels
