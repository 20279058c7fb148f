#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

// Everything that goes to standard error.
namespace coverset::cli {

void report_error(std::string_view text) noexcept;
void warn(std::string_view text);
void warn(std::span<const std::string> texts);

/// A bar with the time left. It shows only on a terminal, for work that lasts, and then goes away.
class Progress {
 public:
  Progress(const std::string& activity, std::size_t total, bool quiet);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  /// Safe from any thread.
  void advance(std::size_t count = 1);

 private:
  struct Bar;
  std::unique_ptr<Bar> bar_;
};

}  // namespace coverset::cli
