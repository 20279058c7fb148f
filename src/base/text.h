#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace coverset {

/// Without leading and trailing white space, no-break spaces included.
std::string_view trimmed(std::string_view text);

/// The form in which names are compared: trimmed, case-folded and normalised, since macOS spells
/// an accented folder name with other code points than a spreadsheet does.
std::string folded(std::string_view text);

/// A whole number as it was before a spreadsheet or pandas took it for a float: 7 for 7.0, and
/// 100000 for 1e+05. Other text, such as 007, is unchanged.
std::string as_integer(std::string text);

/// The form in which groups' names are compared. Joining "p1" to "P1" can only make sets larger;
/// parting them could break the guarantee.
inline std::string group_key(std::string_view name) { return as_integer(folded(name)); }

/// Valid UTF-8 with no control characters, and more than white space.
bool is_printable(std::string_view text);

/// In lower case, with the dot.
std::string extension_of(const std::filesystem::path& path);

/// The whole text as a finite number.
std::optional<double> parse_number(std::string_view text);

/// Joined by commas, and cut short if there are many.
std::string listed(std::span<const std::string> items);

/// `listed`, and then the nearest of them to a name that is not among them, if one is near. It ends
/// a message.
std::string listed_for(std::string_view unknown, std::span<const std::string> known);

}  // namespace coverset
