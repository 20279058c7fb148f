#include "service.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "coverset/error.h"
#include "coverset/threads.h"
#include "refusal.h"

namespace coverset::serve {
namespace {

void work_for(Client& client, const std::function<void()>& work) {
  client.start_work();
  run_supervised(0, [&] { client.check_wanted(); }, work);
}

void work_in_turn(Turns& turns, std::size_t size, Client& client,
                  const std::function<void()>& work) {
  client.await_turn();
  turns.run(
      size, [&] { client.check_wanted(); },
      [&] {
        client.check_wanted();
        work_for(client, work);
      });
}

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
    : metrics(deployed.predictor().summary()),
      deployed_(std::move(deployed)),
      reading_(std::move(reading)),
      image_turns_(ThreadLimit::current()),
      feature_turns_(ThreadLimit::current()) {
  reading_.keep_encoder = true;
  const Summary& summary = deployed_.predictor().summary();
  const std::string obstacle = open_encoder(deployed_, reading_);
  if (!obstacle.empty()) {
    listener.notice({"no-images", summary.encoder ? Severity::warning : Severity::note,
                     fmt::format("the server takes only {}, and no images: {}",
                                 name_of(summary.content), obstacle)});
  }
  std::vector<std::string> cautions = deployed_.cautions();
  for (std::string& text : cautions) {
    listener.notice({"caution", Severity::warning, text});
    text = spelled(text, deployed_.options().spell);
  }
  std::vector<std::string> sources;
  for (const SourceSummary& source : summary.sources) {
    if (reading_.given.source.empty()) sources.push_back(source.name);
  }
  using Json = nlohmann::ordered_json;
  about_ = Json{{"classes", summary.labels()},
                {"findings", !summary.findings.empty()},
                {"guarantee", describe_guarantee(summary, deployed_.alpha())},
                {"costs", describe_costs(summary)},
                {"limits", describe_limits(summary)},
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

Reply Service::answer(Data& data) {
  const auto start = std::chrono::steady_clock::now();
  if (deployed_.predictor().summary().options.per == Per::slide)
    data.given.slide_ids = data.given.groups;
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

Reply Service::answer_features(Dataset body, Client& client) {
  Rows& rows = body.rows;
  Data data{.input = Array{rows.values, body.schema.origin},
            .given = {.groups = std::move(rows.groups),
                      .sources = std::move(rows.sources),
                      .source = reading_.given.source,
                      .ids = std::move(rows.ids)}};
  Reply reply;
  const auto work = [&] { reply = answer(data); };
  // A few rows take less time than handing on a turn does.
  constexpr std::size_t few_rows = 16;
  const std::size_t count = rows.values.rows();
  count <= few_rows ? work_for(client, work) : work_in_turn(feature_turns_, count, client, work);
  return reply;
}

/// In pixels, where encoding an image counts as much as decoding a large one.
std::size_t Service::size_of(const ImageList& images) const {
  constexpr std::size_t encoding = 5'000'000;
  std::size_t pixels = 0;
  std::size_t frames = 0;
  for (const Survey& survey : images.surveys) {
    const std::size_t own =
        reading_.images.frame == "all" ? std::max<std::size_t>(survey.frames, 1) : 1;
    pixels += own * survey.pixels;
    frames += own;
  }
  if (pixels <= most_pixels) return pixels + frames * encoding;
  throw Refusal(
      413,
      fmt::format(
          "the request's images have {} pixels, which passes the limit of {}. Send them in parts",
          pixels, most_pixels));
}

Reply Service::answer_images(ImageForm& form, Client& client) {
  const std::size_t files = form.files.size();
  Data data = reading_;
  data.given.groups = for_each_file(std::move(form.groups), files, "group");
  data.given.sources = for_each_file(std::move(form.sources), files, "source");
  const std::size_t size = size_of(data.input.emplace<ImageList>(form.files.images()));
  Reply reply;
  work_in_turn(image_turns_, size, client, [&] { reply = answer(data); });
  return reply;
}

std::string Service::preview(ImageForm& form, Client& client) {
  std::string jpeg;
  work_in_turn(image_turns_, form.files.images().surveys[0].pixels, client,
               [&] { jpeg = form.files.thumbnail(); });
  return jpeg;
}

std::string Service::support_picture(std::size_t row, Client& client) {
  std::string jpeg;
  work_in_turn(image_turns_, 0, client, [&] { jpeg = deployed_.support_picture(row); });
  return jpeg;
}

}  // namespace coverset::serve
