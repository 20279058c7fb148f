#include "base/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <random>
#include <system_error>
#include <vector>

#include "base/fail.h"
#include "base/interrupts.h"

namespace coverset {
namespace {

namespace fs = std::filesystem;

std::string system_reason() { return std::generic_category().message(errno); }

/// Through any link, so that the link survives and its target is replaced.
fs::path real_path(const fs::path& path) { return fs::weakly_canonical(fs::absolute(path)); }

fs::path temporary_in(const fs::path& folder) {
  std::random_device random;
  return folder / fmt::format(".coverset-{:08x}{:08x}.tmp", random(), random());
}

void sync_file(const fs::path& path, const std::string& name) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const bool synced = descriptor >= 0 && ::fsync(descriptor) == 0;
  if (descriptor >= 0) ::close(descriptor);
  if (!synced) fail_to_write(name);
}

}  // namespace

void fail_to_read(const std::string& name) {
  fail<Error>("{}: cannot read it: {}", name, system_reason());
}

void fail_to_write(const std::string& name) {
  fail<Error>("{}: cannot write it: {}", name, system_reason());
}

fs::path temporary_folder() {
  const char* const chosen = ::secure_getenv("TMPDIR");
  fs::path folder = chosen == nullptr || *chosen == 0 ? "/tmp" : chosen;
  if (std::error_code absent; !fs::is_directory(folder, absent))
    fail<Error>("{}: there is no such folder for temporary files. Set TMPDIR to one that exists",
                folder.string());
  return folder;
}

Spool::Spool(const fs::path& destination) {
  const fs::path folder =
      destination.empty() ? temporary_folder() : real_path(destination).parent_path();
  name_ = destination.empty() ? "a temporary file in " + folder.string() : destination.string();
  std::string pattern = folder / ".coverset-XXXXXX";
  const InterruptsDeferred until_it_has_no_name;
  const int descriptor = ::mkostemp(pattern.data(), O_CLOEXEC);
  if (descriptor < 0) fail_to_write(name_);
  ::unlink(pattern.c_str());
  file_.reset(::fdopen(descriptor, "w+b"));
  if (!file_ || std::setvbuf(file_.get(), buffer_.data(), _IOFBF, buffer_.size()) != 0) {
    fail_to_write(name_);
  }
}

void Spool::seek(std::size_t offset) {
  if (::fseeko(file_.get(), static_cast<off_t>(offset), SEEK_SET) != 0) fail_to_write(name_);
}

void Spool::append(std::span<const std::byte> bytes) {
  if (bytes.empty()) return;
  if (std::fwrite(bytes.data(), bytes.size(), 1, file_.get()) != 1) fail_to_write(name_);
  size_ += bytes.size();
}

void Spool::overwrite(std::size_t offset, std::string_view text) {
  seek(offset);
  if (std::fwrite(text.data(), text.size(), 1, file_.get()) != 1) fail_to_write(name_);
  seek(size_);
}

void Spool::read(std::size_t offset, std::span<std::byte> bytes) {
  if (std::fflush(file_.get()) != 0 ||
      ::pread(::fileno(file_.get()), bytes.data(), bytes.size(), static_cast<off_t>(offset)) !=
          static_cast<ssize_t>(bytes.size())) {
    fail_to_write(name_);
  }
}

void Spool::for_each_part(const std::function<void(std::string_view)>& take) {
  std::string part(std::min<std::size_t>(size_, 1 << 18), '\0');
  for (std::size_t done = 0; done < size_; done += part.size()) {
    part.resize(std::min(part.size(), size_ - done));
    read(done, std::as_writable_bytes(std::span(part)));
    take(part);
  }
}

void Spool::copy_to(std::FILE* out, const std::string& name) {
  for_each_part([&](std::string_view part) {
    if (std::fwrite(part.data(), part.size(), 1, out) != 1) fail_to_write(name);
  });
  if (std::fflush(out) != 0) fail_to_write(name);
}

std::FILE* Spool::release() {
  seek(0);
  return file_.release();
}

int Spool::descriptor() {
  seek(0);
  return ::fileno(file_.get());
}

void replace_file(const fs::path& path, Output kind,
                  const std::function<void(const fs::path&)>& write) {
  check_output(path, kind);
  replace_file(path, write);
}

void replace_file(const fs::path& path, const std::function<void(const fs::path&)>& write) {
  const InterruptsDeferred until_it_is_in_place;
  const fs::path target = real_path(path);
  const fs::path temporary = temporary_in(target.parent_path());
  try {
    const int descriptor = ::open(temporary.c_str(), O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor < 0) fail_to_write(path);
    ::close(descriptor);
    write(temporary);
    sync_file(temporary, path);
    if (::rename(temporary.c_str(), target.c_str()) != 0) fail_to_write(path);
  } catch (...) {
    ::unlink(temporary.c_str());
    throw;
  }
}

void replace_file(const fs::path& path, Output kind, Spool& content) {
  replace_file(path, kind, [&](const fs::path& temporary) {
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> out(std::fopen(temporary.c_str(), "wbe"),
                                                              std::fclose);
    if (!out) fail_to_write(path);
    content.copy_to(out.get(), path);
  });
}

void check_replaceable(const fs::path& path) {
  if (fs::exists(path) && !fs::is_regular_file(path)) {
    fail<Error>("{}: cannot write it: it is not a regular file", path.string());
  }
  if (::access(real_path(path).parent_path().c_str(), W_OK) != 0) fail_to_write(path);
}

std::optional<std::string> why_unreadable(const fs::path& path) {
  if (::access(path.c_str(), R_OK) != 0) return system_reason();
  if (!fs::is_regular_file(path)) return "it is not a regular file";
  return std::nullopt;
}

void check_readable(const fs::path& path) {
  if (const auto reason = why_unreadable(path)) fail("{}: {}", path.string(), *reason);
}

}  // namespace coverset
