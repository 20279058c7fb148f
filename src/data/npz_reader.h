#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "coverset/matrix.h"
#include "data/files.h"
#include "data/npy_header.h"

struct zip;
struct zip_file;

namespace coverset {

/// One member of a zip, read front to back. Its checksum is tested on reaching the end.
class ZipMember {
 public:
  ZipMember(std::shared_ptr<zip> archive, const std::string& name, std::string where);

  void read(std::span<std::byte> bytes);
  std::string read_text(std::size_t size);
  std::size_t remaining() const { return remaining_; }
  const std::string& where() const { return where_; }

 private:
  std::shared_ptr<zip> archive_;
  std::unique_ptr<zip_file, int (*)(zip_file*)> file_;
  std::string where_;
  std::size_t remaining_ = 0;
};

/// One array of an .npz, read in whole rows from front to back.
class ArrayReader {
 public:
  explicit ArrayReader(ZipMember member);

  const NpyHeader& header() const { return header_; }
  /// The file and the array, for the start of a message.
  const std::string& where() const { return member_.where(); }

  /// Converts from any type of number. T is float, double or std::int32_t.
  template <class T>
  void read_numbers(std::span<T> values);
  /// As UTF-8. Numbers come in their shortest decimal form.
  std::vector<std::string> read_texts(std::size_t count);

 private:
  /// The next items, in row order and this machine's byte order.
  void read_items(std::span<std::byte> bytes);
  void read_transposed(std::span<std::byte> bytes);

  ZipMember member_;
  NpyHeader header_;
  std::optional<Spool> columns_;  // A Fortran-order array, where each column can be reached.
  std::size_t next_row_ = 0;
};

class NpzReader {
 public:
  /// `kind` is what the file should be, for messages: "an .npz".
  NpzReader(const std::filesystem::path& path, std::string_view kind);

  /// Without ".npy".
  std::vector<std::string> array_names() const;
  bool has_member(const std::string& name) const;
  bool has(const std::string& array) const { return has_member(array + ".npy"); }

  ZipMember member(const std::string& name) const;
  ArrayReader array(const std::string& name) const;
  /// The whole of a two-dimensional array, within the limit on values.
  Matrix<float> matrix(const std::string& name) const;

 private:
  std::string path_;
  std::shared_ptr<zip> archive_;
};

}  // namespace coverset
