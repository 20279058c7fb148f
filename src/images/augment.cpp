// Altered copies of images, to top up rare classes.
#include <cmath>
#include <map>
#include <set>

#include "base/draws.h"
#include "base/fail.h"
#include "base/text.h"
#include "coverset/images.h"
#include "data/classes.h"
#include "data/rows.h"
#include "images/vips/entries.h"

namespace coverset {
namespace {

/// Copies of one image are much alike, so more would only teach a head that image.
constexpr std::size_t most_copies = 8;
constexpr double largest_zoom = 1.25;

Alteration random_alteration(std::uint64_t key, std::size_t round) {
  const std::uint64_t bits = random_bits(key, round, Purpose::alteration);
  const auto uniform = [&](int shift) {
    return static_cast<double>(bits >> shift & 0xFFFF) / 0x10000;
  };
  return {.mirrored = (bits & 1) != 0,
          .degrees = 360 * uniform(16),
          .zoom = std::pow(largest_zoom, 2 * uniform(32) - 1)};
}

}  // namespace

std::vector<CopyPlan> plan_copies(const ImageList& images, std::size_t target, std::uint64_t seed) {
  const Schema& schema = images.schema;
  const Rows& rows = images.rows;
  if (!images.slides.empty()) fail("{}: slides cannot be augmented", schema.origin);
  const auto labels = label_indices(schema, rows, class_names(schema, rows));
  std::map<std::pair<std::string, std::int32_t>, std::set<std::pair<std::uint64_t, std::size_t>>>
      cells;
  std::set<std::string> ids;
  for (std::size_t i = 0; i < images.paths.size(); ++i) {
    if (!ids.insert(rows.id(i)).second) {
      fail(
          "{}: an earlier row has the same id, so an augmented copy could not be traced to its "
          "original",
          locate(schema, rows, i));
    }
    const std::string source = rows.sources.empty() ? "" : folded(rows.sources[i]);
    cells[{source, labels[i]}].emplace(random_bits(rows.id(i), seed, Purpose::alteration), i);
  }
  std::vector<CopyPlan> copies;
  for (const auto& [cell, parents] : cells) {
    std::size_t count = parents.size();
    for (std::size_t round = 0; round < most_copies; ++round) {
      for (const auto& [key, parent] : parents) {
        if (count++ < target) copies.push_back({parent, random_alteration(key, round)});
      }
    }
  }
  return copies;
}

Picture altered(const Picture& picture, const Alteration& how) {
  return load<VipsEntries>().turned_and_zoomed(picture, how);
}

}  // namespace coverset
