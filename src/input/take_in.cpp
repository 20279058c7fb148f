#include "input/take_in.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "base/vectors.h"
#include "data/classes.h"
#include "data/findings.h"
#include "data/rows.h"
#include "formats/file_kinds.h"
#include "input/find_files.h"
#include "input/refiner.h"

namespace coverset {
namespace {

void pass_on_warnings(Schema& schema, const Oversight& oversight) {
  if (!oversight.notice) return;
  for (std::string& text : std::exchange(schema.warnings, {}))
    oversight.notice({"input", Severity::warning, std::move(text)});
}

class RefinedValues final : public RowSource {
 public:
  RefinedValues(Listing listing, Refiner refiner, Asked& asked, const Needs& needs,
                Oversight oversight)
      : in_(std::move(listing)),
        refiner_(std::move(refiner)),
        needs_(needs),
        oversight_(std::move(oversight)) {
    Schema& schema = in_.schema;
    if (!in_.stored) in_.size = in_.table->size();
    if (in_.bare) schema.content = needs.content.value_or(Content::features);
    if (in_.bare || asked->content == schema.content)
      schema.content = asked.use(&ReadOptions::content).value_or(schema.content);
    if (schema.content == Content::probabilities && schema.width == 1) {
      one_probability_.emplace(schema, needs);
    } else if (needs.reads_labels() && !needs.content && schema.classes.empty()) {
      has_unnamed_classes_ = (schema.content != Content::features || !schema.prototypes.empty()) &&
                             in_.borrowed.data == nullptr && schema.provenance.columns.empty();
    }
    if (needs.may_borrow && !needs.per && schema.width == needs.width &&
        schema.content == Content::features && needs.content == Content::features)
      borrowed = in_.borrowed;
    pass_on_warnings(schema, oversight_);
  }

  MatrixView<float> borrowed;

  const Schema& schema() const override { return in_.schema; }
  /// With any rows that will be left out.
  std::size_t size() const override { return in_.size; }
  Augmented read_augmented() override { return in_.augmented ? in_.augmented() : Augmented(); }

  Rows read(std::size_t count) override {
    Rows rows;
    while (rows.size() == 0 && next_ < in_.size) rows = next(std::min(count, in_.size - next_));
    return rows;
  }

 private:
  Rows next(std::size_t count) {
    Schema& schema = in_.schema;
    Rows rows = in_.stored ? in_.stored(count) : Rows();
    const std::size_t first = rows.first += next_;
    refiner_.add_table(in_.table.get(), rows, count);
    if (in_.borrowed.data != nullptr) {
      rows.values = Matrix<float>::uninitialised(count, borrowed.data ? 0 : in_.borrowed.cols);
      std::copy_n(in_.borrowed.row(next_).data(), rows.values.flat().size(), rows.values.data());
    }
    next_ += count;
    refiner_.add_given(schema, rows, count, in_.size);
    refiner_.refine(schema, rows, count, in_.size, [&](std::span<const std::size_t> kept) {
      // So that a message can still say which row it means.
      for (std::size_t i = rows.ids.size(); i < count; ++i)
        rows.ids.push_back(std::to_string(first + i));
      (rows = select(rows, kept)).first = first;
    });
    if (one_probability_) one_probability_->complete(schema, rows, next_ == in_.size);
    if (std::exchange(has_unnamed_classes_, false) &&
        !std::ranges::all_of(rows.labels,
                             [](const auto& x) { return x.empty() || parse_number(x); }))
      warn(schema,
           "it has no `classes` to name its columns, so they are taken to be in the sorted order "
           "of the labels");
    pass_on_warnings(schema, oversight_);
    // Predicting must not take more memory for more rows.
    constexpr std::size_t most_ids = 50'000;
    if (oversight_.notice && (needs_.reads_labels() || first < most_ids))
      mind_repeat(ids_.find(schema, rows), needs_, oversight_.notice);
    return rows;
  }

