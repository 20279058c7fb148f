// A slide's tiles as QuPath reads them: a detection for each, classified by its set.
#include <algorithm>
#include <array>

#include "base/fail.h"
#include "base/overloaded.h"
#include "results/json_list.h"

namespace coverset {
namespace {

using Colour = std::array<int, 3>;

/// Okabe and Ito's colours for one-label sets, and greys for the tiles that need a closer look.
Colour colour_of(const LabelSet& set) {
  static constexpr auto colours = std::to_array<Colour>({{0, 114, 178},
                                                         {230, 159, 0},
                                                         {0, 158, 115},
                                                         {204, 121, 167},
                                                         {86, 180, 233},
                                                         {213, 94, 0},
                                                         {240, 228, 66}});
  if (set.labels.empty()) return {0, 0, 0};
  if (set.labels.size() > 1) return {150, 150, 150};
  const auto label = static_cast<std::size_t>(set.labels[0]);
  Colour colour = colours[label % colours.size()];
  for (int& channel : colour) channel /= 1 + static_cast<int>(label / colours.size() % 3);
  return colour;
}

template <class Column>
bool is(const AnswerColumn& one) {
  return std::holds_alternative<Column>(one.values);
}

/// The first set classifies a detection, and flags name it. QuPath shows other numbers as
/// measurements, and other text as metadata.
void add_properties(const AnswerColumn& one, const FlatColumn& flat,
                    std::vector<Json>& properties) {
  for (std::size_t i = 0; i < properties.size(); ++i) {
    Json& own = properties[i];
    const Overloaded add{[&](auto number) { own["measurements"][flat.name] = number; },
                         [&](const std::string& text) {
                           if (const auto* const sets = std::get_if<column::Sets>(&one.values);
                               sets && !own.contains("classification")) {
                             own["classification"] = {{"name", text.empty() ? "(empty set)" : text},
                                                      {"color", colour_of((*sets)[i])}};
                           } else if (!text.empty()) {
                             (is<column::Words>(one) ? own["name"] : own["metadata"][flat.name]) =
                                 text;
                           }
                         }};
    std::visit([&](const auto& cells) { add(cells[i]); }, flat.cells);
  }
}

class GeoJsonResults final : public JsonList {
 public:
  explicit GeoJsonResults(const std::filesystem::path& path)
      : JsonList(path, R"({"type": "FeatureCollection", "features": [)") {}

  void write(const AnswerTable& answers) override {
    std::vector<Json> properties(answers.rows, {{"objectType", "detection"}});
    column::Places places;
    for (const AnswerColumn& one : answers.columns) {
      if (is<column::Places>(one)) {
        places = std::get<column::Places>(one.values);
      } else {
        for (const FlatColumn& flat : flattened(one, answers.classes))
          add_properties(one, flat, properties);
      }
    }
    for (std::size_t i = 0; const Tile& tile : places) {
      check(tile);
      const std::int64_t x = tile.x;
      const std::int64_t y = tile.y;
      const std::int64_t side = tile.side;
      const Json ring{{x, y}, {x + side, y}, {x + side, y + side}, {x, y + side}, {x, y}};
      add(text_of({{"type", "Feature"},
                   {"geometry", {{"type", "Polygon"}, {"coordinates", Json::array({ring})}}},
                   {"properties", std::move(properties.at(i++))}}));
    }
  }

 private:
  void check(const Tile& tile) {
    if (!slide_) slide_ = tile.slide;
    if (tile.slide != *slide_) {
      fail(
          "{}: it can hold one slide, and the input has {:?} and {:?}. Predict them one at a time, "
          "or write a .csv",
          path_.string(), *slide_, tile.slide);
    }
    if (tile.side <= 0)
      fail("{}: it does not say how large its tiles are. Give ‹tile=PIXELS›", tile.slide);
  }

  std::optional<std::string> slide_;
};

}  // namespace

Writer open_geojson(const std::filesystem::path& path, const AnswerTable& heading) {
  if (std::ranges::none_of(heading.columns, is<column::Places>)) {
    fail(
        "{}: GeoJSON needs positions on a slide, which only slides and .h5 files with `coords` "
        "have. To tile a plain image, give ‹slides=always›. STAMP's `coords` are not pixels, so "
        "give ‹tile›, in pixels of the full resolution",
        path.string());
  }
  return std::make_unique<GeoJsonResults>(path);
}

}  // namespace coverset
