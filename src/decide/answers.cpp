// The columns of every result. To add one, add a line to `answer_table`.
#include "coverset/answers.h"

#include <algorithm>

#include "coverset/options.h"

namespace coverset {
namespace {

template <class Column, class Cell>
Column each_row(std::size_t rows, const Cell& cell) {
  Column cells;
  cells.reserve(rows);
  for (std::size_t i = 0; i < rows; ++i) cells.emplace_back(cell(i));
  return cells;
}

std::vector<double> rates_of_labels(const Prediction& prediction, const SetRule& rule) {
  if (prediction.outcome_of.empty())
    return {rule.alpha.data(), rule.alpha.data() + prediction.p_values.cols()};
  std::vector<double> rates(prediction.p_values.cols(), 1);
  for (std::size_t c = 0; const std::int32_t outcome : prediction.outcome_of)
    rates[outcome] = std::min(rates[outcome], rule.alpha[c++]);
  return rates;
}

}  // namespace

std::string_view decision_name(std::int32_t decision, std::span<const std::string> labels) {
  if (decision == Prediction::review) return review_name;
  return decision == Prediction::no_finding ? "no finding" : std::string_view(labels[decision]);
}

column::Sets present_of(const Prediction& prediction, const SetRule& rule) {
  return each_row<column::Sets>(prediction.size(),
                                [&](std::size_t i) { return prediction.present(i, rule); });
}

column::Labels decisions_of(const Prediction& prediction, const SetRule& rule) {
  LabelSet set;
  return each_row<column::Labels>(prediction.size(), [&](std::size_t i) {
    prediction.list_set(i, rule, set);
    return prediction.decision(i, set);
  });
}

column::Sets sets_of(const Prediction& prediction, const SetRule& rule) {
  return each_row<column::Sets>(prediction.size(),
                                [&](std::size_t i) { return prediction.set(i, rule); });
}

Decided decide(const Prediction& prediction, const SetRule& rule) {
  column::Sets sets = sets_of(prediction, rule);
  auto decisions = each_row<column::Labels>(
      sets.size(), [&](std::size_t i) { return prediction.decision(i, sets[i]); });
  return {std::move(sets), std::move(decisions)};
}

Matrix<std::uint8_t> set_matrix(const column::Sets& sets, std::size_t classes) {
  Matrix<std::uint8_t> matrix(sets.size(), classes);
  for (std::size_t i = 0; i < sets.size(); ++i) {
    for (const std::int32_t c : sets[i].labels) matrix(i, c) = 1;
  }
  return matrix;
}

AnswerTable answer_table(Form form, const Rows& rows, const Prediction& prediction,
                         std::span<const std::string> classes, const SetRule& rule,
                         Repeated repeated, const std::optional<Explanations>& similar,
                         std::optional<Decided> decided) {
  using namespace column;
  using enum Form;
  const std::size_t count = prediction.size();
  AnswerTable table{classes, rates_of_labels(prediction, rule), count};
  const auto add = [&](const char* name, auto values, std::initializer_list<Form> not_in = {}) {
    if (std::ranges::count(not_in, form) == 0) table.columns.push_back({name, std::move(values)});
  };
  if (!decided) decided = decide(prediction, rule);
  Sets sets = std::move(decided->sets);
  table.decisions = std::move(decided->decisions);
  auto sizes = each_row<Counts>(count, [&](std::size_t i) { return std::ssize(sets[i].labels); });
  auto flags = each_row<Words>(count, [&](std::size_t i) { return prediction.flags(i, sets[i]); });
  const auto decision = [&](std::size_t i) { return decision_name(table.decisions[i], classes); };
  const auto repeat = [&](const char* name, Texts cells) {
    cells.resize(count);
    add(name, std::move(cells));
  };

  add(form == npz ? "ids" : "id", each_row<Texts>(count, [&](std::size_t i) { return rows.id(i); }),
      {geojson});
  add("prediction", prediction.findings ? Labels(count, -1) : prediction.best, {geojson});
  add(form == npz ? "sets" : "set", std::move(sets));
  add("size", std::move(sizes), {npz});
  add("flags", std::move(flags));
  if (prediction.least_alpha == 0)
    add("p_values", ByClass<double>{&prediction.p_values, "pvalue_"});
  add("probabilities", ByClass<float>{&prediction.probabilities, "probability_"},
      {csv, geojson, frame});
  add("familiarity", prediction.familiarity, {csv, geojson});
  if (repeated.places) add("place", Places(rows.tiles));
  if (prediction.findings) add("present", present_of(prediction, rule));
  add("decision", each_row<Texts>(count, decision));
  if (repeated.groups) repeat("group", rows.groups);
  if (repeated.sources) repeat("source", rows.sources);
  if (repeated.labels) repeat("label", rows.labels);
  if (similar) add("similar", Examples(*similar));
  return table;
}

}  // namespace coverset
