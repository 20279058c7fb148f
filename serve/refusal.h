#pragma once

#include <chrono>
#include <cstddef>
#include <stdexcept>
#include <string>

namespace coverset::serve {

/// What is wrong with a request, and the HTTP status to say that with.
struct Refusal : std::runtime_error {
  Refusal(int code, const std::string& cause) : std::runtime_error(cause), status(code) {}
  int status;
};

// docs/reference/server.md states these.
inline constexpr std::size_t most_body_bytes = 128'000'000;
/// Of all the requests and replies that are in hand together.
inline constexpr std::size_t most_held_bytes = 4 * most_body_bytes;
inline constexpr std::size_t most_images = 100;
inline constexpr std::size_t most_pixels = 500'000'000;
inline constexpr std::size_t most_rows = 10'000;
/// Of the headers of a request, or of a part of a form.
inline constexpr std::size_t most_heading_bytes = 64'000;
inline constexpr std::size_t most_connections = 512;
inline constexpr std::size_t most_waiting = 200;
inline constexpr std::size_t requests_of_a_connection = 200;
inline constexpr std::chrono::seconds longest_idle{2};
/// A client may keep a request waiting this long in all, and a second more for so many bytes.
inline constexpr std::chrono::seconds longest_wait{5};
inline constexpr std::size_t least_bytes_a_second = 100'000;

}  // namespace coverset::serve
