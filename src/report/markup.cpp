#include "report/markup.h"

#include <utf8.h>

#include <cmath>

namespace coverset::report {

std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : utf8::replace_invalid(text)) {
    if (std::string_view("&<>\"'").find(c) != std::string_view::npos) {
      result += fmt::format("&#{};", static_cast<int>(c));
    } else {
      result += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
  }
  return result;
}

std::string short_name(std::string_view name) {
  constexpr std::size_t longest = 160;
  return name.size() <= longest ? std::string(name)
                                : utf8::replace_invalid(name.substr(0, longest)) + "…";
}

std::string percent(double share, int decimals) {
  return std::isnan(share) ? "–" : fmt::format("{:.{}f}%", 100 * share, decimals);
}

std::string count_text(std::size_t count) {
  return count < 1000 ? std::to_string(count)
                      : fmt::format("{},{:03}", count_text(count / 1000), count % 1000);
}

std::string base64(std::string_view bytes) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    const std::string_view three = bytes.substr(at, 3);
    unsigned bits = 0;
    for (std::size_t k = 0; k < 3; ++k)
      bits = bits << 8 | (k < three.size() ? static_cast<unsigned char>(three[k]) : 0U);
    for (std::size_t k = 0; k < 4; ++k)
      text += k <= three.size() ? digits[bits >> (18 - 6 * k) & 63] : '=';
  }
  return text;
}

}  // namespace coverset::report
