#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace coverset {

/// A file of lines that several processes add to, locked while this object lives. It is created for
/// its owner alone.
class SharedLines {
 public:
  explicit SharedLines(std::filesystem::path path);
  /// Takes back whatever was appended and not committed.
  ~SharedLines();
  SharedLines(const SharedLines&) = delete;
  SharedLines& operator=(const SharedLines&) = delete;

  /// Up to so many of its first bytes.
  std::string start(std::size_t bytes) const;
  /// Removes the part of a line that a killed writer left. Call it before `append`.
  void drop_unfinished_line();
  bool empty() const { return committed_ == 0; }

  void append(std::string_view text);
  void commit() { committed_ = size_; }

 private:
  std::string read(std::size_t offset, std::size_t bytes) const;
  [[noreturn]] void fail_with_errno() const;

  std::filesystem::path path_;
  int descriptor_;
  std::size_t committed_ = 0;
  std::size_t size_ = 0;
};

}  // namespace coverset
