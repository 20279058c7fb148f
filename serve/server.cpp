// The routes, and the server's life. docs/reference/server.md describes them.
#include "server.h"

#include <fmt/ranges.h>
#include <semaphore.h>
#include <sys/resource.h>
#include <nlohmann/json.hpp>

#include <csignal>
#include <thread>

#include "coverset/error.h"
#include "coverset/limits.h"
#include "files.h"
#include "guard.h"
#include "paced_server.h"
#include "service.h"

namespace coverset::serve {
namespace {

using httplib::ContentReader;
using httplib::Request;
using httplib::Response;

constexpr const char* json_type = "application/json";

Refusal too_large() {
  return {413, fmt::format("the request passes the limit of {} MB. Send it in parts",
                           most_body_bytes / 1'000'000)};
}

void check_whole(bool whole, const Response& response) {
  if (whole) return;
  if (response.status == 413) throw too_large();
  throw Refusal(400, "the request's body is damaged, ends early or came too slowly");
}

void read_form(const Request& request, const ContentReader& read, const Response& response,
               ImageForm& form) {
  if (!request.is_multipart_form_data())
    throw Refusal(415, "send the image as a multipart file named `image`");
  std::string* field = nullptr;
  const auto start = [&](const httplib::FormData& part) {
    auto* const names = part.name == "group"    ? &form.groups
                        : part.name == "source" ? &form.sources
                                                : nullptr;
    if (names == nullptr && part.name != "image")
      throw Refusal(
          400,
          fmt::format(
              "the request has the field {:?}, and may have only `image`, `group` and `source`",
              part.name));
    if ((names ? names->size() : form.files.size()) == most_images)
      throw Refusal(413, fmt::format("the request passes the limit of {} images. Send it in parts",
                                     most_images));
    field = names ? &names->emplace_back() : nullptr;
    if (!names)
      form.files.add(part.filename.empty() ? std::to_string(form.files.size()) : part.filename);
    return true;
  };
  const auto append = [&](const char* bytes, std::size_t size) {
    field ? static_cast<void>(field->append(bytes, size)) : form.files.append({bytes, size});
    if (field && field->size() > limits::text_length)
      throw Refusal(400, fmt::format("a `group` or `source` passes the limit of {} characters",
                                     limits::text_length));
    return true;
  };
  check_whole(read(start, append), response);
  if (form.files.size() == 0) throw Refusal(400, "the request has no file named `image`");
}

Reply predict(Service& service, const Request& request, const Response& response,
              const ContentReader& read) {
  if (request.is_multipart_form_data()) {
    ImageForm form;
    read_form(request, read, response, form);
    return service.answer_images(form);
  }
  std::string body;
  body.reserve(request.get_header_value_u64("Content-Length"));
  const auto append = [&](const char* bytes, std::size_t size) {
    body.append(bytes, size);
    return true;
  };
  check_whole(read(append), response);
  return service.answer_features(body);
}

void set_picture(Response& response, std::string jpeg, const Refusal& otherwise) {
  if (jpeg.empty()) throw otherwise;
  response.set_content(std::move(jpeg), "image/jpeg");
}

void add_routes(httplib::Server& http, Service& service) {
  // First, since routes are tried in order.
  http.Post("/predict", [&](const Request& request, Response& response, const ContentReader& read) {
    Reply reply = predict(service, request, response, read);
    if (!reply.alarms.empty())
      response.set_header("Coverset-Alarm", fmt::to_string(fmt::join(reply.alarms, ", ")));
    response.set_content(std::move(reply.json), json_type);
  });
  http.Post("/preview", [&](const Request& request, Response& response, const ContentReader& read) {
    ImageForm form;
    read_form(request, read, response, form);
    set_picture(response, service.preview(form), {422, "the image cannot be read"});
  });
  http.Get(R"(/support/(\d{1,9}))", [&](const Request& request, Response& response) {
    set_picture(response, service.support_picture(std::stoul(request.matches[1])),
                {404, "there is no picture of that row of the support set"});
  });
  http.Get("/metrics", [&](const Request&, Response& response) {
    response.set_content(service.metrics.text(), "text/plain; version=0.0.4; charset=utf-8");
  });
  const auto add_fixed = [&](const char* path, std::string_view text, const char* type) {
    http.Get(path, [=](const Request&, Response& response) {
      response.set_content(text.data(), text.size(), type);
    });
  };
  add_fixed("/about", service.about(), json_type);
  add_fixed("/health", "{\"status\": \"ok\"}\n", json_type);
  add_fixed("/openapi.json", files::openapi_json, json_type);
  add_fixed("/", files::page_html, "text/html; charset=utf-8");
  add_fixed("/page.css", files::page_css, "text/css; charset=utf-8");
  add_fixed("/page.js", files::page_js, "text/javascript; charset=utf-8");
  http.set_logger([&](const Request&, const Response& response) {
    service.metrics.count_reply(response.status);
  });
}

/// Before any of the body is read.
void admit(const Guard& guard, const Request& request) {
  // These say nothing of the predictor, and a browser must load the page before it has a token.
  constexpr auto open =
      std::to_array<std::string_view>({"/", "/page.css", "/page.js", "/health", "/openapi.json"});
  guard.check_caller(request.get_header_value("Host"), request.get_header_value("Origin"));
  if (std::ranges::count(open, request.path) == 0)
    guard.check_token(request.get_header_value("Authorization"));
  const bool takes_a_body = request.path == "/predict" || request.path == "/preview";
  if (takes_a_body ? request.method != "POST" : request.method != "GET" && request.method != "HEAD")
    throw Refusal(405, "only /predict and /preview take POST, and the other paths take GET");
  if (request.get_header_value_u64("Content-Length") > most_body_bytes) throw too_large();
  if (request.has_header("Content-Encoding"))
    throw Refusal(415, "send the body without compression");
}

void set_error(Response& response, int status, const std::string& text) {
  using nlohmann::json;
  response.status = status;
  if (status == 401) response.set_header("WWW-Authenticate", "Bearer");
  response.set_content(
      json{{"error", text}}.dump(-1, ' ', false, json::error_handler_t::replace) + '\n', json_type);
}

void add_refusals(httplib::Server& http, const Guard& guard, const Speller& spell,
                  const Listener& listener) {
  const Speller for_clients = [spell](const Option& option) {
    return option.name == "source" ? "`source` with the images, or `sources` in the JSON"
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
    } catch (const std::exception&) {
      // Another library's message might quote the request.
      listener.notice(
          {"failed", Severity::warning, "a request failed, perhaps for lack of memory"});
      set_error(response, 500, "the server failed to answer, perhaps for lack of memory");
    }
  };
  http.set_exception_handler(explain);
  http.set_pre_routing_handler([&](const Request& request, Response&) {
    admit(guard, request);
    return httplib::Server::HandlerResponse::Unhandled;
  });
  // So that a client that asks first is refused before it sends its body.
  http.set_expect_100_continue_handler(
      [&guard, explain](const Request& request, Response& response) {
        try {
          admit(guard, request);
          return 100;
        } catch (const Refusal&) {
          explain(request, response, std::current_exception());
          return response.status;
        }
      });
  http.set_error_handler([](const Request&, Response& response) {
    if (!response.body.empty()) return;
    set_error(response, response.status,
              response.status == 404 ? "there is no such path. /openapi.json lists them"
                                     : "the request is not valid HTTP, or came too slowly");
  });
}

void set_limits(httplib::Server& http) {
  http.new_task_queue = [] { return new httplib::ThreadPool(most_connections, 0, most_waiting); };
  http.set_payload_max_length(most_body_bytes)
      .set_keep_alive_max_count(requests_of_a_connection)
      .set_keep_alive_timeout(longest_idle)
      .set_tcp_nodelay(true)
      // Its default would let two servers share a port, and answer in turn.
      .set_socket_options([](socket_t socket) {
        const int yes = 1;
        ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
      })
      .set_default_headers({{"Cache-Control", "no-store"},
                            {"Content-Security-Policy",
                             "default-src 'none'; script-src 'self'; style-src 'self'; connect-src "
                             "'self'; img-src blob: data:; frame-ancestors 'none'"},
                            {"Cross-Origin-Resource-Policy", "same-origin"},
                            {"X-Content-Type-Options", "nosniff"}});
  // Each uploaded image holds a file descriptor.
  if (rlimit files{}; ::getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &files);
  }
}

