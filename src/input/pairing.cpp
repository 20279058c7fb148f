#include "input/pairing.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "data/rows.h"

namespace coverset {
namespace {

constexpr std::string_view other_ways =
    "‹join› names another column to match on, and ‹join=none› pairs the rows by position"_marked;

bool same_cells(const std::vector<std::string>& cells, std::size_t a, std::size_t b) {
  return cells.empty() || cells[a] == cells[b] || group_key(cells[a]) == group_key(cells[b]);
}

/// The first of the rows that says something else than the one before it.
std::optional<std::size_t> first_to_differ(const Rows& rows, std::span<const std::size_t> some) {
  const auto found = std::ranges::find_if(some, [&](std::size_t i) {
    return !same_cells(rows.labels, some[0], i) || !same_cells(rows.groups, some[0], i) ||
           !same_cells(rows.sources, some[0], i);
  });
  return found == some.end() ? std::nullopt : std::optional(*found);
}

std::string join_option(const JoinKey& key) {
  const bool same = folded(key.own_name) == folded(key.their_name);
  return fmt::format("‹join={}{}›"_marked, same ? "" : key.own_name + '=', key.their_name);
}

}  // namespace

KeyIndex& Pairing::Key::indexed() { return index ? *index : index.emplace(theirs, is.names_files); }

std::vector<std::size_t> Pairing::Key::find(std::size_t row) {
  if (own.empty() || says_missing(own[row]) || (!is.takes_numbers && parse_number(own[row])))
    return {};
  return indexed().find(own[row]);
}

bool Pairing::Key::agrees(std::size_t row, std::size_t partner) {
  if (own.empty() || own[row] == theirs[partner] || says_missing(own[row]) ||
      says_missing(theirs[partner]))
    return true;
  // Two tools may write one measurement with more or fewer digits.
  const CellNumber a(own[row]);
  const CellNumber b(theirs[partner]);
  if (is.rank == JoinKey::Rank::detail && a.valid && b.valid)
    return std::abs(a.value - b.value) <= 1e-6 * std::abs(a.value);
  const std::vector<std::size_t> found = find(row);
  // A name that fits several rows is no evidence against any of them.
  return found.size() > 1 || (found.size() == 1 && found[0] == indexed().first_like(partner));
}

Pairing::Pairing(Table& table, ColumnRoles& roles, std::span<const JoinKey> keys,
                 std::vector<std::string> own_key_names, const Asked& asked)
    : origin_(table.origin()),
      size_(table.checked_size()),
      position_is_asked_(asked->join == ReadOptions::none ||
                         (asked->join.empty() && asked->id_column == ReadOptions::none)),
      key_is_asked_(!asked->join.empty() && asked->join != ReadOptions::none),
      own_key_names_(std::move(own_key_names)),
      their_key_names_(key_names({&table, roles})) {
  // Its groups are what it gives, if it gives nothing else.
  if (roles.group && !roles.describes_rows())
    std::erase(their_key_names_, table.columns()[*roles.group].name);
  theirs_ = read_rows(table, roles, size_);
  for (const JoinKey& key : keys) {
    const auto place = std::ranges::find(roles.others, key.their_column) - roles.others.begin();
    keys_.push_back({key, theirs_.others[place].cells});
  }
  // Parquet's rows count from 1, since its names are not a line of it.
  const bool is_bare_list = table.columns().size() == 1 && roles.reserved.empty();
  if (is_bare_list && roles.label && !theirs_.table_rows.empty() && theirs_.table_rows[0] > 1) {
    theirs_.labels.insert(theirs_.labels.begin(), table.columns()[0].name);
    theirs_.table_rows.insert(theirs_.table_rows.begin(), 1);
    ++size_;
  }
}

bool Pairing::key_repeats() const {
  if (chosen_.empty()) return false;
  const std::optional<KeyIndex>& index = keys_[chosen_[0]].index;
  return index && index->has_repeats();
}

std::string Pairing::locate_theirs(std::size_t row) const {
  return theirs_.table_rows.empty() ? fmt::format("row {} (counting from 0)", row)
                                    : fmt::format("row {}", theirs_.table_rows[row]);
}

void Pairing::look_at(const Rows& rows, const RowsToPair& batch) {
  slides_.clear();
  patients_.clear();
  for (std::size_t k = 0; k < keys_.size(); ++k) {
    Key& key = keys_[k];
    key.own = {};
    if (batch.first > 0 && key.is.own != JoinKey::Own::column &&
        std::ranges::count(chosen_, k) == 0)
      continue;
    switch (key.is.own) {
      case JoinKey::Own::ids:
        key.own = rows.ids;
        break;
      case JoinKey::Own::paths:
        key.own = rows.paths;
        break;
      case JoinKey::Own::slides:
        for (std::size_t i = slides_.size(); i < rows.tiles.size(); ++i)
          slides_.push_back(rows.tiles[i].slide);
        key.own = rows.slide_ids.empty() ? slides_ : rows.slide_ids;
        break;
      case JoinKey::Own::patients:
        key.own = rows.groups;
        break;
      case JoinKey::Own::column:
        key.own = std::ranges::find(rows.others, key.is.own_name, &NamedColumn::name)->cells;
    }
  }
}

void Pairing::choose_keys(Schema& schema, const Rows& rows, const RowsToPair& batch) {
  using enum JoinKey::Rank;
  const std::size_t tried = std::min<std::size_t>(batch.count, 64);
  const auto count_found = [&](Key& key) {
    std::size_t found = 0;
    for (std::size_t k = 0; k < tried; ++k)
      found += key.find(k * batch.count / tried).empty() ? 0 : 1;
    return found;
  };
  std::optional<std::size_t> best;
  std::size_t most = 0;
  for (const bool is_last : {false, true}) {
    for (std::size_t k = 0; k < keys_.size() && !(is_last && 2 * most > tried); ++k) {
      Key& key = keys_[k];
      if (key.is.rank == detail || (key.is.rank == last_resort) != is_last) continue;
      if (is_last && key.is.own == JoinKey::Own::patients && key.own.empty() && batch.patients) {
        if (patients_.empty()) patients_ = batch.patients();
        key.own = patients_;
      }
      const std::size_t found = count_found(key);
      if (found > most && 2 * most <= tried) best = k;
      most = std::max(most, found);
      if (key.is.rank == certain || (key.is.rank == likely && 2 * found > tried))
        chosen_.push_back(k);
    }
  }
  if (best) {
    std::erase(chosen_, *best);
    chosen_.insert(chosen_.begin(), *best);
  }
  if (chosen_.empty()) allow_position(schema, rows, batch);
}

void Pairing::allow_position(Schema& schema, const Rows& rows, const RowsToPair& batch) {
  const bool has_key = !own_key_names_.empty() || !rows.ids.empty() || !rows.paths.empty() ||
                       !rows.groups.empty() || !rows.slide_ids.empty();
  if (key_is_asked_ ||
      (has_key && !their_key_names_.empty() && !own_keys_are_made_up && !position_is_asked_)) {
    const auto shown = std::ranges::find_if(keys_, [](const Key& key) {
      return !key.own.empty() && key.is.rank != JoinKey::Rank::detail;
    });
    fail(
        "{}: no row of {} has the same key{}. Its own keys are {}, and those of {} are {}. Name "
        "two that match with ‹join=OWN=THEIRS›, or pair the rows by position with ‹join=none›",
        locate(schema, rows, 0), origin_,
        shown == keys_.end() ? "" : fmt::format(", {:?}", shown->own[0]),
        own_key_names_.empty() ? "id, path or group" : listed(own_key_names_), origin_,
        key_is_asked_ ? keys_[0].is.their_name : listed(their_key_names_));
  }
  if (size_ != batch.size) {
    fail("{}: it has {} labels, and {} has {} rows{}", origin_, size_, schema.origin, batch.size,
         size_ == batch.size + 1
             ? ". If its first line is a header, name it with ‹label_column›"_marked
             : "");
  }
  if (!position_is_asked_)
    warn(schema, fmt::format("it shares no key with {}, so their rows are paired by position. If "
                             "they are in the same order, say so with ‹join=none›"_marked,
                             origin_));
}

std::size_t Pairing::first_by_key(const Schema& schema, const Rows& rows, std::size_t row) {
  Key& key = keys_[chosen_[0]];
  const std::string& cell = key.own.empty() ? key.is.own_name : key.own[row];
  const std::vector<std::size_t> found = key.find(row);
  if (key.own.empty() || says_missing(cell))
    fail("{}: it has no `{}`, by which it would be found in {}. {}", locate(schema, rows, row),
         key.is.own_name, origin_, other_ways);
  if (found.empty())
    fail("{}: {} has no row whose `{}` is {:?}. Add one, with an empty label if it has none. {}",
         locate(schema, rows, row), origin_, key.is.their_name, cell, other_ways);
  if (found.size() > 1)
    fail("{}: {:?} could be {:?} or {:?} of {}. Write it in full in both tables",
         locate(schema, rows, row), cell, key.theirs[found[0]], key.theirs[found[1]], origin_);
  if (!key.is.names_files) return found[0];
  const bool exact = cell == key.theirs[found[0]];
  const Claim& first = claims_.try_emplace(found[0], Claim{exact ? "" : cell, exact}).first->second;
  if (first.exact != exact || (!exact && first.name != cell))
    fail("{}: both {:?} and {:?} would be {:?} of {}. Write each in full in both tables",
         locate(schema, rows, row), first.exact ? key.theirs[found[0]] : first.name, cell,
         key.theirs[found[0]], origin_);
  return found[0];
}

std::size_t Pairing::by_key(const Schema& schema, const Rows& rows, std::size_t row) {
  Key& key = keys_[chosen_[0]];
  const std::size_t first = first_by_key(schema, rows, row);
  const auto agrees = [&](std::size_t k) { return keys_[k].agrees(row, first); };
  const auto rivals = std::span(chosen_).subspan(1);
  const KeyIndex& index = key.indexed();
  if (std::ranges::all_of(rivals, agrees)) {
    if (!index.has_repeats()) return first;
    const auto [alike, is_new] = are_alike_.try_emplace(first);
    if (is_new) alike->second = !first_to_differ(theirs_, index.rows_like(first));
    if (alike->second) return first;
  }
  std::vector<std::size_t> found = index.rows_like(first);
  for (const std::size_t k : rivals) {
    const std::size_t other = found[0];
    std::erase_if(found, [&](std::size_t i) { return !keys_[k].agrees(row, i); });
    if (!found.empty()) continue;
    const JoinKey& rival = keys_[k].is;
    fail(
        "{}: its `{}` is on {} of {}, but there `{}` is {:?} and here `{}` is {:?}. Say which of "
        "them to match on, with {} or {}",
        locate(schema, rows, row), key.is.own_name, locate_theirs(other), origin_, rival.their_name,
        keys_[k].theirs[other], rival.own_name, keys_[k].own[row], join_option(key.is),
        join_option(rival));
  }
  const std::vector<std::size_t> all = found;
  const auto other = first_to_differ(theirs_, all);
  if (!other) return all[0];
  for (Key& detail : keys_) {
    if (detail.is.rank == JoinKey::Rank::detail)
      std::erase_if(found, [&](std::size_t i) { return !detail.agrees(row, i); });
  }
  if (!found.empty() && !first_to_differ(theirs_, found)) return found[0];
  fail("{}: the `{}` {:?} is on two rows that differ in their {}, {} and {}. Keep one. {}", origin_,
       key.is.their_name, key.theirs[first],
       same_cells(theirs_.labels, all[0], *other) ? "group or source" : "label",
       locate_theirs(all[0]), locate_theirs(*other), other_ways);
}

void Pairing::check_position(const Schema& schema, const Rows& rows, std::size_t row,
                             std::size_t partner) {
  for (Key& key : keys_) {
    if (key.is.own != JoinKey::Own::column || key.is.rank == JoinKey::Rank::last_resort ||
        key.agrees(row, partner))
      continue;
    fail("{}: its `{}` is {:?}, and that of {} of {} is {:?}, so they are not in one order. {}",
         locate(schema, rows, row), key.is.own_name.empty() ? "index" : key.is.own_name,
         key.own[row], locate_theirs(partner), origin_, key.theirs[partner], other_ways);
  }
}

std::vector<std::size_t> Pairing::partners(Schema& schema, const Rows& rows,
                                           const RowsToPair& batch) {
  const bool by_their_names = !patients_.empty();
  look_at(rows, batch);
  if (batch.first == 0) choose_keys(schema, rows, batch);
  if (batch.first > 0 && by_their_names && key() && key()->own == JoinKey::Own::patients)
    keys_[chosen_[0]].own = patients_ = batch.patients();
  std::vector<std::size_t> found(batch.count);
  for (std::size_t i = 0; i < batch.count; ++i) {
    found[i] = key() ? by_key(schema, rows, i) : batch.first + i;
    if (!key()) check_position(schema, rows, i, found[i]);
  }
  return found;
}

}  // namespace coverset
