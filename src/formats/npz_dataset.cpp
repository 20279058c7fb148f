// An .npz of features, probabilities or logits, as a RowSource.
#include <algorithm>
#include <cmath>
#include <set>

#include "arrays/npz_reader.h"
#include "base/fail.h"
#include "base/text.h"
#include "coverset/limits.h"
#include "coverset/options.h"
#include "formats/bare_numbers.h"
#include "formats/readers.h"
#include "input/column_roles.h"
#include "store/schema_json.h"

namespace coverset {
namespace {

class NpzDataset final : public RowSource {
 public:
  NpzDataset(const std::filesystem::path& path, const ReadOptions& options)
      : file_(path, "an .npz"),
        fca_cache_(file_.has("feats_ds") && !file_.has("features")),
        schema_{.origin = path.string(), .merge_labels = options.merge_labels},
        values_(open_values(options)) {
    open_details(options);
    open_tiles();
    read_classes();
    if (labels_ && holds_findings(*labels_)) {
      const bool as_fitted = schema_.classes.empty() && options.expects_findings;
      schema_.label_columns =
          finding_names(*labels_, as_fitted ? options.expected_classes : schema_.classes);
    }
    read_prototypes();
    read_json("encoder", schema_.encoder);
    read_json("provenance", schema_.provenance);
    read_json("group_by", schema_.group_by);
    used_.insert({"augmented_features", "augmented_ids", "fingerprints", "augmented_fingerprints",
                  "logits_ds"});

    std::vector<std::string> unused = file_.array_names();
    std::erase_if(unused, [&](const std::string& name) { return used_.contains(name); });
    if (!unused.empty()) warn("these arrays are not used: " + listed(unused));
  }

  const Schema& schema() const override { return schema_; }
  std::size_t size() const override { return values_.header().shape[0]; }

  Rows read(std::size_t count) override {
    count = std::min(count, size() - next_);
    const auto texts = [&](std::optional<ArrayReader>& column) {
      return column ? column->read_texts(count) : std::vector<std::string>();
    };
    Rows rows{.values = Matrix<float>::uninitialised(count, schema_.width),
              .labels = labels_ && !schema_.label_columns.empty()
                            ? read_findings(*labels_, count, schema_.label_columns)
                            : texts(labels_),
              .groups = texts(groups_),
              .sources = texts(sources_),
              .ids = texts(ids_),
              .first = next_,
              .paths = texts(paths_),
              .copy_of = texts(copy_of_),
              .slide_ids = texts(slide_ids_)};
    values_.read_numbers(rows.values.flat());
    if (labels_ && !labels_->header().is_text() && schema_.label_columns.empty())
      name_numeric_labels(rows.labels,
                          labels_are_indices_ ? schema_.classes : std::span<const std::string>());
    if (schema_.tiled) rows.tiles = read_tiles(count);
    next_ += count;
    return rows;
  }

