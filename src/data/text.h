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

/// Valid UTF-8 with no control characters, and more than white space.
bool is_printable(std::string_view text);

/// In lower case, with the dot.
std::string extension_of(const std::filesystem::path& path);

/// The whole text as a finite number.
std::optional<double> parse_number(std::string_view text);

/// Joined by commas, and cut short if there are many.
std::string listed(std::span<const std::string> items);

}  // namespace coverset
