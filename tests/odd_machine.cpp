// Preloaded into the command, it makes this machine act as the variable ODD_MACHINE says:
//   no-locks         as Lustre without `flock`, or NFS without its lock service
//   mandatory-locks  as an SMB share, where a lock keeps out every other descriptor (see flock(2))
//   stalling         it stops the process in the middle of its first write to a .jsonl file
//   limited          the files `cgroup` and `mountinfo` in the working folder stand for /proc's
#include <dlfcn.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string>

#define REAL(name) reinterpret_cast<decltype(&(name))>(::dlsym(RTLD_NEXT, #name))

namespace {

std::atomic<int> holder = -1;

bool is(std::string_view kind) { return kind == ::secure_getenv("ODD_MACHINE"); }

bool is_kept_out(int descriptor) {
  struct stat own{};
  struct stat held{};
  if (descriptor == holder || ::fstat(holder, &held) != 0 || ::fstat(descriptor, &own) != 0 ||
      own.st_ino != held.st_ino || own.st_dev != held.st_dev)
    return false;
  errno = EACCES;
  return true;
}

bool stalls(int descriptor) {
  static std::atomic<bool> has_stalled = false;
  std::error_code ignored;
  const auto link = "/proc/self/fd/" + std::to_string(descriptor);
  return is("stalling") && std::filesystem::read_symlink(link, ignored).extension() == ".jsonl" &&
         !has_stalled.exchange(true);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved.
extern "C" {

int flock(int descriptor, int operation) noexcept {
  if (is("no-locks")) {
    errno = ENOLCK;
    return -1;
  }
  const int result = REAL(flock)(descriptor, operation);
  if (result == 0 && is("mandatory-locks")) holder = (operation & LOCK_EX) != 0 ? descriptor : -1;
  return result;
}

int close(int descriptor) {
  if (descriptor == holder) holder = -1;
  return REAL(close)(descriptor);
}

ssize_t read(int descriptor, void* bytes, size_t size) {
  return is_kept_out(descriptor) ? -1 : REAL(read)(descriptor, bytes, size);
}

ssize_t pread(int descriptor, void* bytes, size_t size, off_t offset) {
  return is_kept_out(descriptor) ? -1 : REAL(pread)(descriptor, bytes, size, offset);
}

ssize_t write(int descriptor, const void* bytes, size_t size) {
  if (!stalls(descriptor))
    return is_kept_out(descriptor) ? -1 : REAL(write)(descriptor, bytes, size);
  const ssize_t written = REAL(write)(descriptor, bytes, size / 2);
  static_cast<void>(std::raise(SIGSTOP));
  return written;
}

FILE* fopen(const char* path, const char* mode) {
  const std::string_view name = path;
  const bool is_replaced =
      is("limited") && (name == "/proc/self/cgroup" || name == "/proc/self/mountinfo");
  return REAL(fopen)(is_replaced ? path + name.rfind('/') + 1 : path, mode);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
