#include <gmock/gmock.h>

#include "coverset/error.h"

namespace coverset {
namespace {

std::string in_brackets(const Option& option) {
  return '[' + option.name + ' ' + option.value + ']';
}

TEST(Notices, AFrontEndSpellsEachMarkedOption) {
  EXPECT_EQ(spelled("Give ‹group_by=^(a=b)›, or ‹smooth›."_marked, in_brackets),
            "Give [group_by ^(a=b)], or [smooth ].");
  EXPECT_EQ(spelled("Give ‹smooth›"_marked, {}), "Give ‹smooth›"_marked);
}

TEST(Notices, OtherQuotedTextStaysAsItIs) {
  for (const char* const text :
       {"the class ‹alpha›", "‹two words›"_marked, "‹›"_marked, "‹open=never"_marked, "a › b"})
    EXPECT_EQ(spelled(text, in_brackets), text);
  EXPECT_EQ(spelled(std::string("‹ ") + "‹tile›"_marked, in_brackets), "‹ [tile ]");
}

TEST(Notices, AnErrorCarriesItsCodeAndItsOptions) {
  const InputError thrown("a.csv: give ‹id_column=none› or ‹group_column›"_marked);
  const Notice notice = static_cast<const Error&>(thrown).notice();
  EXPECT_EQ(notice.code, "bad-input");
  EXPECT_EQ(notice.severity, Severity::error);
  EXPECT_THAT(notice.options(), ::testing::ElementsAre(::testing::FieldsAre("id_column", "none"),
                                                       ::testing::FieldsAre("group_column", "")));
}

}  // namespace
}  // namespace coverset
