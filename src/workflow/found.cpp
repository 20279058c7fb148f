#include "workflow/found.h"

#include <algorithm>
#include <map>

#include "base/fail.h"
#include "base/overloaded.h"
#include "data/findings.h"
#include "data/rows.h"
#include "formats/file_kinds.h"
#include "input/file_list.h"
#include "input/input.h"
#include "input/label_checks.h"
#include "input/two_classes.h"
#include "workflow/given.h"
#include "workflow/listening.h"

namespace coverset::workflow {
namespace {

namespace fs = std::filesystem;

/// Passes on a reader's warnings as they come, and checks its rows' ids.
class CheckedRows final : public RowSource {
 public:
  CheckedRows(std::unique_ptr<RowSource> rows, Given given, Use use, const Listener& listener)
      : rows_(std::move(rows)),
        schema_(rows_->schema()),
        given_(std::move(given)),
        use_(use),
        listener_(listener) {
    schema_.warnings.clear();
    give(given_, schema_);
    pass_on();
  }

  const Schema& schema() const override { return schema_; }
  std::size_t size() const override { return rows_->size(); }
  Augmented read_augmented() override { return rows_->read_augmented(); }

  Rows read(std::size_t count) override {
    Rows rows = rows_->read(count);
    pass_on();
    give(given_, schema_, rows, rows.size());
    // Predicting must not take more memory for more rows.
    constexpr std::size_t most_ids = 50'000;
    if (use_ != Use::predict || rows.first < most_ids)
      mind_repeat(ids_.find(schema_, rows), use_, listener_);
    return rows;
  }

 private:
  void pass_on() {
    const std::span<const std::string> warnings = rows_->schema().warnings;
    tell_each(listener_, "input", warnings.subspan(std::exchange(told_, warnings.size())));
  }

