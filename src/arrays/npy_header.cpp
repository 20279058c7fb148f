#include "arrays/npy_header.h"

#include <fmt/ranges.h>

#include <bit>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <functional>
#include <limits>
#include <numeric>

#include "base/fail.h"
#include "base/text.h"
#include "coverset/limits.h"

namespace coverset {
namespace {

static_assert(std::endian::native == std::endian::little);

/// What follows `'key':`, or nothing.
std::string_view after_key(std::string_view dictionary, std::string_view key) {
  const std::size_t at = dictionary.find(fmt::format("'{}':", key));
  return at == std::string_view::npos ? "" : trimmed(dictionary.substr(at + key.size() + 3));
}

bool take_integer(std::string_view& text, std::size_t& value) {
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  text.remove_prefix(static_cast<std::size_t>(stop - text.data()));
  return error == std::errc{};
}

bool is_known_number(char kind, std::size_t size) {
  if (!std::has_single_bit(size)) return false;
  if (kind == 'f') return size >= 2 && size <= sizeof(long double);
  return kind == 'b' ? size == 1 : (kind == 'i' || kind == 'u') && size <= 8;
}

void parse_type(std::string_view type, const std::string& where, NpyHeader& header) {
  if (type.size() < 4 || type[0] != '\'') fail("{} is not an array of numbers or text", where);
  header.big_endian = type[1] == '>';
  header.kind = type[2];
  if (header.kind == 'O') {
    fail(
        "{} holds pickled Python objects, which could run code when loaded. Save it with "
        ".astype(str) or .astype(float)",
        where);
  }
  type.remove_prefix(3);
  if (!take_integer(type, header.item_size) ||
      !(header.is_text() || is_known_number(header.kind, header.item_size))) {
    fail("{} is not an array of real numbers or text", where);
  }
  if (header.item_size > limits::text_length) {
    fail("{} holds text longer than the limit of {} characters", where, limits::text_length);
  }
  if (header.kind == 'U') header.item_size *= sizeof(char32_t);
}

void parse_shape(std::string_view shape, const std::string& where, NpyHeader& header) {
  if (!shape.starts_with('(')) fail("{} has a damaged header", where);
  shape.remove_prefix(1);
  double bytes = static_cast<double>(header.item_size) + 1;
  while (!shape.starts_with(')')) {
    std::size_t length = 0;
    if (!take_integer(shape, length)) fail("{} has a damaged header", where);
    header.shape.push_back(length);
    bytes *= static_cast<double>(length) + 1;
    shape = trimmed(shape.substr(shape.starts_with(',') ? 1 : 0));
  }
  if (bytes > 0x1p62) fail("{} claims the impossible shape {}", where, header.shape_text());
}

}  // namespace

std::optional<std::size_t> NpyHeader::size_at(std::string_view start, const std::string& where) {
  // The magic, two bytes of version, and the dictionary's length.
  const std::size_t length_at = magic.size() + 2;
  const std::size_t length_size = start.size() > magic.size() && start[magic.size()] == 1 ? 2 : 4;
  const bool has_length = start.size() >= length_at + length_size;
  std::uint32_t length = 0;
  if (has_length) std::memcpy(&length, &start[length_at], length_size);
  if (!magic.starts_with(start.substr(0, magic.size())) ||
      length > std::numeric_limits<std::uint16_t>::max())
    fail("{} is damaged, or is not a NumPy array", where);
  return has_length ? std::optional(length_at + length_size + length) : std::nullopt;
}

NpyHeader NpyHeader::parse(std::string_view dictionary, const std::string& where) {
  NpyHeader header;
  parse_type(after_key(dictionary, "descr"), where, header);
  parse_shape(after_key(dictionary, "shape"), where, header);
  header.fortran_order = after_key(dictionary, "fortran_order").starts_with("True");
  return header;
}

std::string NpyHeader::serialise() const {
  constexpr std::size_t length = written_size - magic.size() - 4;
  const std::string dictionary = fmt::format(
      "{{'descr': '{}{}{}', 'fortran_order': False, 'shape': {}, }}", item_size == 1 ? '|' : '<',
      kind, kind == 'U' ? item_size / sizeof(char32_t) : item_size, shape_text());
  const std::string version_and_length{1, 0, length, 0};
  return fmt::format("{}{}{:<{}}\n", magic, version_and_length, dictionary, length - 1);
}

std::size_t NpyHeader::count() const {
  return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies{});
}

std::string NpyHeader::shape_text() const {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

}  // namespace coverset
