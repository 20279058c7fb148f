#include "input/take_in.h"

#include "base/fail.h"
#include "formats/h5/entries.h"
#include "input/refined.h"

namespace coverset {
namespace {

Input take_in(const std::filesystem::path& path, const ReadOptions& options, const Needs& needs) {
  static const Given nothing;
  Asked asked(options);
  return take_in(list_input(path, asked, needs), asked, nothing, needs);
}

}  // namespace

Intake take_in(Listing&& listing, Asked& asked, const Given& given, const Needs& needs,
               const Oversight& oversight) {
  if (!asked->add_features.empty() && needs.width > needs.columns.size()) {
    Needs own_part = needs;
    own_part.width = needs.columns.size();
    return take_in(std::move(listing), asked, given, own_part, oversight);
  }
  Refiner refiner(listing, asked, given, needs);
  const std::string origin = listing.schema.origin;
  Intake intake;
  if (listing.stored || !refiner.layout.values.empty()) {
    refine_values(intake, std::move(listing), std::move(refiner), asked, needs, oversight);
  } else if (intake.images = refined_files(std::move(listing), refiner, asked, needs, oversight);
             lists_h5(intake.images)) {
    // What is given for .h5 files may be for their rows instead.
    static const Given nothing;
    Listing rows = load<H5Entries>().list_h5(intake.images, asked, needs);
    rows.settled = true;
    Needs kept = needs;
    if (kept.reads_labels()) kept.labels = Needs::Labels::welcome;
    intake.values =
        take_in(std::move(rows), asked, refiner.used_given ? nothing : given, kept, oversight)
            .values;
    if (!refiner.used_given || !asked->add_features.empty()) intake.images = {};
  } else {
    if (const Content content = needs.content.value_or(Content::features);
        content != Content::features)
      fail("{}: it names images, and the predictor was fitted on {}", origin, name_of(content));
    asked.use(&ReadOptions::tile);
  }
  if (needs.images_only && intake.values)
    fail("{}: it holds features or probabilities, not images, so there is nothing to encode",
         origin);
  needs.shared_use ? needs.shared_use->use_as(asked) : asked.refuse_unused(origin);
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
