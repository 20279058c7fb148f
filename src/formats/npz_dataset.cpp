// An .npz of features, probabilities or logits, as a RowSource.
#include <algorithm>
#include <cmath>
#include <set>

#include "coverset/formats.h"
#include "coverset/limits.h"
#include "coverset/options.h"
#include "data/classes.h"
#include "data/encoder_identity.h"
#include "data/fail.h"
#include "data/npz_reader.h"
#include "data/text.h"

namespace coverset {
namespace {

class NpzDataset final : public RowSource {
 public:
  explicit NpzDataset(const std::filesystem::path& path)
      : file_(path, "an .npz"), schema_{.origin = path.string()}, values_(open_values()) {
    labels_ = open_column("labels");
    ids_ = open_column("ids");
    sources_ = open_column("source");
    open_groups();
    read_classes();
    read_prototypes();
    read_encoder();
    used_.insert({"augmented_features", "augmented_ids"});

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
              .labels = texts(labels_),
              .groups = texts(groups_),
              .sources = texts(sources_),
              .ids = texts(ids_),
              .first = next_};
    values_.read_numbers(rows.values.flat());
    if (labels_ && !labels_->header().is_text()) name_numeric_labels(rows);
    next_ += count;
    return rows;
  }

  Augmented read_augmented() override {
    if (!file_.has("augmented_features")) return {};
    if (!file_.has("augmented_ids") || !ids_) {
      fail("{}: its `augmented_features` need `augmented_ids` and `ids`, to find their parents",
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

  ArrayReader open_values() {
    for (const Content content : {Content::features, Content::probabilities, Content::logits}) {
      auto values = open(std::string(name_of(content)));
      if (!values) continue;
      const NpyHeader& header = values->header();
      if (header.shape.size() != 2) {
        fail("{} has the shape {}; it must be rows x width", values->where(), header.shape_text());
      }
      schema_.content = content;
      schema_.width = header.shape[1];
      if (schema_.width == 0 || schema_.width > limits::width) {
        fail("{} has width {}; the limits are 1 and {}", values->where(), schema_.width,
             limits::width);
      }
      return std::move(*values);
    }
    fail("{}: it has no array named features, probabilities or logits; it has: {}", schema_.origin,
         listed(file_.array_names()));
  }

  std::optional<ArrayReader> open_column(const std::string& name) {
    auto column = open(name);
    if (!column) return column;
    const NpyHeader& header = column->header();
    if (header.shape.empty() || header.shape[0] != size() || header.count() != size()) {
      fail("{} has the shape {}; it must have one entry for each of the {} rows", column->where(),
           header.shape_text(), size());
    }
    return column;
  }

  void open_groups() {
    for (const std::string_view key : group_column_names()) {
      for (const std::string& name : file_.array_names()) {
        if (column_key(name) != key) continue;
        groups_ = open_column(name);
        if (name != "group") warn(fmt::format("`{}` is taken as the group", name));
        return;
      }
    }
  }

  void read_classes() {
    auto classes = open("classes");
    if (!classes) return;
    if (classes->header().count() > limits::classes) {
      fail("{} has {} entries, past the limit of {} classes", classes->where(),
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
    }
    if (const auto prototypes = open("prototypes")) {
      const auto& shape = prototypes->header().shape;
      if (shape.size() != 2 || shape[0] > limits::classes || shape[1] != schema_.width) {
        fail("{} has the shape {}; it must be classes x width {}", prototypes->where(),
             prototypes->header().shape_text(), schema_.width);
      }
      schema_.prototypes = file_.matrix("prototypes");
      if (!scale) warn(fmt::format("it has no `logit_scale`, so {} is used", schema_.logit_scale));
    }
    const bool has_columns = schema_.content != Content::features || !schema_.prototypes.empty();
    if (has_columns && schema_.classes.empty() && labels_ && labels_->header().is_text()) {
      warn("it has no `classes`, so they are taken to be in the sorted order of the labels");
    }
  }

  void read_encoder() {
    auto encoder = open("encoder");
    if (!encoder) return;
    if (encoder->header().count() != 1) fail("{} must be one text", encoder->where());
    try {
      schema_.encoder = nlohmann::json::parse(encoder->read_texts(1)[0]).get<EncoderIdentity>();
    } catch (const nlohmann::json::exception&) {
      warn("its `encoder` was not written by coverset embed, and is not used");
    }
  }

  /// With `classes` of text, a numeric label is a position in it. Otherwise it is its own name.
  void name_numeric_labels(Rows& rows) const {
    for (std::string& label : rows.labels) {
      const auto number = parse_number(label);
      if (!number) {
        label.clear();
      } else if (labels_are_indices_) {
        const auto classes = static_cast<double>(schema_.classes.size());
        // Left as a number it might match a class named "3", so it gets a name that cannot.
        const bool valid = *number >= 0 && *number < classes && *number == std::floor(*number);
        label = valid ? schema_.classes[static_cast<std::size_t>(*number)]
                      : fmt::format("{} (as a position in `classes`, counting from 0)", label);
      }
    }
  }

  NpzReader file_;
  Schema schema_;
  std::set<std::string> used_;
  ArrayReader values_;
  std::optional<ArrayReader> labels_;
  std::optional<ArrayReader> groups_;
  std::optional<ArrayReader> sources_;
  std::optional<ArrayReader> ids_;
  bool labels_are_indices_ = false;
  std::size_t next_ = 0;
};

}  // namespace

std::unique_ptr<RowSource> open_dataset(const std::filesystem::path& path) {
  return std::make_unique<NpzDataset>(path);
}

Dataset read_dataset(const std::filesystem::path& path) { return read_all(*open_dataset(path)); }

}  // namespace coverset
