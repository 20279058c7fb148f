#include "workflow/earlier_parts.h"

#include <algorithm>
#include <map>

#include "base/draws.h"
#include "base/fail.h"
#include "base/text.h"
#include "data/classes.h"
#include "data/findings.h"
#include "formats/editable_csv.h"
#include "workflow/reading.h"
#include "workflow/split_files.h"

namespace coverset::workflow {
namespace {

namespace fs = std::filesystem;

/// Rows are known by their files or their values, since ids may be only numbers.
class RowFinder {
 public:
  RowFinder(const Split& split, const Dataset* values, const fs::path& folder) {
    const fs::path home = canonical(folder);
    for (std::size_t i = 0; i < split.rows.labels.size(); ++i)
      rows_.emplace(values ? key_of(values->rows, i) : path_from(home, split.paths[i]).string(), i);
  }

  static std::string key_of(const Rows& rows, std::size_t i) {
    return fmt::format("{} {}", rows.id(i), random_bits(rows.values.row(i), 0, Purpose::digest));
  }

  /// Nothing unless it has them all.
  std::optional<std::vector<std::size_t>> take(std::span<const std::string> keys) {
    std::vector<std::size_t> found;
    for (const std::string& key : keys) {
      const auto row = rows_.lower_bound(key);
      if (row == rows_.end() || row->first != key) return std::nullopt;
      found.push_back(row->second);
      rows_.erase(row);
    }
    return found;
  }

 private:
  std::multimap<std::string, std::size_t> rows_;
};

struct EarlierFile {
  std::vector<std::string> keys;
  std::vector<NamedColumn> columns;
};

EarlierFile read_earlier(const fs::path& file) {
  EarlierFile earlier;
  if (file.extension() == ".npz") {
    const Data data{file};
    const Listener unheard;
    Rows rows = read_all(*open_data(data, {.labels = Needs::Labels::ignored, .keeps_columns = true},
                                    unheard)
                              .values)
                    .rows;
    for (std::size_t i = 0; i < rows.size(); ++i)
      earlier.keys.push_back(RowFinder::key_of(rows, i));
    earlier.columns = {{"label", std::move(rows.labels)}, {"group", std::move(rows.groups)}};
    return earlier;
  }
  const EditableCsv table(file);
  for (std::size_t c = 0; c < table.names().size(); ++c) {
    NamedColumn column{table.names()[c]};
    for (std::size_t r = 0; r < table.rows(); ++r) column.cells.push_back(table.cell(r, c));
    if (table.find("path") == c) earlier.keys = column.cells;
    earlier.columns.push_back(std::move(column));
  }
  return earlier;
}

}  // namespace

std::vector<std::size_t> earlier_sample(const Split& split, const Dataset* values,
                                        const fs::path& folder) try {
  fs::path file = folder / (std::string(SplitOptions::sample_name) + ".csv");
  if (folder.empty() || !exists(file)) return {};
  const EarlierFile earlier = read_earlier(values ? file.replace_extension(".npz") : file);
  if (earlier.keys.empty()) return {};
  return RowFinder(split, values, folder).take(earlier.keys).value_or(std::vector<std::size_t>());
} catch (const InputError&) {
  return {};  // Writing will say that it is something else.
}

std::optional<std::vector<std::size_t>> earlier_part(const Split& split, const Dataset* values,
                                                     const fs::path& file) try {
  if (!exists(file)) return std::nullopt;
  const EarlierFile earlier = read_earlier(file);
  auto rows = RowFinder(split, values, file.parent_path()).take(earlier.keys);
  if (!rows || rows->empty()) return std::nullopt;
  const std::vector<NamedColumn> now =
      manifest_columns(split, *rows, canonical(file.parent_path()));
  for (const auto& [name, cells] : earlier.columns) {
    const auto column = std::ranges::find(now, name, &NamedColumn::name);
    for (std::size_t k = 0; k < cells.size(); ++k) {
      if (cells[k].empty() || says_cannot_tell(cells[k])) continue;
      if (column == now.end()) return std::nullopt;
      if (split_findings(as_integer(cells[k])) == split_findings(as_integer(column->cells[k])))
        continue;
      fail<Error>(
          "{}: it holds something else than the input: the `{}` of {} is {:?} there, and {:?} in "
          "the input. Make the two agree, and each patient stays in the same part",
          file.string(), name, split.rows.id((*rows)[k]), cells[k], column->cells[k]);
    }
  }
  return rows;
} catch (const InputError&) {
  return std::nullopt;
}

}  // namespace coverset::workflow
