#include "input/join.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "data/account.h"
#include "data/rows.h"
#include "formats/array_table.h"
#include "formats/memory_table.h"

namespace coverset {

std::unique_ptr<Table> open_second_table(Asked& asked) {
  if (!asked->label_table.empty())
    return std::make_unique<MemoryTable>("labels", asked->label_table);
  const std::filesystem::path& path = asked.use(&ReadOptions::labels);
  if (path.empty()) return nullptr;
  return extension_of(path) == ".npy" ? open_label_array(path) : open_table(path, header_keys());
}

void Join::add_to(Schema& schema, Rows& rows, const RowsToPair& batch) {
  if (audit)
    return audit->add_to(schema, rows, batch.count, batch.first + batch.count == batch.size);
  const std::vector<std::size_t> partners = pairing.partners(schema, rows, batch);
  const JoinKey* const key = pairing.key();
  const bool by_name = key != nullptr && key->own <= JoinKey::Own::paths;
  Rows theirs = select_details(pairing.theirs(), partners);
  theirs.table_rows.clear();
  if (key == nullptr && theirs.ids.empty()) theirs.ids = std::exchange(theirs.paths, {});
  if (key != nullptr) theirs.ids.clear();
  if (!rows.paths.empty() || !(by_name || key == nullptr)) theirs.paths.clear();
  // These could be another row's.
  if (pairing.key_repeats()) theirs.slide_ids.clear();
  for (NamedColumn& column : std::exchange(theirs.others, {})) {
    const auto is_same = [&](const NamedColumn& own) { return own.name == column.name; };
    if (!pairing.key_repeats() && std::ranges::none_of(rows.others, is_same))
      rows.others.push_back(std::move(column));
  }
  // A row that the table puts in no group keeps its own, such as its slide.
  const bool had_groups = !rows.groups.empty();
  for (std::size_t i = 0; i < std::min(theirs.groups.size(), rows.groups.size()); ++i) {
    if (theirs.groups[i].empty() || (own_groups_win && !rows.groups[i].empty()))
      theirs.groups[i] = rows.groups[i];
  }
  if (batch.first == 0) {
    const std::string from =
        fmt::format(" of {}, {}", pairing.origin(),
                    key ? fmt::format("matched on `{}`", key->their_name) : "paired by position");
    if (!theirs.labels.empty()) schema.account.labels_from += from;
    if (!theirs.groups.empty() && !(had_groups && own_groups_win))
      schema.account.patients_from = column_phrase(group_name) + from;
  }
  replace_details(rows, std::move(theirs));
  if (key == nullptr || by_name || !rows.groups.empty()) return;

  // Rows that share a label through one key are not independent.
  groups_by_key = batch.count < batch.size || key->own == JoinKey::Own::patients ||
                  std::set(partners.begin(), partners.end()).size() < partners.size();
  if (!groups_by_key) return;
  for (const std::size_t partner : partners) rows.groups.push_back(pairing.key_cells()[partner]);
  schema.account.patients_from = column_phrase(key->their_name) + ", on which rows are matched";
}

}  // namespace coverset
