#include "formats/listing.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/fail.h"
#include "base/files.h"
#include "base/text.h"
#include "base/vectors.h"
#include "data/rows.h"
#include "formats/file_kinds.h"
#include "formats/foreign_formats.h"
#include "formats/h5/entries.h"
#include "formats/memory_table.h"

namespace coverset {

void Asked::refuse_unused(const std::string& origin) const {
  for_each_option(options_, [&]<class Field>(const ReadOption& option, const Field& value) {
    if (used_[place_of(&value)] || value == Field()) return;
    fail("{}: ‹{}› would do nothing here, since it is only for {}. Leave it out", origin,
         option.name, option.only_for);
  });
}

ImageList picked(const ImageList& images, std::span<const std::size_t> entries) {
  return {.schema = images.schema,
          .rows = select(images.rows, entries),
          .paths = pick(images.paths, entries),
          .frames = pick(images.frames, entries),
          .slides = pick(images.slides, entries),
          .pixel_rules = images.pixel_rules,
          .pixels = pick(images.pixels, entries),
          .walked = images.walked,
          .surveys = pick(images.surveys, entries),
          .groups_are_narrow = images.groups_are_narrow};
}

bool holds_rows(const std::filesystem::path& path) {
  return is_table(path) || extension_of(path) == ".npz" || extension_of(path) == ".npy";
}

Listing list_input(const std::filesystem::path& path, Asked& asked, const Needs& needs) {
  const Schema schema{.origin = path.string()};
  if (is_directory(path)) return {.schema = schema, .root = path, .is_folder = true};
  check_readable(path);
  if (is_table(path)) return {schema, open_table(path, header_keys()), path.parent_path()};
  if (extension_of(path) == ".npy") return list_npy(path, asked, needs);
  if (const auto foreign = describe_foreign(path); foreign && !is_dicom(path))
    fail("{}: {}", path.string(), *foreign);
  if (!is_h5(path) && !is_image(path)) return list_npz(path, asked, needs);
  ImageList file{.schema = schema, .rows = {.ids = {path.filename()}}, .paths = {path}};
  // A table that goes with a single .h5 file tells of its rows.
  if (!is_h5(path) || (asked->labels.empty() && asked->label_table.empty()))
    return list_input(std::move(file));
  Listing rows = load<H5Entries>().list_h5(std::move(file), asked, needs);
  rows.keyless = true;
  return rows;
}

Listing list_input(ImageList images) {
  Listing listing{std::move(images.schema)};
  listing.files = std::move(images);
  return listing;
}

Listing list_input(const std::vector<std::filesystem::path>& paths) {
  return list_input({{.origin = "the images"}, {.ids = {paths.begin(), paths.end()}}, paths});
}

Listing list_input(const std::vector<Pixels>& pixels) {
  return list_input({.schema = {.origin = "the images"},
                     .paths = std::vector<std::filesystem::path>(pixels.size()),
                     .pixels = pixels});
}

Listing list_input(const Array& array) {
  Listing listing{{.origin = array.origin}};
  if (!array.names.empty() || !array.texts.empty() || array.index)
    listing.table = std::make_unique<MemoryTable>(array);
  if (!array.names.empty() || !array.texts.empty()) return listing;
  listing.schema.width = array.values.cols;
  listing.size = array.values.rows;
  listing.stored = [](std::size_t /*count*/) { return Rows(); };
  listing.borrowed = array.values;
  listing.bare = true;
  return listing;
}

Listing list_input(const std::shared_ptr<const Dataset>& dataset) {
  check_shape(dataset->schema, dataset->rows);
  // A predictor must put stand-ins in unreadable rows, so those cannot be lent.
  const bool lends = std::ranges::all_of(dataset->rows.problems, &std::string::empty);
  return {.schema = dataset->schema,
          .size = dataset->rows.size(),
          .stored =
              [dataset, lends, next = std::size_t{0}](std::size_t count) mutable {
                std::vector<std::size_t> indices(count);
                std::iota(indices.begin(), indices.end(), std::exchange(next, next + count));
                Rows rows = (lends ? select_details : select)(dataset->rows, indices);
                rows.first = dataset->rows.first;
                return rows;
              },
          .augmented = [dataset] { return dataset->rows.augmented; },
          .borrowed = lends ? dataset->rows.values.view() : MatrixView<float>()};
}

bool are_probabilities(const Matrix<float>& sample) {
  for (std::size_t i = 0; i < sample.rows(); ++i) {
    const auto row = sample.row(i);
    if (!(std::abs(std::accumulate(row.begin(), row.end(), 0.0) - 1) <= 0.03)) return false;
  }
  return sample.cols() > 1 && std::ranges::all_of(sample.flat(), [](float x) { return x >= 0; }) &&
         std::ranges::any_of(sample.flat(), [](float x) { return x > 0 && x < 1; });
}

Content guess_content(const Matrix<float>& sample, Asked& asked, const Needs& needs,
                      Schema& schema) {
  if (const auto stated = asked.use(&ReadOptions::content)) return *stated;
  if (needs.content == Content::features || !are_probabilities(sample))
    return needs.content.value_or(Content::features);
  if (!needs.content)
    warn(schema,
         "its rows sum to 1, so they are taken as a classifier's probabilities. If they are not, "
         "give ‹content=features›"_marked);
  return Content::probabilities;
}

}  // namespace coverset
