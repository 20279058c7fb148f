#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "commands.h"

// Everything that goes to standard error.
namespace coverset::cli {

void report_error(std::string_view text) noexcept;
void report_progress(std::string_view text);

/// Such as "40 seconds" or "2.5 hours".
std::string duration_text(double seconds);

/// Shows what the library has to say during one command.
class Console {
 public:
  explicit Console(const Arguments& arguments) : arguments_(arguments) {}

  /// It must not outlive this.
  Listener listener();
  /// Prints the alarms, last and set apart so that they are not missed.
  ExitStatus finish() const;

 private:
  void show(const Notice& notice);

  const Arguments& arguments_;
  std::mutex mutex_;
  std::string alarms_;
  bool failed_ = false;
};

}  // namespace coverset::cli
