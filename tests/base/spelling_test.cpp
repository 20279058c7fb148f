#include "coverset/spelling.h"

#include <gtest/gtest.h>

#include <vector>

namespace coverset {
namespace {

using Names = std::vector<std::string>;

TEST(Spelling, OffersTheNearestName) {
  const Names known{"fit", "predict", "ss-text", "melanoma", "--group-column"};
  EXPECT_EQ(suggestion("fti", known), " Did you mean fit?");
  EXPECT_EQ(suggestion("predcit", known), " Did you mean predict?");
  EXPECT_EQ(suggestion("SS_TEXT", known), " Did you mean ss-text?");
  EXPECT_EQ(suggestion("mel", known), " Did you mean melanoma?");
  EXPECT_EQ(suggestion("--grop-colum", known), " Did you mean --group-column?");
}

TEST(Spelling, OffersNothingThatIsFar) {
  const Names known{"fit", "3", "--seed"};
  for (const char* const word : {"train", "7", "", "--", "--zzd"})
    EXPECT_EQ(suggestion(word, known), "") << word;
  EXPECT_EQ(suggestion("fit", {}), "");
}

TEST(Spelling, DoesNotGuessAmongManyThatAreEquallyNear) {
  EXPECT_EQ(suggestion("grade5", Names{"grade1", "grade2"}), " Did you mean grade1 or grade2?");
  EXPECT_EQ(suggestion("grade5", Names{"grade1", "grade2", "grade3"}), "");
}

}  // namespace
}  // namespace coverset
