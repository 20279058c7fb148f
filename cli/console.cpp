#include "console.h"

#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <mutex>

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

}  // namespace

void report_error(std::string_view text) noexcept { print_line("error: ", text); }

void warn(std::string_view text) { print_line("warning: ", text); }

void warn(std::span<const std::string> texts) {
  for (const std::string& text : texts) warn(text);
}

void sound_alarm(std::string_view text) {
  static_cast<void>(std::fflush(stdout));  // So that it comes last on a terminal.
  const std::string rule(96, '=');
  print_line("", fmt::format("{0}\nWARNING: {1}{0}", rule, text));
}

void report_progress(std::string_view text) { print_line("", text); }

void note(std::string_view text) { print_line("note: ", text); }

std::string duration_text(double seconds) {
  constexpr double hour = 3600;
  if (seconds < 1.5) return "a second";
  if (seconds < 120) return fmt::format("{:.0f} seconds", seconds);
  if (seconds < 2 * hour) return fmt::format("{:.0f} minutes", seconds / 60);
  if (seconds < 48 * hour) return fmt::format("{:.1f} hours", seconds / hour);
  return fmt::format("{:.1f} days", seconds / (24 * hour));
}

void announce(bool quiet, std::string_view activity, double seconds) {
  constexpr double noticeable = 2;
  if (quiet || seconds < noticeable) return;
  note(fmt::format("{} will take about {}", activity, duration_text(seconds)));
}

struct Progress::Bar {
  Bar(std::string name, std::size_t steps) : activity(std::move(name)), total(steps) {}

  std::string activity;
  std::size_t total;
  std::mutex mutex;
  std::size_t done = 0;
  Clock::time_point start = Clock::now();
  Clock::time_point next_drawing = start + std::chrono::milliseconds(300);
};

Progress::Progress(const std::string& activity, std::size_t total, bool quiet) {
  if (quiet || ::isatty(STDERR_FILENO) == 0) return;
  bar_ = std::make_unique<Bar>(activity, total);
}

Progress::~Progress() {
  if (bar_) erase_line();
}

void Progress::advance(std::size_t count) {
  if (!bar_) return;
  const std::scoped_lock lock(bar_->mutex);
  bar_->done += count;
  const auto now = Clock::now();
  if (bar_->done >= bar_->total) erase_line();
  if (bar_->done >= bar_->total || bar_->done == 0 || now < bar_->next_drawing) return;
  bar_->next_drawing = now + std::chrono::milliseconds(200);
  const auto left = std::chrono::ceil<std::chrono::seconds>(
      std::chrono::duration<double>(now - bar_->start) * (bar_->total - bar_->done) / bar_->done);
  constexpr std::size_t width = 25;
  fmt::print(stderr, "\r{} [{:<{}}] {}/{}, {}:{:02} left\033[K", bar_->activity,
             std::string(width * bar_->done / bar_->total, '='), width, bar_->done, bar_->total,
             left.count() / 60, left.count() % 60);
}

}  // namespace coverset::cli
