#include "evaluation/cases.h"

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "data/findings.h"

namespace coverset {
namespace {

std::string key_of(const Case& one) {
  const std::array<std::int16_t, 4> numbers{
      static_cast<std::int16_t>(one.own_class), static_cast<std::int16_t>(one.decision),
      static_cast<std::int16_t>(one.size),
      static_cast<std::int16_t>((one.is_covered ? 1 : 0) + (one.is_best_right ? 2 : 0) +
                                (one.ruled_all_out ? 4 : 0))};
  std::string key(reinterpret_cast<const char*>(numbers.data()), sizeof numbers);
  for (const auto [mark, is_kept, is_called_present] : one.findings)
    key += static_cast<char>(4 * mark + (is_kept ? 1 : 0) + (is_called_present ? 2 : 0));
  return key;
}

void add_findings(std::span<const float> marks, std::span<const double> p_values,
                  const SetRule& rule, Case& one) {
  one.truth = Prediction::no_finding;
  one.is_covered = true;
  one.is_best_right = false;
  for (std::size_t k = 0, absence = marks.size(); k < marks.size(); ++k, ++absence) {
    const bool is_kept = kept(p_values[k], rule.alpha[k]);
    one.findings.push_back({static_cast<std::int8_t>(marks[k]), is_kept,
                            !kept(p_values[absence], rule.alpha[absence])});
    if (marks[k] != mark::present) continue;
    one.truth = 0;
    one.is_covered &= is_kept;
  }
}

}  // namespace

std::uint32_t Cases::number_of(std::string_view group) {
  if (group.empty()) {
    last_group_.clear();
    return groups_++;
  }
  if (group == last_group_) return group_of_row.back();
  last_group_ = group;
  const auto [found, is_new] = group_numbers_.try_emplace(group_key(group), groups_);
  groups_ += is_new ? 1 : 0;
  return found->second;
}

void Cases::add(std::string_view group, const Prediction& prediction, std::size_t row,
                std::int32_t own_class, std::span<const float> marks) {
  prediction.list_set(row, rule_, set_);
  const std::int32_t truth = summary_.outcomes.of(own_class);
  Case one{.own_class = own_class,
           .truth = truth,
           .decision = prediction.decision(row, set_),
           .size = static_cast<std::int32_t>(set_.labels.size()),
           .is_covered = std::ranges::count(set_.labels, truth) > 0,
           .is_best_right = prediction.best[row] == truth,
           .ruled_all_out = set_.ruled_all_out};
  if (prediction.findings) add_findings(marks, prediction.class_p_values.row(row), rule_, one);
  const auto [found, is_new] = kind_numbers_.try_emplace(key_of(one), kinds.size());
  if (is_new) kinds.push_back(std::move(one));
  kind_of_row.push_back(found->second);
  group_of_row.push_back(number_of(group));
}

RowNumbers Cases::by_group() const {
  RowNumbers starts(groups_ + 1);
  for (const std::uint32_t group : group_of_row) ++starts[group + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  RowNumbers rows(size());
  for (std::uint32_t i = 0; i < size(); ++i) rows[starts[group_of_row[i]]++] = i;
  return rows;
}

Sample::Sample(const Cases& cases, std::span<const std::uint32_t> rows) {
  std::unordered_map<std::u32string, double> groups_with;
  std::vector<double> alone(cases.kinds.size());  // Most groups, which need no hashing.
  std::u32string kinds;
  for (std::size_t k = 0; k < rows.size(); ++k) {
    const bool is_last =
        k + 1 == rows.size() || cases.group_of_row[rows[k + 1]] != cases.group_of_row[rows[k]];
    if (is_last && kinds.empty()) {
      ++alone[cases.kind_of_row[rows[k]]];
      continue;
    }
    kinds += static_cast<char32_t>(cases.kind_of_row[rows[k]]);
    if (!is_last) continue;
    std::ranges::sort(kinds);
    ++groups_with[kinds];
    kinds.clear();
  }
  for (std::size_t kind = 0; kind < alone.size(); ++kind) {
    if (alone[kind] > 0) profiles_.push_back({{{&cases.kinds[kind], 1}}, alone[kind]});
  }
  for (const auto& [own, groups] : groups_with) {
    std::vector<Cell>& cells = profiles_.emplace_back(std::vector<Cell>(), groups).first;
    for (const char32_t kind : own) {
      if (cells.empty() || cells.back().kind != &cases.kinds[kind])
        cells.push_back({&cases.kinds[kind], 0});
      ++cells.back().rows;
    }
  }
}

Rate Sample::error_by_group() const {
  ShareSums error;
  for (const auto& [cells, groups] : profiles_) {
    double rows = 0;
    double answered = 0;
    double wrong = 0;
    for (const Cell& cell : cells) {
      rows += cell.rows;
      answered += cell.kind->is_answered() ? cell.rows : 0;
      wrong += cell.kind->is_wrong() ? cell.rows : 0;
    }
    if (answered > 0) error.add(answered / rows, wrong / rows, groups);
  }
  return error.rate();
}

}  // namespace coverset
