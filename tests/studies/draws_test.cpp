// The supports and test parts that a comparison draws.
#include <numeric>
#include <set>

#include "helpers/helpers.h"
#include "studies/population.h"

namespace coverset::testing {
namespace {

std::set<std::string> groups_of(const Dataset& part) {
  return {part.rows.groups.begin(), part.rows.groups.end()};
}

std::multiset<float> rows_of(const Dataset& part) {
  std::multiset<float> firsts;
  for (std::size_t i = 0; i < part.rows.size(); ++i) firsts.insert(part.rows.values(i, 0));
  return firsts;
}

template <class Set>
bool overlap(const Set& a, const Set& b) {
  return std::ranges::any_of(a, [&](const auto& item) { return b.contains(item); });
}

/// Groups of many sizes, some with several classes.
Dataset ragged(std::uint64_t seed) {
  World world({}, seed);
  Dataset data = world.balanced(3 + seed % 9);
  for (std::size_t k = 0; k < 12; ++k) world.add_patient(data.rows, k % 3, 2 + world.random() % 9);
  for (std::string& group : data.rows.groups) {
    if (group.empty() && seed % 2 == 0) group = "p" + std::to_string(world.random() % 12);
  }
  return data;
}

TEST(Draws, AreBalancedAndNestedAndKeepGroupsOnOneSide) {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    const Dataset data = ragged(seed);
    const Population population({data}, false);
    const std::array<std::size_t, 2> shots{2, seed % 3 == 0 ? population.capacity().shots : 6};
    const auto draws = population.draw(seed, shots);
    const TestPart& test = *draws[1].test;
    EXPECT_NEAR(std::accumulate(test.weights.begin(), test.weights.end(), 0.0), 1, 1e-12);
    EXPECT_TRUE(std::ranges::includes(rows_of(draws[1].support), rows_of(draws[0].support)));
    for (std::size_t k = 0; k < shots.size(); ++k) {
      for (const std::string& name : data.schema.classes) {
        EXPECT_EQ(std::ranges::count(draws[k].support.rows.labels, name), shots.at(k));
      }
    }
    // By the input's own names, not the population's numbers.
    std::array<std::set<std::string>, 2> sides;
    for (std::size_t i = 0; i < data.rows.size(); ++i) {
      const std::string name =
          data.rows.groups[i].empty() ? std::to_string(i) : data.rows.groups[i];
      if (rows_of(draws[1].support).contains(data.rows.values(i, 0))) sides[0].insert(name);
      if (rows_of(test.dataset).contains(data.rows.values(i, 0))) sides[1].insert(name);
    }
    EXPECT_FALSE(sides[1].empty());
    EXPECT_FALSE(overlap(sides[0], sides[1]));
  }
}

TEST(Draws, SpreadASupportOverGroupsAndWeighClassesAndGroupsAlike) {
  World world({}, 1);
  Dataset data = world.stratified({40, 20, 20}, 2);
  world.add_patient(data.rows, 0, 30);
  const Population population({data}, false);
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const Draw draw = population.draw(seed, std::array<std::size_t, 1>{5})[0];
    EXPECT_EQ(groups_of(draw.support).size(), 15);
    std::map<std::string, double> of_groups;
    std::array<double, 3> of_classes{};
    for (std::size_t i = 0; i < draw.test->labels.size(); ++i) {
      of_classes.at(draw.test->labels[i]) += draw.test->weights[i];
      if (draw.test->labels[i] == 0)
        of_groups[draw.test->dataset.rows.groups[i]] += draw.test->weights[i];
    }
    for (const double weight : of_classes) EXPECT_NEAR(weight, 1.0 / 3, 1e-12);
    for (const auto& [group, weight] : of_groups)
      EXPECT_NEAR(weight, of_groups.begin()->second, 1e-12);
  }
}

TEST(Draws, KeepDuplicatesOnOneSideEvenWhenGroupsAreIgnored) {
  const Population population({repeated(World({}, 2).balanced(15), 2)}, true);
  EXPECT_EQ(population.groups(), 45);
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const Draw draw = population.draw(seed, std::array<std::size_t, 1>{8})[0];
    EXPECT_FALSE(overlap(rows_of(draw.support), rows_of(draw.test->dataset)));
  }
}

TEST(Draws, DependOnTheSeedButNotOnTheOrderOfTheInput) {
  const Dataset data = ragged(3);
  std::vector<std::size_t> backwards(data.rows.size());
  std::iota(backwards.rbegin(), backwards.rend(), 0);
  const auto support = [](const Dataset& from, std::uint64_t seed) {
    return Population({from}, false)
        .draw(seed, std::array<std::size_t, 1>{4})[0]
        .support.rows.values;
  };
  EXPECT_EQ(support(data, 1), support(subset(data, backwards), 1));
  EXPECT_NE(support(data, 1), support(data, 2));
}

TEST(Draws, NeverTakeARowOrGroupOfAFixedTestPart) {
  World world({}, 4);
  const Dataset data = world.balanced(6, 2);
  Dataset test = world.balanced(3);
  test.rows.groups[0] = "P7";
  append_row(test.rows, data.rows.values.row(0), "c0");
  test.rows.groups.emplace_back();
  const Population population({data, test}, false);
  EXPECT_EQ(population.rows(), 32);
  EXPECT_THAT(population.warnings, ElementsAre(HasSubstr("4 of its 36 rows")));
  EXPECT_EQ(population.capacity().shots, 10);
  const Draw draw = population.draw(0, std::array<std::size_t, 1>{10})[0];
  EXPECT_EQ(draw.test->dataset.rows.values, test.rows.values);
  EXPECT_FALSE(overlap(rows_of(draw.support), rows_of(subset(data, {0, 1, 14, 15}))));
  EXPECT_THAT(refusal([&] { Population({data, data}, false); }), HasSubstr("36 of its 36 rows"));
}

}  // namespace
}  // namespace coverset::testing
