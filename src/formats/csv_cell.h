#pragma once

#include <string>
#include <string_view>

namespace coverset {

/// Quoted where CSV needs it.
std::string csv_quoted(std::string_view text, char separator = ',');

/// With an apostrophe in front of anything that a spreadsheet would run as a formula.
std::string with_guard(std::string_view text);

/// Guarded and quoted.
std::string csv_cell(std::string_view text);

/// The text of a cell, without an apostrophe that guards a formula.
std::string_view without_guard(std::string_view cell);

}  // namespace coverset
