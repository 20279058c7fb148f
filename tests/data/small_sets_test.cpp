// Set sizes on real features, against independent NumPy implementations of the same methods.
#include <gtest/gtest.h>

#include "coverset/formats.h"
#include "few_labels.h"

namespace coverset {
namespace {

/// Coverage and size over 20 draws, in the order of few_labels::methods.
using Figures = std::array<std::pair<double, double>, few_labels::methods.size()>;

void expect_figures(const std::string& name, const Figures& expected) {
  const auto path =
      std::filesystem::path(COVERSET_SOURCE_DIR) / "../shared/data" / name / "siglip.npz";
  if (!std::filesystem::exists(path)) GTEST_SKIP() << "skipped, since it needs " << path;
  const Dataset data = read_dataset(path);
  constexpr std::size_t draws = 40;
  // Three standard errors of the difference between the two means.
  const double errors = 3 * std::sqrt(1.0 / 20 + 1.0 / draws);
  for (std::size_t m = 0; m < expected.size(); ++m) {
    const auto& method = few_labels::methods.at(m);
    SCOPED_TRACE(std::string(method.name) + ", " + std::string(name_of(method.guarantee)));
    const auto [coverage, size] = few_labels::measure(data, method, draws);
    EXPECT_NEAR(coverage.value, expected.at(m).first, errors * coverage.spread);
    EXPECT_NEAR(size.value, expected.at(m).second, errors * size.spread);
  }
}

TEST(SmallSets, Histology) {
  expect_figures("histology", {{{.908, 5.09},
                                {.919, 1.77},
                                {.917, 1.34},
                                {.918, 1.37},
                                {.944, 2.64},
                                {.942, 2.08},
                                {.903, 1.64}}});
}

TEST(SmallSets, Blood) {
  expect_figures("blood", {{{.909, 6.73},
                            {.901, 2.58},
                            {.910, 1.44},
                            {.909, 1.42},
                            {.943, 3.53},
                            {.937, 2.17},
                            {.889, 1.68}}});
}

TEST(SmallSets, Skin) {
  expect_figures("skin", {{{.916, 4.86},
                           {.896, 4.03},
                           {.906, 3.99},
                           {.910, 3.82},
                           {.941, 4.79},
                           {.942, 4.46},
                           {.902, 3.77}}});
}

TEST(SmallSets, Fashion) {
  expect_figures("fashion", {{{.904, 1.79},
                              {.905, 1.24},
                              {.903, 1.16},
                              {.902, 1.13},
                              {.941, 1.79},
                              {.945, 1.67},
                              {.903, 1.39}}});
}

}  // namespace
}  // namespace coverset
