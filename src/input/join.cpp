#include "input/join.h"

#include "base/fail.h"
#include "base/text.h"
#include "base/vectors.h"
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

Join::Join(Table& table, const ColumnRoles& roles, bool is_bare_list)
    : origin_(table.origin()), size_(table.checked_size()) {
  rows_ = read_rows(table, roles, size_);
  // Parquet's rows count from 1, since its names are not a line of it.
  if (is_bare_list && !rows_.table_rows.empty() && rows_.table_rows[0] > 1) {
    rows_.labels.insert(rows_.labels.begin(), table.columns()[0].name);
    rows_.table_rows.insert(rows_.table_rows.begin(), 1);
    ++size_;
  }
  for (const auto* const names : {&rows_.ids, &rows_.paths}) {
    const Matcher& matcher = matchers_.emplace_back(*names);
    for (std::size_t i = 0; i < names->size(); ++i) {
      if (const std::size_t first = matcher.exact((*names)[i]).value_or(i); first != i)
        repeats_.emplace(first, i);
    }
  }
}

std::size_t Join::partner_of(const Schema& schema, const Rows& rows, std::size_t row) {
  constexpr std::string_view remedy = "To match rows by position, give ‹id_column=none›";
  for (const bool exactly : {true, false}) {
    for (const auto* const names : {&rows.ids, &rows.paths}) {
      for (Matcher& matcher : std::span(matchers_).first(names->empty() ? 0 : matchers_.size())) {
        const auto same = matcher.exact((*names)[row]);
        const auto found = same      ? std::vector{*same}
                           : exactly ? std::vector<std::size_t>()
                                     : matcher.loose((*names)[row]);
        if (found.size() > 1 || (!found.empty() && repeats_.contains(found[0])))
          fail("{}: the id {:?} is on two rows. {}", origin_, (*names)[row], remedy);
        if (!found.empty()) return found[0];
      }
    }
  }
  fail("{}: {} has no row with that id. {}", locate(schema, rows, row), origin_, remedy);
}

void Join::add_to(const Schema& schema, Rows& rows, std::size_t first, std::size_t count,
                  std::size_t size, bool keyless) {
  const auto has_names = [](const Rows& x) { return !x.ids.empty() || !x.paths.empty(); };
  const bool by_name = has_names(rows) && has_names(rows_);
  if (!by_name && size_ != size) {
    fail("{}: it has {} labels, and {} has {} rows{}", origin_, size_, schema.origin, size,
         size_ == size + 1 ? ". If its first line is a header, name it with ‹label_column›" : "");
  }
  std::vector<std::size_t> places(count);
  for (std::size_t i = 0; i < count; ++i)
    places[i] = by_name ? partner_of(schema, rows, i) : first + i;
  Rows theirs = select_details(rows_, places);
  theirs.table_rows.clear();
  if (by_name) theirs.ids.clear();
  if (!by_name && theirs.ids.empty()) theirs.ids = std::exchange(theirs.paths, {});
  if (!rows.paths.empty()) theirs.paths.clear();
  // A row that the table puts in no group keeps its own, such as its slide.
  for (std::size_t i = 0; i < std::min(theirs.groups.size(), rows.groups.size()); ++i) {
    if (theirs.groups[i].empty()) theirs.groups[i] = rows.groups[i];
  }
  replace_details(rows, std::move(theirs));
}

}  // namespace coverset
