#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <type_traits>

namespace coverset::report {

/// HTML. Any other string is text, and is escaped on its way in.
struct Markup {
  std::string text;

  Markup& operator+=(const Markup& more) {
    text += more.text;
    return *this;
  }
  friend Markup operator+(Markup a, const Markup& b) { return a += b; }
};

std::string escaped(std::string_view text);

template <class T>
auto as_argument(const T& value) {
  if constexpr (std::is_same_v<T, Markup>) {
    return std::string_view(value.text);
  } else if constexpr (std::is_convertible_v<T, std::string_view>) {
    return escaped(value);
  } else {
    return value;
  }
}

template <class... Args>
Markup markup(fmt::format_string<decltype(as_argument(std::declval<Args>()))...> pattern,
              const Args&... args) {
  return {fmt::format(pattern, as_argument(args)...)};
}

/// Cut short if it is very long.
std::string short_name(std::string_view name);
std::string percent(double share, int decimals = 1);
/// With commas between thousands.
std::string count_text(std::size_t count);
std::string base64(std::string_view bytes);

}  // namespace coverset::report
