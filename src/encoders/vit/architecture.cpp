#include "encoders/vit/architecture.h"

#include <algorithm>

namespace coverset::vit {

std::size_t Architecture::own_width() const {
  if (projection > 0) return projection;
  return pooling == Pooling::class_and_patch_mean ? 2 * width : width;
}

std::array<std::size_t, 4> Architecture::pooled_blocks() const {
  const auto index = [](std::size_t count) { return std::max<std::size_t>(count, 1) - 1; };
  return {index(depth / 3), index(depth / 2), index(2 * depth / 3), index(5 * depth / 6)};
}

std::vector<LayerShape> Architecture::layers() const {
  const std::size_t stream = padded(width);
  std::vector<LayerShape> shapes{{patches(), padded(3 * patch * patch), stream}};
  for (std::size_t block = 0; block < blocks(); ++block) {
    const bool is_head = block == depth;
    // Nothing reads what the last block would make of the other tokens.
    const bool is_last = block + 1 == depth && block > pooled_blocks().back();
    const std::size_t rows = is_head || (is_last && pooling == Pooling::class_token) ? 1 : tokens();
    shapes.push_back({tokens(), stream, is_head ? padded(heads) : 3 * stream});
    shapes.push_back({rows, stream, stream});
    shapes.push_back({rows, stream, (gated ? 2 : 1) * padded(hidden)});
    shapes.push_back({rows, padded(hidden), stream});
  }
  if (pooling == Pooling::attention) shapes.push_back({heads, stream, stream});
  if (projection > 0) shapes.push_back({1, stream, padded(projection)});
  return shapes;
}

}  // namespace coverset::vit
