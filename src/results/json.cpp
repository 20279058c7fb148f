#include <fmt/compile.h>
#include <oneapi/tbb/parallel_for.h>

#include <array>
#include <cmath>
#include <ranges>

#include "results/json_list.h"

namespace coverset {
namespace {

/// Writes rows as text directly, since making a Json of each takes longer than predicting it.
class JsonRows {
 public:
  JsonRows(const AnswerTable& answers, std::string& text) : answers_(answers), text_(text) {}

  void add_row(std::size_t i) {
    for (char before = '{'; const AnswerColumn& one : answers_.columns) {
      text_ += std::exchange(before, ',');
      std::visit([&](const auto& cells) { add_cell(one.name, cells, i); }, one.values);
    }
    text_ += '}';
  }

 private:
  void add(std::string_view word) { add_quoted(text_, word); }
  void add(std::integral auto count) { text_ += fmt::format_int(count).c_str(); }

  void add(double number) {
    if (!std::isfinite(number)) {
      text_ += "null";
      return;
    }
    std::array<char, 32> digits{};
    const std::string_view own(digits.data(),
                               fmt::format_to(digits.data(), FMT_COMPILE("{}"), number));
    text_ += own;
    if (number == std::trunc(number) && own.find('e') == own.npos) text_ += ".0";
  }

  void add(const Similar& similar) {
    add_pair("label", answers_.classes[similar.label], "{");
    add_pair("id", similar.id, ",");
    add_pair("row", similar.row, ",");
    add_pair("similarity", similar.similarity, ",");
    text_ += '}';
  }

  void add_key(std::string_view key) { ((text_ += '"') += key) += "\":"; }

  void add_pair(std::string_view key, const auto& value, std::string_view before = "") {
    text_ += before;
    add_key(key);
    add(value);
  }

  void add_list(std::string_view key, auto&& items) {
    add_key(key);
    text_ += '[';
    for (bool is_first = true; const auto& item : items) {
      if (!std::exchange(is_first, false)) text_ += ',';
      add(item);
    }
    text_ += ']';
  }

  void add_cell(std::string_view key, const auto& cells, std::size_t i) {
    add_pair(key, cells.at(i));
  }
  void add_cell(std::string_view key, const column::Labels& labels, std::size_t i) {
    if (labels[i] >= 0) return add_pair(key, answers_.classes[labels[i]]);
    add_key(key);
    text_ += "null";
  }
  void add_cell(std::string_view key, const column::Sets& sets, std::size_t i) {
    const auto name = [&](std::int32_t c) { return std::string_view(answers_.classes[c]); };
    add_list(key, sets[i].labels | std::views::transform(name));
  }
  void add_cell(std::string_view key, const column::Words& words, std::size_t i) {
    add_list(key, words[i]);
  }
  void add_cell(std::string_view key, const column::Examples& examples, std::size_t i) {
    add_list(key, examples[i]);
  }
  void add_cell(std::string_view /*key*/, const column::Places& places, std::size_t i) {
    add_pair("slide", places[i].slide);
    add_pair("x", places[i].x, ",");
    add_pair("y", places[i].y, ",");
    add_pair("side", places[i].side, ",");
  }
  template <class Number>
  void add_cell(std::string_view key, const column::ByClass<Number>& matrix, std::size_t i) {
    add_list(key, matrix.values->row(i));
  }

  const AnswerTable& answers_;
  std::string& text_;
};

std::string opening_of(const AnswerTable& heading) {
  return R"({"classes": )" + text_of(heading.classes) + R"(, "alpha": )" + text_of(heading.alpha) +
         R"(, "rows": [)";
}

class JsonResults final : public JsonList {
 public:
  JsonResults(const std::filesystem::path& path, const AnswerTable& heading)
      : JsonList(path, opening_of(heading)) {}

  void write(const AnswerTable& answers) override {
    std::string text;
    JsonRows rows(answers, text);
    for (std::size_t i = 0; i < answers.rows; ++i, text.clear()) {
      rows.add_row(i);
      add(text);
    }
  }
};

}  // namespace

Writer open_json(const std::filesystem::path& path, const AnswerTable& heading) {
  return std::make_unique<JsonResults>(path, heading);
}

std::string results_json(const AnswerTable& answers) {
  constexpr std::size_t part_rows = 256;
  std::vector<std::string> parts((answers.rows + part_rows - 1) / part_rows);
  tbb::parallel_for(std::size_t{0}, parts.size(), [&](std::size_t k) {
    JsonRows rows(answers, parts[k]);
    for (std::size_t i = k * part_rows; i < std::min((k + 1) * part_rows, answers.rows); ++i) {
      parts[k] += before_item(i);
      rows.add_row(i);
    }
  });
  std::string text = opening_of(answers);
  for (const std::string& part : parts) text += part;
  text += list_end;
  return text;
}

}  // namespace coverset
