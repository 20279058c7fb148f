#include "input/labels_file.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "arrays/npy_reader.h"
#include "base/fail.h"
#include "base/text.h"
#include "base/vectors.h"
#include "coverset/limits.h"
#include "data/classes.h"
#include "data/rows.h"
#include "formats/bare_numbers.h"
#include "grouping/name_fields.h"
#include "input/changed_rows.h"
#include "input/table_rows.h"

namespace coverset {
namespace {

Rows read_array(const std::filesystem::path& path, Schema& schema) {
  ArrayReader array = ArrayReader::open(path);
  const NpyHeader& header = array.header();
  if (holds_findings(array) && header.count() <= limits::support_rows_by_classes) {
    schema.label_columns = finding_names(array, schema.classes);
    return {.labels = read_findings(array, header.shape[0], schema.label_columns)};
  }
  if (header.shape.empty() || header.count() != header.shape[0] || header.count() > limits::rows) {
    fail("{} has the shape {}; it must have one label for each row, for at most {} rows",
         array.where(), header.shape_text(), limits::rows);
  }
  Rows rows{.labels = array.read_texts(header.count())};
  if (!header.is_text()) name_numeric_labels(rows.labels, schema.classes);
  return rows;
}

/// Finds a table's row by a name in one of its columns or, failing that, by the file's bare name.
class RowIndex {
 public:
  explicit RowIndex(const Rows& rows) {
    for (const auto* const names : {&rows.ids, &rows.paths}) {
      for (std::size_t i = 0; i < names->size(); ++i) {
        add(exact_, (*names)[i], i);
        add(bare_, bare((*names)[i]), i);
      }
    }
  }

  static constexpr std::size_t several = -1;

  std::optional<std::size_t> find(const Rows& rows, std::size_t row) const {
    for (const auto* const index : {&exact_, &bare_}) {
      for (const auto* const names : {&rows.ids, &rows.paths}) {
        if (names->empty()) continue;
        const auto found = index->find(index == &bare_ ? bare((*names)[row]) : (*names)[row]);
        if (found != index->end()) return found->second;
      }
    }
    return std::nullopt;
  }

 private:
  using Index = std::unordered_map<std::string, std::size_t>;

  static std::string bare(const std::string& name) {
    return group_key(stem_of_path(with_slashes(name)));
  }
  static void add(Index& index, const std::string& key, std::size_t row) {
    std::size_t& found = index.try_emplace(key, row).first->second;
    if (found != row) found = several;
  }

  Index exact_;
  Index bare_;
};

class Details {
 public:
  Details(const ReadOptions& options, Schema& schema)
      : origin_(options.labels.string()),
        rows_(extension_of(options.labels) == ".npy" ? read_array(options.labels, schema)
                                                     : read_label_table(options, schema)),
        index_(rows_) {}

  const std::vector<std::string>& labels() const { return rows_.labels; }

  /// `rows` are that `count` of the input's `size`.
  void add_to(const Schema& schema, Rows& rows, std::size_t count, std::size_t size) const {
    const bool by_name = !rows.ids.empty() && !rows_.ids.empty();
    const auto places =
        by_name ? named_places(schema, rows) : next_places(schema, rows, count, size);
    for (const auto column : {&Rows::labels, &Rows::sources, &Rows::slide_ids}) {
      if (!(rows_.*column).empty()) rows.*column = pick(rows_.*column, places);
    }
    if (!by_name && !rows_.ids.empty()) rows.ids = pick(rows_.ids, places);
    if (rows.paths.empty()) rows.paths = pick(rows_.paths, places);
    if (rows_.groups.empty()) return;
    rows.groups.resize(count);
    // A row that the file puts in no group keeps its own, such as its slide.
    for (std::size_t i = 0; i < count; ++i) {
      if (!rows_.groups[places[i]].empty()) rows.groups[i] = rows_.groups[places[i]];
    }
  }

 private:
  std::vector<std::size_t> next_places(const Schema& schema, const Rows& rows, std::size_t count,
                                       std::size_t size) const {
    const std::size_t given = std::max(
        {rows_.labels.size(), rows_.groups.size(), rows_.sources.size(), rows_.ids.size()});
    if (given != size) {
      fail("{}: it has {} labels, and {} has {} rows{}", origin_, given, schema.origin, size,
           given == size + 1 ? ". If its first line is a header, name it with ‹label_column›" : "");
    }
    std::vector<std::size_t> places(count);
    std::iota(places.begin(), places.end(), rows.first);
    return places;
  }

