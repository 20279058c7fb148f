#include "data/blocks.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "base/fail.h"
#include "base/vectors.h"
#include "coverset/limits.h"
#include "coverset/options.h"

namespace coverset {

std::size_t first_column(std::span<const std::size_t> blocks, std::size_t block) {
  const auto before = blocks.first(block);
  return std::accumulate(before.begin(), before.end(), std::size_t{0});
}

std::vector<std::size_t> blocks_of(const EncoderSpan& part) {
  if (!part.pooled) return {part.own + part.inner};
  std::vector<std::size_t> blocks(1 + poolings, part.inner / poolings);
  blocks[0] = part.own;
  return blocks;
}

std::vector<std::size_t> blocks_of(std::span<const EncoderSpan> parts) {
  std::vector<std::size_t> blocks;
  for (const EncoderSpan& part : parts)
    std::ranges::copy(blocks_of(part), std::back_inserter(blocks));
  if (blocks.size() == 1) blocks.clear();
  return blocks;
}

double own_share(const EncoderSpan& part, std::span<const EncoderSpan> parts) {
  const auto blocks = static_cast<double>(std::max<std::size_t>(blocks_of(parts).size(), 1));
  return (part.inner > 0 && !part.pooled ? 0.5 : 1) / blocks;
}

void check_blocks(const Schema& schema) {
  const std::vector<std::size_t>& blocks = schema.blocks;
  if (blocks.empty()) return;
  if (schema.content != Content::features)
    fail("{}: it holds {}, and only features have blocks", schema.origin, name_of(schema.content));
  if (blocks.size() > limits::blocks)
    fail("{}: it has {} blocks, which exceeds the limit of {}", schema.origin, blocks.size(),
         limits::blocks);
  std::size_t left = schema.width;
  for (std::size_t b = 0; b < blocks.size(); left -= blocks[b++]) {
    if (blocks[b] < 2 && blocks.size() > 1)
      fail(
          "{}: block {} of its `blocks` has width {}. Only a block's direction counts, so it needs "
          "at least 2 columns",
          schema.origin, b + 1, blocks[b]);
    if (blocks[b] > left)
      fail(
          "{}: its `blocks` ({}) must add up to the width of its features, {}, but block {} has "
          "width {} where {} columns are left",
          schema.origin, fmt::join(blocks, ", "), schema.width, b + 1, blocks[b], left);
  }
  if (left > 0)
    fail(
        "{}: its `blocks` ({}) must add up to the width of its features, {}, but {} columns are "
        "left after block {}, which is the last",
        schema.origin, fmt::join(blocks, ", "), schema.width, left, blocks.size());
}

void set_blocks(Schema& schema, std::vector<std::size_t> widths) {
  schema.blocks = std::move(widths);
  check_blocks(schema);
  if (schema.blocks.size() == 1) schema.blocks.clear();
}

std::optional<std::size_t> zero_block(std::span<const float> row,
                                      std::span<const std::size_t> blocks) {
  for (std::size_t b = 0; b < blocks.size(); row = row.subspan(blocks[b++])) {
    if (std::ranges::all_of(row.first(blocks[b]), [](float x) { return x == 0; })) return b;
  }
  return std::nullopt;
}

BalancedRows::BalancedRows(MatrixView<float> rows, std::span<const std::size_t> blocks)
    : given_(rows) {
  for (std::size_t i = 0; !blocks.empty() && i < rows.rows; ++i) {
    const double first = squared_length(rows.row(i).first(blocks[0]));
    for (std::size_t b = 1, at = blocks[0]; b < blocks.size(); at += blocks[b++]) {
      if (std::abs(squared_length(rows.row(i).subspan(at, blocks[b])) - first) <= 1e-3 * first)
        continue;
      copy_ = unit_rows<float>(rows, blocks);
      return;
    }
  }
}

std::string describe_block(std::span<const std::size_t> blocks, std::size_t block) {
  const std::size_t first = first_column(blocks, block);
  return fmt::format("block {} (columns {} to {}, counting from 0)", block + 1, first,
                     first + blocks[block] - 1);
}

std::string describe_blocks(std::span<const std::size_t> blocks) {
  if (blocks.size() < 2) return "one block";
  return fmt::format("{} blocks of widths {}", blocks.size(), fmt::join(blocks, ", "));
}

}  // namespace coverset
