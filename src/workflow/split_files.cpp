#include "workflow/split_files.h"

#include <algorithm>
#include <fstream>
#include <set>

#include "base/fail.h"
#include "base/files.h"
#include "base/interrupts.h"
#include "base/vectors.h"
#include "data/classes.h"
#include "data/findings.h"
#include "data/rows.h"
#include "formats/editable_csv.h"
#include "formats/listing.h"

namespace coverset::workflow {
namespace {

namespace fs = std::filesystem;

/// A bar after a lone finding tells it from a class, in a part where no other label does.
std::vector<std::string> labels_of(const Split& split, std::span<const std::size_t> rows) {
  if (split.sampled) return std::vector<std::string>(rows.size());
  std::vector<std::string> labels = pick(split.rows.labels, rows);
  if (lists_findings(labels) || !lists_findings(split.rows.labels)) return labels;
  for (std::string& label : labels) label += label.empty() ? "" : "|";
  return labels;
}

Dataset values_of(const Dataset& all, const Split& split, const Split::Part& part) {
  Dataset own{all.schema, select(all.rows, part.rows)};
  if (split.sampled) own.rows.labels.clear();
  if (!split.sampled && lists_findings(split.rows.labels))
    own.rows.labels = labels_of(split, part.rows);
  own.rows.others = select_details(split.rows, part.rows).others;
  // Ids that were only row numbers would otherwise start again from 0.
  for (std::size_t k = own.rows.ids.size(); k < part.rows.size(); ++k)
    own.rows.ids.push_back(all.rows.id(part.rows[k]));
  const Augmented& altered = all.rows.augmented;
  const std::set<std::string_view> ids(own.rows.ids.begin(), own.rows.ids.end());
  auto kept = every_index(altered.parents.size());
  std::erase_if(kept, [&](std::size_t k) { return !ids.contains(altered.parents[k]); });
  own.rows.augmented = {pick(altered.values, kept), pick(altered.parents, kept)};
  return own;
}

bool has_same_bytes(const fs::path& a, const fs::path& b) {
  using Bytes = std::istreambuf_iterator<char>;
  std::ifstream first(a, std::ios::binary);
  std::ifstream second(b, std::ios::binary);
  return is_regular_file(b) && std::equal(Bytes(first), Bytes(), Bytes(second), Bytes());
}

/// Files wait in here until all are whole.
class Staging {
 public:
  explicit Staging(const fs::path& folder) : folder_(folder) {
    std::error_code error;
    created_ = create_directories(folder, error);
    std::string pattern = folder / ".coverset-XXXXXX";
    if (error || ::mkdtemp(pattern.data()) == nullptr)
      fail<Error>("{}: cannot write in this folder: {}", folder.string(),
                  (error ? error : std::error_code(errno, std::generic_category())).message());
    path = pattern;
  }
  ~Staging() {
    std::error_code ignored;
    remove_all(path, ignored);
    if (created_) remove(folder_, ignored);  // Only if it is still empty.
  }
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;

  fs::path path;

 private:
  InterruptsDeferred until_it_is_gone_;
  fs::path folder_;
  bool created_ = false;
};

}  // namespace

fs::path path_from(const fs::path& home, const fs::path& file) {
  // A link keeps its own name, which may say what kind of file it is.
  const fs::path whole = weakly_canonical(absolute(file).parent_path()) / file.filename();
  const auto shared = std::ranges::mismatch(home, whole).in1;
  return std::distance(home.begin(), shared) > 1 ? whole.lexically_relative(home) : whole;
}

void rename_other_columns(Rows& rows) {
  const UsualNames& usual = usual_names();
  std::set<std::string> taken{"label", "labels", "group", "source", "id",
                              "ids",   "path",   "paths", "slide"};
  taken.insert(usual.sources.begin(), usual.sources.end());
  if (rows.groups.empty()) taken.insert(usual.groups.begin(), usual.groups.end());
  if (rows.slide_ids.empty()) taken.insert("slideid");
  if (rows.paths.empty()) taken.insert(usual.paths.begin(), usual.paths.end());
  for (NamedColumn& column : rows.others) {
    while (has_meaning_in_npz(column.name) || !taken.insert(column_key(column.name)).second)
      column.name.insert(0, "other_");
  }
}

std::vector<NamedColumn> manifest_columns(const Split& split, std::span<const std::size_t> rows,
                                          const fs::path& home) {
  const Rows& all = split.rows;
  std::vector<NamedColumn> columns{{"id"},
                                   {"path"},
                                   {"label", labels_of(split, rows)},
                                   {"group", pick(all.groups, rows)},
                                   {"source", pick(all.sources, rows)},
                                   {"slide", pick(all.slide_ids, rows)}};
  for (const std::size_t i : rows) {
    columns[0].cells.push_back(all.id(i));
    if (!split.paths.empty()) columns[1].cells.push_back(path_from(home, split.paths[i]));
  }
  std::erase_if(columns, [](const NamedColumn& column) { return column.cells.empty(); });
  // A sample of stored values is only a list to label, and those keep the other columns.
  for (const auto& [name, cells] :
       std::span(all.others).first(split.paths.empty() ? 0 : all.others.size()))
    columns.push_back({name, pick(cells, rows)});
  return columns;
}

void write_parts(Split& split, const Dataset* values, const fs::path& folder,
                 std::span<const std::size_t> earlier) {
  const Staging staging(folder);
  std::vector<fs::path> replaced;
  std::optional<EditableCsv> topped_up;
  for (Split::Part& part : split.parts) {
    const auto staged = [&](const char* ending) {
      replaced.push_back(part.files.emplace_back(folder / (part.name + ending)));
      return staging.path / replaced.back().filename();
    };
    if (values) write_features(values_of(*values, split, part), staged(".npz"));
    if (values && !split.sampled) continue;
    if (!earlier.empty()) {
      std::vector<std::size_t> added;
      std::ranges::set_difference(part.rows, earlier, std::back_inserter(added));
      topped_up.emplace(part.files.emplace_back(folder / (part.name + ".csv")));
      if (!added.empty()) topped_up->append(manifest_columns(split, added, canonical(folder)));
      continue;
    }
    write_csv(staged(".csv"), manifest_columns(split, part.rows, canonical(folder)));
  }
  for (const Split::Part& part : split.parts) {
    for (const fs::path& file : part.files) {
      if (part.earlier_rows == 0 && exists(file) &&
          !has_same_bytes(staging.path / file.filename(), file))
        fail<Error>(
            "{}: it exists and holds something else, such as another split or labels that "
            "were filled in, so nothing is written. Give another folder, or delete that one file",
            file.string());
    }
  }
  if (topped_up) topped_up->save();
  for (const fs::path& file : replaced) rename(staging.path / file.filename(), file);
}

}  // namespace coverset::workflow
