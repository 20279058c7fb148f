#include "formats/image_arrays.h"

#include <algorithm>
#include <array>
#include <mutex>

#include "base/checkpoint.h"
#include "base/fail.h"
#include "base/text.h"
#include "coverset/limits.h"
#include "data/rows.h"
#include "formats/array_table.h"

namespace coverset {
namespace {

namespace fs = std::filesystem;

/// An array's frames start at its place here times limits::rows.
constexpr auto prefixes = std::to_array<std::string_view>({"train_", "val_", "test_", ""});

std::string images_name(std::size_t part) { return fmt::format("{}images", prefixes.at(part)); }

struct Shape {
  explicit Shape(const ArrayReader& array) {
    const NpyHeader& header = array.header();
    const auto& shape = header.shape;
    if (header.kind != 'u' || header.item_size != 1 || header.fortran_order ||
        header.count() == 0 ||
        !(shape.size() == 3 || (shape.size() == 4 && (shape[3] == 1 || shape[3] == 3)))) {
      fail(
          "{} has the shape {}; images must be uint8 in C order, and rows x height x width, with 1 "
          "or 3 channels last if any",
          array.where(), header.shape_text());
    }
    count = shape[0];
    height = shape[1];
    width = shape[2];
    channels = shape.size() == 4 ? shape[3] : 1;
    if (count > limits::rows || height * width > limits::pixels)
      fail("{} exceeds the limit of {} images or {} pixels in each", array.where(), limits::rows,
           limits::pixels);
  }

  std::size_t count;
  std::size_t height;
  std::size_t width;
  std::size_t channels;
};

struct Unpacked {
  using Key = std::tuple<fs::path, fs::file_time_type, std::size_t>;

  Unpacked(Key source, const NpzReader& file)
      : key(std::move(source)), shape(file.array(images_name(std::get<2>(key)))) {
    const auto member = file.member(images_name(std::get<2>(key)) + ".npy");
    start = member->remaining() - shape.count * shape.height * shape.width * shape.channels;
    while (member->remaining() > 0) {
      checkpoint();
      bytes.append(member->read_text(std::min<std::size_t>(member->remaining(), 1 << 20)));
    }
  }

  Key key;
  Shape shape;
  std::size_t start;
  Spool bytes;
};

}  // namespace

std::optional<Listing> list_image_arrays(const fs::path& path, const NpzReader& file, Asked& asked,
                                         const Needs& needs) {
  // The training part to fit on, and the test part for a predictor.
  const auto order = needs.content ? std::array{2, 1, 3, 0} : std::array{0, 3, 1, 2};
  const auto* const part = std::ranges::find_if(order, [&](std::size_t one) {
    return file.has(images_name(one)) &&
           (asked->path_column.empty() || asked->path_column == images_name(one));
  });
  if (part == order.end() || file.has("features") || file.has("probabilities") ||
      file.has("logits"))
    return std::nullopt;
  asked.use(&ReadOptions::path_column);
  const std::string_view prefix = prefixes.at(*part);
  const std::size_t count = Shape(file.array(images_name(*part))).count;
  Listing listing{{.origin = path.string()}};
  warn(listing.schema, fmt::format("its `{}` are read. ‹path_column› picks another of: {}"_marked,
                                   images_name(*part), listed(file.array_names())));
  for (std::size_t i = 0; i < count; ++i) {
    listing.files.rows.ids.push_back(fmt::format("{}{}", prefix, i));
    listing.files.frames.emplace_back(*part * limits::rows + i);
  }
  listing.files.paths.assign(count, path);
  std::vector<Column> columns;
  for (const std::string& name : file.array_names()) {
    if (name.ends_with("images")) continue;
    columns.push_back(
        {.name = name, .alias = name.starts_with(prefix) ? name.substr(prefix.size()) : "other"});
  }
  auto table = std::make_unique<ArrayTable>(
      path.string(), count, columns, [file](const std::string& name) { return file.array(name); });
  table->spare = file.array_names();
  listing.table = std::move(table);
  return listing;
}

ArrayPicture read_array_picture(const fs::path& path, std::size_t frame) {
  static std::mutex mutex;
  static std::unique_ptr<Unpacked> last;
  const Unpacked::Key key(fs::absolute(path), fs::last_write_time(path), frame / limits::rows);
  const std::scoped_lock lock(mutex);
  if (!last || last->key != key) last = std::make_unique<Unpacked>(key, NpzReader(path, "an .npz"));
  const auto [count, height, width, channels] = last->shape;
  std::vector<std::uint8_t> stored(height * width * channels);
  last->bytes.read(last->start + frame % limits::rows * stored.size(),
                   std::as_writable_bytes(std::span(stored)));
  ArrayPicture picture{width, height, std::vector<std::uint8_t>(3 * height * width)};
  for (std::size_t k = 0; k < picture.rgb.size(); ++k)
    picture.rgb[k] = stored[channels == 3 ? k : k / 3];
  return picture;
}

}  // namespace coverset
