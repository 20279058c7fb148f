#include "base/growing_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <thread>
#include <tuple>

#include "base/fail.h"

namespace coverset {

GrowingFile::GrowingFile(std::filesystem::path path, int flags)
    : path_(std::move(path)),
      descriptor_(::open(path_.c_str(), flags | O_APPEND | O_CLOEXEC, 0600)) {
  if (descriptor_ < 0) (flags == O_RDONLY ? fail_to_read : fail_to_write)(path_);
  find_size();
}

GrowingFile::~GrowingFile() {
  roll_back();
  ::close(descriptor_);
}

void GrowingFile::find_size() {
  committed_ = size_ =
      static_cast<std::size_t>(std::max<off_t>(::lseek(descriptor_, 0, SEEK_END), 0));
}

void GrowingFile::roll_back() noexcept {
  if (size_ != committed_) std::ignore = ::ftruncate(descriptor_, static_cast<off_t>(committed_));
  size_ = committed_;
}

GrowingFile::Lock GrowingFile::lock(int operation) {
  if (TEMP_FAILURE_RETRY(::flock(descriptor_, operation)) != 0) {
    // An SMB share says EACCES of a lock that is held.
    return errno == EWOULDBLOCK || errno == EACCES ? Lock::busy : Lock::unsupported;
  }
  find_size();
  return Lock::done;
}

void GrowingFile::read(std::size_t offset, std::span<std::byte> bytes) const {
  const ssize_t count =
      ::pread(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
  if (count < 0) fail_to_read(path_);
  if (count < std::ssize(bytes)) fail<Error>("{}: it shrank while it was read", path_.string());
}

std::string GrowingFile::text(std::size_t offset, std::size_t bytes) const {
  std::string text(std::min(bytes, size_ - std::min(offset, size_)), '\0');
  read(offset, std::as_writable_bytes(std::span(text)));
  return text;
}

std::size_t GrowingFile::end_of_lines() const {
  constexpr std::size_t step = 256;
  for (std::size_t end = size_; end > 0;) {
    const std::size_t bytes = std::min(step, end);
    end -= bytes;
    if (const std::size_t newline = text(end, bytes).rfind('\n'); newline != std::string::npos)
      return end + newline + 1;
  }
  return 0;
}

void GrowingFile::append(std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(::write(descriptor_, text.data(), text.size()));
    if (written < 0) {
      const int cause = errno;
      roll_back();
      errno = cause;
      fail_to_write(path_);
    }
    size_ += static_cast<std::size_t>(written);
    text.remove_prefix(static_cast<std::size_t>(written));
  }
}

void GrowingFile::sync() {
  if (::fdatasync(descriptor_) != 0) fail_to_write(path_);
}

void GrowingFile::overwrite(std::size_t offset, std::string_view text) {
  // Under O_APPEND, Linux would ignore the offset.
  if (::fcntl(descriptor_, F_SETFL, 0) != 0 ||
      ::pwrite(descriptor_, text.data(), text.size(), static_cast<off_t>(offset)) !=
          std::ssize(text) ||
      ::fcntl(descriptor_, F_SETFL, O_APPEND) != 0)
    fail_to_write(path_);
}

void GrowingFile::cut_to(std::size_t size) {
  if (size != size_ && ::ftruncate(descriptor_, static_cast<off_t>(size)) != 0)
    fail_to_write(path_);
  committed_ = size_ = size;
}

void GrowingFile::keep_to_owner() const { ::fchmod(descriptor_, 0600); }

AppendingTurn::AppendingTurn(const std::filesystem::path& path) {
  const auto open = [&] { file_ = std::make_unique<GrowingFile>(path, O_RDWR | O_CREAT); };
  open();
  const GrowingFile::Lock found = file_->lock(LOCK_EX);
  if (found == GrowingFile::Lock::busy)
    fail<Error>("{}: another program has locked it. Close it there", path.string());
  if (found == GrowingFile::Lock::done) {
    deferred_.emplace();
    return;
  }
  // A network disk shows what others wrote only to a descriptor that is opened afterwards.
  file_.reset();
  lock_by_folder(path);
  try {
    open();
  } catch (const Error&) {
    unlock();
    throw;
  }
}

AppendingTurn::~AppendingTurn() { unlock(); }

void AppendingTurn::unlock() noexcept {
  file_.reset();
  if (!lock_folder_.empty()) ::rmdir(lock_folder_.c_str());
}

/// Making a folder is atomic on every disk.
void AppendingTurn::lock_by_folder(const std::filesystem::path& path) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::seconds patience{10};
  lock_folder_ = std::filesystem::weakly_canonical(path) += ".lock";
  for (const auto end = Clock::now() + patience; Clock::now() < end;) {
    deferred_.emplace();
    if (::mkdir(lock_folder_.c_str(), 0700) == 0) return;
    if (errno != EEXIST) fail_to_write(lock_folder_);
    deferred_.reset();
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  fail<Error>(
      "{}: its disk has no locks, so writers take turns by making the folder {}, and that has "
      "been there for {} seconds. If no other coverset is writing, remove that folder",
      path.string(), lock_folder_.string(), patience.count());
}

}  // namespace coverset