  std::unique_ptr<RowSource> rows_;
  Schema schema_;
  Given given_;
  Use use_;
  const Listener& listener_;
  std::size_t told_ = 0;
  RepeatedIds ids_;
};

Found from_array(const Array& array, const Data& data, const ReadOptions& reading) {
  const MatrixView<float> values = array.values;
  Dataset rows{
      {.origin = array.origin,
       .content = reading.content.value_or(reading.expected_content.value_or(Content::features)),
       .width = values.cols},
      {.values = Matrix<float>::uninitialised(values.rows, values.cols)}};
  std::copy_n(values.data, values.rows * values.cols, rows.rows.values.data());
  if (rows.schema.content == Content::probabilities && values.cols == 1)
    rows = read_all(*with_both_probabilities(std::make_unique<DatasetSource>(rows)));
  give(data.given, rows.schema);
  give(data.given, rows.schema, rows.rows, values.rows);
  name_columns(data.given.columns, rows);
  return {.held = std::make_shared<Dataset>(std::move(rows))};
}

Found from_dataset(const std::shared_ptr<const Dataset>& rows, const Given& given) {
  if (!changes_anything(given)) return {.held = rows};
  auto changed = std::make_shared<Dataset>(*rows);
  give(given, changed->schema);
  give(given, changed->schema, changed->rows, changed->rows.size());
  return {.held = std::move(changed)};
}

/// Rows in memory lose those with several labels or none, as a file's do.
Found with_usable_labels(Found found, const ReadOptions& reading, const Listener& listener) {
  if (!reading.labelled || reading.per || !reading.single_label ||
      !lists_findings(found.held->rows.labels))
    return found;
  return {.held = std::make_shared<Dataset>(labelled_only(*found.held, true, listener))};
}

/// With no group, a slide stands for its patient under its file's name.
void check_slide_names(const ImageList& files, const ReadOptions& reading) {
  if (reading.per != Per::group) return;
  std::map<fs::path, std::size_t> by_name;
  for (std::size_t i = 0; i < files.paths.size(); ++i) {
    const fs::path& path = files.paths[i];
    if ((!files.rows.groups.empty() && !files.rows.groups[i].empty()) ||
        !(is_h5(path) || is_tiff(path) || is_scanned_slide(path)))
      continue;
    const std::size_t first = by_name.try_emplace(path.stem(), i).first->second;
    if (first == i) continue;
    fail(
        "{}: {} and {} have the same name and no group, so ‹per=group› cannot tell whose they are. "
        "Give a `group` column or ‹group_by›",
        files.schema.origin, files.rows.id(first), files.rows.id(i));
  }
}

Input list(const Data& data, const ReadOptions& reading, Use use) {
  return std::visit(
      Overloaded{[&](const fs::path& path) {
                   return use == Use::embed ? Input{.images = list_images(path, reading)}
                                            : find_input(path, reading);
                 },
                 [&](const std::vector<fs::path>& paths) {
                   return Input{.images = list_files(paths, reading)};
                 },
                 [&](const std::vector<Pixels>& pixels) {
                   Input input{.images = list_files(std::vector<fs::path>(pixels.size()),
                                                    {.group_by = std::string(ReadOptions::none)})};
                   input.images.schema = {.origin = "the images",
                                          .merge_labels = reading.merge_labels};
                   for (std::size_t i = 0; std::string& id : input.images.rows.ids)
                     id = std::to_string(i++);
                   input.images.pixels = pixels;
                   return input;
                 },
                 [](const ImageList& part) { return Input{.images = part}; },
                 [](const auto& /*in_memory*/) { return Input{}; }},
      data.input);
}

void check_files(const Data& data, ImageList& images, Use use, const Listener& listener) {
  if (images.pixels.empty()) skip_non_images(images);
  pass_on_warnings(images.schema, listener);
  // A folder's dead links are listed later, with its other unreadable images.
  const bool named =
      !images.rows.table_rows.empty() || std::holds_alternative<std::vector<fs::path>>(data.input);
  if (const auto missing = named ? describe_missing(images) : std::nullopt) {
    const auto exists = [](const auto& path) {
      std::error_code absent;
      return fs::exists(path, absent);
    };
    if (use == Use::learn || use == Use::embed || std::ranges::none_of(images.paths, exists))
      throw InputError(*missing);
    tell(listener, "missing-files", *missing);
  }
  give(data.given, images.schema);
  give(data.given, images.schema, images.rows, images.paths.size());
}

/// Whether the given columns are for a list's files, as a slide's label is, and not for their rows.
bool is_for_each_file(const Given& given, const ImageList& files) {
  const std::size_t entries =
      std::max({given.labels.size(), given.groups.size(), given.sources.size(),
                given.slide_ids.size(), given.ids.size()});
  return !files.paths.empty() && (entries == 0 || entries == files.paths.size());
}

}  // namespace

std::shared_ptr<const Dataset> Found::whole() {
  if (!held) held = std::make_shared<Dataset>(read_all(*std::exchange(stored, {})));
  return held;
}

void Found::replace_with(const Gather& gather) {
  if (held) stored = std::make_unique<DatasetSource>(*held);
  held = std::make_shared<Dataset>(gather(*std::exchange(stored, {})));
}

Found find(const Data& data, const ReadOptions& reading, Use use, const Listener& listener) {
  data.images.validate();
  if (const auto* const array = std::get_if<Array>(&data.input))
    return with_usable_labels(from_array(*array, data, reading), reading, listener);
  if (const auto* const rows = std::get_if<std::shared_ptr<const Dataset>>(&data.input))
    return with_usable_labels(from_dataset(*rows, data.given), reading, listener);

  Input input = list(data, reading, use);
  if (!input.values && !lists_h5(input.images)) {
    if (!is_part(data)) check_files(data, input.images, use, listener);
    check_slide_names(input.images, reading);
    return {.images = std::move(input.images)};
  }
  Given given = data.given;
  if (is_for_each_file(given, input.images)) {
    give(given, input.images.schema, input.images.rows, input.images.paths.size());
    given.labels = given.groups = given.sources = given.slide_ids = given.ids = {};
  }
  if (given.groups.empty()) check_slide_names(input.images, reading);
  const bool by_row = has_row_columns(given);
  static const Listener nobody;
  Found found{.h5_files = by_row ? ImageList() : input.images};
  found.stored =
      std::make_unique<CheckedRows>(open_listed(std::move(input), reading).values, std::move(given),
                                    use, is_part(data) ? nobody : listener);
  if (by_row) found.whole();  // In one batch, which those columns are as long as.
  return found;
}

Dataset labelled_only(const Dataset& rows, bool single, const Listener& listener) {
  Dataset kept = read_all(*without_unlabelled(std::make_unique<DatasetSource>(rows), single));
  pass_on_warnings(kept.schema, listener);
  return kept;
}

void mind_repeat(const std::optional<std::string>& repeat, Use use, const Listener& listener) {
  if (repeat && use != Use::predict) throw InputError(*repeat);
  if (repeat) tell(listener, "repeated-id", *repeat);
}

}  // namespace coverset::workflow
