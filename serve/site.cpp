#include "site.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "coverset/error.h"

namespace coverset::serve {
namespace {

Refusal too_large() {
  return {413, fmt::format("the request passes the limit of {} MB. Send it in parts",
                           most_body_bytes / 1'000'000)};
}

/// Before any of the body is read.
void admit(const Guard& guard, const Paths& paths, const Request& request) {
  guard.check_caller(request.get_header_value("Host"), request.get_header_value("Origin"));
  if (std::ranges::count(paths.open, request.path) == 0)
    guard.check_token(request.get_header_value("Authorization"));
  const bool takes_a_body = std::ranges::count(paths.posted, request.path) > 0;
  const auto posted = [&] { return fmt::format("only {}", fmt::join(paths.posted, " and ")); };
  if (takes_a_body ? request.method != "POST" : request.method != "GET" && request.method != "HEAD")
    throw Refusal(405, posted() + " take POST, and the other paths take GET");
  const std::size_t length = request.get_header_value_u64("Content-Length");
  if (length > most_body_bytes) throw too_large();
  // cpp-httplib would hold it whole.
  if (!takes_a_body && (length > 0 || request.has_header("Transfer-Encoding")))
    throw Refusal(400, posted() + " take a body");
  if (httplib::detail::is_websocket_upgrade(request))
    throw Refusal(400, "the server has no WebSocket. Send a plain request");
  if (request.has_header("Content-Encoding"))
    throw Refusal(415, "send the body without compression");
}

void set_error(Response& response, int status, const std::string& text) {
  using nlohmann::json;
  response.status = status;
  if (status == 401) response.set_header("WWW-Authenticate", "Bearer");
  if (status == 429) response.set_header("Retry-After", "1");
  response.set_content(
      json{{"error", text}}.dump(-1, ' ', false, json::error_handler_t::replace) + '\n', json_type);
}

void add_refusals(httplib::Server& http, const Guard& guard, const Paths& paths,
                  const Speller& spell, const Listener& listener) {
  const Speller for_clients = [spell](const Option& option) {
    return option.name == "source" ? "`source` with the images, or `sources` with the rows"
                                   : "`serve " + spell(option) + '`';
  };
  const auto explain = [&listener, for_clients](const Request&, Response& response,
                                                const std::exception_ptr& thrown) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Refusal& refusal) {
      set_error(response, refusal.status, spelled(refusal.what(), for_clients));
    } catch (const InputError& error) {
      set_error(response, 422, spelled(error.what(), for_clients));
    } catch (const Error& error) {
      listener.notice(
          {"failed", Severity::warning, fmt::format("a request failed: {}", error.what())});
      set_error(response, 500, spelled(error.what(), for_clients));
    } catch (...) {
      // Another library's message might quote the request.
      listener.notice(
          {"failed", Severity::warning, "a request failed, perhaps for lack of memory"});
      set_error(response, 500, "the server failed to answer, perhaps for lack of memory");
    }
  };
  http.set_exception_handler(explain);
  // cpp-httplib catches nothing that these two throw.
  const auto refuses = [&guard, &paths, explain](const Request& request, Response& response) {
    try {
      admit(guard, paths, request);
      return false;
    } catch (const Refusal&) {
      explain(request, response, std::current_exception());
      return true;
    }
  };
  http.set_pre_routing_handler([refuses](const Request& request, Response& response) {
    using enum httplib::Server::HandlerResponse;
    return refuses(request, response) ? Handled : Unhandled;
  });
  // So that a client that asks first is refused before it sends its body.
  http.set_expect_100_continue_handler([refuses](const Request& request, Response& response) {
    return refuses(request, response) ? response.status : 100;
  });
  http.set_error_handler([&paths](const Request&, Response& response) {
    if (!response.body.empty()) return;
    if (response.status == 404)
      return set_error(response, 404,
                       "there is no such path" +
                           (paths.listed_at.empty() ? "" : ". " + paths.listed_at + " lists them"));
    set_error(response, 400,
              fmt::format("the request is not valid HTTP, came too slowly, or has headers past "
                          "the limit of {} bytes",
                          most_heading_bytes));
  });
}

void set_protective_headers(httplib::Server& http) {
  http.set_default_headers({{"Cache-Control", "no-store"},
                            {"Content-Security-Policy",
                             "default-src 'none'; script-src 'self'; style-src 'self'; connect-src "
                             "'self'; img-src blob: data:; frame-ancestors 'none'"},
                            {"Cross-Origin-Resource-Policy", "same-origin"},
                            {"X-Content-Type-Options", "nosniff"}});
}

int take_port(httplib::Server& http, const ServerOptions& options) {
  errno = 0;
  const int port = options.port == 0 ? http.bind_to_any_port(options.host)
                   : http.bind_to_port(options.host, options.port) ? options.port
                                                                   : -1;
  if (port >= 0) return port;
  if (errno == EADDRINUSE)
    throw Error(fmt::format(
        "port {} is already in use. Stop the program that has it, or choose another with ‹port›"_marked,
        options.port));
  throw Error(fmt::format("cannot listen on {}, port {}: {}. Check ‹host› and ‹port›"_marked,
                          options.host, options.port,
                          errno == EACCES ? "that port needs administrator rights"
                                          : "this machine has no such address"));
}

}  // namespace

Site::Site(const ServerOptions& options, Paths paths)
    : options_(options), paths_(std::move(paths)), guard_(options) {
  set_protective_headers(http);
  port_ = take_port(http, options);
}

void Site::run(const Speller& spell, const Listener& listener,
               const std::function<void(const std::string&)>& announce) {
  add_refusals(http, guard_, paths_, spell, listener);
  if (!guard_.is_loopback()) {
    listener.notice({"unencrypted", Severity::warning,
                     "images and the token cross the network unencrypted. Outside a trusted "
                     "network, put the server behind a proxy that adds HTTPS"});
  }
  const std::string& host = options_.host;
  const bool ipv6 = host.find(':') != std::string::npos;
  http.run([&] { announce(fmt::format("http://{}:{}/", ipv6 ? '[' + host + ']' : host, port_)); });
}

void read_body(const ContentReader& read, const Response& response,
               const std::function<void(std::string_view)>& take) {
  const bool whole = read([&](const char* bytes, std::size_t size) {
    take({bytes, size});
    return true;
  });
  client().check_room();
  if (whole) return;
  if (response.status == 413) throw too_large();
  throw Refusal(400, "the request's body is damaged, ends early or came too slowly");
}

void set_picture(Response& response, std::string jpeg, const Refusal& otherwise) {
  if (jpeg.empty()) throw otherwise;
  response.set_content(std::move(jpeg), "image/jpeg");
}

void add_fixed(httplib::Server& http, const char* path, std::string_view text, const char* type) {
  http.Get(path, [=](const Request&, Response& response) {
    response.set_content(text.data(), text.size(), type);
  });
}

}  // namespace coverset::serve
