// An .npz or .npy of features, probabilities or logits.
#include <algorithm>
#include <cmath>
#include <set>

#include "arrays/npz_reader.h"
#include "base/fail.h"
#include "base/text.h"
#include "coverset/limits.h"
#include "data/blocks.h"
#include "data/own_features.h"
#include "data/rows.h"
#include "formats/array_table.h"
#include "formats/image_arrays.h"
#include "store/schema_json.h"

namespace coverset {
namespace {

std::size_t width_of(const ArrayReader& array) {
  const NpyHeader& header = array.header();
  if (header.shape.size() != 2)
    fail("{} has the shape {}; it must be rows x width", array.where(), header.shape_text());
  if (header.shape[1] == 0 || header.shape[1] > limits::width)
    fail("{} has width {}; the limits are 1 and {}", array.where(), header.shape[1], limits::width);
  return header.shape[1];
}

Rows read_values(ArrayReader& values, std::size_t count, std::size_t width) {
  Rows rows{.values = Matrix<float>::uninitialised(count, width)};
  values.read_numbers(rows.values.flat());
  return rows;
}

class Archive {
 public:
  Archive(NpzReader file, Asked& asked, Schema& schema)
      : file_(std::move(file)),
        origin_(schema.origin),
        others_(file_.array_names()),
        fca_cache_(file_.has("feats_ds") && !file_.has("features")),
        values_(open_values(asked.use(&ReadOptions::content), schema)),
        width_(schema.width) {
    schema.tiled = file_.has("coords") && file_.has("slides") && file_.has("tile_side");
    if (schema.tiled) {
      places_.push_back(open_for_rows("slides", 1));
      places_.push_back(open_for_rows("coords", 2));
      places_.push_back(open_for_rows("tile_side", 1));
    }
    if (file_.has("copy_of")) copy_of_ = open_for_rows("copy_of", 1);
    if (auto classes = open("classes")) {
      schema.classes = read_names(*classes, limits::classes);
      has_named_classes_ = classes->header().is_text();
    }
    read_prototypes(schema);
    read_json("encoder", schema.encoder, schema);
    read_blocks(schema);
    read_json("provenance", schema.provenance, schema);
    read_json("group_by", schema.group_by, schema);
    read_json("grouped_by_headers", schema.grouped_by_headers, schema);
    read_absent(schema);
    if (file_.has("feature_names") && file_.array("feature_names").header().count() == width_) {
      std::erase(others_, "feature_names");
      schema.provenance.columns = file_.array("feature_names").read_texts(width_);
    }
  }

  std::size_t size() const { return values_.header().shape[0]; }

  /// Of the arrays that have no meaning of their own.
  std::unique_ptr<Table> table() {
    for (const char* const name : {"augmented_features", "augmented_ids", "fingerprints",
                                   "augmented_fingerprints", "logits_ds"})
      std::erase(others_, name);
    std::vector<Column> columns;
    for (const std::string& name : others_) {
      Column& column = columns.emplace_back(Column{name});
      if (name == "refs_ds") column.alias = "label";
      if (name == "paths" || name == "filenames") column.alias = "path";
      if (name == "image" && !file_.array(name).header().is_text()) column.alias = "pixels";
    }
    auto table = std::make_unique<ArrayTable>(
        origin_, size(), std::move(columns),
        [file = file_](const std::string& name) { return file.array(name); });
    table->labels_are_positions = has_named_classes_;
    return table;
  }

  Rows read(std::size_t count) {
    Rows rows = read_values(values_, count, width_);
    if (copy_of_) rows.copy_of = copy_of_->read_texts(count);
    if (places_.empty()) return rows;
    std::vector<std::int32_t> corners(2 * count);
    std::vector<std::int32_t> sides(count);
    places_[1].read_numbers(std::span(corners));
    places_[2].read_numbers(std::span(sides));
    for (std::size_t i = 0; std::string& slide : places_[0].read_texts(count)) {
      rows.tiles.push_back({std::move(slide), corners[2 * i], corners[2 * i + 1], sides[i]});
      ++i;
    }
    return rows;
  }

