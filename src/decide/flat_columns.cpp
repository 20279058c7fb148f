#include "coverset/answers.h"

namespace coverset {
namespace {

using namespace column;

template <class Items, class Name>
std::string joined(const Items& items, const Name& name) {
  std::string text;
  for (const auto& item : items) (text += text.empty() ? "" : "|") += name(item);
  return text;
}

struct Flattener {
  template <class Cells, class Values, class Cell>
  void add(std::string flat_name, const Values& values, const Cell& cell) const {
    Cells cells;
    cells.reserve(values.size());
    for (const auto& value : values) cells.emplace_back(cell(value));
    flat.push_back({std::move(flat_name), std::move(cells)});
  }

  void operator()(const auto& already_flat) const { flat.push_back({name, already_flat}); }

  void operator()(const Labels& labels) const {
    add<Texts>(name, labels, [&](std::int32_t c) { return c < 0 ? "" : classes[c]; });
  }

  void operator()(const Sets& sets) const {
    add<Texts>(name, sets, [&](const LabelSet& set) {
      return joined(set.labels, [&](std::int32_t c) { return std::string_view(classes[c]); });
    });
  }

  void operator()(const Words& words) const {
    add<Texts>(name, words,
               [](const auto& own) { return joined(own, [](auto word) { return word; }); });
  }

  void operator()(const Examples& examples) const {
    add<Texts>(name, examples, [&](const std::vector<Similar>& own) {
      return joined(own, [&](const Similar& one) { return classes[one.label] + ':' + one.id; });
    });
  }

  void operator()(const Places& places) const {
    add<Texts>("slide", places, [](const Tile& tile) { return tile.slide; });
    add<Counts>("x", places, [](const Tile& tile) { return tile.x; });
    add<Counts>("y", places, [](const Tile& tile) { return tile.y; });
    add<Counts>("side", places, [](const Tile& tile) { return tile.side; });
  }

  template <class Number>
  void operator()(const ByClass<Number>& matrix) const {
    for (std::size_t c = 0; c < classes.size(); ++c) {
      Numbers cells(matrix.values->rows());
      for (std::size_t i = 0; i < cells.size(); ++i) cells[i] = (*matrix.values)(i, c);
      flat.push_back({std::string(matrix.prefix) + classes[c], std::move(cells)});
    }
  }

  const std::string& name;
  std::span<const std::string> classes;
  std::vector<FlatColumn>& flat;
};

}  // namespace

std::vector<FlatColumn> flattened(const AnswerColumn& column,
                                  std::span<const std::string> classes) {
  std::vector<FlatColumn> flat;
  std::visit(Flattener{column.name, classes, flat}, column.values);
  return flat;
}

std::vector<FlatColumn> flattened(const AnswerTable& table) {
  std::vector<FlatColumn> flat;
  for (const auto& [name, values] : table.columns)
    std::visit(Flattener{name, table.classes, flat}, values);
  return flat;
}

}  // namespace coverset
