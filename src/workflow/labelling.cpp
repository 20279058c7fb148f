#include "coverset/labelling.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "base/fail.h"
#include "base/growing_file.h"
#include "base/text.h"
#include "conformal/confidence.h"
#include "coverset/limits.h"
#include "data/classes.h"
#include "data/rows.h"
#include "formats/editable_csv.h"
#include "images/headers.h"
#include "images/thumbnail.h"
#include "input/refined.h"
#include "workflow/reading.h"

namespace coverset {
namespace {

constexpr JpegSize full_view{.least_side = 896, .most_side = 3072, .quality = 95};

const std::filesystem::path& table_path(const Data& table) {
  const auto* const path = std::get_if<std::filesystem::path>(&table.input);
  if (path == nullptr) fail<OptionError>("labels can be filled in only in a table's file");
  return *path;
}

bool is_open(const std::string& label) { return label.empty() || says_cannot_tell(label); }

void check_label(const std::string& label) {
  if (!is_printable(label) || label.size() > limits::text_length || says_missing(label) ||
      folded(label) == review_name)
    fail("{:?} cannot be a class's name", label);
}

ImageList images_to_label(Data table, const Listener& listener) {
  const Needs needs{.labels = Needs::Labels::ignored, .images_only = true, .every_file = false};
  table.read.label_columns.clear();
  ImageList images = workflow::open_data(table, needs, listener).images;
  if (holds_slides(images, table.images.slides) || lists_h5(images))
    fail(
        "{}: it lists whole slides, which this page cannot show. Read them in a slide viewer, and "
        "type their labels into the table",
        images.schema.origin);
  if (table.images.frame == "all")
    fail<OptionError>("a row has one label, so ‹frame› must name one frame to show");
  workflow::read_headers(table, images, needs, listener);
  return images;
}

}  // namespace

class Labelling::State {
 public:
  State(const Data& data, LabelOptions options, const Listener& listener)
      : path_(table_path(data)), csv_(path_), options_(std::move(options)) {
    options_.alpha.validate(Guarantee::per_class);
    for (std::string& name : options_.classes) check_label(name = trimmed(name));
    const std::vector<std::string>& named = data.read.label_columns;
    if (named.size() > 1) fail<OptionError>("the page fills in one ‹label_column›, so name one");
    const auto usual = csv_.find(usual_names().labels);
    label_name_ = !named.empty() ? named[0] : usual ? csv_.names()[*usual] : "label";
    check_replaceable(path_);
    images = images_to_label(data, listener);
    find_key_column();
    if (column_key(label_name_) == column_key(key_name_))
      fail<OptionError>("‹label_column› names the column of the images' files");
    labels_.resize(images.paths.size());
    take_table();
    options_.alpha.resolve(class_list());
  }

  /// Runs `work` on the table as it is now, and saves what it changes.
  template <class Work>
  auto with_table(const Work& work) {
    const std::scoped_lock lock(mutex_);
    // Of the folder, since a save replaces the file. It keeps two pages' saves apart.
    GrowingFile folder(weakly_canonical(absolute(path_)).parent_path(), O_RDONLY);
    folder.lock(LOCK_EX);
    const bool was_stale = std::exchange(is_stale_, true);
    if (csv_.refresh() || was_stale) take_table();
    std::map<std::size_t, std::string> own = own_labels_;
    for (const auto& [row, label] : own) {
      if (is_open(labels_[row]) && labels_[row] != label && table_rows_[row]) write(row, label);
    }
    auto result = work();
    try {
      csv_.save();
    } catch (...) {
      own_labels_ = std::move(own);
      throw;
    }
    is_stale_ = false;
    return result;
  }

  std::vector<Case> cases() const {
    std::vector<Case> all;
    all.reserve(labels_.size());
    for (const std::string& label : labels_) all.push_back({images.rows.id(all.size()), label});
    return all;
  }

  Progress progress() {
    const std::vector<std::string> names = class_list();
    const std::vector<double> rates = options_.alpha.resolve(names);
    const NameIndex index(names);
    Progress result;
    for (std::size_t c = 0; c < names.size(); ++c)
      result.classes.push_back({names[c], 0, 0, static_cast<std::size_t>(rows_needed(rates[c]))});
    std::set<std::pair<std::int32_t, std::string>> patients;
    for (std::size_t i = 0; i < labels_.size(); ++i) {
      const auto c = index.find(labels_[i]);
      if (!c) {
        ++(labels_[i].empty() ? result.left : result.cannot_tell);
        continue;
      }
      const std::string patient = group_key(group_of(images.rows, i));
      ++result.classes[*c].images;
      result.classes[*c].patients +=
          patient.empty() || patients.emplace(*c, patient).second ? 1 : 0;
    }
    return result;
  }

