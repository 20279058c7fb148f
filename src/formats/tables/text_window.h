#pragma once

#include <arrow/io/interfaces.h>
#include <arrow/result.h>

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "base/fail.h"

namespace coverset {

using TextFile = std::shared_ptr<arrow::io::RandomAccessFile>;

/// A stretch of the file that ends at the end of a line.
class Window {
 public:
  Window(TextFile file, std::size_t offset) : file_(std::move(file)), offset_(offset) {}

  std::string_view text() const { return std::string_view(buffer_).substr(begin_, end_ - begin_); }
  void drop(std::size_t bytes) { begin_ += bytes; }
  std::size_t held() const { return buffer_.size() - begin_; }

  /// False at the end of the file.
  bool extend(const std::string& origin) {
    if (at_end_) return false;
    buffer_.erase(0, std::exchange(begin_, 0));
    const std::size_t kept = buffer_.size();
    buffer_.resize(kept + block_bytes);
    const auto read =
        file_->ReadAt(static_cast<std::int64_t>(offset_), block_bytes, &buffer_[kept]);
    if (!read.ok()) fail("{}: it cannot be read", origin);
    const auto bytes = static_cast<std::size_t>(*read);
    buffer_.resize(kept + bytes);
    offset_ += bytes;
    at_end_ = bytes < block_bytes;
    if (at_end_) buffer_ += '\n';
    // A last CR may be half of a CRLF.
    end_ = buffer_.find_last_of("\r\n", buffer_.size() - (buffer_.ends_with('\r') ? 2 : 1)) + 1;
    return true;
  }

 private:
  static constexpr std::size_t block_bytes = std::size_t{1} << 20;

  TextFile file_;
  std::size_t offset_;
  bool at_end_ = false;
  std::string buffer_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
};

}  // namespace coverset
