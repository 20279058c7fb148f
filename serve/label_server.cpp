// The routes of the page for labelling.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <mutex>

#include "coverset/error.h"
#include "files.h"
#include "server.h"
#include "site.h"

namespace coverset::serve {
namespace {

void reply_with(Response& response, nlohmann::json json, const Labelling::Progress& progress) {
  json["cannot_tell"] = progress.cannot_tell;
  json["left"] = progress.left;
  json["classes"] = nlohmann::json::array();
  for (const auto& [name, images, patients, needed] : progress.classes) {
    json["classes"].push_back(
        {{"name", name}, {"images", images}, {"patients", patients}, {"needed", needed}});
  }
  response.set_content(json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace),
                       json_type);
}

struct LabelChange {
  std::size_t row;
  std::string seen;
  std::string label;
};

LabelChange read_change(const ContentReader& read, const Response& response) try {
  constexpr std::size_t most_bytes = 10'000;
  std::string body;
  read_body(read, response, [&](std::string_view bytes) {
    body += bytes;
    if (body.size() > most_bytes) throw Refusal(413, "the label is too long");
  });
  const auto json = nlohmann::json::parse(body);
  return {json.at("row").get_ref<const std::uint64_t&>(), json.at("seen"), json.at("label")};
} catch (const nlohmann::json::exception&) {
  throw Refusal(400, "the body must be JSON with a number `row`, and the texts `seen` and `label`");
}

}  // namespace

void serve_labelling(const ServerOptions& options, const Labelling& table, const Listener& listener,
                     const std::function<void(const std::string&)>& announce) {
  if (options.token.empty())
    throw OptionError("the page shows patients' data, so it needs a token");
  Site site(options, {.open = {"/", "/page.css", "/label.css", "/session.js", "/label.js"},
                      .posted = {"/label"}});
  httplib::Server& http = site.http;
  http.Get("/cases", [&](const Request&, Response& response) {
    client().start_work();
    nlohmann::json cases = nlohmann::json::array();
    for (const auto& [id, label] : table.cases()) cases.push_back({{"id", id}, {"label", label}});
    reply_with(response, {{"cases", cases}, {"cannot_tell_label", cannot_tell_label}},
               table.progress());
  });
  http.Post("/label", [&](const Request&, Response& response, const ContentReader& read) {
    const auto [row, seen, label] = read_change(read, response);
    client().start_work();
    const auto [is_saved, now] = table.set(row, seen, label);
    reply_with(response, {{"saved", is_saved}, {"label", now}}, table.progress());
  });
  std::mutex decoding;  // One at a time bounds the memory.
  http.Get(R"(/picture/(\d{1,9}))", [&](const Request& request, Response& response) {
    client().start_work();
    const std::scoped_lock lock(decoding);
    client().check_wanted();
    set_picture(response, table.picture(std::stoul(request.matches[1])),
                {404, "the image cannot be read"});
  });
  add_fixed(http, "/", files::label_html, html_type);
  add_fixed(http, "/page.css", files::page_css, css_type);
  add_fixed(http, "/label.css", files::label_css, css_type);
  add_fixed(http, "/session.js", files::session_js, script_type);
  add_fixed(http, "/label.js", files::label_js, script_type);
  site.run(as_flag, listener, announce);
}

}  // namespace coverset::serve
