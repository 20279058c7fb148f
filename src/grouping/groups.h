#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "coverset/matrix.h"

namespace coverset {

struct Grouping {
  static constexpr std::int32_t left_out = -1;

  std::vector<std::int32_t> of_row;  ///< Numbered from 0, as they first appear in `order`.
  std::size_t count = 0;
  std::size_t joined_rows = 0;
  std::size_t crowded_rows = 0;
};

/// Finding near-copies takes every pair of rows, and nearly all of them N log N. Exact ones take a
/// sort.
enum class Copies { near, nearly_all_near, exact };

/// What tells which rows belong together. Any of it may be empty.
struct GroupClues {
  std::span<const std::string> names = {};
  std::span<const std::string> copy_of = {};
  std::span<const std::string> sources = {};
  std::span<const std::int32_t> labels = {};
  MatrixView<float> features = {};
  MatrixView<float> sketches = {};           ///< Of the features.
  std::span<const std::size_t> blocks = {};  ///< Likewise.
};

/// Rows that share a name are a group. So are copies: a twin makes a left-out score look perfect.
/// `order` lists all rows, in an order that does not depend on the input's.
Grouping find_groups(const GroupClues& clues, std::span<const std::size_t> order,
                     Copies sought = Copies::near);

}  // namespace coverset