int take_port(httplib::Server& http, const ServerOptions& options) {
  errno = 0;
  const int port = options.port == 0 ? http.bind_to_any_port(options.host)
                   : http.bind_to_port(options.host, options.port) ? options.port
                                                                   : -1;
  if (port >= 0) return port;
  if (errno == EADDRINUSE)
    throw Error(fmt::format(
        "port {} is already in use. Stop the program that has it, or choose another with ‹port›",
        options.port));
  throw Error(fmt::format("cannot listen on {}, port {}: {}. Check ‹host› and ‹port›", options.host,
                          options.port,
                          errno == EACCES ? "that port needs administrator rights"
                                          : "this machine has no such address"));
}

/// Stops the server at SIGTERM or SIGINT. A second signal ends the process at once.
class StopAtSignal {
 public:
  explicit StopAtSignal(httplib::Server& http) {
    ::sem_init(&signalled, 0, 0);
    struct sigaction action{};
    action.sa_handler = [](int) { ::sem_post(&signalled); };
    action.sa_flags = SA_RESETHAND | SA_RESTART;
    for (const int number : {SIGTERM, SIGINT}) ::sigaction(number, &action, nullptr);
    waiter_ = std::jthread([&http] {
      TEMP_FAILURE_RETRY(::sem_wait(&signalled));
      http.wait_until_ready();
      http.stop();
    });
  }
  ~StopAtSignal() { ::sem_post(&signalled); }

 private:
  static inline sem_t signalled;
  std::jthread waiter_;
};

}  // namespace

void serve(const ServerOptions& options, const std::function<Deployment()>& deploy,
           const Listener& listener, const std::function<void(const std::string&)>& announce) {
  const Guard guard(options);
  PacedServer http;
  set_limits(http);
  const int port = take_port(http, options);
  const Deployment deployed = deploy();
  Service service(deployed, options.reading, listener);
  add_refusals(http, guard, deployed.options().spell, listener);
  add_routes(http, service);
  if (!guard.is_loopback()) {
    listener.notice({"unencrypted", Severity::warning,
                     "images and the token cross the network unencrypted. Outside a trusted "
                     "network, put the server behind a proxy that adds HTTPS"});
  }
  const bool ipv6 = options.host.find(':') != std::string::npos;
  const StopAtSignal stop(http);
  announce(fmt::format("http://{}:{}/", ipv6 ? '[' + options.host + ']' : options.host, port));
  const bool stopped = http.listen_after_bind();
  http.decommission();  // Or the signal's thread would wait for it to start.
  if (!stopped) throw Error("the server can accept no more connections");
}

}  // namespace coverset::serve
