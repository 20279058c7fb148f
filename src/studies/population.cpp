// Checks a task's rows and finds their groups. bin_draws.cpp draws from them.
#include "studies/population.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/fail.h"
#include "base/text.h"
#include "base/vectors.h"
#include "coverset/predictor.h"
#include "data/classes.h"
#include "data/provenance.h"
#include "data/rows.h"
#include "fitting/support.h"
#include "grouping/sketches.h"
#include "grouping/unnamed_patients.h"

namespace coverset {
namespace {

/// Past this, comparing every pair of rows is slow, and a support seldom meets a test row's twin.
constexpr std::size_t most_rows_for_near_copies = 20'000;

void check_same_kind(const Schema& test, const Schema& labelled) {
  check_encoder(test.origin, test.encoder, labelled.encoder, labelled.origin);
  if (test.content != labelled.content || test.width != labelled.width) {
    fail("{}: it holds {} of width {}, and {} holds {} of width {}", test.origin,
         name_of(test.content), test.width, labelled.origin, name_of(labelled.content),
         labelled.width);
  }
  check_provenance(test, labelled.provenance, labelled.origin);
  if (test.content != Content::features && !test.classes.empty() &&
      !std::ranges::equal(test.classes, labelled.classes, {}, folded, folded)) {
    fail("{}: its columns are {}, and those of {} are {}", test.origin, listed(test.classes),
         labelled.origin, listed(labelled.classes));
  }
}

std::vector<std::int32_t> checked_labels(const Dataset& data,
                                         std::span<const std::string> classes) {
  check_shape(data.schema, data.rows);
  if (data.rows.size() == 0) fail("{}: it has no rows", data.schema.origin);
  auto labels = label_indices(data.schema, data.rows, classes);
  check_every_row(data.schema, data.rows);
  return labels;
}

double effective_number(const std::map<std::int32_t, double>& group_weights) {
  double sum = 0;
  double squares = 0;
  for (const auto& [group, weight] : group_weights) {
    sum += weight;
    squares += weight * weight;
  }
  return sum * sum / squares;
}

}  // namespace

TestPart::TestPart(Dataset rows, std::vector<std::int32_t> row_labels,
                   std::vector<double> row_weights, std::span<const std::int32_t> row_groups,
                   std::size_t classes)
    : dataset(std::move(rows)), labels(std::move(row_labels)), weights(std::move(row_weights)) {
  std::map<std::int32_t, double> overall;
  std::vector<std::map<std::int32_t, double>> by_class(classes);
  for (std::size_t i = 0; i < labels.size(); ++i) {
    overall[row_groups[i]] += weights[i];
    by_class[labels[i]][row_groups[i]] += weights[i];
  }
  groups = effective_number(overall);
  std::ranges::transform(by_class, std::back_inserter(class_groups), effective_number);
}

Capacity::Capacity(std::span<const std::string> classes, std::span<const std::int32_t> labels,
                   std::span<const std::int32_t> groups, bool sets_test_aside) {
  std::vector<std::size_t> rows(classes.size());
  for (const std::int32_t label : labels) ++rows[label];
  std::vector<std::size_t> most = rows;
  if (sets_test_aside) {
    // A class can be tested if one of its groups can go and still leave enough of every class.
    std::map<std::pair<std::int32_t, std::int32_t>, std::size_t> cells;
    for (std::size_t i = 0; i < labels.size(); ++i) ++cells[{groups[i], labels[i]}];
    std::map<std::int32_t, std::size_t> left_without;
    for (const auto& [cell, size] : cells) {
      std::size_t& left = left_without.try_emplace(cell.first, labels.size()).first->second;
      left = std::min(left, rows[cell.second] - size);
    }
    std::ranges::fill(most, 0);
    for (const auto& [cell, size] : cells) {
      most[cell.second] = std::max(most[cell.second], left_without[cell.first]);
    }
  }
  const std::size_t c = std::ranges::min(
      every_index(classes.size()), {}, [&](std::size_t k) { return std::pair(most[k], rows[k]); });
  shots = most[c];
  class_rows = rows[c];
  cause = fmt::format("the class '{}' has {} row{}", classes[c], rows[c], rows[c] == 1 ? "" : "s");
  if (shots + 1 == rows[c]) cause += ", and one must be left to test";
  if (shots + 1 < rows[c]) cause += ", and a whole group of them must be left to test";
}

Population::Population(Task task, bool ignore_groups) {
  auto& [schema, rows] = task.labelled;
  schema.classes = class_names(schema, rows);
  std::vector<std::int32_t> labels = checked_labels(task.labelled, schema.classes);
  if (schema.classes.size() < 2) {
    fail("{}: it has only one class, '{}'; a comparison needs at least two", schema.origin,
         schema.classes[0]);
  }
  const std::size_t own_rows = rows.size();
  if (!ignore_groups) check_names_for_patients(schema, rows);
  Rows all{.values = std::move(rows.values),
           .groups = std::move(rows.groups),
           .copy_of = std::move(rows.copy_of)};
  if (task.test) {
    check_same_kind(task.test->schema, schema);
    std::ranges::copy(checked_labels(*task.test, schema.classes), std::back_inserter(labels));
    all.values = stacked(all.values, task.test->rows.values);
    all.groups.resize(own_rows);
    std::ranges::copy(task.test->rows.groups, std::back_inserter(all.groups));
  }
  if (ignore_groups) all.groups.clear();

  std::vector<std::size_t> order = random_order(all, labels, 0);
  const auto features =
      schema.content == Content::features ? all.values.view() : MatrixView<float>{};
  const Matrix<float> sketches = Sketches::of(features, schema.blocks);
  const Grouping grouping =
      find_groups({all.groups, all.copy_of, {}, labels, features, sketches, schema.blocks}, order,
                  all.size() <= most_rows_for_near_copies ? Copies::near : Copies::exact);

  const auto test_groups = std::span(grouping.of_row).subspan(own_rows);
  const std::set<std::int32_t> tested(test_groups.begin(), test_groups.end());
  std::erase_if(order, [&](std::size_t i) { return tested.contains(grouping.of_row[i]); });
  if (task.test) {
    const std::string shared =
        fmt::format("{}: {} of its {} rows are in {}, or share a group with a row there",
                    schema.origin, own_rows - order.size(), own_rows, task.test->schema.origin);
    if (order.empty()) fail("{}", shared);
    if (order.size() < own_rows) warnings.push_back(shared + ". They are never drawn");
    fixed_test_ = std::make_shared<TestPart>(
        std::move(*task.test), std::vector(labels.begin() + std::ssize(rows.labels), labels.end()),
        std::vector(test_groups.size(), 1 / static_cast<double>(test_groups.size())), test_groups,
        schema.classes.size());
  }

  data_ = {std::move(schema), {.values = pick(all.values, order)}};
  std::map<std::int32_t, std::int32_t> numbers;
  for (const std::size_t i : order) {
    labels_.push_back(labels[i]);
    groups_.push_back(numbers.try_emplace(grouping.of_row[i], numbers.size()).first->second);
    data_.rows.labels.push_back(data_.schema.classes[labels[i]]);
    data_.rows.groups.push_back(std::to_string(groups_.back()));
  }
  group_count_ = numbers.size();
  order_ = std::move(order);
}

Population::Population(const Population& first, Task task) : Population(first) {
  auto& [schema, rows] = task.labelled;
  schema.classes = data_.schema.classes;
  checked_labels(task.labelled, schema.classes);
  if (task.test) {
    check_same_kind(task.test->schema, schema);
    checked_labels(*task.test, schema.classes);
    auto test = std::make_shared<TestPart>(*fixed_test_);
    test->dataset = std::move(*task.test);
    fixed_test_ = std::move(test);
  }
  data_.schema = std::move(schema);
  data_.rows.values = pick(rows.values, order_);
  warnings.clear();
}

}  // namespace coverset
