#include "base/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <utf8.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <memory>

#include "coverset/spelling.h"

namespace coverset {

std::string_view trimmed(std::string_view text) {
  static constexpr std::array<std::string_view, 5> spaces{" ", "\t", "\r", "\n", "\xC2\xA0"};
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const auto space : spaces) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::string folded(std::string_view text) {
  std::string name(trimmed(text));
  if (std::ranges::all_of(name, [](char c) { return c >= ' ' && c <= '~'; })) {
    for (char& c : name) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    return name;
  }
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> result(
      utf8proc_NFKC_Casefold(reinterpret_cast<const utf8proc_uint8_t*>(name.c_str())), std::free);
  // Bytes that are not UTF-8 can only match themselves.
  return result ? reinterpret_cast<const char*>(result.get()) : name;
}

std::string as_integer(std::string text) {
  const bool has_exponent = text.find("e+") != std::string::npos;
  const std::size_t point = text.find('.');
  const auto number =
      has_exponent || point != std::string::npos ? parse_number(text) : std::nullopt;
  if (!number || *number != std::floor(*number)) return text;
  if (has_exponent) return fmt::format("{:.0f}", *number);
  if (point > 0 && text.find_last_not_of('0') == point) text.erase(point);
  return text;
}

bool is_printable(std::string_view text) {
  return !trimmed(text).empty() && utf8::is_valid(text) &&
         std::ranges::none_of(text, [](unsigned char c) { return c < ' '; });
}

std::string extension_of(const std::filesystem::path& path) {
  return folded(path.extension().string());
}

std::optional<double> parse_number(std::string_view text) {
  double value = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || stop != text.data() + text.size() || !std::isfinite(value))
    return std::nullopt;
  return value;
}

std::string listed(std::span<const std::string> items) {
  const std::size_t shown = std::min<std::size_t>(items.size(), 12);
  std::string text = fmt::to_string(fmt::join(items.first(shown), ", "));
  if (shown < items.size()) text += fmt::format(" and {} more", items.size() - shown);
  return text;
}

std::string listed_for(std::string_view unknown, std::span<const std::string> known) {
  const std::string nearest = suggestion(unknown, known);
  return listed(known) + (nearest.empty() ? "" : "." + nearest);
}

}  // namespace coverset
