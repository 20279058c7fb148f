#include <algorithm>

#include "arrays/npz_writer.h"
#include "base/fail.h"
#include "coverset/formats.h"
#include "coverset/limits.h"
#include "coverset/options.h"
#include "data/rows.h"
#include "results/tile_arrays.h"
#include "store/schema_json.h"

namespace coverset {
namespace {

void append_rows(NpzWriter& file, const Schema& schema, const Rows& rows) {
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (!rows.readable(i)) fail("{}: {}", locate(schema, rows, i), rows.problems[i]);
  }
  file.append(std::string(name_of(schema.content)), rows.values);
  if (!rows.ids.empty()) file.append("ids", rows.ids);
  if (!rows.groups.empty()) file.append("group", rows.groups);
  if (!rows.sources.empty()) file.append("source", rows.sources);
  if (!rows.labels.empty()) file.append("labels", rows.labels);
  if (!rows.fingerprints.empty()) file.append("fingerprints", rows.fingerprints);
  if (!rows.paths.empty()) file.append("paths", rows.paths);
  if (!rows.copy_of.empty()) file.append("copy_of", rows.copy_of);
  if (!rows.slide_ids.empty()) file.append("slide", rows.slide_ids);
  if (schema.tiled) append_tiles(file, rows.tiles);
  // An array's entries are all as long as its longest.
  const auto is_long = [](const std::string& cell) { return cell.size() > limits::text_length; };
  for (const auto& [name, cells] : rows.others) {
    if (std::ranges::none_of(cells, is_long)) file.append(name, cells);
  }
}

void finish(NpzWriter& file, const Schema& schema, const Augmented& augmented) {
  if (!augmented.parents.empty()) {
    file.append("augmented_features", augmented.values);
    file.append("augmented_ids", augmented.parents);
  }
  if (!augmented.fingerprints.empty())
    file.append("augmented_fingerprints", augmented.fingerprints);
  if (!schema.blocks.empty())
    file.append("blocks", std::vector<std::int32_t>(schema.blocks.begin(), schema.blocks.end()));
  if (!schema.classes.empty()) file.append("classes", schema.classes);
  if (!schema.prototypes.empty()) {
    file.append("prototypes", schema.prototypes);
    file.add_scalar("logit_scale", schema.logit_scale);
  }
  const auto append_json = [&](const std::string& name, const nlohmann::json& json) {
    file.append(name, {json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)});
  };
  if (schema.encoder) append_json("encoder", *schema.encoder);
  if (!schema.group_by.empty()) append_json("group_by", schema.group_by);
  if (schema.grouped_by_headers) append_json("grouped_by_headers", true);
  for (const auto* const absent : {&schema.bare_slides, &schema.missing_rows}) {
    for (const auto& [name, label, group, source] : *absent)
      file.append("absent_files", std::vector{name, label, group, source});
  }
  // These are kept apart, since together they can pass the limit on text.
  if (schema.provenance.columns.size() == schema.width)
    file.append("feature_names", schema.provenance.columns);
  const Provenance provenance{.extractor = schema.provenance.extractor,
                              .tiling = schema.provenance.tiling};
  if (provenance != Provenance{}) append_json("provenance", provenance);
  file.commit();
}

}  // namespace

void write_features(RowSource& source, const std::filesystem::path& path) {
  constexpr std::size_t batch_rows = 1024;
  NpzWriter file(path, Output::features);
  for (std::size_t done = 0; done < source.size(); done += batch_rows)
    append_rows(file, source.schema(), source.read(batch_rows));
  finish(file, source.schema(), source.read_augmented());
}

void write_features(const Dataset& dataset, const std::filesystem::path& path) {
  check_shape(dataset.schema, dataset.rows);
  NpzWriter file(path, Output::features);
  append_rows(file, dataset.schema, dataset.rows);
  finish(file, dataset.schema, dataset.rows.augmented);
}

}  // namespace coverset