  std::vector<std::size_t> named_places(const Schema& schema, const Rows& rows) const {
    constexpr std::string_view remedy = "To match rows by position, give ‹id_column=none›";
    std::vector<std::size_t> places;
    for (std::size_t i = 0; i < rows.ids.size(); ++i) {
      const auto place = index_.find(rows, i);
      if (!place)
        fail("{}: {} has no row with that id. {}", locate(schema, rows, i), origin_, remedy);
      if (place == RowIndex::several)
        fail("{}: the id {:?} is on two rows. {}", origin_, rows.ids[i], remedy);
      places.push_back(*place);
    }
    return places;
  }

  std::string origin_;
  Rows rows_;
  RowIndex index_;
};

class Relabelled final : public ChangedRows {
 public:
  Relabelled(std::unique_ptr<RowSource> source, const ReadOptions& options)
      : ChangedRows(std::move(source)), details_(options, schema_) {
    if (schema_.content != Content::features && schema_.classes.empty() && options.labelled &&
        !std::ranges::all_of(details_.labels(),
                             [](const auto& x) { return parse_number(x).has_value(); })) {
      schema_.warnings.push_back(schema_.origin +
                                 ": its columns are taken to be in the sorted order of the labels");
    }
  }

 private:
  void change(Rows& rows) override { details_.add_to(schema_, rows, rows.size(), size()); }

  Details details_;
};

}  // namespace

Rows read_label_table(const ReadOptions& options, Schema& schema) {
  const auto table = open_table(options.labels, header_keys());
  Schema own{.origin = table->origin()};
  ColumnRoles roles = find_roles(table->names(), options, own);
  if (!roles.id && options.id_column.empty()) roles.id = roles.path;
  const bool bare_list = table->columns().size() == 1 && roles.reserved.empty();
  if (bare_list) roles.label = 0;
  Listing listing = read_listing(*table, roles, options, own);
  if (!own.label_columns.empty()) schema.label_columns = own.label_columns;
  Rows rows = std::move(listing.rows);
  if (listing.paths != rows.ids) rows.paths = std::move(listing.paths);
  schema.warnings.insert(schema.warnings.end(), table->warnings.begin(), table->warnings.end());
  schema.warnings.insert(schema.warnings.end(), own.warnings.begin(), own.warnings.end());
  if (bare_list && extension_of(options.labels) != ".parquet") {
    rows.labels.insert(rows.labels.begin(), table->columns()[0].name);  // It has no header.
  }
  if (rows.labels.empty() && rows.groups.empty() && rows.sources.empty() && options.labelled) {
    fail("{}: it has no `label` column. Name one of these with ‹label_column›: {}", own.origin,
         listed(table->names()));
  }
  rows.table_rows.clear();
  return rows;
}

std::pair<ReadOptions, ReadOptions> share_columns(const ReadOptions& options) {
  std::pair both(options, options);
  if (!is_table(options.labels)) return both;
  auto& [own, second] = both;
  const std::vector<std::string> names = open_table(options.labels, header_keys())->names();
  const auto in_second = [&](const std::string& name) {
    return name == ReadOptions::none || std::ranges::count(names, column_key(name), column_key) > 0;
  };
  for (const auto column :
       {&ReadOptions::group_column, &ReadOptions::source_column, &ReadOptions::id_column})
    ((in_second(options.*column) ? own : second).*column).clear();
  if (!in_second(options.path_column)) second.path_column.clear();
  if (options.label_columns.empty()) return both;
  if (in_second(options.label_columns[0])) {
    own.label_columns.clear();
  } else {
    second.label_columns = {std::string(ReadOptions::none)};
  }
  return both;
}

std::unique_ptr<RowSource> with_labels(std::unique_ptr<RowSource> source,
                                       const ReadOptions& options) {
  return std::make_unique<Relabelled>(std::move(source), options);
}

void add_labels(ImageList& images, const ReadOptions& options) {
  ReadOptions reading = options;
  // The second table's yes-or-no columns are no labels, if the manifest has its own.
  if (!images.rows.labels.empty() && reading.label_columns.empty())
    reading.label_columns = {std::string(ReadOptions::none)};
  const std::size_t count = images.paths.size();
  Details(reading, images.schema).add_to(images.schema, images.rows, count, count);
}

}  // namespace coverset
