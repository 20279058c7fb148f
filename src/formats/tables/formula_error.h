#pragma once

#include <string_view>

namespace coverset {

/// Such as #REF!, #NAME?, the German #WERT! or LibreOffice's Err:502. #N/A is not among them, since
/// it only says that a value is missing.
inline bool is_formula_error(std::string_view text) {
  if (text.starts_with("Err:"))
    return text.size() == 7 && text.find_first_not_of("0123456789", 4) == std::string_view::npos;
  return text.size() > 4 && text.starts_with('#') && (text.ends_with('!') || text.ends_with('?')) &&
         text.find_first_of("abcdefghijklmnopqrstuvwxyz ") == std::string_view::npos;
}

}  // namespace coverset
