#include "formats/h5/h5_file.h"

#include <algorithm>
#include <highfive/H5DataSet.hpp>
#include <highfive/H5File.hpp>
#include <highfive/H5Utility.hpp>
#include <map>

#include "coverset/limits.h"
#include "data/fail.h"
#include "data/files.h"
#include "data/text.h"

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
    fail("{}: it is cut or altered, or is not HDF5 ({})", origin, error.what());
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
    if (H5Pget_layout(creation.getId()) != H5D_CHUNKED || shape.empty() || shape.size() > 2)
      return array;
    std::array<hsize_t, 2> chunk{1, 1};
    H5Pget_chunk(creation.getId(), 2, chunk.data());
    const hsize_t across = shape.size() == 2 ? shape[1] + chunk[1] : 1;
    bytes = static_cast<double>(chunk[0]) * static_cast<double>(across) *
            static_cast<double>(array.getDataType().getSize());
  }
  if (bytes > limits::hdf5_chunk_bytes) {
    fail("{}: a row of the chunks of `{}` passes the limit of {} bytes", origin, name,
         limits::hdf5_chunk_bytes);
  }
  HighFive::DataSetAccessProps access;
  access.add(HighFive::Caching(10'007, static_cast<std::size_t>(bytes), 1.0));
  return file.getDataSet(name, access);
}

HighFive::File open_file(const std::filesystem::path& path) {
  HighFive::FileAccessProps access;
  access.add(SmallIndexCache{});
  return HighFive::File(path.string(), HighFive::File::ReadOnly, access);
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
    parts_ = std::make_unique<Parts>(file, open_array(file, "features", origin_));
    const HighFive::DataSet& features = parts_->features;
    const auto shape = features.getDimensions();
    if (shape.empty() || shape.size() > 2 || shape.back() > limits::width) {
      fail("{}: its `features` must be rows x width, or one row, with a width of at most {}",
           origin_, limits::width);
    }
    width = shape.back();
    rows = shape.size() == 2 ? shape[0] : 1;
    if (width == 0) rows = 0;
    // HDF5 makes up rows that were never written, so a tiny file can claim any number.
    if (rows > 0 && features.getStorageSize() == 0)
      fail("{}: its `features` claim {} rows, and hold none", origin_, rows);
    if (features.hasAttribute("encoder"))
      encoder = features.getAttribute("encoder").read<std::string>();
    encoder.erase(encoder.find_last_not_of('\0') + 1);

    has_coords = shape.size() == 2 && rows > 0 && file.exist("coords");
    if (!has_coords) return;
    const HighFive::DataSet& coords = parts_->coords.emplace(open_array(file, "coords", origin_));
    if (coords.getDimensions() != std::vector<std::size_t>{rows, 2})
      fail("{}: its `coords` must have an x and a y for each of the {} rows", origin_, rows);
    if (coords.hasAttribute("patch_size_level0"))
      tile_side = static_cast<std::int32_t>(std::clamp<double>(
          coords.getAttribute("patch_size_level0").read<double>(), 0, limits::slide_side));
  });
}

H5File::~H5File() = default;

void H5File::read_features(std::size_t first, std::span<float> out) const {
  guarded(origin_, [&] {
    const HighFive::DataSet& features = parts_->features;
    if (features.getDimensions().size() == 1) return features.read_raw(out.data());
    features.select({first, 0}, {out.size() / width, width}).read_raw(out.data());
  });
}

Matrix<std::int32_t> H5File::read_coords(std::size_t first, std::size_t count) const {
  Matrix<std::int32_t> corners(count, 2);
  guarded(origin_, [&] {
    if (parts_->coords) parts_->coords->select({first, 0}, {count, 2}).read_raw(corners.data());
  });
  return corners;
}

std::int32_t H5File::tile_step() const {
  const auto corners = read_coords(0, std::min<std::size_t>(rows, 1024));
  std::map<std::int64_t, std::size_t> counts{{0, 0}};
  for (std::size_t i = 1; i < corners.rows(); ++i) {
    const std::int64_t across = std::abs(std::int64_t{corners(i, 0)} - corners(i - 1, 0));
    const std::int64_t down = std::abs(std::int64_t{corners(i, 1)} - corners(i - 1, 1));
    if ((across == 0) != (down == 0) && std::cmp_less(across + down, limits::slide_side))
      ++counts[across + down];
  }
  return static_cast<std::int32_t>(
      std::ranges::max_element(counts, {}, [](const auto& x) { return x.second; })->first);
}

}  // namespace coverset
