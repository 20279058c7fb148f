#include "input/held_images.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "base/vectors.h"
#include "coverset/limits.h"

namespace coverset {
namespace {

std::vector<std::size_t> columns_of_images(const Table& table) {
  std::vector<std::size_t> columns = every_index(table.columns().size());
  std::erase_if(columns, [&](std::size_t c) { return !table.columns()[c].holds_images; });
  return columns;
}

}  // namespace

void prefer_held_images(const Table& table, ColumnRoles& roles, const Asked& asked) {
  const std::vector<std::size_t> held = columns_of_images(table);
  if (held.empty() || !asked->path_column.empty() ||
      (roles.path && table.columns()[*roles.path].holds_images))
    return;
  if (!roles.id && asked->id_column != ReadOptions::none) roles.id = roles.path;
  roles.reserved.insert(roles.path.emplace(held[0]));
}

void list_held_images(Listing& listing, const ColumnRoles& roles, const Asked& asked) {
  const Table& table = *listing.table;
  if (!roles.path || !table.columns()[*roles.path].holds_images) return;
  const std::vector<std::size_t> held = columns_of_images(table);
  if (held.size() > 1 && asked->path_column.empty())
    fail("{}: several columns hold images: {}. Name the one to read with ‹path_column›",
         table.origin(), listed(pick(table.names(), held)));
  const auto earlier =
      static_cast<std::size_t>(std::ranges::find(held, *roles.path) - held.begin());
  listing.files.paths.assign(table.checked_size(), table.origin());
  for (std::size_t row = 0; row < table.size(); ++row)
    listing.files.frames.emplace_back(earlier * limits::rows + row);
}

void settle_held_names(const Table& table, ColumnRoles& roles, const Asked& asked) {
  const std::vector<Column>& columns = table.columns();
  if (roles.id && asked->id_column.empty() && columns[*roles.id].holds_images &&
      !columns[*roles.id].has_distinct_names)
    roles.path = std::exchange(roles.id, {});
  if (roles.path && columns[*roles.path].holds_images &&
      std::ranges::all_of(columns[*roles.path].sample, &std::string::empty))
    roles.path.reset();
}

}  // namespace coverset
