#include "data/sources.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/fail.h"
#include "base/text.h"
#include "base/vectors.h"
#include "coverset/limits.h"
#include "data/classes.h"
#include "data/rows.h"

namespace coverset {

bool names_a_source(const Rows& rows) {
  return std::ranges::any_of(rows.sources, [](const auto& name) { return !trimmed(name).empty(); });
}

Sources::Sources(const Schema& schema, const Rows& rows) {
  if (!names_a_source(rows)) {
    fail(
        "{}: it does not say which source (hospital, site or scanner) its rows are from. Give a "
        "`source` column, or ‹source=NAME›",
        schema.origin);
  }
  std::map<std::string, std::string> spellings;
  for (std::size_t i = 0; i < rows.sources.size(); ++i) {
    const std::string name(trimmed(rows.sources[i]));
    if (name.empty()) fail("{}: it has no source, though other rows do", locate(schema, rows, i));
    if (!is_printable(name))
      fail("{}: the source {:?} is not printable UTF-8 text", locate(schema, rows, i), name);
    std::string& spelling = spellings.try_emplace(folded(name), name).first->second;
    spelling = std::min(spelling, name);
    if (spellings.size() > limits::sources) {
      fail(
          "{}: it exceeds the limit of {} sources. A source is a site or scanner; a patient is a "
          "`group`",
          schema.origin, limits::sources);
    }
  }
  for (auto& [key, name] : spellings) names.push_back(std::move(name));
  const NameIndex index(names);
  for (const std::string& name : rows.sources) of_row.push_back(index.find(name).value_or(0));
}

std::vector<std::string> source_names(const Schema& schema, const Rows& rows) {
  return names_a_source(rows) ? Sources(schema, rows).names : std::vector<std::string>();
}

void name_source(const Schema& schema, Rows& rows, std::size_t count, const std::string& source) {
  const std::string key = folded(source);
  for (std::size_t i = 0; i < rows.sources.size(); ++i) {
    if (trimmed(rows.sources[i]).empty() || folded(rows.sources[i]) == key) continue;
    fail("{}: its source is {:?}, and ‹source› says {:?}", locate(schema, rows, i), rows.sources[i],
         source);
  }
  rows.sources.assign(count, source);
}

std::vector<std::size_t> rows_of_source(const Schema& schema, const Rows& rows,
                                        const std::string& source) {
  const Sources sources(schema, rows);
  const auto wanted = NameIndex(sources.names).find(source);
  if (!wanted)
    fail("{}: no row is from {:?}; its sources are {}", schema.origin, source,
         listed_for(source, sources.names));
  auto chosen = every_index(rows.size());
  std::erase_if(chosen, [&](std::size_t i) { return sources.of_row[i] != *wanted; });
  return chosen;
}

Rows rows_from(const Schema& schema, const Rows& rows, const std::string& source) {
  const std::vector<std::size_t> chosen = rows_of_source(schema, rows, source);
  check_values(schema, rows);  // While messages can still give a row's place in the file.
  Rows result = select(rows, chosen);
  result.ids.clear();
  for (const std::size_t i : chosen) result.ids.push_back(rows.id(i));
  // A copy whose id is also at another source may be of that row.
  std::set<std::string> elsewhere;
  for (const std::size_t i : every_index_but(rows.ids.size(), chosen))
    elsewhere.insert(rows.ids[i]);
  auto copies = every_index(rows.augmented.parents.size());
  std::erase_if(copies,
                [&](std::size_t k) { return elsewhere.contains(rows.augmented.parents[k]); });
  result.augmented = {pick(rows.augmented.values, copies), pick(rows.augmented.parents, copies)};
  return result;
}

}  // namespace coverset
