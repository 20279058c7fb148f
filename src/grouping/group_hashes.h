#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "coverset/dataset.h"

namespace coverset {

/// Recognises the groups of some rows by name, and holds no name.
struct GroupHashes {
  /// The salt comes from all of the rows' values, so the same rows give the same file.
  static GroupHashes of(const Rows& rows);
  static GroupHashes of(const Rows& rows, std::span<const std::size_t> chosen);

  void add(const GroupHashes& others);
  bool contains(std::string_view name) const;
  /// Of 53 bits, which a double holds exactly.
  static double hash_of(std::string_view name, std::uint64_t salt);
  bool is_sound() const;

  std::vector<std::uint64_t> salts;  ///< One for each set of rows that was added.
  std::vector<double> hashes;        ///< Sorted, so that none stands beside a row.
};

}  // namespace coverset
