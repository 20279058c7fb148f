#include "formats/h5/h5_file.h"

#include <fcntl.h>
#include <re2/re2.h>
#include <sys/file.h>

#include <algorithm>
#include <cmath>
#include <highfive/H5DataSet.hpp>
#include <highfive/H5File.hpp>
#include <highfive/H5Utility.hpp>
#include <map>

#include "base/fail.h"
#include "base/growing_file.h"
#include "base/text.h"
#include "coverset/limits.h"

namespace coverset {
namespace {

/// With one chunk a row, HDF5's cache of the chunk index would grow with the file.
struct SmallIndexCache {
  static void apply(hid_t list) {
    H5AC_cache_config_t cache{};
    cache.version = H5AC__CURR_CACHE_CONFIG_VERSION;
    H5Pget_mdc_config(list, &cache);
    cache.set_initial_size = true;
    cache.initial_size = cache.min_size = cache.max_size = std::size_t{1} << 17;
    H5Pset_mdc_config(list, &cache);
  }
};

template <class Work>
auto guarded(const std::string& origin, const Work& work) {
  const HighFive::SilenceHDF5 no_stack_traces;
  try {
    return work();
  } catch (const HighFive::Exception& error) {
    fail("{}: it is truncated or damaged, or is not HDF5 ({})", origin, error.what());
  }
}

/// With room to keep one row of chunks, so that none is unpacked twice.
HighFive::DataSet open_array(const HighFive::File& file, const std::string& name,
                             const std::string& origin) {
  if (!file.exist(name)) {
    fail("{}: it has no `{}`; it has: {}", origin, name, listed(file.listObjectNames()));
  }
  double bytes = 0;
  {
    const HighFive::DataSet array = file.getDataSet(name);
    const auto shape = array.getDimensions();
    const auto creation = array.getCreatePropertyList();
    if (H5Pget_layout(creation.getId()) != H5D_CHUNKED || shape.empty() || shape.size() > 3)
      return array;
    std::array<hsize_t, 3> chunk{1, 1, 1};
    H5Pget_chunk(creation.getId(), 3, chunk.data());
    const std::size_t last = shape.size() - 1;
    if (last > 0) chunk[last] += shape[last];
    bytes = static_cast<double>(array.getDataType().getSize());
    for (const hsize_t length : chunk) bytes *= static_cast<double>(length);
  }
  if (bytes > limits::hdf5_chunk_bytes) {
    fail("{}: a row of the chunks of `{}` exceeds the limit of {} bytes", origin, name,
         limits::hdf5_chunk_bytes);
  }
  HighFive::DataSetAccessProps access;
  access.add(HighFive::Caching(10'007, static_cast<std::size_t>(bytes), 1.0));
  return file.getDataSet(name, access);
}

HighFive::File open_file(const std::filesystem::path& path) {
  // HDF5 reports a lock, and a disk that has none, as it does a damaged file.
  const GrowingFile::Lock lock = GrowingFile(path, O_RDONLY).lock(LOCK_SH | LOCK_NB);
  HighFive::FileAccessProps access;
  access.add(SmallIndexCache{});
  if (lock == GrowingFile::Lock::unsupported) H5Pset_file_locking(access.getId(), false, true);
  try {
    return HighFive::File(path.string(), HighFive::File::ReadOnly, access);
  } catch (const HighFive::Exception&) {
    if (lock != GrowingFile::Lock::busy) throw;
    fail(
        "{}: another program has locked it, as one does that is writing it. Wait for that to "
        "end, or close the file there",
        path.string());
  }
}

/// Without the leading axis of 1 that is left from a batch of one slide.
std::vector<std::size_t> shape_of(const HighFive::DataSet& array) {
  auto shape = array.getDimensions();
  if (shape.size() == 3 && shape[0] == 1) shape.erase(shape.begin());
  return shape;
}

template <class Value>
void read_rows(const HighFive::DataSet& array, std::size_t first, std::size_t count, Value* out) {
  std::vector<std::size_t> lengths = array.getDimensions();
  if (lengths.size() == 1) return array.read_raw(out);
  std::vector<std::size_t> start(lengths.size());
  start[start.size() - 2] = first;
  lengths[lengths.size() - 2] = count;
  array.select(start, lengths).read_raw(out);
}

template <class Object>
std::string text_attribute(const Object& object, const std::string& name) {
  if (!object.hasAttribute(name)) return "";
  auto text = object.getAttribute(name).template read<std::string>();
  return text.erase(text.find_last_not_of('\0') + 1);
}

template <class Object>
std::optional<double> size_attribute(const Object& object, const std::string& name,
                                     const std::string& origin) {
  if (!object.hasAttribute(name)) return std::nullopt;
  const auto size = object.getAttribute(name).template read<double>();
  if (!(size > 0 && size <= limits::slide_side))
    fail("{}: its `{}` is {}; it must be above 0 and at most {}", origin, name, size,
         limits::slide_side);
  return size;
}

}  // namespace

struct H5File::Parts {
  HighFive::File file;
  HighFive::DataSet features;
  std::optional<HighFive::DataSet> coords = {};
};

H5File::H5File(const std::filesystem::path& path) : origin_(path.string()) {
  check_readable(path);
  guarded(origin_, [&] {
    const HighFive::File file = open_file(path);
    const std::string name = !file.exist("features") && file.exist("feats") ? "feats" : "features";
    parts_ = std::make_unique<Parts>(file, open_array(file, name, origin_));
    const HighFive::DataSet& features = parts_->features;
    const auto shape = shape_of(features);
    if (shape.empty() || shape.size() > 2 || shape.back() > limits::width) {
      fail("{}: its `{}` must be rows x width, or one row, with a width of at most {}", origin_,
           name, limits::width);
    }
    width = shape.back();
    rows = shape.size() == 2 ? shape[0] : 1;
    if (width == 0) rows = 0;
    // HDF5 makes up rows that were never written, so a tiny file can claim any number.
    if (rows > 0 && features.getStorageSize() == 0)
      fail("{}: its `{}` claim {} rows, and hold none", origin_, name, rows);

    read_attributes();
    has_coords = shape.size() == 2 && rows > 0 && file.exist("coords");
    if (!has_coords) return;
    const HighFive::DataSet& coords = parts_->coords.emplace(open_array(file, "coords", origin_));
    if (shape_of(coords) != std::vector<std::size_t>{rows, 2})
      fail("{}: its `coords` must have an x and a y for each of the {} rows", origin_, rows);
    // Early STAMP stated nothing, and counted in pixels of its own tiles. It tells such files so
    // too.
    constexpr std::int32_t early_stamp_side = 224;
    if (name == "feats" && !side_in_other_unit && tile_side == 0 && tile_step() == early_stamp_side)
      side_in_other_unit = early_stamp_side;
  });
}

void H5File::read_attributes() {
  const HighFive::File& file = parts_->file;
  const auto size = [&](const auto& object, const std::string& name) {
    return size_attribute(object, name, origin_);
  };
  // STAMP's stand on the file, and some of its versions end the name with a hash of their code.
  std::string& extractor = provenance.extractor;
  extractor = text_attribute(file, file.hasAttribute("extractor") ? "extractor" : "encoder");
  static const RE2 hash("-[0-9a-fA-F]{6,}$");
  RE2::Replace(&extractor, hash, "");
  side_in_other_unit = size(file, "tile_size_um");
  if (!side_in_other_unit && text_attribute(file, "unit") == "um")
    side_in_other_unit = size(file, "tile_size");
  if (const auto pixels = size(file, "tile_size_px"); pixels && side_in_other_unit)
    provenance.tiling = Tiling{*side_in_other_unit / *pixels, static_cast<std::size_t>(*pixels)};

  // TRIDENT's stand on the arrays. It names a scan by a magnification: 20x is about 0.5
  // micrometres.
  if (parts_->features.hasAttribute("encoder"))
    extractor = text_attribute(parts_->features, "encoder");
  if (!file.exist("coords")) return;
  const HighFive::DataSet coords = file.getDataSet("coords");
  tile_side = static_cast<std::int32_t>(size(coords, "patch_size_level0").value_or(0));
  const auto magnification = size(coords, "target_magnification");
  if (const auto pixels = size(coords, "patch_size"); pixels && magnification)
    provenance.tiling = Tiling{10 / *magnification, static_cast<std::size_t>(*pixels)};
}

H5File::~H5File() = default;

void H5File::read_features(std::size_t first, std::span<float> out) const {
  guarded(origin_, [&] { read_rows(parts_->features, first, out.size() / width, out.data()); });
}

Matrix<double> H5File::read_coords(std::size_t first, std::size_t count) const {
  Matrix<double> corners(count, 2);
  guarded(origin_, [&] {
    if (parts_->coords) read_rows(*parts_->coords, first, count, corners.data());
  });
  if (!std::ranges::all_of(corners.flat(), [](double x) { return std::isfinite(x); }))
    fail("{}: its `coords` are not all finite", origin_);
  return corners;
}

std::int32_t H5File::tile_step() const {
  const auto corners = read_coords(0, std::min<std::size_t>(rows, 1024));
  std::map<std::int64_t, std::size_t> counts{{0, 0}};
  for (std::size_t i = 1; i < corners.rows(); ++i) {
    const double across = std::abs(corners(i, 0) - corners(i - 1, 0));
    const double down = std::abs(corners(i, 1) - corners(i - 1, 1));
    if ((across == 0) != (down == 0) && across + down < limits::slide_side)
      ++counts[std::llround(across + down)];
  }
  return static_cast<std::int32_t>(
      std::ranges::max_element(counts, {}, [](const auto& x) { return x.second; })->first);
}

}  // namespace coverset
