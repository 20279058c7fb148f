#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace coverset {

/// The description that opens a NumPy .npy file.
struct NpyHeader {
  char kind = 'f';  ///< NumPy's letter: f, i, u, b, U or S.
  std::size_t item_size = 4;
  bool big_endian = false;
  bool fortran_order = false;
  std::vector<std::size_t> shape = {};

  static constexpr std::string_view magic = "\x93NUMPY";
  /// Every header that coverset writes has this size, so that the shape can be filled in last.
  static constexpr std::size_t written_size = 128;

  /// The bytes before the first item, once enough of the file's `start` has come to tell. Throws
  /// InputError, starting with `where`, if it cannot be an array's.
  static std::optional<std::size_t> size_at(std::string_view start, const std::string& where);
  /// Reads the dictionary that follows the magic, version and length. Throws InputError, starting
  /// with `where`, for pickled objects and for anything but plain numbers and text.
  static NpyHeader parse(std::string_view dictionary, const std::string& where);
  std::string serialise() const;

  bool is_text() const { return kind == 'U' || kind == 'S'; }
  std::size_t count() const;
  std::string shape_text() const;
};

}  // namespace coverset