  Augmented read_augmented() override {
    if (!file_.has("augmented_features")) return {};
    if (!file_.has("augmented_ids") || !ids_) {
      fail(
          "{}: its `augmented_features` need `augmented_ids` and `ids`, to trace each copy to its "
          "original",
          schema_.origin);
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
  void warn(const std::string& text) { schema_.warnings.push_back(schema_.origin + ": " + text); }

  std::optional<ArrayReader> open(const std::string& name) {
    if (!file_.has(name)) return std::nullopt;
    used_.insert(name);
    return file_.array(name);
  }

  ArrayReader open_values(const ReadOptions& options) {
    refuse_feature_columns(options, schema_.origin);
    for (const auto& [name, content] : {std::pair("features", Content::features),
                                        {"feats_ds", Content::features},
                                        {"feats", Content::features},
                                        {"probabilities", Content::probabilities},
                                        {"logits", Content::logits}}) {
      if (options.content.value_or(content) != content) continue;
      auto values = open(name);
      if (!values) continue;
      schema_.content = content;
      const bool is_one_column =
          content == Content::probabilities && values->header().shape.size() == 1;
      schema_.width = is_one_column ? 1 : width_of(*values);
      return std::move(*values);
    }
    fail("{}: it has no array named {}; it has: {}", schema_.origin,
         options.content ? name_of(*options.content) : "features, probabilities or logits",
         listed(file_.array_names()));
  }

  std::optional<ArrayReader> open_column(const std::string& name, bool is_label = false) {
    auto column = open(name);
    if (!column) return column;
    const NpyHeader& header = column->header();
    if (header.shape.empty() || header.shape[0] != size() ||
        (header.count() != size() && !(is_label && holds_findings(*column)))) {
      fail("{} has the shape {}; it must have one entry for each of the {} rows", column->where(),
           header.shape_text(), size());
    }
    return column;
  }

  void open_details(ReadOptions options) {
    if (options.label_columns.size() > 1) fail("{}: its labels must be one array", schema_.origin);
    if (fca_cache_ && options.label_columns.empty() && file_.has("refs_ds"))
      options.label_columns = {"refs_ds"};
    const std::vector<std::string> names = file_.array_names();
    const ColumnRoles roles = find_roles(names, options, schema_);
    const auto open_role = [&](std::optional<std::size_t> role) {
      return role ? open_column(names[*role], role == roles.label) : std::nullopt;
    };
    labels_ = open_role(roles.label);
    ids_ = open_role(roles.id);
    sources_ = open_role(roles.source);
    groups_ = open_role(roles.group);
    slide_ids_ = open_role(roles.slide);
    // An array named `image` may well hold the pixels.
    for (const char* const name : {"paths", "path", "filenames", "filename"}) {
      if (!paths_ && file_.has(name) && file_.array(name).header().is_text())
        paths_ = open_column(name);
    }
    copy_of_ = open_column("copy_of");
  }

  void open_tiles() {
    if (!file_.has("coords") || !file_.has("slides") || !file_.has("tile_side")) return;
    schema_.tiled = true;
    slides_ = open_column("slides");
    sides_ = open_column("tile_side");
    coords_ = open("coords");
    if (coords_ && coords_->header().shape != std::vector<std::size_t>{size(), 2})
      fail("{} must have an x and a y for each of the {} rows", coords_->where(), size());
  }

  std::vector<Tile> read_tiles(std::size_t count) {
    if (!slides_ || !sides_ || !coords_) return {};
    std::vector<std::int32_t> corners(2 * count);
    std::vector<std::int32_t> sides(count);
    coords_->read_numbers(std::span(corners));
    sides_->read_numbers(std::span(sides));
    std::vector<Tile> tiles;
    for (std::size_t i = 0; std::string& slide : slides_->read_texts(count)) {
      tiles.push_back({std::move(slide), corners[2 * i], corners[2 * i + 1], sides[i]});
      ++i;
    }
    return tiles;
  }

  void read_classes() {
    auto classes = open("classes");
    if (!classes) return;
    if (classes->header().count() > limits::classes) {
      fail("{} has {} entries, which exceeds the limit of {} classes", classes->where(),
           classes->header().count(), limits::classes);
    }
    schema_.classes = classes->read_texts(classes->header().count());
    labels_are_indices_ = classes->header().is_text();
  }

  void read_prototypes() {
    auto scale = open("logit_scale");
    if (scale) {
      if (scale->header().count() != 1) fail("{} must be one number", scale->where());
      scale->read_numbers(std::span(&schema_.logit_scale, 1));
      if (fca_cache_) schema_.logit_scale = std::exp(schema_.logit_scale);
    }
    const std::string name = fca_cache_ ? "initial_prototypes" : "prototypes";
    if (const auto prototypes = open(name)) {
      const auto& shape = prototypes->header().shape;
      if (shape.size() != 2 || shape[0] > limits::classes || shape[1] != schema_.width) {
        fail("{} has the shape {}; it must be classes x width {}", prototypes->where(),
             prototypes->header().shape_text(), schema_.width);
      }
      schema_.prototypes = file_.matrix(name);
      if (!scale) warn(fmt::format("it has no `logit_scale`, so {} is used", schema_.logit_scale));
    }
    const bool has_columns = schema_.content != Content::features || !schema_.prototypes.empty();
    if (has_columns && schema_.classes.empty() && labels_ && labels_->header().is_text()) {
      warn(
          "it has no `classes` array to name its columns, so they are taken to be in the sorted "
          "order of the labels");
    }
  }

  template <class Value>
  void read_json(const std::string& name, Value& value) {
    auto text = open(name);
    if (!text) return;
    if (text->header().count() != 1) fail("{} must be a single string", text->where());
    try {
      value = nlohmann::json::parse(text->read_texts(1)[0]).get<Value>();
    } catch (const nlohmann::json::exception&) {
      warn(fmt::format("its `{}` was not written by coverset embed, and is not used", name));
    }
  }

  NpzReader file_;
  bool fca_cache_;  // The FCA authors' names, and their logarithm of the logit scale.
  Schema schema_;
  std::set<std::string> used_;
  ArrayReader values_;
  std::optional<ArrayReader> labels_;
  std::optional<ArrayReader> groups_;
  std::optional<ArrayReader> sources_;
  std::optional<ArrayReader> ids_;
  std::optional<ArrayReader> paths_;
  std::optional<ArrayReader> copy_of_;
  std::optional<ArrayReader> slide_ids_;
  std::optional<ArrayReader> slides_;
  std::optional<ArrayReader> sides_;
  std::optional<ArrayReader> coords_;
  bool labels_are_indices_ = false;
  std::size_t next_ = 0;
};

}  // namespace

std::unique_ptr<RowSource> open_npz(const std::filesystem::path& path, const ReadOptions& options) {
  return std::make_unique<NpzDataset>(path, options);
}

}  // namespace coverset
