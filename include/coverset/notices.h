#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

// What the library has to say, as data. Its sentences mark an option as ‹name› or ‹name=value›, by
// the name of its field, and each front end spells that its own way.
namespace coverset {

/// An invisible character stands outside each mark, so that a class or file that is named ‹alpha›
/// is not taken for one. Copies the text to `out`, and adds those.
constexpr auto write_marked(std::string_view text, auto out) {
  constexpr std::string_view seal = "\u2063";
  const auto put = [&](std::string_view part) {
    for (const char c : part) *out++ = c;
  };
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i).starts_with("‹")) put(seal);
    put(text.substr(i, 1));
    if (text.substr(0, i + 1).ends_with("›")) put(seal);
  }
  return out;
}

template <std::size_t Size>
struct MarkedLiteral {
  // NOLINTNEXTLINE(*-avoid-c-arrays,*-explicit-constructor): it takes a string literal.
  consteval MarkedLiteral(const char (&plain)[Size]) { write_marked(plain, text.begin()); }
  std::array<char, 2 * Size> text{};
};

/// For a literal that has marks, as in "give ‹alpha›"_marked.
template <MarkedLiteral Literal>
consteval const char* operator""_marked() {
  return Literal.text.data();
}

struct Option {
  std::string name;
  std::string value = {};  ///< Empty for a switch, or where the option is only named.
};

using Speller = std::function<std::string(const Option&)>;

std::string quoted_for_shell(const std::string& word);
/// As the command takes it, with its value quoted for a shell.
std::string as_flag(const Option& option);

/// The text with each marked option as `spell` gives it. With no speller, it is left as it is.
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
