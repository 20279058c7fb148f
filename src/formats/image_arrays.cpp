#include "formats/image_arrays.h"

#include <algorithm>
#include <array>
#include <mutex>

#include "arrays/npz_reader.h"
#include "base/checkpoint.h"
#include "base/fail.h"
#include "base/text.h"
#include "coverset/limits.h"
#include "formats/bare_numbers.h"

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

/// The training part to fit on, and the test part for a predictor.
std::optional<std::size_t> choose_part(const NpzReader& file, const ReadOptions& options) {
  for (const std::size_t part :
       options.expected_content ? std::array{2, 1, 3, 0} : std::array{0, 3, 1, 2}) {
    if (file.has(images_name(part)) &&
        (options.path_column.empty() || options.path_column == images_name(part)))
      return part;
  }
  return std::nullopt;
}

}  // namespace

std::optional<ImageList> list_image_arrays(const fs::path& path, const ReadOptions& options) {
  const NpzReader file(path, "an .npz");
  const auto part = choose_part(file, options);
  if (!part || file.has("features") || file.has("probabilities") || file.has("logits"))
    return std::nullopt;
  const Shape shape(file.array(images_name(*part)));
  ImageList list{.schema = {.origin = path.string(), .merge_labels = options.merge_labels}};
  list.schema.warnings.push_back(
      fmt::format("{}: its `{}` are read. ‹path_column› picks another of: {}", path.string(),
                  images_name(*part), listed(file.array_names())));
  for (std::size_t i = 0; i < shape.count; ++i) {
    list.rows.ids.push_back(fmt::format("{}{}", prefixes.at(*part), i));
    list.frames.emplace_back(*part * limits::rows + i);
  }
  list.paths.assign(shape.count, path);
  const auto read_column = [&](const std::string& name) {
    ArrayReader column = file.array(name);
    if (column.header().count() != shape.count) {
      fail("{} has the shape {}; it must have one entry for each of the {} images", column.where(),
           column.header().shape_text(), shape.count);
    }
    return column.read_texts(shape.count);
  };
  const std::string labels = options.label_columns.empty()
                                 ? fmt::format("{}labels", prefixes.at(*part))
                                 : options.label_columns[0];
  if (options.labelled && file.has(labels)) {
    ArrayReader given = file.array(labels);
    if (holds_findings(given) && given.header().shape[0] == shape.count) {
      list.schema.label_columns = finding_names(given, {});
      list.rows.labels = read_findings(given, shape.count, list.schema.label_columns);
    } else {
      list.rows.labels = read_column(labels);
    }
  }
  for (const auto& [given, usual, column] :
       {std::tuple(options.group_column, "group", &Rows::groups),
        {options.source_column, "source", &Rows::sources}}) {
    const std::string name = given.empty() ? fmt::format("{}{}", prefixes.at(*part), usual) : given;
    if (name != ReadOptions::none && (!given.empty() || file.has(name)))
      list.rows.*column = read_column(name);
  }
  return list;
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
