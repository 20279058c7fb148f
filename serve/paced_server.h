#pragma once

#include <httplib.h>

#include "refusal.h"

// cpp-httplib limits each wait, and not their sum, so a slow client could hold a thread for ever.
namespace coverset::serve {

/// One request and its reply. It fails once the client has been too slow, or has sent too much.
class PacedStream final : public httplib::Stream {
 public:
  explicit PacedStream(socket_t socket)
      : own_(socket, longest_wait.count(), 0, longest_wait.count(), 0) {}

  ssize_t read(char* bytes, std::size_t size) override {
    // A body past the limit is read for a while, so that its sender gets to see the refusal.
    if (failed_ || moved_ > 2 * most_body_bytes) return fail();
    return paced([&] { return own_.read(bytes, size); });
  }
  ssize_t write(const char* bytes, std::size_t size) override {
    return failed_ && ++late_writes_ > 1 ? -1 : paced([&] { return own_.write(bytes, size); });
  }
  bool failed() const { return failed_; }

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
    if (!buffered) waited_ += std::chrono::steady_clock::now() - start;
    if (waited_ > longest_wait + Seconds(static_cast<double>(moved_) / least_bytes_a_second))
      failed_ = true;
    return count;
  }

  httplib::detail::SocketStream own_;
  Seconds waited_{};
  std::size_t moved_ = 0;
  bool failed_ = false;
  int late_writes_ = 0;  // The first says why.
};

class PacedServer final : public httplib::Server {
 private:
  bool process_and_close_socket(socket_t socket) override {
    bool open = true;
    for (std::size_t left = requests_of_a_connection;
         open && left > 0 && httplib::detail::keep_alive(svr_sock_, socket, longest_idle.count());
         --left) {
      PacedStream stream(socket);
      const bool last = left == 1 || svr_sock_ == INVALID_SOCKET;
      bool closed = false;
      open = process_request(stream, {}, 0, {}, 0, last, closed, nullptr) && !closed && !last &&
             !stream.failed();
    }
    httplib::detail::shutdown_socket(socket);
    httplib::detail::close_socket(socket);
    return true;
  }
};

}  // namespace coverset::serve
