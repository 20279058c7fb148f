#include "service.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "coverset/error.h"
#include "coverset/threads.h"
#include "feature_body.h"
#include "refusal.h"

namespace coverset::serve {
namespace {

class Turn {
 public:
  explicit Turn(std::counting_semaphore<>& turns) : turns_(turns) { turns_.acquire(); }
  ~Turn() { turns_.release(); }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

 private:
  std::counting_semaphore<>& turns_;
};

std::vector<std::string> for_each_file(std::vector<std::string> names, std::size_t files,
                                       std::string_view field) {
  if (names.size() == 1) names.resize(files, std::string(names[0]));
  if (names.empty() || names.size() == files) return names;
  throw Refusal(400,
                fmt::format("the request has {} images and {} of `{}`. Give one for all, or one "
                            "for each",
                            files, names.size(), field));
}

/// Why the predictor takes no images, if it does not.
std::string open_encoder(const Deployment& deployed, Data data) {
  const Summary& summary = deployed.predictor().summary();
  constexpr std::size_t side = 32;
  Pixels noise{side, side, 3, 8, std::vector<std::byte>(3 * side * side)};
  for (std::size_t k = 0; std::byte& value : noise.bytes) value = static_cast<std::byte>(37 * k++);
  data.input = std::vector{noise};
  data.given = {.groups = {"0"}, .slide_ids = {"0"}, .source = "any"};
  if (summary.content != Content::features || (!summary.encoder && data.encoders.empty()))
    return "it was not fitted on images";
  try {
    deployed.answer_piece(data);
    return {};
  } catch (const Error& error) {
    if (!data.encoders.empty() || data.device != Device::cpu) throw;
    return error.what();
  }
}

}  // namespace

Service::Service(Deployment deployed, Data reading, const Listener& listener)
    : deployed_(std::move(deployed)),
      reading_(std::move(reading)),
      decoders_(static_cast<std::ptrdiff_t>(ThreadLimit::current())) {
  reading_.keep_encoder = true;
  const Summary& summary = deployed_.predictor().summary();
  const std::string obstacle = open_encoder(deployed_, reading_);
  if (!obstacle.empty()) {
    listener.notice({"no-images", summary.encoder ? Severity::warning : Severity::note,
                     fmt::format("the server takes only {}, and no images: {}",
                                 name_of(summary.content), obstacle)});
  }
  std::vector<std::string> cautions =
      describe_cautions(summary, {.smooth = deployed_.options().smooth}, deployed_.alpha());
  for (std::string& text : cautions) {
    listener.notice({"caution", Severity::warning, text});
    text = spelled(text, deployed_.options().spell);
  }
  std::vector<std::string> sources;
  for (const SourceSummary& source : summary.sources) {
    if (reading_.given.source.empty()) sources.push_back(source.name);
  }
  using Json = nlohmann::ordered_json;
  const auto bound = describe_acceptance(summary);
  about_ = Json{{"classes", summary.labels()},
                {"findings", !summary.findings.empty()},
                {"guarantee", describe_guarantee(summary, deployed_.alpha()) +
                                  (bound ? ' ' + spelled(*bound, deployed_.options().spell) : "")},
                {"cautions", cautions},
                {"sources", sources},
                {"per", summary.options.per ? Json(name_of(*summary.options.per)) : Json()},
                {"content", name_of(summary.content)},
                {"width", summary.width},
                {"takes_images", obstacle.empty()},
                {"has_pictures", !deployed_.support_picture(0).empty()},
                {"logs", !deployed_.options().log.empty()}}
               .dump(2, ' ', false, Json::error_handler_t::replace);
}

Reply Service::answer(const Data& data) {
  const auto start = std::chrono::steady_clock::now();
  Reply reply;
  // Throwing here also keeps the request's other rows out of the log.
  const Listener listener{[&](const Notice& notice) {
    if (notice.severity == Severity::error) throw InputError(notice.text);
    if (notice.severity == Severity::alarm) reply.alarms.push_back(notice.code);
  }};
  const Answers answers = deployed_.answer(data, listener);
  const AnswerTable table = deployed_.table(answers, Form::json);
  reply.json = results_json(table);
  // One row's flag says as much.
  if (table.rows == 1) reply.alarms.clear();
  for (const std::string& code : reply.alarms) metrics.count_alarm(code);
  metrics.count_answers(
      table, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  return reply;
}

Reply Service::answer_features(std::string_view body) {
  auto [schema, rows] = parse_feature_body(body, deployed_.predictor().summary().content);
  Data data{.input = Array{rows.values, schema.origin},
            .given = {.groups = std::move(rows.groups),
                      .sources = std::move(rows.sources),
                      .source = reading_.given.source,
                      .ids = std::move(rows.ids)}};
  if (deployed_.predictor().summary().options.per == Per::slide)
    data.given.slide_ids = data.given.groups;
  return answer(data);
}

Reply Service::answer_images(ImageForm& form) {
  const std::size_t files = form.files.size();
  const Turn turn(decoders_);
  Data data = reading_;
  data.input = form.files.images();
  Given& given = data.given;
  given.groups = for_each_file(std::move(form.groups), files, "group");
  given.sources = for_each_file(std::move(form.sources), files, "source");
  if (deployed_.predictor().summary().options.per == Per::slide) given.slide_ids = given.groups;
  return answer(data);
}

std::string Service::preview(ImageForm& form) {
  const Turn turn(decoders_);
  return form.files.thumbnail();
}

}  // namespace coverset::serve
