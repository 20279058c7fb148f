// The routes, and the server's life. docs/reference/server.md describes them.
#include "server.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "coverset/error.h"
#include "feature_body.h"
#include "files.h"
#include "guard.h"
#include "http_server.h"
#include "refusal.h"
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

Client& client() { return HttpServer::exchange().client; }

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

ImageForm& read_form(const ContentReader& read, const Response& response, FormBody& body) {
  read_body(read, response, [&](std::string_view bytes) {
    client().hold_body(bytes.size());
    body.add(bytes);
  });
  return body.finish();
}

Reply predict(Service& service, const Response& response, const ContentReader& read) {
  if (const std::string& type = HttpServer::exchange().content_type; FormBody::is_meant_by(type)) {
    FormBody body(type);
    return service.answer_images(read_form(read, response, body), client());
  }
  FeatureBody body(service.deployed().predictor().summary());
  read_body(read, response, [&](std::string_view bytes) {
    const std::size_t before = body.memory();
    body.add(bytes);
    client().hold_body(body.memory() - before);
  });
  return service.answer_features(body.finish(), client());
}

void set_picture(Response& response, std::string jpeg, const Refusal& otherwise) {
  if (jpeg.empty()) throw otherwise;
  response.set_content(std::move(jpeg), "image/jpeg");
}

void add_routes(httplib::Server& http, Service& service) {
  // First, since routes are tried in order.
  http.Post("/predict", [&](const Request&, Response& response, const ContentReader& read) {
    Reply reply = predict(service, response, read);
    if (!reply.alarms.empty())
      response.set_header("Coverset-Alarm", fmt::to_string(fmt::join(reply.alarms, ", ")));
    response.set_content(std::move(reply.json), json_type);
  });
  http.Post("/preview", [&](const Request&, Response& response, const ContentReader& read) {
    FormBody body(HttpServer::exchange().content_type);
    set_picture(response, service.preview(read_form(read, response, body), client()),
                {422, "the image cannot be read"});
  });
  http.Get(R"(/support/(\d{1,9}))", [&](const Request& request, Response& response) {
    set_picture(response, service.support_picture(std::stoul(request.matches[1]), client()),
                {404, "there is no picture of that row of the support set"});
  });
  http.Get("/metrics", [&](const Request&, Response& response) {
    response.set_content(service.metrics.text(), "text/plain; version=0.0.4; charset=utf-8");
  });
  http.Get("/health", [&](const Request&, Response& response) {
    // It needs no token, so it names no file.
    if (!service.deployed().can_log())
      throw Refusal(503, "the log cannot be written, so no answer can be given. Check its disk");
    response.set_content("{\"status\": \"ok\"}\n", json_type);
  });
  const auto add_fixed = [&](const char* path, std::string_view text, const char* type) {
    http.Get(path, [=](const Request&, Response& response) {
      response.set_content(text.data(), text.size(), type);
    });
  };
  add_fixed("/about", service.about(), json_type);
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
  const std::size_t length = request.get_header_value_u64("Content-Length");
  if (length > most_body_bytes) throw too_large();
  // cpp-httplib would hold it whole.
  if (!takes_a_body && (length > 0 || request.has_header("Transfer-Encoding")))
    throw Refusal(400, "only /predict and /preview take a body");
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
    } catch (...) {
      // Another library's message might quote the request.
      listener.notice(
          {"failed", Severity::warning, "a request failed, perhaps for lack of memory"});
      set_error(response, 500, "the server failed to answer, perhaps for lack of memory");
    }
  };
  http.set_exception_handler(explain);
  // cpp-httplib catches nothing that these two throw.
  const auto refuses = [&guard, explain](const Request& request, Response& response) {
    try {
      admit(guard, request);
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
  http.set_error_handler([](const Request&, Response& response) {
    if (!response.body.empty()) return;
    if (response.status == 404)
      return set_error(response, 404, "there is no such path. /openapi.json lists them");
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

void serve(const ServerOptions& options, const std::function<Deployment()>& deploy,
           const Listener& listener, const std::function<void(const std::string&)>& announce) {
  const Guard guard(options);
  HttpServer http;
  set_protective_headers(http);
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
  http.run([&] {
    announce(fmt::format("http://{}:{}/", ipv6 ? '[' + options.host + ']' : options.host, port));
  });
}

}  // namespace coverset::serve
