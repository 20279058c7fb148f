#pragma once

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "coverset/outputs.h"

namespace coverset {

/// A nameless file for output that is not final yet. Nothing is left if the process dies.
class Spool {
 public:
  /// On the disk of `destination` or, if that is empty, in the temporary folder.
  explicit Spool(const std::filesystem::path& destination = {});

  void append(std::span<const std::byte> bytes);
  void append(std::string_view text) { append(std::as_bytes(std::span(text))); }
  void overwrite(std::size_t offset, std::string_view text);
  void read(std::size_t offset, std::span<std::byte> bytes);
  std::size_t size() const { return size_; }

  /// Hands everything to `take`, in order.
  void for_each_part(const std::function<void(std::string_view)>& take);
  /// Copies everything to `out`, which messages call `name`.
  void copy_to(std::FILE* out, const std::string& name);
  /// The stream, flushed and at its start, for the caller to close while this object lives.
  std::FILE* release();
  /// Flushed and at its start, for another process to read.
  int descriptor();

 private:
  void seek(std::size_t offset);

  struct Close {
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
  };
  std::string name_;
  std::vector<char> buffer_ = std::vector<char>(std::size_t{1} << 18);
  std::unique_ptr<std::FILE, Close> file_;
  std::size_t size_ = 0;
};

/// Has `write` fill a temporary file that only its owner can read, then puts that in the place of
/// `path` in one step.
void replace_file(const std::filesystem::path& path, Output kind,
                  const std::function<void(const std::filesystem::path& temporary)>& write);
void replace_file(const std::filesystem::path& path, Output kind, Spool& content);
/// The same for a file of coverset's own cache, whatever is there now.
void replace_file(const std::filesystem::path& path,
                  const std::function<void(const std::filesystem::path& temporary)>& write);

/// TMPDIR, or else /tmp. Throws Error unless that is a folder.
std::filesystem::path temporary_folder();

// Each throws Error, with the cause that errno gives.
[[noreturn]] void fail_to_read(const std::string& name);
[[noreturn]] void fail_to_write(const std::string& name);

/// Throws unless a file can be put there.
void check_replaceable(const std::filesystem::path& path);

/// Nothing if this is a regular file that can be read.
std::optional<std::string> why_unreadable(const std::filesystem::path& path);
/// Throws that as an InputError.
void check_readable(const std::filesystem::path& path);

}  // namespace coverset
