// Finds a predictor's values among the named columns of a table in memory.
#include <algorithm>
#include <map>

#include "base/fail.h"
#include "base/text.h"
#include "base/vectors.h"
#include "coverset/deployment.h"
#include "data/classes.h"
#include "input/column_names.h"
#include "workflow/listening.h"

namespace coverset {
namespace {

using Indices = std::vector<std::size_t>;
using Names = std::vector<std::string>;

struct NamedColumns {
  const Names& names;
  const std::string& origin;

  [[noreturn]] void lacks(const std::string& what) const {
    fail("{}: it has no column {}, which the predictor was fitted on. It has: {}", origin, what,
         listed(names));
  }

  void check_alone(const Indices& found) const {
    if (found.size() < 2) return;
    if (names[found[0]] == names[found[1]])
      fail("{}: two columns are named `{}`", origin, names[found[0]]);
    fail("{}: `{}` and `{}` name the same column", origin, names[found[0]], names[found[1]]);
  }
};

Indices by_name(const NamedColumns& table, const Names& wanted) {
  std::map<std::string, Indices> exact;
  std::map<std::string, Indices> loose;
  for (std::size_t c = 0; c < table.names.size(); ++c) {
    exact[table.names[c]].push_back(c);
    loose[column_key(table.names[c])].push_back(c);
  }
  Indices chosen;
  for (const std::string& name : wanted) {
    const Indices& found = exact.contains(name) ? exact[name] : loose[column_key(name)];
    if (found.empty()) table.lacks(fmt::format("`{}`", name));
    table.check_alone(found);
    chosen.push_back(found[0]);
  }
  // A column that is missing must not be stood in for by another that is spelt nearly the same.
  std::map<std::size_t, std::size_t> users;
  for (std::size_t k = 0; k < chosen.size(); ++k) {
    const auto [first, is_new] = users.emplace(chosen[k], k);
    if (!is_new)
      table.lacks(fmt::format("`{}`", wanted[exact.contains(wanted[k]) ? first->second : k]));
  }
  return chosen;
}

/// For each class, the columns that are named after it.
std::vector<Indices> by_class(const Names& names, const Summary& summary) {
  const NameIndex classes(summary.named_classes());
  std::vector<Indices> found(summary.named_classes().size());
  for (std::size_t c = 0; c < names.size(); ++c) {
    auto named = classes.find(names[c]);
    if (!named && content_named(names[c]).value_or(summary.content) == summary.content)
      named = classes.find(class_in_name(names[c]));
    if (named) found[*named].push_back(c);
  }
  return found;
}

Indices whole_family(const NamedColumns& table, const Indices& family, std::size_t width) {
  const auto number = [&](std::size_t k) {
    return numbered(table.names[family[k]]).value_or(Numbered{}).number;
  };
  for (std::size_t k = 1; k < family.size(); ++k) {
    if (number(k) == number(k - 1)) table.check_alone({family[k - 1], family[k]});
  }
  if (family.size() >= width) return family;
  const auto like = [&](double missing) {
    std::string name = table.names[family[0]];
    const std::size_t end = name.find_last_of("0123456789") + 1;
    const std::size_t begin = name.find_last_not_of("0123456789", end - 1) + 1;
    return fmt::format("`{}`", name.replace(begin, end - begin, fmt::format("{:.0f}", missing)));
  };
  for (std::size_t k = 1; k < family.size(); ++k) {
    if (number(k) > number(k - 1) + 1) table.lacks(like(number(k - 1) + 1));
  }
  const std::string after = like(number(family.size() - 1) + 1);
  table.lacks(number(0) == 0 ? after : like(number(0) - 1) + " or " + after);
}

}  // namespace

std::vector<std::size_t> Deployment::choose_columns(const Names& names, const std::string& origin,
                                                    const Listener& listener) const {
  const Summary& summary = predictor_.summary();
  const NamedColumns table{names, origin};
  if (!summary.provenance.columns.empty()) return by_name(table, summary.provenance.columns);
  Indices family;
  for (const Indices& one : families(names, every_index(names.size()))) {
    if (one.size() > family.size()) family = by_number(names, one);
  }
  if (summary.content != Content::features) {
    const std::vector<Indices> found = by_class(names, summary);
    const auto missing = static_cast<std::size_t>(std::ranges::count(found, Indices()));
    // Columns that count from 0 are places, unless they are just the classes' names.
    const bool counted = family.size() == summary.width &&
                         numbered(names[family[0]]).value_or(Numbered{}).number == 0;
    if (missing == 0 || (missing < found.size() && !counted)) {
      Indices chosen(found.size());
      for (std::size_t c = 0; c < found.size(); ++c) {
        if (found[c].empty())
          table.lacks(fmt::format("for the class `{}`", summary.named_classes()[c]));
        table.check_alone(found[c]);
        chosen[summary.class_columns.empty() ? c : summary.class_columns[c]] = found[c][0];
      }
      return chosen;
    }
  }
  if (family.size() == summary.width || 2 * family.size() > names.size())
    return whole_family(table, family, summary.width);
  workflow::tell(
      listener, "input",
      origin +
          ": the predictor has no names to match its columns with, so they are taken in order");
  return every_index(names.size());
}

}  // namespace coverset
