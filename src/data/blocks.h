#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "coverset/dataset.h"

// Blocks are the consecutive parts of a row of features. See Schema::blocks.
namespace coverset {

/// The ways in which `:pooled` pools the inner layers.
inline constexpr std::size_t poolings = 4;

/// The widths of an encoder's blocks.
std::vector<std::size_t> blocks_of(const EncoderSpan& part);
/// Of several encoders, as a schema holds them.
std::vector<std::size_t> blocks_of(std::span<const EncoderSpan> parts);

/// The share of the row's squared length that the own feature of `part` has, among all `parts`.
double own_share(const EncoderSpan& part, std::span<const EncoderSpan> parts);

/// Throws InputError unless the schema's blocks add up to its width.
void check_blocks(const Schema& schema);

/// Gives the schema those blocks, after that check.
void set_blocks(Schema& schema, std::vector<std::size_t> widths);

/// The first of the row's blocks that is all zeros, if any is.
std::optional<std::size_t> zero_block(std::span<const float> row,
                                      std::span<const std::size_t> blocks);

/// Rows whose blocks are equally long, so that the largest does not hide the others. They are
/// copied only if they are not so already, and must otherwise outlive this.
class BalancedRows {
 public:
  BalancedRows(MatrixView<float> rows, std::span<const std::size_t> blocks);
  MatrixView<float> view() const { return copy_.empty() ? given_ : copy_.view(); }

 private:
  MatrixView<float> given_;
  Matrix<float> copy_;
};

/// Such as "block 2 (columns 768 to 1535, counting from 0)".
std::string describe_block(std::span<const std::size_t> blocks, std::size_t block);
/// Such as "2 blocks of widths 768, 384".
std::string describe_blocks(std::span<const std::size_t> blocks);

std::size_t first_column(std::span<const std::size_t> blocks, std::size_t block);

/// The columns of one block.
template <class T = float>
Matrix<T> block_of(std::type_identity_t<MatrixView<T>> rows, std::span<const std::size_t> blocks,
                   std::size_t block) {
  const std::size_t first = first_column(blocks, block);
  auto columns = Matrix<T>::uninitialised(rows.rows, blocks[block]);
  for (std::size_t i = 0; i < rows.rows; ++i)
    std::ranges::copy(rows.row(i).subspan(first, blocks[block]), columns.row(i).begin());
  return columns;
}

}  // namespace coverset
