#pragma once

#include <httplib.h>

#include "clients.h"
#include "refusal.h"

namespace coverset::serve {

/// One request and its reply. It fails once the client has been too slow, or has sent too much.
/// cpp-httplib limits each wait, and not their sum.
class PacedStream final : public httplib::Stream {
 public:
  explicit PacedStream(Client& client)
      : client_(client), own_(client.socket(), longest_wait.count(), 0, longest_wait.count(), 0) {}

  ssize_t read(char* bytes, std::size_t size) override {
    if (failed_ || moved_ > most_to_read_) return fail();
    return paced([&] { return own_.read(bytes, size); });
  }
  ssize_t write(const char* bytes, std::size_t size) override {
    // In parts, since a write blocks until it is whole, and the pace is judged between writes.
    const std::size_t part = std::min(size, 2 * least_bytes_a_second);
    return failed_ && ++late_writes_ > 1 ? -1 : paced([&] { return own_.write(bytes, part); });
  }
  bool failed() const { return failed_; }
  /// A body past the limit is read for a while, so that its sender gets to see the refusal.
  void expect_body() { most_to_read_ = 2 * most_body_bytes; }

  bool is_readable() const override { return own_.is_readable(); }
  bool wait_readable() const override { return own_.wait_readable(); }
  bool wait_writable() const override { return own_.wait_writable(); }
  bool is_peer_alive() const override { return own_.is_peer_alive(); }
  void get_remote_ip_and_port(std::string&, int&) const override {}
  void get_local_ip_and_port(std::string&, int&) const override {}
  socket_t socket() const override { return own_.socket(); }
  time_t duration() const override { return own_.duration(); }

 private:
  using Seconds = std::chrono::duration<double>;

  ssize_t fail() {
    failed_ = true;
    return -1;
  }

  ssize_t paced(const auto& move) {
    const bool buffered = own_.is_readable();  // Headers are read a byte at a time.
    const auto start =
        buffered ? std::chrono::steady_clock::time_point() : std::chrono::steady_clock::now();
    const ssize_t count = move();
    if (count < 0) return fail();
    moved_ += static_cast<std::size_t>(count);
    if (buffered) return count;
    waited_ += std::chrono::steady_clock::now() - start;
    client_.note_progress(static_cast<std::size_t>(count));
    if (waited_ > longest_wait + Seconds(static_cast<double>(moved_) / least_bytes_a_second))
      failed_ = true;
    return count;
  }

  Client& client_;
  httplib::detail::SocketStream own_;
  Seconds waited_{};
  std::size_t moved_ = 0;
  std::size_t most_to_read_ = most_heading_bytes;
  bool failed_ = false;
  int late_writes_ = 0;  // The first says why.
};

}  // namespace coverset::serve
