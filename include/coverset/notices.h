#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

// What the library has to say, as data. Its sentences mark an option as ‹name› or ‹name=value›, by
// the name of its field, and each front end spells that its own way.
namespace coverset {

struct Option {
  std::string name;
  std::string value = {};  ///< Empty for a switch, or where the option is only named.
};

using Speller = std::function<std::string(const Option&)>;

/// The text with each marked option as `spell` gives it. With no speller, the marks stay.
std::string spelled(std::string_view text, const Speller& spell);

enum class Severity {
  note,     ///< Progress, which a quiet run leaves out.
  warning,  ///< Something was assumed, or weakens the sets.
  alarm,    ///< The guarantee seems not to apply to these rows.
  error     ///< The run failed or, if it went on, some rows did.
};

struct Notice {
  std::string code =
      {};  ///< Says what it is about, and outlasts its wording. See docs/reference/cpp.md.
  Severity severity = Severity::warning;
  std::string text = {};

  /// The options that its text offers, to settle it.
  std::vector<Option> options() const;
};

}  // namespace coverset
