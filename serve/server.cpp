// The routes that answer images and features. docs/reference/server.md describes them.
#include "server.h"

#include <fmt/ranges.h>

#include "feature_body.h"
#include "files.h"
#include "service.h"
#include "site.h"

namespace coverset::serve {
namespace {

/// Hands the bytes to a body's reader, and counts what that then holds.
void add_to(auto& body, std::string_view bytes) {
  const std::size_t before = body.memory();
  body.add(bytes);
  client().hold_body(body.memory() - before);
}

ImageForm& read_form(const ContentReader& read, const Response& response, FormBody& body) {
  read_body(read, response, [&](std::string_view bytes) { add_to(body, bytes); });
  return body.finish();
}

Reply predict(Service& service, const Response& response, const ContentReader& read) {
  const Summary& summary = service.deployed().predictor().summary();
  const std::string& type = HttpServer::exchange().content_type;
  ArrayBody arrays(summary);
  if (FormBody::is_meant_by(type)) {
    FormBody body(type, &arrays);
    ImageForm& form = read_form(read, response, body);
    return arrays.empty() ? service.answer_images(form, client())
                          : service.answer_features(arrays.finish(), client());
  }
  FeatureBody json(summary);
  read_body(read, response, [&](std::string_view bytes) {
    if (arrays.empty() && json.memory() == 0 && ArrayBody::is_meant_by(type, bytes))
      arrays.start("features");
    arrays.empty() ? add_to(json, bytes) : add_to(arrays, bytes);
  });
  return service.answer_features(arrays.empty() ? json.finish() : arrays.finish(), client());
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
  add_fixed(http, "/about", service.about(), json_type);
  add_fixed(http, "/openapi.json", files::openapi_json, json_type);
  add_fixed(http, "/", files::page_html, html_type);
  add_fixed(http, "/page.css", files::page_css, css_type);
  add_fixed(http, "/session.js", files::session_js, script_type);
  add_fixed(http, "/page.js", files::page_js, script_type);
  http.set_logger([&](const Request&, const Response& response) {
    service.metrics.count_reply(response.status);
  });
}

}  // namespace

void serve(const ServerOptions& options, const std::function<Deployment()>& deploy,
           const Listener& listener, const std::function<void(const std::string&)>& announce) {
  Site site(options,
            {.open = {"/", "/page.css", "/session.js", "/page.js", "/health", "/openapi.json"},
             .posted = {"/predict", "/preview"},
             .listed_at = "/openapi.json"});
  const Deployment deployed = deploy();
  Service service(deployed, options.reading, listener);
  add_routes(site.http, service);
  site.run(deployed.options().spell, listener, announce);
}

}  // namespace coverset::serve
