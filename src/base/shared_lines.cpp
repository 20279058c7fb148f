#include "base/shared_lines.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <tuple>

#include "base/fail.h"

namespace coverset {

SharedLines::SharedLines(std::filesystem::path path)
    : path_(std::move(path)),
      descriptor_(::open(path_.c_str(), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0600)) {
  if (descriptor_ < 0) fail_with_errno();
  struct stat status{};
  if (TEMP_FAILURE_RETRY(::flock(descriptor_, LOCK_EX)) != 0 ||
      ::fstat(descriptor_, &status) != 0) {
    ::close(descriptor_);
    fail_with_errno();
  }
  committed_ = size_ = static_cast<std::size_t>(status.st_size);
}

SharedLines::~SharedLines() {
  if (size_ != committed_) std::ignore = ::ftruncate(descriptor_, static_cast<off_t>(committed_));
  ::close(descriptor_);
}

void SharedLines::fail_with_errno() const {
  fail<Error>("{}: cannot write it: {}", path_.string(), std::generic_category().message(errno));
}

std::string SharedLines::read(std::size_t offset, std::size_t bytes) const {
  std::string text(bytes, '\0');
  if (::pread(descriptor_, text.data(), bytes, static_cast<off_t>(offset)) != std::ssize(text))
    fail_with_errno();
  return text;
}

std::string SharedLines::start(std::size_t bytes) const { return read(0, std::min(bytes, size_)); }

void SharedLines::drop_unfinished_line() {
  constexpr std::size_t step = 256;
  std::size_t end = size_;
  for (std::size_t newline = std::string::npos; end > 0 && newline == std::string::npos;) {
    const std::size_t bytes = std::min(step, end);
    end -= bytes;
    newline = read(end, bytes).rfind('\n');
    if (newline != std::string::npos) end += newline + 1;
  }
  if (end != size_ && ::ftruncate(descriptor_, static_cast<off_t>(end)) != 0) fail_with_errno();
  committed_ = size_ = end;
}

void SharedLines::append(std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = ::write(descriptor_, text.data(), text.size());
    if (written < 0) fail_with_errno();
    size_ += static_cast<std::size_t>(written);
    text.remove_prefix(static_cast<std::size_t>(written));
  }
}

}  // namespace coverset
