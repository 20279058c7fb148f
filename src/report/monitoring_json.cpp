#include "coverset/report.h"
#include "report/json.h"

namespace coverset {

std::string json_of(const Monitoring& result, const Summary& summary) {
  using report::Json;
  const auto moment = [](const Moment& own) {
    return Json{{"row", own.row + 1}, {"time", time_text(own.time)}};
  };
  const auto counts = [](const Period& own) {
    return Json{{"rows", own.rows}, {"reviewed", own.reviewed}, {"unusual", own.least_familiar}};
  };
  const Period total = result.total();
  Json json{{"alarm", result.alarm()}};
  json.update(counts(total));
  json["first"] = time_text(result.first.time);
  json["last"] = time_text(total.last.time);
  Json& shift = json["shift"] = Json();
  if (result.evidence) {
    shift = {{"alarm", result.shift.has_value()},
             {"counted", result.counted},
             {"evidence", *result.evidence},
             {"threshold", 1 / lasting_shift_level},
             {"began", result.shift ? moment(result.shift->began) : Json()},
             {"noticed", result.shift ? moment(result.shift->noticed) : Json()},
             {"label",
              result.shift && !result.shift->label.empty() ? Json(result.shift->label) : Json()},
             {"least_familiar", result.shift.value_or(LastingShift()).least_familiar}};
  }
  json["mix"] = report::mix_json(result.mix);
  Json& errors = json["max_error"] = Json();
  if (const auto& found = result.errors) {
    errors = {{"alarm", found->alarm},
              {"bound", found->bound},
              {"answered", found->rows},
              {"wrong", found->wrong},
              {"share", found->share}};
  }
  json["labels_representative"] = result.has_labels ? Json(!result.chosen_labels) : Json();
  json["audited"] = result.audited;
  json["labelled"] = result.coverage.rows;
  json["coverage"] = result.coverage.coverage;
  json.update(report::unknown_labels_json(result.unknown));
  json["shortfalls"] = report::shortfalls_json(result.shortfalls);
  json["by_class"] = json["by_prediction"] = Json::object();
  for (std::size_t c = 0; c < result.by_class.size(); ++c) {
    const Coverage& own = result.by_class[c];
    if (own.rows == 0) continue;
    json["by_class"][summary.classes[c]] = {{"rows", own.rows},
                                            {"groups", own.groups},
                                            {"coverage", own.coverage},
                                            {"coverage_interval", report::ends_of(own.interval)}};
  }
  for (std::size_t c = 0; const Period& own : result.by_label)
    json["by_prediction"][summary.labels()[c++]] = counts(own);
  for (const Period& period : result.periods) {
    Json own{{"until", time_text(period.last.time)}};
    own.update(counts(period));
    own.update({{"labelled", period.labelled},
                {"covered", period.covered},
                {"evidence", period.evidence}});
    json["periods"].push_back(std::move(own));
  }
  return report::text_of(json);
}

}  // namespace coverset
