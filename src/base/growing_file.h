#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/files.h"
#include "base/interrupts.h"

namespace coverset {

/// A file that grows by whole steps. It does everything through one descriptor, since a disk with
/// mandatory locks, such as an SMB share, refuses any other while that one holds the lock.
class GrowingFile {
 public:
  /// `flags` are those of `open`. It creates a file for its owner alone.
  GrowingFile(std::filesystem::path path, int flags);
  /// Takes back whatever was appended and not committed.
  ~GrowingFile();
  GrowingFile(const GrowingFile&) = delete;
  GrowingFile& operator=(const GrowingFile&) = delete;

  enum class Lock { done, busy, unsupported };
  /// `operation` is that of `flock`.
  Lock lock(int operation);

  std::size_t size() const { return size_; }
  void read(std::size_t offset, std::span<std::byte> bytes) const;
  /// Up to so many bytes.
  std::string text(std::size_t offset, std::size_t bytes) const;
  /// The size without the part of a line that a killed writer left.
  std::size_t end_of_lines() const;

  /// If it throws, the file is as it was at the last commit.
  void append(std::string_view text);
  void commit() { committed_ = size_; }
  /// A network disk may say only now that it is full.
  void sync();
  void overwrite(std::size_t offset, std::string_view text);
  void cut_to(std::size_t size);
  /// As far as the disk and the file's owner allow.
  void keep_to_owner() const;

 private:
  void find_size();
  void roll_back() noexcept;

  std::filesystem::path path_;
  int descriptor_;
  std::size_t committed_ = 0;
  std::size_t size_ = 0;
};

/// A turn at a file that several processes add to. A signal that would end the process waits for
/// the end of the turn.
class AppendingTurn {
 public:
  explicit AppendingTurn(const std::filesystem::path& path);
  ~AppendingTurn();
  AppendingTurn(const AppendingTurn&) = delete;
  AppendingTurn& operator=(const AppendingTurn&) = delete;

  GrowingFile& file() { return *file_; }

 private:
  void lock_by_folder(const std::filesystem::path& path);
  void unlock() noexcept;

  std::optional<InterruptsDeferred> deferred_;
  std::filesystem::path lock_folder_;
  std::unique_ptr<GrowingFile> file_;
};

}  // namespace coverset
