#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

namespace coverset {

/// Finds a name among others, as a table's rows find their files or their labels.
class Matcher {
 public:
  /// The names must outlive it.
  explicit Matcher(std::span<const std::string> names);

  /// The first entry that is spelt just so.
  std::optional<std::size_t> exact(std::string_view name) const;

  /// The entries that fit in any letter case, where either may lack some of the other's first
  /// folders or, failing that, have another known ending or none. It stops at two.
  std::vector<std::size_t> loose(const std::string& name);

 private:
  using Index = std::unordered_map<std::string, std::vector<std::size_t>>;
  struct Indexes {
    Index whole;
    Index tails;  // Also without each of their first folders.
  };

  std::span<const std::string> names_;
  std::unordered_map<std::string_view, std::size_t> exact_;
  std::array<Indexes, 2> loose_;  // With endings, and without. Made when first needed.
};

/// Without an ending such as .png or .h5. That of S24-0.A1 is part of its name.
std::string without_known_ending(std::string name);

}  // namespace coverset
