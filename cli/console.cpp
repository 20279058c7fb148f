#include "console.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "summary_text.h"

namespace coverset::cli {
namespace {

using Clock = std::chrono::steady_clock;

void erase_line() noexcept {
  if (::isatty(STDERR_FILENO) != 0) static_cast<void>(std::fputs("\r\033[K", stderr));
}

/// File names reach messages, and must not be able to steer the terminal.
void print_line(const char* prefix, std::string_view text) noexcept {
  erase_line();
  static_cast<void>(std::fputs(prefix, stderr));
  for (const unsigned char c : text) {
    static_cast<void>(std::fputc(c < ' ' && c != '\n' ? '?' : c, stderr));
  }
  static_cast<void>(std::fputc('\n', stderr));
}

/// A bar with the time left. It shows only for work that lasts, and then goes away.
class Bar {
 public:
  Bar(std::string activity, std::size_t total) : activity_(std::move(activity)), total_(total) {}
  ~Bar() { erase_line(); }
  Bar(const Bar&) = delete;
  Bar& operator=(const Bar&) = delete;

  void advance() {
    const std::scoped_lock lock(mutex_);
    if (++done_ == total_) erase_line();
    const auto now = Clock::now();
    if (done_ >= total_ || now < next_drawing_) return;
    next_drawing_ = now + std::chrono::milliseconds(200);
    const auto left = std::chrono::ceil<std::chrono::seconds>(
        std::chrono::duration<double>(now - start_) * (total_ - done_) / done_);
    constexpr std::size_t width = 25;
    fmt::print(stderr, "\r{} [{:<{}}] {}/{}, {}:{:02} left\033[K", activity_,
               std::string(width * done_ / total_, '='), width, done_, total_, left.count() / 60,
               left.count() % 60);
  }

 private:
  std::string activity_;
  std::size_t total_;
  std::mutex mutex_;
  std::size_t done_ = 0;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_drawing_ = start_ + std::chrono::milliseconds(300);
};

}  // namespace

void report_error(std::string_view text) noexcept { print_line("error: ", text); }

void report_progress(std::string_view text) { print_line("", text); }

std::string duration_text(double seconds) {
  constexpr double hour = 3600;
  if (seconds < 1.5) return "a second";
  if (seconds < 120) return fmt::format("{:.0f} seconds", seconds);
  if (seconds < 2 * hour) return fmt::format("{:.0f} minutes", seconds / 60);
  if (seconds < 48 * hour) return fmt::format("{:.1f} hours", seconds / hour);
  return fmt::format("{:.1f} days", seconds / (24 * hour));
}

void Console::show(const Notice& notice) {
  const std::string text = spelled(notice.text, as_flag);
  const std::scoped_lock lock(mutex_);
  if (notice.severity == Severity::note && !arguments_.quiet) print_line("note: ", text);
  if (notice.severity == Severity::warning) print_line("warning: ", text);
  if (notice.severity == Severity::alarm) alarms_ += paragraph(text);
  if (notice.severity == Severity::error) report_error(text);
  failed_ = failed_ || notice.severity == Severity::error;
}

Listener Console::listener() {
  Listener listener{[this](const Notice& notice) { show(notice); }};
  if (arguments_.quiet) return listener;
  listener.forecast = [](const std::string& activity, double seconds) {
    constexpr double noticeable = 2;
    if (seconds >= noticeable)
      print_line("note: ", fmt::format("{} will take about {}", activity, duration_text(seconds)));
  };
  if (::isatty(STDERR_FILENO) == 0) return listener;
  listener.stages = [](const std::string& activity, std::size_t steps) -> Tick {
    return [bar = std::make_shared<Bar>(activity, steps)] { bar->advance(); };
  };
  return listener;
}

ExitStatus Console::finish() const {
  const std::string rule(96, '=');
  if (!alarms_.empty()) print_line("", fmt::format("{0}\nWARNING: {1}{0}", rule, alarms_));
  if (failed_) return failed;
  return !alarms_.empty() && arguments_.deploy.needs_alarm ? alarmed : done;
}

}  // namespace coverset::cli
