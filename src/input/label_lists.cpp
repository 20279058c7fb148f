#include "input/label_lists.h"

#include <re2/re2.h>

#include <algorithm>
#include <unordered_map>

#include "base/fail.h"
#include "base/text.h"
#include "coverset/limits.h"
#include "data/classes.h"
#include "data/findings.h"
#include "data/rows.h"

namespace coverset {
namespace {

/// The first is the likelier, since a name may hold a comma.
constexpr std::string_view separators = ";,";

bool has_separator(std::string_view label) {
  return label.find_first_of(separators) != std::string_view::npos;
}

std::vector<std::string> separated(std::string text, char separator) {
  std::ranges::replace(text, separator, '|');
  const std::vector<std::string_view> parts = split_findings(text);
  return {parts.begin(), parts.end()};
}

/// The items of a list as Python, NumPy, JSON, R or PostgreSQL writes it.
std::optional<std::vector<std::string>> bracketed(std::string_view text) {
  static const RE2 list(R"(\[([^][]*)\]|\{([^{}:]*)\}|c?\((\s*['"].*)\))");
  static const RE2 quoted(R"re([\s,]*(?:np\.str_\()?(?:'([^']*)'|"([^"]*)")\)?)re");
  std::array<std::string, 3> inside;
  if (text.empty() || std::string_view("])}").find(text.back()) == std::string_view::npos ||
      !RE2::FullMatch(text, list, inside.data(), &inside[1], &inside[2]))
    return std::nullopt;
  const std::string items = inside[0] + inside[1] + inside[2];
  std::vector<std::string> names;
  re2::StringPiece rest(items);
  for (std::string single, twin; RE2::Consume(&rest, quoted, &single, &twin);)
    names.push_back(single + twin);
  return names.empty() ? separated(items, ',') : names;
}

/// [0, 1] could be two findings, only the second, or the bounds of a band.
bool lists_numbers(std::string_view label) {
  const auto items = bracketed(label);
  return items && !items->empty() && label.find_first_of("'\"") == std::string_view::npos &&
         std::ranges::all_of(*items, [](const std::string& item) {
           return item.find_first_not_of("0123456789.-+ ") == std::string::npos;
         });
}

/// Nothing if it has no list.
std::optional<std::string> as_findings(const std::string& label, std::optional<char> separator) {
  std::vector<std::string> names;
  bool is_list = false;
  // Those of a file's several rows are joined already.
  for (const std::string_view part : split_findings(label)) {
    auto items = lists_numbers(part) ? std::nullopt : bracketed(part);
    if (!items && separator && part.find(*separator) != std::string_view::npos)
      items = separated(std::string(part), *separator);
    is_list = is_list || items;
    std::ranges::move(items.value_or(std::vector{std::string(part)}), std::back_inserter(names));
  }
  return is_list ? std::optional(findings_cell(names)) : std::nullopt;
}

}  // namespace

bool LabelLists::look_like_lists(char separator, const Needs& needs) const {
  std::vector<std::vector<std::string>> lists;
  // What stands alone counts as both.
  std::set<std::string> firsts;
  std::set<std::string> laters;
  const auto add = [&](const std::string& label) {
    std::vector<std::string> parts = separated(folded(label), separator);
    if (parts.empty() || bracketed(label)) return;
    firsts.insert(parts[0]);
    laters.insert(parts.begin() + (parts.size() > 1 ? 1 : 0), parts.end());
    if (parts.size() > 1) lists.push_back(std::move(parts));
  };
  std::ranges::for_each(findings_in(std::vector(seen_.begin(), seen_.end())), add);
  std::ranges::for_each(needs.classes, add);
  return std::ranges::any_of(lists, [&](const std::vector<std::string>& parts) {
    return laters.contains(parts[0]) &&
           std::ranges::any_of(std::span(parts).subspan(1),
                               [&](const std::string& part) { return firsts.contains(part); });
  });
}

void LabelLists::rewrite(Schema& schema, Rows& rows, const Needs& needs) {
  std::unordered_map<std::string_view, std::size_t> first_rows;  // Few labels are distinct.
  for (std::size_t i = 0; i < rows.labels.size(); ++i) first_rows.try_emplace(rows.labels[i], i);
  first_rows.erase("");
  for (const auto& [label, row] : first_rows) {
    if (seen_.size() < 4 * limits::classes) seen_.emplace(label);
  }
  const auto is_odd = [](std::string_view label) {
    return label.find_first_of(",;[{(") != std::string_view::npos;
  };
  if (std::ranges::none_of(first_rows, [&](const auto& x) { return is_odd(x.first); })) return;
  // Classes that are declared so are meant so.
  const auto declared = [&](std::span<const std::string> names) {
    return std::ranges::any_of(names,
                               [](const auto& x) { return has_separator(x) || bracketed(x); });
  };
  if (declared(needs.classes) || declared(schema.classes) || declared(schema.label_columns)) return;
  if (needs.reads_labels() && needs.classes.empty() && seen_.size() > 1 &&
      std::ranges::all_of(seen_, [](const auto& x) { return x == "[]" || lists_numbers(x); }))
    fail(
        "{}: its labels, such as {}, look like lists of numbers. If they stand for findings, list "
        "their names, or give each a column of 1 and 0. If they are classes, drop the brackets",
        schema.origin, *seen_.rbegin());
  const bool was_known = separator_.has_value();
  for (const char separator : separators) {
    if (!separator_ && look_like_lists(separator, needs)) separator_ = separator;
  }
  if (separator_ && !was_known && kept_some_whole_ && needs.reads_labels())
    fail("{}: its labels look like lists. If they are findings, put | between them", schema.origin);
  std::unordered_map<std::string, std::string> rewritten;
  std::optional<std::size_t> example;
  for (const auto& [label, row] : first_rows) {
    auto findings = as_findings(rows.labels[row], separator_);
    kept_some_whole_ = kept_some_whole_ || (!findings && has_separator(label));
    if (!findings) continue;
    rewritten.emplace(label, *std::move(findings));
    example = std::min(row, example.value_or(row));
  }
  if (!example) return;
  if (needs.reads_labels() && !std::exchange(announced_, true))
    warn(schema,
         fmt::format("labels such as {:?} are taken as lists of findings", rows.labels[*example]));
  for (std::string& label : rows.labels) {
    if (const auto found = rewritten.find(label); found != rewritten.end()) label = found->second;
  }
}

}  // namespace coverset
