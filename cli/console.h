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
/// A warning that the guarantee may not apply, set apart so that it is not missed.
void sound_alarm(std::string_view text);

void report_progress(std::string_view text);
void note(std::string_view text);

/// Such as "40 seconds" or "2.5 hours".
std::string duration_text(double seconds);

/// Says how long the activity will take, if that is long enough to wonder.
void announce(bool quiet, std::string_view activity, double seconds);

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
