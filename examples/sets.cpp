// Fits on made-up features, and gives the sets of new rows. It links coverset::core alone.
#include <coverset/predictor.h>

#include <algorithm>
#include <cstdio>
#include <exception>
#include <random>

namespace {

/// Row i is of class i % 3.
coverset::Dataset made_up(std::size_t rows, std::mt19937& random) {
  constexpr std::size_t width = 32;
  coverset::Dataset data{{.width = width, .classes = {"bcc", "mel", "nv"}},
                         {.values = {rows, width}}};
  for (std::size_t i = 0; i < rows; ++i) {
    for (float& value : data.rows.values.row(i)) value = std::normal_distribution<float>()(random);
    data.rows.values(i, i % 3) += 3;
    data.rows.labels.push_back(data.schema.classes[i % 3]);
  }
  return data;
}

}  // namespace

int main() try {
  std::mt19937 random(0);
  const coverset::Predictor predictor =
      coverset::fit(made_up(300, random), {.guarantee = coverset::Guarantee::per_class});
  const coverset::Prediction result = predictor.predict(made_up(1000, random).rows.values);
  std::size_t covered = 0;
  for (std::size_t row = 0; row < result.size(); ++row)
    covered += std::ranges::count(result.set(row, /*alpha=*/0.1), static_cast<int>(row % 3));
  std::printf("%zu of %zu sets hold the true label\n", covered, result.size());
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
