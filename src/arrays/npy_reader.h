#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "arrays/npy_header.h"
#include "base/files.h"

namespace coverset {

/// A file or a member of a zip, read front to back.
class ByteStream {
 public:
  ByteStream(std::string where, std::size_t size) : where_(std::move(where)), remaining_(size) {}
  virtual ~ByteStream() = default;

  void read(std::span<std::byte> bytes);
  std::string read_text(std::size_t size);
  std::size_t remaining() const { return remaining_; }
  const std::string& where() const { return where_; }
  /// The bytes that remain, if it holds them all.
  virtual std::string_view in_memory() const { return {}; }

 private:
  /// `remaining` is already what follows these bytes.
  virtual void fill(std::span<std::byte> bytes) = 0;

  std::string where_;
  std::size_t remaining_;
};

/// Leaves the stream at the first item.
NpyHeader read_npy_header(ByteStream& bytes);

/// One .npy array, read in whole rows from front to back.
class ArrayReader {
 public:
  explicit ArrayReader(std::unique_ptr<ByteStream> bytes);
  /// Of a file of its own.
  static ArrayReader open(const std::filesystem::path& path);

  const NpyHeader& header() const { return header_; }
  /// The file and the array, for the start of a message.
  const std::string& where() const { return bytes_->where(); }

  /// Converts from any type of number. T is float, double or std::int32_t.
  template <class T>
  void read_numbers(std::span<T> values);
  /// As UTF-8. Numbers come in their shortest decimal form.
  std::vector<std::string> read_texts(std::size_t count);

 private:
  /// The next items, in row order and this machine's byte order.
  void read_items(std::span<std::byte> bytes);
  void read_transposed(std::span<std::byte> bytes);

  std::unique_ptr<ByteStream> bytes_;
  NpyHeader header_;
  std::optional<Spool> columns_;  // A Fortran-order array, where each column can be reached.
  std::size_t next_row_ = 0;
};

}  // namespace coverset
