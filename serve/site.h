#pragma once

#include "guard.h"
#include "http_server.h"
#include "refusal.h"

// What the server has whatever its routes: a port, the guards, and refusals as JSON.
namespace coverset::serve {

using httplib::ContentReader;
using httplib::Request;
using httplib::Response;

inline constexpr const char* json_type = "application/json";
inline constexpr const char* html_type = "text/html; charset=utf-8";
inline constexpr const char* css_type = "text/css; charset=utf-8";
inline constexpr const char* script_type = "text/javascript; charset=utf-8";

struct Paths {
  /// They need no token. They hold no data, and a browser must load the page before it has one.
  std::vector<std::string> open;
  std::vector<std::string> posted;  ///< They take POST and a body. The others take GET.
  std::string listed_at = {};
};

class Site {
 public:
  /// Takes the port. The options must outlive it.
  Site(const ServerOptions& options, Paths paths);

  /// Serves the routes of `http`; see `serve`.
  void run(const Speller& spell, const Listener& listener,
           const std::function<void(const std::string& url)>& announce);

  HttpServer http;

 private:
  const ServerOptions& options_;
  Paths paths_;
  Guard guard_;
  int port_ = 0;
};

/// Of the request that this thread is handling.
inline Client& client() { return HttpServer::exchange().client; }

void read_body(const ContentReader& read, const Response& response,
               const std::function<void(std::string_view)>& take);
void set_picture(Response& response, std::string jpeg, const Refusal& otherwise);
/// The text must outlive the server.
void add_fixed(httplib::Server& http, const char* path, std::string_view text, const char* type);

}  // namespace coverset::serve
