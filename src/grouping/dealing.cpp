#include "grouping/dealing.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/disjoint_sets.h"
#include "base/draws.h"
#include "base/text.h"
#include "data/findings.h"

namespace coverset {
namespace {

/// The counts that each group adds to: of all groups, and of each class and source that it has.
std::vector<std::vector<std::size_t>> counts_of_groups(const Rows& rows, const Members& groups,
                                                       std::vector<double>& totals) {
  using Name = std::optional<std::string>;
  std::map<std::pair<Name, Name>, std::size_t> numbers;
  std::vector<std::vector<std::size_t>> all;
  for (const std::vector<std::size_t>& members : groups) {
    std::vector<std::size_t>& own = all.emplace_back();
    const auto add = [&](const Name& label, const Name& source) {
      own.push_back(numbers.try_emplace({label, source}, numbers.size()).first->second);
    };
    add({}, {});
    for (std::optional<std::size_t> before; const std::size_t i : members) {
      if (before && rows.labels[i] == rows.labels[*before] &&
          (rows.sources.empty() || rows.sources[i] == rows.sources[*before]))
        continue;
      before = i;
      const Name source = rows.sources.empty() ? Name() : folded(rows.sources[i]);
      add({}, source);
      for (const std::string_view label : split_findings(rows.labels[i])) {
        add(folded(label), {});
        add(folded(label), source);
      }
    }
    std::ranges::sort(own);
    own.erase(std::ranges::unique(own).begin(), own.end());
    totals.resize(numbers.size());
    for (const std::size_t count : own) ++totals[count];
  }
  return all;
}

}  // namespace

Members shuffled_groups(const Rows& rows, std::span<const std::int32_t> group_of_row,
                        std::uint64_t seed) {
  const std::size_t count = group_of_row.size();
  DisjointSets joined(2 * count);
  std::unordered_map<std::string, std::size_t> first_of_slide;
  std::vector<std::uint64_t> row_keys;
  for (std::size_t i = 0; i < count; ++i) {
    joined.join(i, count + group_of_row[i]);
    // Sites may number their slides alike.
    const std::string source = rows.sources.empty() ? "" : folded(rows.sources[i]) + '\n';
    const std::string slide = !rows.tiles.empty()       ? rows.tiles[i].slide
                              : !rows.slide_ids.empty() ? rows.slide_ids[i]
                                                        : "";
    if (!slide.empty())
      joined.join(i, first_of_slide.try_emplace(source + group_key(slide), i).first->second);
    row_keys.push_back(random_bits(source + rows.id(i), seed, Purpose::drawn_rows));
  }
  Members groups;
  std::unordered_map<std::size_t, std::size_t> numbers;
  for (const std::size_t i : order_by(row_keys)) {
    const auto [number, is_new] = numbers.try_emplace(joined.root(i), groups.size());
    if (is_new) groups.emplace_back();
    groups[number->second].push_back(i);
  }
  // So far large groups tend to come first, so each gets one more draw.
  return pick(groups, shuffled(groups.size(), seed, Purpose::drawn_groups));
}

std::vector<std::size_t> deal_groups(const Rows& rows, const Members& groups,
                                     std::span<const double> shares, std::uint64_t seed,
                                     const Pins& pins) {
  std::vector<double> totals;
  const auto counts = counts_of_groups(rows, groups, totals);
  // The rarest go first, since the others can make up for them.
  std::vector<double> rarity;
  rarity.reserve(groups.size());
  for (const auto& own : counts) rarity.push_back(std::ranges::min(pick(totals, own)));
  for (std::size_t g = 0; g < pins.size(); ++g) rarity[g] = pins[g] ? 0 : rarity[g];

  Matrix<double> owed(totals.size(), shares.size());
  std::vector<std::size_t> part_of_group(groups.size());
  for (const std::size_t g : order_by(rarity)) {
    std::vector<std::pair<double, std::uint64_t>> claims;
    for (std::size_t p = 0; p < shares.size(); ++p) {
      double claim = 0;
      for (const std::size_t count : counts[g]) claim += owed(count, p) += shares[p];
      claims.emplace_back(std::round(1e6 * claim),
                          random_bits(g * shares.size() + p, seed, Purpose::test_groups));
    }
    const std::optional<std::size_t> pin = pins.empty() ? std::nullopt : pins[g];
    part_of_group[g] = pin.value_or(index_of_largest(std::span(claims)));
    for (const std::size_t count : counts[g]) --owed(count, part_of_group[g]);
  }
  return part_of_group;
}

}  // namespace coverset
