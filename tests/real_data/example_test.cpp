// The program in docs/reference/cpp.md, on the committed example.
#include <gtest/gtest.h>

#include "coverset/coverset.h"

namespace {

TEST(Example, FitsAndPredictsThroughThePublicApi) {
  const auto folder = std::filesystem::path(COVERSET_SOURCE_DIR) / "examples/fashion";
  const auto predictor = coverset::fit(coverset::read_dataset(folder / "support.npz"),
                                       {.guarantee = coverset::Guarantee::per_class});
  const auto batch = coverset::read_dataset(folder / "test.npz");
  const auto result = predictor.predict(batch);
  const auto set = result.set(/*row=*/0, /*alpha=*/0.1);
  ASSERT_EQ(set.size(), 1);
  EXPECT_EQ(predictor.classes()[set[0]], batch.rows.labels[0]);
}

}  // namespace
