#include <algorithm>
#include <map>

#include "base/draws.h"
#include "base/vectors.h"
#include "studies/population.h"

namespace coverset {
namespace {

constexpr double test_share = 0.3;
/// More would add time, and little precision: most of the spread is the support's luck.
constexpr std::size_t most_test_rows_a_class = 100;

std::vector<std::size_t> leading(const std::vector<std::vector<std::size_t>>& queues,
                                 std::size_t count) {
  std::vector<std::size_t> rows;
  for (const auto& queue : queues) {
    std::copy_n(queue.begin(), std::min(count, queue.size()), std::back_inserter(rows));
  }
  return rows;
}

}  // namespace

/// A random share of the groups, then one for each class that those lack. A group is passed over
/// if a class would be left with fewer than `shots` rows.
std::vector<bool> Population::test_groups(std::uint64_t seed, std::size_t shots) const {
  std::vector<bool> tested(group_count_);
  if (fixed_test_) return tested;
  std::vector<std::map<std::int32_t, std::size_t>> contents(group_count_);
  std::vector<std::size_t> left(data_.schema.classes.size());
  for (std::size_t i = 0; i < labels_.size(); ++i) {
    ++contents[groups_[i]][labels_[i]];
    ++left[labels_[i]];
  }
  const std::vector<std::size_t> all = left;
  std::size_t taken = 0;
  for (const std::size_t g : shuffled(group_count_, seed, Purpose::test_groups)) {
    const auto spared = [&](const auto& cell) { return left[cell.first] >= shots + cell.second; };
    const auto untested = [&](const auto& cell) { return left[cell.first] == all[cell.first]; };
    const bool wanted =
        static_cast<double>(taken) < test_share * static_cast<double>(group_count_) ||
        std::ranges::any_of(contents[g], untested);
    if (!wanted || !std::ranges::all_of(contents[g], spared)) continue;
    for (const auto& [label, count] : contents[g]) left[label] -= count;
    tested[g] = true;
    ++taken;
  }
  return tested;
}

/// Each class's rows on each side. Its groups take turns, so that few rows span many groups.
Population::Queues Population::queues(std::uint64_t seed, const std::vector<bool>& tested) const {
  const std::size_t classes = data_.schema.classes.size();
  std::map<std::size_t, std::size_t> turns;
  std::vector<std::pair<std::size_t, std::uint64_t>> keys(labels_.size());
  for (const std::size_t i : shuffled(labels_.size(), seed, Purpose::drawn_rows)) {
    const std::size_t cell = groups_[i] * classes + labels_[i];
    keys[i] = {turns[cell]++, random_bits(cell, seed, Purpose::drawn_groups)};
  }
  Queues result;
  result.supports.resize(classes);
  result.tests.resize(classes);
  for (const std::size_t i : order_by(keys)) {
    (tested[groups_[i]] ? result.tests : result.supports)[labels_[i]].push_back(i);
  }
  return result;
}

/// A support has the same number of each class, so that is the mix that it stands for. Classes
/// weigh the same, and so do a class's groups.
std::shared_ptr<const TestPart> Population::balanced_test(
    const std::vector<std::size_t>& rows) const {
  std::vector<double> weights;
  std::map<std::int32_t, std::map<std::int32_t, double>> cells;
  for (const std::size_t i : rows) ++cells[labels_[i]][groups_[i]];
  for (const std::size_t i : rows) {
    auto& of_class = cells[labels_[i]];
    weights.push_back(1 /
                      (static_cast<double>(cells.size() * of_class.size()) * of_class[groups_[i]]));
  }
  return std::make_shared<TestPart>(Dataset{data_.schema, select(data_.rows, rows)},
                                    pick(labels_, rows), std::move(weights), pick(groups_, rows),
                                    data_.schema.classes.size());
}

std::vector<Draw> Population::draw(std::uint64_t seed, std::span<const std::size_t> shots) const {
  const auto [supports, tests] = queues(seed, test_groups(seed, shots.back()));
  const auto test =
      fixed_test_ ? fixed_test_ : balanced_test(leading(tests, most_test_rows_a_class));
  std::vector<Draw> draws;
  for (const std::size_t count : shots) {
    draws.push_back({{data_.schema, select(data_.rows, leading(supports, count))}, test, seed});
  }
  return draws;
}

}  // namespace coverset
