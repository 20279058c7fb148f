#include "input/label_watch.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "coverset/limits.h"
#include "data/classes.h"
#include "data/outcomes.h"
#include "data/rows.h"

namespace coverset {

namespace {

/// What people type for a label that is still to come.
bool is_pending(const std::string& label) {
  constexpr auto words = std::to_array<std::string_view>(
      {"", "?", "pending", "todo", "tbd", "missing", "unlabelled", "unlabeled"});
  return std::ranges::count(words, column_key(label)) > 0;
}

}  // namespace

std::optional<AuditMark> AuditMark::parse(const std::string& cell) {
  static const RE2 pattern(R"((?i)\s*(\d+) of (\d+) #([0-9a-f]{16})\s*)");
  AuditMark mark;
  if (RE2::FullMatch(cell, pattern, &mark.number, &mark.size, RE2::Hex(&mark.key)) &&
      mark.number >= 1 && mark.number <= mark.size && mark.size <= limits::rows)
    return mark;
  return std::nullopt;
}

std::string AuditMark::text() const { return fmt::format("{} of {} #{:016x}", number, size, key); }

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
  for (const std::string& name : places | std::views::keys) {
    constexpr std::string_view prefix = "pvalue";
    if (name.starts_with(prefix) && name != prefix) watch->predicted_[name.substr(prefix.size())];
  }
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
  if (found_.is_audit) found_.flaw = describe_gaps();
  if (found_.is_results) judge_choice();
  tell_(found_);
}

void LabelWatch::add_audited(const Rows& rows) {
  for (std::size_t i = 0; i < rows.labels.size(); ++i) {
    if (is_pending(rows.labels[i]) && blank_++ == 0)
      first_blank_ =
          rows.table_rows.empty() ? rows.id(i) : fmt::format("row {}", rows.table_rows[i]);
    const auto mark = AuditMark::parse(cells_[0][i]);
    if (!mark) {
      ++unnumbered_;
      continue;
    }
    ++draws_[mark->size][mark->number];
    found_.cases.push_back({mark->key, rows.id(i), rows.labels[i], std::string(group_of(rows, i))});
  }
}

void LabelWatch::add_answered(const Rows& rows) {
  for (std::size_t i = 0; i < rows.labels.size(); ++i) {
    const std::string decision = folded(cells_[0][i]);
    if (cells_.size() > 1 && !cells_[1][i].empty()) ++predicted_[column_key(cells_[1][i])];
    std::optional<std::uint64_t> patient;
    if (!group_of(rows, i).empty()) patient = std::hash<std::string>()(group_key(rows.groups[i]));
    choice_.add(patient, decision, cells_.size() > 1 ? cells_[1][i] : "", !rows.labels[i].empty());
    decisions_.insert(column_key(decision));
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
        fmt::format("{} of its rows were not drawn, since their `{}` is not as `audit` wrote it",
                    unnumbered_, audit_column));
  return gaps.empty() ? std::nullopt : std::optional(listed(gaps));
}

void LabelWatch::judge_choice() {
  // The cases that got no label may have been deleted, which leaves no shares to compare.
  constexpr std::size_t telling_rows = 10;
  found_.flaw = choice_.describe();
  if (found_.flaw || !choice_.has_labels() || size_ < telling_rows) return;
  if (decisions_.size() == 1) {
    found_.flaw =
        fmt::format("all its {} cases have the decision `{}`", size_, *decisions_.begin());
    return;
  }
  // A label that is hard to tell may never be a decision. The one that clears a case is expected to
  // be: the harmless one or, if none is named so, either of two or the commonest of more.
  // Results of findings have other decisions than their labels.
  if (std::ranges::none_of(decisions_, [&](const auto& name) { return predicted_.contains(name); }))
    return;
  const auto is_harmless = [](const std::string& name) {
    return std::ranges::count(harmless_names, name) > 0;
  };
  const bool names_harmless = std::ranges::any_of(predicted_ | std::views::keys, is_harmless);
  const std::size_t most = std::ranges::max(predicted_ | std::views::values);
  for (const auto& [name, count] : predicted_) {
    if (decisions_.contains(name)) continue;
    const bool is_telling =
        names_harmless ? is_harmless(name) : predicted_.size() == 2 || count == most;
    (is_telling ? found_.flaw : found_.doubt) =
        fmt::format("none of its {} cases has the decision `{}`", size_, name);
  }
}

}  // namespace coverset
