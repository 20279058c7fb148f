// Labels that are kept in a file of their own.
#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "coverset/limits.h"
#include "data/fail.h"
#include "data/npy_reader.h"
#include "data/text.h"
#include "data/vectors.h"
#include "formats/bare_numbers.h"
#include "formats/readers.h"
#include "formats/table_rows.h"

namespace coverset {
namespace {

Rows read_array(const std::filesystem::path& path, std::span<const std::string> classes) {
  ArrayReader array = ArrayReader::open(path);
  const NpyHeader& header = array.header();
  if (header.shape.empty() || header.count() != header.shape[0] || header.count() > limits::rows) {
    fail("{} has the shape {}; it must have one label a row, for at most {} rows", array.where(),
         header.shape_text(), limits::rows);
  }
  Rows rows{.labels = array.read_texts(header.count())};
  if (!header.is_text()) name_numeric_labels(rows.labels, classes);
  return rows;
}

Rows read_table(const ReadOptions& options, Schema& schema) {
  const auto table = open_table(options.labels, header_keys(options));
  Schema own{.origin = table->origin()};
  ColumnRoles roles = find_roles(table->names(), options, own);
  if (!roles.id && options.id_column.empty()) roles.id = roles.path;
  const bool bare_list = table->columns().size() == 1 && roles.reserved.empty();
  if (bare_list) roles.label = 0;
  Rows rows = read_listing(*table, roles, options, own).rows;
  schema.warnings.insert(schema.warnings.end(), own.warnings.begin(), own.warnings.end());
  if (bare_list && extension_of(options.labels) != ".parquet") {
    rows.labels.insert(rows.labels.begin(), table->columns()[0].name);  // It has no header.
  }
  if (rows.labels.empty() && options.labelled) {
    fail("{}: it has no `label` column. Name one of these with --label-column: {}", own.origin,
         listed(table->names()));
  }
  rows.table_rows.clear();
  return rows;
}

class Relabelled final : public RowSource {
 public:
  Relabelled(std::unique_ptr<RowSource> source, const ReadOptions& options)
      : source_(std::move(source)), schema_(source_->schema()), origin_(options.labels.string()) {
    details_ = extension_of(options.labels) == ".npy" ? read_array(options.labels, schema_.classes)
                                                      : read_table(options, schema_);
    if (schema_.content != Content::features && schema_.classes.empty() && options.labelled &&
        !std::ranges::all_of(details_.labels,
                             [](const auto& x) { return parse_number(x).has_value(); })) {
      schema_.warnings.push_back(schema_.origin +
                                 ": its columns are taken to be in the sorted order of the labels");
    }
  }

  const Schema& schema() const override { return schema_; }
  std::size_t size() const override { return source_->size(); }
  Augmented read_augmented() override { return source_->read_augmented(); }

  Rows read(std::size_t count) override {
    Rows rows = source_->read(count);
    if (rows.size() == 0) return rows;
    const auto places = rows.ids.empty() || details_.ids.empty() ? by_position(rows) : by_id(rows);
    for (const auto column : {&Rows::labels, &Rows::groups, &Rows::sources, &Rows::ids}) {
      if (!(details_.*column).empty()) rows.*column = pick(details_.*column, places);
    }
    // A slide that the file puts in no group is still one.
    for (std::size_t i = 0; i < rows.tiles.size() && !rows.groups.empty(); ++i) {
      if (rows.groups[i].empty()) rows.groups[i] = rows.tiles[i].slide;
    }
    return rows;
  }

 private:
  std::vector<std::size_t> by_position(const Rows& rows) const {
    const std::size_t given = std::max({details_.labels.size(), details_.groups.size(),
                                        details_.sources.size(), details_.ids.size()});
    if (given != size()) {
      fail("{}: it has {} labels, and {} has {} rows{}", origin_, given, schema_.origin, size(),
           given == size() + 1 ? ". If its first line is a header, name it with --label-column"
                               : "");
    }
    std::vector<std::size_t> places(rows.size());
    std::iota(places.begin(), places.end(), rows.first);
    return places;
  }

  std::vector<std::size_t> by_id(const Rows& rows) {
    for (std::size_t i = index_.size(); i < details_.ids.size(); ++i) {
      if (!index_.try_emplace(details_.ids[i], i).second) {
        fail("{}: the id {:?} is on two rows. To match rows by position, give --id-column none",
             origin_, details_.ids[i]);
      }
    }
    std::vector<std::size_t> places;
    for (const std::string& id : rows.ids) {
      const auto found = index_.find(id);
      if (found == index_.end()) {
        fail("{}: {} has no row with that id. To match rows by position, give --id-column none",
             locate(schema_, rows, places.size()), origin_);
      }
      places.push_back(found->second);
    }
    return places;
  }

  std::unique_ptr<RowSource> source_;
  Schema schema_;
  std::string origin_;
  Rows details_;
  std::unordered_map<std::string_view, std::size_t> index_;
};

}  // namespace

std::unique_ptr<RowSource> with_labels(std::unique_ptr<RowSource> source,
                                       const ReadOptions& options) {
  return std::make_unique<Relabelled>(std::move(source), options);
}

}  // namespace coverset