  Augmented read_augmented() const {
    if (!file_.has("augmented_features")) return {};
    if (!file_.has("augmented_ids") || !file_.has("ids")) {
      fail(
          "{}: its `augmented_features` need `augmented_ids` and `ids`, to trace each copy to its "
          "original",
          origin_);
    }
    Augmented augmented{file_.matrix("augmented_features")};
    ArrayReader parents = file_.array("augmented_ids");
    if (parents.header().count() != augmented.values.rows()) {
      fail("{} must have one entry for each of the {} copies", parents.where(),
           augmented.values.rows());
    }
    augmented.parents = parents.read_texts(augmented.values.rows());
    return augmented;
  }

 private:
  std::optional<ArrayReader> open(const std::string& name) {
    return std::erase(others_, name) > 0 ? std::optional(file_.array(name)) : std::nullopt;
  }

  ArrayReader open_for_rows(const std::string& name, std::size_t each) {
    std::erase(others_, name);
    ArrayReader array = file_.array(name);
    const NpyHeader& header = array.header();
    if (header.shape.empty() || header.shape[0] != size() || header.count() != each * size())
      fail("{} has the shape {}; it must have {} for each of the {} rows", array.where(),
           header.shape_text(), each == 1 ? "one entry" : "an x and a y", size());
    return array;
  }

  ArrayReader open_values(std::optional<Content> stated, Schema& schema) {
    for (const auto& [name, content] : {std::pair("features", Content::features),
                                        {"feats_ds", Content::features},
                                        {"feats", Content::features},
                                        {"probabilities", Content::probabilities},
                                        {"logits", Content::logits}}) {
      auto values = stated.value_or(content) == content ? open(name) : std::nullopt;
      if (!values) continue;
      schema.content = content;
      const bool is_one_column =
          content == Content::probabilities && values->header().shape.size() == 1;
      schema.width = is_one_column ? 1 : width_of(*values);
      return std::move(*values);
    }
    fail("{}: it has no array named {}; it has: {}", origin_,
         stated ? fmt::format("{}, which ‹content› asks for"_marked, name_of(*stated))
                : "features, probabilities or logits",
         listed(others_));
  }

  static std::vector<std::string> read_names(ArrayReader& array, std::size_t most) {
    if (array.header().count() > most)
      fail("{} has {} entries, which exceeds the limit of {}", array.where(),
           array.header().count(), most);
    return array.read_texts(array.header().count());
  }

  void read_prototypes(Schema& schema) {
    auto scale = open("logit_scale");
    if (scale) {
      if (scale->header().count() != 1) fail("{} must be one number", scale->where());
      scale->read_numbers(std::span(&schema.logit_scale, 1));
      if (fca_cache_) schema.logit_scale = std::exp(schema.logit_scale);
    }
    const std::string name = fca_cache_ ? "initial_prototypes" : "prototypes";
    const auto prototypes = open(name);
    if (!prototypes) return;
    const auto& shape = prototypes->header().shape;
    if (shape.size() != 2 || shape[0] > limits::classes || shape[1] != width_) {
      fail("{} has the shape {}; it must be classes x width {}", prototypes->where(),
           prototypes->header().shape_text(), width_);
    }
    schema.prototypes = file_.matrix(name);
    if (!scale)
      warn(schema, fmt::format("it has no `logit_scale`, so {} is used", schema.logit_scale));
  }

