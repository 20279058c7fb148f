#include "http_server.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

#include <array>
#include <csignal>

#include "coverset/error.h"
#include "paced_stream.h"

namespace coverset::serve {
namespace {

/// A descriptor that can be read from the first SIGTERM or SIGINT on.
int watch_for_stop() {
  static const int stop = ::eventfd(0, EFD_CLOEXEC);
  if (stop < 0) throw Error("the server cannot start, since too many files are open");
  struct sigaction action{};
  action.sa_handler = [](int) { ::eventfd_write(stop, 1); };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  for (const int number : {SIGTERM, SIGINT}) ::sigaction(number, &action, nullptr);
  return stop;
}

struct Awaited {
  bool is_readable;
  bool is_stopping;
};

Awaited await(int socket, int stop, std::chrono::milliseconds longest) {
  std::array<pollfd, 2> watched{{{socket, POLLIN, 0}, {stop, POLLIN, 0}}};
  TEMP_FAILURE_RETRY(::poll(watched.data(), watched.size(), static_cast<int>(longest.count())));
  return {watched[0].revents != 0, watched[1].revents != 0};
}

}  // namespace

HttpServer::HttpServer() {
  set_payload_max_length(most_body_bytes)
      .set_keep_alive_max_count(requests_of_a_connection)
      .set_keep_alive_timeout(longest_idle)
      // Its default would let two servers share a port, and answer in turn.
      .set_socket_options(
          [](socket_t socket) { httplib::set_socket_opt(socket, SOL_SOCKET, SO_REUSEADDR, 1); })
      .set_post_routing_handler([](const httplib::Request&, httplib::Response& response) {
        // What follows a refused request may be the rest of its body.
        exchange().is_last |= response.status >= 400;
        exchange().client.start_reply(response.body.size());
      });
  // Each uploaded image holds a file descriptor.
  if (rlimit files{}; ::getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &files);
  }
}

bool HttpServer::answer(Client& client, bool is_last) {
  PacedStream stream(client);
  Exchange own{.client = client, .is_last = is_last};
  current = &own;
  const auto prepare = [&](httplib::Request& request) {
    stream.expect_body();
    own.content_type = request.get_header_value("Content-Type");
    request.headers.erase("Content-Type");
    request.ranges.clear();  // One request could ask for its reply a thousand times over.
    if (httplib::detail::case_ignore::equal(request.get_header_value("Content-Encoding"),
                                            "identity"))
      request.headers.erase("Content-Encoding");
  };
  bool closed = false;
  const bool answered = process_request(stream, {}, 0, {}, 0, is_last, closed, prepare);
  current = nullptr;
  return answered && !closed && !own.is_last && !stream.failed();
}

void HttpServer::converse(Client& client, int stop) noexcept try {
  httplib::set_socket_opt(client.socket(), IPPROTO_TCP, TCP_NODELAY, 1);
  httplib::detail::set_socket_opt_time(client.socket(), SOL_SOCKET, SO_SNDTIMEO,
                                       longest_wait.count(), 0);
  for (std::size_t left = requests_of_a_connection; left > 0; --left) {
    const auto [is_readable, is_stopping] = await(client.socket(), stop, longest_idle);
    if (!is_readable || !answer(client, left == 1 || is_stopping)) return;
    client.await_request();
  }
} catch (...) {
  return;  // Not even an error could be sent. The connection ends, and the server goes on.
}

void HttpServer::run(const std::function<void()>& announce) {
  const int stop = watch_for_stop();
  const std::function<void(Client&)> conversation = [&](Client& client) { converse(client, stop); };
  Clients clients;
  const int door = svr_sock_;
  ::fcntl(door, F_SETFL, O_NONBLOCK);
  announce();
  while (!await(door, stop, std::chrono::milliseconds(-1)).is_stopping) {
    if (const int socket = ::accept4(door, nullptr, nullptr, SOCK_CLOEXEC); socket >= 0) {
      clients.add(socket, conversation);
    } else if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM) {
      clients.dismiss_one();
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }
  ::close(door);
}

}  // namespace coverset::serve
