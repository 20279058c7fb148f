#include "input/join_keys.h"

#include <algorithm>
#include <map>

#include "base/fail.h"
#include "base/text.h"
#include "base/vectors.h"
#include "data/classes.h"

namespace coverset {
namespace {

using Own = JoinKey::Own;
using Rank = JoinKey::Rank;

const std::string& name_at(const JoinSide& side, std::size_t column) {
  return side.table->columns()[column].name;
}

bool names_rows(const JoinSide& side, std::size_t column) {
  return column == side.roles.id || column == side.roles.path;
}

/// Labels, sources and values say what a row is, and not which it is.
std::vector<std::size_t> possible_keys(const JoinSide& side, std::span<const std::size_t> values) {
  if (side.table == nullptr) return {};
  std::set<std::size_t> others(values.begin(), values.end());
  others.insert(side.roles.marks.begin(), side.roles.marks.end());
  std::vector<std::size_t> columns = every_index(side.table->columns().size());
  std::erase_if(columns, [&](std::size_t c) {
    return others.contains(c) || c == side.roles.label || c == side.roles.source ||
           std::ranges::count(usual_names().labels, column_key(name_at(side, c))) > 0 ||
           !side.table->has_cells(c);
  });
  return columns;
}

/// Each is a column of the input's, and the second table's of the same name.
std::vector<std::pair<std::size_t, std::size_t>> shared_columns(
    const JoinSide& own, const JoinSide& theirs, std::span<const std::size_t> values) {
  std::map<std::string, std::size_t> by_key;
  for (const std::size_t c : possible_keys(theirs, {}))
    by_key.emplace(column_key(name_at(theirs, c)), c);
  std::vector<std::pair<std::size_t, std::size_t>> shared;
  for (const std::size_t c : possible_keys(own, values)) {
    if (const auto same = by_key.find(column_key(name_at(own, c))); same != by_key.end())
      shared.emplace_back(c, same->second);
  }
  return shared;
}

bool mostly_differ(const Column& column) {
  std::set<std::string_view> cells(column.sample.begin(), column.sample.end());
  cells.erase("");
  return 2 * cells.size() > column.sample.size();
}

bool is_plain_group(const JoinSide& side, std::size_t column) {
  return column_key(name_at(side, column)).starts_with("group");
}

Rank rank_of_shared(const JoinSide& theirs, std::size_t c) {
  const Column& column = theirs.table->columns()[c];
  // A second table is often given to correct a column named `group`.
  if (is_plain_group(theirs, c)) return Rank::last_resort;
  if (c == theirs.roles.group || names_rows(theirs, c)) return Rank::certain;
  if (is_like_an_id(column.name)) return mostly_differ(column) ? Rank::certain : Rank::detail;
  return mostly_differ(column) && !is_metadata_name(column.name) ? Rank::likely : Rank::detail;
}

/// OWN and THEIRS of ‹join›. The first is empty if only one name is given.
std::pair<std::string, std::string> named_keys(const JoinSide& theirs, const std::string& join) {
  const std::size_t equals = join.find('=');
  if (equals == std::string::npos || column_named(*theirs.table, join)) return {"", join};
  return {join.substr(0, equals), join.substr(equals + 1)};
}

class KeyFinder {
 public:
  KeyFinder(const JoinSide& own, const JoinSide& theirs) : own_(own), theirs_(theirs) {}

  void add_named(const std::string& join) {
    const auto [own_name, their_name] = named_keys(theirs_, join);
    const auto theirs = column_named(*theirs_.table, their_name);
    if (!theirs) refuse(theirs_, their_name);
    const std::string& sought = own_name.empty() ? their_name : own_name;
    if (const auto own = own_.table ? column_named(*own_.table, sought) : std::nullopt)
      return add_columns(*own, *theirs, Rank::certain);
    for (const auto& [own, name] : roles) {
      if (own_name.empty() || column_key(own_name) == name) add(own, *theirs, Rank::last_resort);
    }
    if (keys.empty()) refuse(own_, own_name);
  }

  void add_names() {
    for (const Own own : {Own::ids, Own::paths}) {
      for (const auto& column : {theirs_.roles.id, theirs_.roles.path}) {
        if (column) add(own, *column, Rank::likely);
      }
    }
  }

  void add_shared(std::span<const std::size_t> values) {
    for (const auto& [own, theirs] : shared_columns(own_, theirs_, values)) {
      if (!names_rows(own_, own) || !names_rows(theirs_, theirs))
        add_columns(own, theirs, rank_of_shared(theirs_, theirs));
    }
  }

  /// As MRN goes with participant, and a file's name with a slide's.
  void add_by_meaning() {
    const ColumnRoles& theirs = theirs_.roles;
    // A table that gives nothing but groups has no need of them.
    const auto group = theirs.describes_rows() ? theirs.group : std::nullopt;
    if (group) {
      const bool alike = own_.roles.group_is_narrow == theirs.group_is_narrow;
      const bool named = own_.roles.group && !is_plain_group(own_, *own_.roles.group) &&
                         !is_plain_group(theirs_, *group);
      add(Own::patients, *group, alike && named ? Rank::likely : Rank::last_resort);
      keys.back().takes_numbers = alike;
    }
    for (const auto column : {theirs.slide, theirs.id, theirs.path, group}) {
      if (column) add_across_roles(*column);
    }
  }