  Listing in_;
  Refiner refiner_;
  Needs needs_;
  Oversight oversight_;
  std::optional<OneProbability> one_probability_;
  RepeatedIds ids_;
  bool has_unnamed_classes_ = false;
  std::size_t next_ = 0;
};

bool lists_h5(const ImageList& files) { return std::ranges::any_of(files.paths, is_h5); }

void mind_missing(ImageList& list, bool skip, const Needs& needs, const Oversight& oversight) {
  const auto missing = describe_missing(list);
  if (!missing) return;
  auto present = every_index(list.paths.size());
  std::erase_if(present, [&](std::size_t i) { return is_missing(list.paths[i]); });
  if (!present.empty() && skip) {
    warn(list.schema, fmt::format("{} of {} rows are left out, since their files are missing",
                                  list.paths.size() - present.size(), list.paths.size()));
    return keep(list, present);
  }
  pass_on_warnings(list.schema, oversight);
  if (present.empty() || needs.every_file || lists_h5(list)) throw InputError(*missing);
  if (oversight.notice) oversight.notice({"missing-files", Severity::warning, *missing});
}

ImageList refined_files(Listing listing, Refiner& refiner, Asked& asked, const Needs& needs,
                        const Oversight& oversight) {
  ImageList list = std::move(listing.files);
  list.schema = std::move(listing.schema);
  refiner.used_given = listing.settled;
  if (listing.settled) return list;
  Rows& rows = list.rows;
  Table* const table = listing.table.get();
  const bool is_manifest = table != nullptr && list.paths.empty();
  const bool are_named =
      is_manifest || (table == nullptr && !listing.is_folder && list.pixels.empty());
  if (table != nullptr) refiner.add_table(table, rows, table->checked_size());
  if (is_manifest) {
    find_files(list, std::vector(rows.paths.empty() ? rows.ids : rows.paths), listing.root);
  } else if (listing.is_folder) {
    walk_folder(list, listing.root);
  }
  if (!lists_h5(list) && oversight.survey) oversight.survey(list);
  if (!lists_h5(list) && list.walked) {
    asked.use(&ReadOptions::keep_masks);
    asked.use(&ReadOptions::keep_scouts);
  }
  if (std::ranges::all_of(rows.labels, &std::string::empty)) rows.labels.clear();
  if (listing.is_folder && !refiner.layout.relabels && rows.labels.empty() &&
      asked->label_columns.empty() &&
      (!is_manifest || (needs.reads_labels() && !rows.groups.empty())))
    label_by_folders(list, listing.root, needs);
  if (!lists_h5(list) || refiner.fits_given(list.paths.size()))
    refiner.add_given(list.schema, rows, list.paths.size(), list.paths.size());
  if (is_manifest && (needs.reads_labels() || needs.findings)) join_rows_of_a_file(list);
  // In a folder, a file with no label is more likely misplaced than unlabelled.
  if (!lists_findings(rows.labels) && !refiner.layout.relabels &&
      (table == nullptr || needs.labels != Needs::Labels::required))
    refiner.sifts = false;
  refiner.refine(list.schema, rows, list.paths.size(), list.paths.size(),
                 [&](std::span<const std::size_t> kept) { keep(list, kept); });
  for (std::size_t i = rows.ids.size(); i < list.paths.size(); ++i)
    rows.ids.push_back(std::to_string(i));
  if (are_named) mind_missing(list, asked.use(&ReadOptions::skip_missing), needs, oversight);
  pass_on_warnings(list.schema, oversight);
  return list;
}

Input take_in(const std::filesystem::path& path, const ReadOptions& options, const Needs& needs) {
  static const Given nothing;
  Asked asked(options);
  return take_in(list_input(path, asked, needs), asked, nothing, needs);
}

}  // namespace

Intake take_in(Listing listing, Asked& asked, const Given& given, const Needs& needs,
               const Oversight& oversight) {
  Refiner refiner(listing, asked, given, needs);
  const std::string origin = listing.schema.origin;
  Intake intake;
  if (listing.stored || !refiner.layout.values.empty()) {
    auto values = std::make_unique<RefinedValues>(std::move(listing), std::move(refiner), asked,
                                                  needs, oversight);
    intake.borrowed = values->borrowed;
    intake.values = std::move(values);
  } else if (intake.images = refined_files(std::move(listing), refiner, asked, needs, oversight);
             lists_h5(intake.images)) {
    // What is given for .h5 files may be for their rows instead.
    static const Given nothing;
    Listing rows = list_h5(intake.images, asked, needs);
    rows.settled = true;
    Needs kept = needs;
    if (kept.reads_labels()) kept.labels = Needs::Labels::welcome;
    intake.values =
        take_in(std::move(rows), asked, refiner.used_given ? nothing : given, kept, oversight)
            .values;
    if (!refiner.used_given) intake.images = {};
  } else {
    if (needs.content.value_or(Content::features) != Content::features)
      fail("{}: it names images, and the predictor was fitted on {}", origin,
           name_of(*needs.content));
    asked.use(&ReadOptions::tile);
  }
  if (needs.images_only && intake.values)
    fail("{}: it holds features or probabilities, not images, so there is nothing to encode",
         origin);
  asked.refuse_unused(origin);
  return intake;
}

void mind_repeat(const std::optional<std::string>& repeat, const Needs& needs,
                 const std::function<void(const Notice&)>& notice) {
  if (repeat && needs.reads_labels()) throw InputError(*repeat);
  if (repeat && notice) notice({"repeated-id", Severity::warning, *repeat});
}

Input open_input(const std::filesystem::path& path, const ReadOptions& options,
                 Unlabelled unlabelled) {
  using enum Needs::Labels;
  return take_in(
      path, options,
      {.labels = unlabelled == Unlabelled::kept ? ignored : required, .every_file = false});
}

ImageList list_images(const std::filesystem::path& path, const ReadOptions& options) {
  return take_in(path, options,
                 {.labels = Needs::Labels::welcome, .images_only = true, .every_file = false})
      .images;
}

std::unique_ptr<RowSource> open_dataset(const std::filesystem::path& path,
                                        const ReadOptions& options, Unlabelled unlabelled) {
  Input input = open_input(path, options, unlabelled);
  if (!input.values)
    fail("{}: it lists images, which need an encoder to turn them into features", path.string());
  return std::move(input.values);
}

Dataset read_dataset(const std::filesystem::path& path, const ReadOptions& options,
                     Unlabelled unlabelled) {
  return read_all(*open_dataset(path, options, unlabelled));
}

}  // namespace coverset
