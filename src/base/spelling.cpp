#include "coverset/spelling.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "base/text.h"

namespace coverset {
namespace {

/// Case, leading dashes and the choice of separator are not counted as mistakes.
std::string comparable(std::string_view name) {
  std::string text = folded(name);
  std::ranges::replace_if(text, [](char c) { return c == '_' || c == ' '; }, '-');
  return text.erase(0, text.find_first_not_of('-'));
}

/// The edit distance in which swapping two neighbouring letters counts as one edit.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> two_above(b.size() + 1), above(b.size() + 1), row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] =
          std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = std::min(row[j], two_above[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::string suggestion(std::string_view word, std::span<const std::string> known) {
  constexpr std::size_t shortest_prefix = 3, most_edits = 3, most_offered = 2;
  const std::string given = comparable(word);
  const std::size_t allowed = std::min(given.size() / 3, most_edits);
  // A name that was cut short is offered only if no misspelt one is.
  std::size_t least = allowed + 1;
  std::vector<std::string_view> nearest;
  for (const std::string& name : known) {
    const std::string candidate = comparable(name);
    std::size_t distance = edit_distance(given, candidate);
    if (distance > allowed) {
      if (given.size() < shortest_prefix || !candidate.starts_with(given)) continue;
      distance = allowed + 1;
    }
    if (distance < least) nearest.clear();
    least = std::min(least, distance);
    if (distance == least && std::ranges::count(nearest, name) == 0) nearest.push_back(name);
  }
  if (nearest.empty() || nearest.size() > most_offered) return {};
  return fmt::format(" Did you mean {}?", fmt::join(nearest, " or "));
}

}  // namespace coverset