  void read_blocks(Schema& schema) {
    // In pathology, a column of that name may hold each row's paraffin block.
    if (!file_.has("blocks") || file_.array("blocks").header().is_text()) {
      const auto parts = schema.encoder.value_or(EncoderIdentity{}).parts;
      if (own_width(schema) > 0) set_blocks(schema, blocks_of(parts));
      return;
    }
    std::erase(others_, "blocks");
    ArrayReader array = file_.array("blocks");
    const NpyHeader& header = array.header();
    if (header.shape.size() > 1 || header.count() == 0 || header.count() > limits::blocks)
      fail("{} has the shape {}; it must list the widths of 1 to {} blocks", array.where(),
           header.shape_text(), limits::blocks);
    std::vector<double> numbers(header.count());
    array.read_numbers(std::span(numbers));
    std::vector<std::size_t> widths;
    for (const double width : numbers) {
      if (!(width >= 1 && width <= limits::values) || width != std::floor(width))
        fail("{}: block {} has width {}; it must be a whole number above 0", array.where(),
             widths.size() + 1, width);
      widths.push_back(static_cast<std::size_t>(width));
    }
    set_blocks(schema, std::move(widths));
  }

  void read_absent(Schema& schema) {
    auto array = open("absent_files");
    const auto cells = array ? read_names(*array, limits::rows) : std::vector<std::string>();
    for (std::size_t i = 0; i + 3 < cells.size(); i += 4)
      schema.missing_rows.push_back({cells[i], cells[i + 1], cells[i + 2], cells[i + 3]});
  }

  template <class Value>
  void read_json(const std::string& name, Value& value, Schema& schema) {
    auto text = open(name);
    if (!text) return;
    if (text->header().count() != 1) fail("{} must be a single string", text->where());
    try {
      value = nlohmann::json::parse(text->read_texts(1)[0]).get<Value>();
    } catch (const nlohmann::json::exception&) {
      warn(schema,
           fmt::format("its `{}` was not written by coverset embed, and is not used", name));
    }
  }

  NpzReader file_;
  std::string origin_;
  std::vector<std::string> others_;
  bool fca_cache_;  // The FCA authors' names, and their logarithm of the logit scale.
  ArrayReader values_;
  std::size_t width_;
  std::vector<ArrayReader> places_;  // The tiles' slides, corners and sides.
  std::optional<ArrayReader> copy_of_;
  bool has_named_classes_ = false;
};

}  // namespace

Listing list_npz(const std::filesystem::path& path, Asked& asked, const Needs& needs) {
  NpzReader file(path, "an .npz");
  if (auto pictures = list_image_arrays(path, file, asked, needs)) return std::move(*pictures);
  Listing listing{{.origin = path.string()}};
  const auto archive = std::make_shared<Archive>(std::move(file), asked, listing.schema);
  listing.table = archive->table();
  listing.size = archive->size();
  listing.stored = [archive](std::size_t count) { return archive->read(count); };
  listing.augmented = [archive] { return archive->read_augmented(); };
  return listing;
}

bool has_meaning_in_npz(std::string_view name) {
  static const std::set<std::string_view> names{
      "features",     "feats",         "feats_ds",
      "refs_ds",      "logits_ds",     "probabilities",
      "logits",       "classes",       "prototypes",
      "logit_scale",  "coords",        "slides",
      "tile_side",    "copy_of",       "encoder",
      "provenance",   "group_by",      "grouped_by_headers",
      "absent_files", "feature_names", "fingerprints",
      "filenames",    "blocks"};
  return names.contains(name) || name.starts_with("augmented_");
}

Listing list_npy(const std::filesystem::path& path, Asked& asked, const Needs& needs) {
  const auto values = std::make_shared<ArrayReader>(ArrayReader::open(path));
  const std::size_t width = width_of(*values);
  Listing listing{.schema = {.origin = path.string(), .width = width},
                  .size = values->header().shape[0],
                  .stored = [=](std::size_t count) { return read_values(*values, count, width); }};
  ArrayReader first = ArrayReader::open(path);
  const Rows sample = read_values(first, std::min<std::size_t>(listing.size, 16), width);
  listing.schema.content = guess_content(sample.values, asked, needs, listing.schema);
  return listing;
}

}  // namespace coverset
