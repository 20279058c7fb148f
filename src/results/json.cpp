#include "base/overloaded.h"
#include "results/json_list.h"

namespace coverset {
namespace {

Json row_of(const AnswerTable& answers, std::size_t i) {
  Json row;
  for (const AnswerColumn& one : answers.columns) {
    const std::string& name = one.name;
    std::visit(Overloaded{[&](const auto& cells) { row[name] = cells.at(i); },
                          [&](const column::Labels& labels) {
                            row[name] = labels[i] < 0 ? Json() : Json(answers.classes[labels[i]]);
                          },
                          [&](const column::Sets& sets) {
                            Json& set = row[name] = Json::array();
                            for (const std::int32_t c : sets[i].labels)
                              set.push_back(answers.classes[c]);
                          },
                          [&](const column::Examples& examples) {
                            Json& list = row[name] = Json::array();
                            for (const Similar& similar : examples[i]) {
                              list.push_back({{"label", answers.classes[similar.label]},
                                              {"id", similar.id},
                                              {"row", similar.row},
                                              {"similarity", similar.similarity}});
                            }
                          },
                          [&](const column::Places& places) {
                            const auto& [slide, x, y, side] = places[i];
                            row.update({{"slide", slide}, {"x", x}, {"y", y}, {"side", side}});
                          },
                          [&]<class Number>(const column::ByClass<Number>& matrix) {
                            row[name] = matrix.values->row(i);
                          }},
               one.values);
  }
  return row;
}

std::string opening_of(const AnswerTable& heading) {
  return R"({"classes": )" + text_of(heading.classes) + R"(, "alpha": )" + text_of(heading.alpha) +
         R"(, "rows": [)";
}

class JsonResults final : public JsonList {
 public:
  JsonResults(const std::filesystem::path& path, const AnswerTable& heading)
      : JsonList(path, opening_of(heading)) {}

  void write(const AnswerTable& answers) override {
    for (std::size_t i = 0; i < answers.rows; ++i) add(row_of(answers, i));
  }
};

}  // namespace

Writer open_json(const std::filesystem::path& path, const AnswerTable& heading) {
  return std::make_unique<JsonResults>(path, heading);
}

std::string results_json(const AnswerTable& answers) {
  std::string text = opening_of(answers);
  for (std::size_t i = 0; i < answers.rows; ++i) text += list_item(i, row_of(answers, i));
  return text += list_end;
}

}  // namespace coverset
