#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <random>
#include <string_view>
#include <vector>

#include "coverset/predictor.h"

// The few-labels protocol: 16 support rows a class, about 240 other rows in balanced classes to
// test, groups ignored, alpha 0.1 and LAC.
namespace coverset::few_labels {

struct Method {
  std::string_view name;
  Solver solver;
  Guarantee guarantee;
  bool prototypes = true;
  bool smooth = false;
};

inline constexpr auto methods = std::to_array<Method>({
    {"zero-shot", Solver::zero_shot, Guarantee::marginal},
    {"ss-text", Solver::ss_text, Guarantee::marginal},
    {"ridge, no prompts", Solver::ridge, Guarantee::marginal, false},
    {"ridge", Solver::ridge, Guarantee::marginal},
    {"ss-text", Solver::ss_text, Guarantee::per_class},
    {"ridge", Solver::ridge, Guarantee::per_class},
    {"ridge, smoothed", Solver::ridge, Guarantee::per_class, true, true},
});

struct Mean {
  double value = 0;
  double spread = 0;  ///< The standard deviation among draws.
};

struct Result {
  Mean coverage;
  Mean size;
};

inline Mean mean_of(const std::vector<double>& values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return {mean, std::sqrt(squares / (count - 1))};
}

inline Result measure(const Dataset& data, const Method& method, std::size_t draws) {
  constexpr std::size_t shots = 16;
  constexpr double alpha = 0.1;
  Schema schema = data.schema;
  schema.classes = class_names(schema, data.rows);
  if (!method.prototypes) schema.prototypes = {};
  const auto labels = label_indices(schema, data.rows, schema.classes);
  const std::size_t tested = 240 / schema.classes.size();

  std::vector<double> coverages(draws);
  std::vector<double> sizes(draws);
  for (std::size_t seed = 0; seed < draws; ++seed) {
    std::vector<std::size_t> order(labels.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, std::mt19937_64(seed));
    std::vector<std::size_t> seen(schema.classes.size());
    std::vector<std::size_t> support;
    std::vector<std::size_t> test;
    for (const std::size_t i : order) {
      const std::size_t place = seen[labels[i]]++;
      if (place < shots + tested) (place < shots ? support : test).push_back(i);
    }
    const Prediction prediction =
        fit({schema, select(data.rows, support)},
            {.solver = method.solver, .guarantee = method.guarantee, .ignore_groups = true})
            .predict(schema, select(data.rows, test), {.smooth = method.smooth, .seed = seed});
    const auto rows = static_cast<double>(test.size());
    for (std::size_t i = 0; i < test.size(); ++i) {
      const auto set = prediction.set(i, alpha);
      coverages[seed] += static_cast<double>(std::ranges::count(set, labels[test[i]])) / rows;
      sizes[seed] += static_cast<double>(set.size()) / rows;
    }
  }
  return {mean_of(coverages), mean_of(sizes)};
}

}  // namespace coverset::few_labels