  std::vector<JoinKey> keys;

 private:
  static constexpr std::array<std::pair<Own, std::string_view>, 4> roles{
      {{Own::ids, "id"}, {Own::paths, "path"}, {Own::slides, "slide"}, {Own::patients, "group"}}};

  [[noreturn]] static void refuse(const JoinSide& side, const std::string& name) {
    if (side.table == nullptr)
      fail("the data has no column `{}`, which ‹join› names. Give id, path, slide or group", name);
    fail("{}: it has no `{}`, which ‹join› names. It has: {}", side.table->origin(), name,
         listed_for(name, side.table->names()));
  }

  void add(Own own, std::size_t theirs, Rank rank) {
    const ColumnRoles& mine = own_.roles;
    const auto kind = static_cast<std::size_t>(own);
    const auto column = std::array{mine.id, mine.path, mine.slide, mine.group}.at(kind);
    keys.push_back({own, column ? name_at(own_, *column) : std::string(roles.at(kind).second),
                    theirs, name_at(theirs_, theirs), rank, own != Own::patients});
    theirs_.roles.keep(theirs);
  }

  void add_across_roles(std::size_t theirs) {
    for (const auto& [own, name] : roles) {
      if (names_rows(theirs_, theirs) && own <= Own::paths) continue;
      add(own, theirs, Rank::last_resort);
      keys.back().takes_numbers = own == Own::slides && theirs == theirs_.roles.slide;
    }
  }

  void add_columns(std::size_t own, std::size_t theirs, Rank rank) {
    const bool files = own == own_.roles.path || theirs == theirs_.roles.path ||
                       own == own_.roles.slide || (own == own_.roles.id && own != own_.roles.group);
    keys.push_back(
        {Own::column, name_at(own_, own), theirs, name_at(theirs_, theirs), rank, files});
    own_.roles.keep(own);
    theirs_.roles.keep(theirs);
  }

  const JoinSide& own_;
  const JoinSide& theirs_;
};

std::vector<std::string> keys_of(std::span<const std::string> cells) {
  std::vector<std::string> keys(cells.size());
  std::ranges::transform(cells, keys.begin(), group_key);
  return keys;
}

}  // namespace

void reserve_keys(const JoinSide& own, const JoinSide& theirs, const Asked& asked,
                  const Needs& needs) {
  const auto [own_name, their_name] = named_keys(theirs, asked->join);
  if (!asked->join.empty()) {
    if (const auto named = column_named(*own.table, own_name.empty() ? their_name : own_name))
      own.roles.reserved.insert(*named);
    return;
  }
  const auto shared = shared_columns(own, theirs, {});
  for (const auto& [c, their_column] : shared) {
    const std::string& name = name_at(own, c);
    if ((shared.size() == 1 || is_like_an_id(name)) && std::ranges::count(needs.columns, name) == 0)
      own.roles.reserved.insert(c);
  }
}

std::vector<JoinKey> find_keys(const JoinSide& own, const JoinSide& theirs, Asked& asked,
                               std::span<const std::size_t> values) {
  const std::string& join = asked.use(&ReadOptions::join);
  if (join == ReadOptions::none) return {};
  KeyFinder finder(own, theirs);
  if (!join.empty()) {
    finder.add_named(join);
    return finder.keys;
  }
  if (asked->id_column != ReadOptions::none) finder.add_names();
  finder.add_shared(values);
  if (asked->id_column != ReadOptions::none) finder.add_by_meaning();
  return finder.keys;
}

std::vector<std::string> key_names(const JoinSide& side, std::span<const std::size_t> values) {
  const ColumnRoles& roles = side.roles;
  std::vector<std::string> names;
  for (const std::size_t c : possible_keys(side, values)) {
    const Column& column = side.table->columns()[c];
    if (names_rows(side, c) || c == roles.group || c == roles.slide ||
        (mostly_differ(column) && (is_like_an_id(column.name) || !column.is_numeric())))
      names.push_back(column.name);
  }
  return names;
}

KeyIndex::KeyIndex(std::span<const std::string> cells, bool names_files)
    : names_files_(names_files),
      keys_(keys_of(cells.first(names_files ? 0 : cells.size()))),
      matcher_(names_files ? cells : keys_) {
  for (std::size_t i = 0; i < cells.size(); ++i) {
    firsts_.push_back(matcher_.exact(names_files ? cells[i] : keys_[i]).value_or(i));
    if (firsts_[i] != i) later_[firsts_[i]].push_back(i);
  }
}

std::vector<std::size_t> KeyIndex::find(const std::string& cell) {
  if (const auto same = names_files_ ? matcher_.exact(cell) : matcher_.exact(group_key(cell)))
    return {*same};
  return names_files_ && !cell.empty() ? matcher_.loose(cell) : std::vector<std::size_t>();
}

std::vector<std::size_t> KeyIndex::rows_like(std::size_t first) const {
  std::vector<std::size_t> rows{first};
  if (const auto found = later_.find(first); found != later_.end())
    rows.insert(rows.end(), found->second.begin(), found->second.end());
  return rows;
}

}  // namespace coverset
