#include "grouping/group_hashes.h"

#include <xxhash.h>

#include <algorithm>

#include "base/draws.h"
#include "base/text.h"
#include "base/vectors.h"

namespace coverset {

GroupHashes GroupHashes::of(const Rows& rows) { return of(rows, every_index(rows.size())); }

GroupHashes GroupHashes::of(const Rows& rows, std::span<const std::size_t> chosen) {
  GroupHashes result{.salts = {0}, .hashes = {}};
  for (const std::size_t i : chosen)
    result.salts[0] += random_bits(rows.values.row(i), 0, Purpose::salt);
  for (const std::string& name : pick(rows.groups, chosen)) {
    if (!trimmed(name).empty()) result.hashes.push_back(hash_of(name, result.salts[0]));
  }
  std::ranges::sort(result.hashes);
  result.hashes.erase(std::ranges::unique(result.hashes).begin(), result.hashes.end());
  return result;
}

void GroupHashes::add(const GroupHashes& others) {
  salts.insert(salts.end(), others.salts.begin(), others.salts.end());
  hashes.insert(hashes.end(), others.hashes.begin(), others.hashes.end());
  std::ranges::sort(hashes);
}

bool GroupHashes::contains(std::string_view name) const {
  return !hashes.empty() && std::ranges::any_of(salts, [&](std::uint64_t salt) {
    return std::ranges::binary_search(hashes, hash_of(name, salt));
  });
}

double GroupHashes::hash_of(std::string_view name, std::uint64_t salt) {
  const std::string key = group_key(name);
  return static_cast<double>(XXH3_128bits_withSeed(key.data(), key.size(), salt).high64 >> 11);
}

bool GroupHashes::is_sound() const {
  return std::ranges::all_of(hashes, [](double hash) { return hash >= 0; }) &&
         std::ranges::is_sorted(hashes);
}

}  // namespace coverset