  Saving set(std::size_t row, const std::string& seen, std::string label) {
    if (row >= labels_.size() || !table_rows_[row])
      fail("{}: that image is no longer in it, so its label is not saved", path_.string());
    if (labels_[row] != seen) return {false, labels_[row]};
    if (!label.empty()) check_label(label = trimmed(label));
    // So that one class has one spelling.
    const std::vector<std::string> names = class_list();
    if (const auto known = NameIndex(names).find(label)) label = names[*known];
    write(row, label);
    own_labels_.erase(row);
    if (!label.empty()) own_labels_[row] = label;
    return {true, label};
  }

  ImageList images;

 private:
  using Key = std::pair<std::string, std::size_t>;

  /// A row is known by the cell that names its file, and by how many rows before it have that cell.
  /// Its place would be wrong once someone sorts the table.
  std::vector<Key> table_keys(std::size_t column) const {
    std::map<std::string, std::size_t> seen;
    std::vector<Key> keys;
    keys.reserve(csv_.rows());
    for (std::size_t r = 0; r < csv_.rows(); ++r)
      keys.emplace_back(csv_.cell(r, column), seen[csv_.cell(r, column)]++);
    return keys;
  }

  void find_key_column() {
    const std::vector<std::string>& files =
        images.rows.paths.empty() ? images.rows.ids : images.rows.paths;
    for (std::size_t c = 0; c < csv_.names().size(); ++c) {
      keys_ = table_keys(c);
      key_name_ = csv_.names()[c];
      if (csv_.find(key_name_) == c && std::ranges::equal(keys_, files, {}, &Key::first)) return;
    }
    fail("{}: each of its rows must name one image file", path_.string());
  }

  void take_table() {
    const auto key_column = csv_.find(key_name_);
    if (!key_column) fail("{}: it no longer has the column `{}`", path_.string(), key_name_);
    std::map<Key, std::size_t> places;
    for (Key& key : table_keys(*key_column)) places.emplace(std::move(key), places.size());
    const auto label_column = csv_.find(label_name_);
    table_rows_.assign(keys_.size(), std::nullopt);
    for (std::size_t i = 0; i < keys_.size(); ++i) {
      const auto place = places.find(keys_[i]);
      if (place == places.end()) continue;
      table_rows_[i] = place->second;
      labels_[i] = label_column ? csv_.cell(place->second, *label_column) : "";
      if (says_missing(labels_[i])) labels_[i].clear();
      // Someone else's label stands, and is not undone later.
      if (const auto own = own_labels_.find(i);
          own != own_labels_.end() && !is_open(labels_[i]) && labels_[i] != own->second)
        own_labels_.erase(own);
    }
  }

  void write(std::size_t row, const std::string& label) {
    const auto column = csv_.find(label_name_);
    csv_.set(table_rows_[row].value_or(0), column ? *column : csv_.add_column(label_name_), label);
    labels_[row] = label;
  }

  /// Each keeps its place once it has one, since that decides its key on the page.
  const std::vector<std::string>& class_list() {
    const std::vector<std::string> labels = sorted_distinct(labels_);
    if (labels.size() > limits::classes)
      fail("{}: its labels exceed the limit of {} classes", path_.string(), limits::classes);
    NameIndex known(options_.classes);
    for (const std::string& label : labels) {
      if (known.find(label)) continue;
      options_.classes.push_back(label);
      known = NameIndex(options_.classes);
    }
    std::erase_if(options_.classes, says_cannot_tell);
    return options_.classes;
  }

  std::filesystem::path path_;
  std::mutex mutex_;
  EditableCsv csv_;
  LabelOptions options_;
  std::string label_name_;
  std::string key_name_;
  bool is_stale_ = false;  // What follows may not be what the table has.
  // For each image.
  std::vector<Key> keys_;
  std::vector<std::optional<std::size_t>> table_rows_;
  std::vector<std::string> labels_;
  std::map<std::size_t, std::string> own_labels_;
};

Labelling::Labelling(const Data& table, const LabelOptions& options, const Listener& listener)
    : state_(std::make_shared<State>(table, options, listener)) {}

std::vector<Labelling::Case> Labelling::cases() const {
  return state_->with_table([&] { return state_->cases(); });
}

Labelling::Progress Labelling::progress() const {
  return state_->with_table([&] { return state_->progress(); });
}

Labelling::Saving Labelling::set(std::size_t row, const std::string& seen,
                                 const std::string& label) const {
  return state_->with_table([&] { return state_->set(row, seen, label); });
}

std::string Labelling::picture(std::size_t row) const {
  return row < state_->images.paths.size() ? jpeg_of(state_->images, row, full_view) : "";
}

}  // namespace coverset
