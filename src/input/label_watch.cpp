#include "input/label_watch.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "coverset/limits.h"
#include "data/classes.h"
#include "data/rows.h"

namespace coverset {

std::shared_ptr<LabelWatch> LabelWatch::of(const Table& table, const Needs& needs) {
  if (!needs.watch_labels) return nullptr;
  std::map<std::string, std::size_t> places;
  for (std::size_t c = 0; c < table.columns().size(); ++c) {
    if (table.has_cells(c)) places.emplace(column_key(table.columns()[c].name), c);
  }
  auto watch = std::make_shared<LabelWatch>();
  LabelOrigin& found = watch->found_ = {table.origin()};
  found.is_audit = places.contains(column_key(audit_column));
  found.is_results = !found.is_audit && places.contains("decision") &&
                     (places.contains("prediction") || places.contains("set"));
  if (!found.is_audit && !found.is_results) return nullptr;
  watch->columns = {places[found.is_audit ? column_key(audit_column) : "decision"]};
  if (found.is_results && places.contains("prediction"))
    watch->columns.push_back(places["prediction"]);
  watch->can_clear_ = places.contains(fmt::format("pvalue{}", OutcomeOption::other));
  watch->tell_ = needs.watch_labels;
  watch->size_ = table.size();
  return watch;
}

void LabelWatch::add_labels(const Rows& rows) {
  if (cells_.empty() || cells_[0].size() != rows.labels.size()) return;
  found_.is_audit ? add_audited(rows) : add_answered(rows);
  seen_ += rows.labels.size();
  cells_.clear();
  if (seen_ < size_) return;
  found_.flaw = found_.is_audit ? describe_gaps() : describe_choice();
  tell_(found_);
}

void LabelWatch::add_audited(const Rows& rows) {
  constexpr std::string_view between = " of ";
  for (std::size_t i = 0; const std::string& cell : cells_[0]) {
    if (rows.labels[i].empty() && blank_++ == 0)
      first_blank_ =
          rows.table_rows.empty() ? rows.id(i) : fmt::format("row {}", rows.table_rows[i]);
    ++i;
    const std::string text = folded(cell);
    const std::size_t at = text.find(between);
    const double number = parse_number(text.substr(0, at)).value_or(0);
    const double size =
        at == text.npos ? 0 : parse_number(text.substr(at + between.size())).value_or(0);
    if (number >= 1 && number <= size && size <= limits::rows) {
      ++draws_[static_cast<std::size_t>(size)][static_cast<std::size_t>(number)];
    } else {
      ++unnumbered_;
    }
  }
}

void LabelWatch::add_answered(const Rows& rows) {
  for (std::size_t i = 0; i < rows.labels.size(); ++i) {
    const std::string decision = folded(cells_[0][i]);
    choice_.add(group_key(group_of(rows, i)), decision, cells_.size() > 1 ? cells_[1][i] : "",
                !rows.labels[i].empty());
    decisions_.insert(decision);
  }
}

std::optional<std::string> LabelWatch::describe_gaps() const {
  std::size_t drawn = 0;
  // Two draws of one size may stand in one table.
  for (const auto& [size, counts] : draws_)
    drawn += size * std::ranges::max(counts | std::views::values);
  const std::size_t deleted = drawn - (size_ - unnumbered_);
  std::vector<std::string> gaps;
  if (blank_ > 0)
    gaps.push_back(fmt::format("{} of its {} cases have no label (the first is {})", blank_,
                               size_ + deleted, first_blank_));
  if (deleted > 0)
    gaps.push_back(fmt::format("{} of the {} cases that were drawn are missing", deleted, drawn));
  if (unnumbered_ > 0)
    gaps.push_back(
        fmt::format("{} of its rows were not drawn, since their `{}` is not a number "
                    "such as 7 of 120",
                    unnumbered_, audit_column));
  return gaps.empty() ? std::nullopt : std::optional(listed(gaps));
}

std::optional<std::string> LabelWatch::describe_choice() const {
  // The cases that got no label may have been deleted, which leaves no shares to compare.
  constexpr std::size_t telling_rows = 10;
  if (auto sign = choice_.describe(); sign || !choice_.has_labels() || size_ < telling_rows)
    return sign;
  if (decisions_.size() == 1)
    return fmt::format("all its {} cases have the decision `{}`", size_, *decisions_.begin());
  if (can_clear_ && !decisions_.contains(std::string(OutcomeOption::other)))
    return fmt::format("none of its {} cases has the decision `{}`", size_, OutcomeOption::other);
  return std::nullopt;
}

}  // namespace coverset
