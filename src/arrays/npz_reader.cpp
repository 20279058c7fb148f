#include "arrays/npz_reader.h"

#include <libdeflate.h>
#include <zip.h>

#include "base/fail.h"
#include "coverset/limits.h"

namespace coverset {
namespace {

/// Deflate, the only compression that NumPy writes, cannot pass 1,032 to 1.
constexpr std::size_t largest_ratio = 1'100;

/// libzip's check of every byte takes half as long as predicting, and it skips that for a member
/// that is not read from its start. So an uncompressed one is opened again after its first byte,
/// and libdeflate, which is vectorised, does the check.
class ZipMember final : public ByteStream {
 public:
  ZipMember(std::shared_ptr<zip> archive, const zip_stat_t& status, std::string name)
      : ByteStream(std::move(name), status.size), archive_(std::move(archive)), status_(status) {
    open();
  }

 private:
  void open() {
    file_.reset(zip_fopen_index(archive_.get(), status_.index, 0));
    if (!file_) fail("{} cannot be opened: {}", where(), zip_strerror(archive_.get()));
  }

  void require(bool intact) const {
    if (intact) return;
    const zip_error_t* const error = zip_file_get_error(file_.get());
    if (zip_error_system_type(error) == ZIP_ET_SYS && zip_error_code_system(error) != 0)
      fail("{} cannot be read: {}", where(),
           std::generic_category().message(zip_error_code_system(error)));
    fail("{} is truncated or damaged. Copy or save it again", where());
  }

  void take(std::span<std::byte> bytes) {
    if (bytes.empty()) return;
    require(zip_fread(file_.get(), bytes.data(), bytes.size()) == std::ssize(bytes));
    crc_ = libdeflate_crc32(crc_, bytes.data(), bytes.size());
  }

  void fill(std::span<std::byte> bytes) override {
    const bool at_start = !bytes.empty() && remaining() + bytes.size() == status_.size;
    if (at_start && status_.comp_method == ZIP_CM_STORE) {
      take(bytes.first(1));
      bytes = bytes.subspan(1);
      open();
      require(zip_fseek(file_.get(), 1, SEEK_SET) == 0);
    }
    take(bytes);
    if (remaining() == 0 && crc_ != status_.crc)
      fail("{} is truncated or damaged (its checksum does not match)", where());
  }

  std::shared_ptr<zip> archive_;
  zip_stat_t status_;
  std::unique_ptr<zip_file, int (*)(zip_file*)> file_{nullptr, zip_fclose};
  std::uint32_t crc_ = 0;
};

}  // namespace

NpzReader::NpzReader(const std::filesystem::path& path, std::string_view kind) : path_(path) {
  check_readable(path);
  size_ = std::filesystem::file_size(path);
  int code = 0;
  zip* const archive = zip_open(path.c_str(), ZIP_RDONLY, &code);
  if (archive == nullptr) {
    zip_error_t error;
    zip_error_init_with_code(&error, code);
    const std::string reason = zip_error_strerror(&error);
    zip_error_fini(&error);
    fail("{}: it is truncated or damaged, or is not {} ({})", path_, kind, reason);
  }
  archive_.reset(archive, zip_discard);
}

std::vector<std::string> NpzReader::array_names() const {
  std::vector<std::string> names;
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive_.get(), 0); ++i) {
    const char* const name = zip_get_name(archive_.get(), static_cast<zip_uint64_t>(i), 0);
    const std::string_view text = name == nullptr ? "" : name;
    if (text.ends_with(".npy")) names.emplace_back(text.substr(0, text.size() - 4));
  }
  return names;
}

bool NpzReader::has_member(const std::string& name) const {
  return zip_name_locate(archive_.get(), name.c_str(), 0) >= 0;
}

std::unique_ptr<ByteStream> NpzReader::open(const std::string& name, std::string where) const {
  zip_stat_t status;
  if (zip_stat(archive_.get(), name.c_str(), 0, &status) != 0)
    fail("{} cannot be opened: {}", where, zip_strerror(archive_.get()));
  const std::size_t ratio = status.comp_method == ZIP_CM_STORE ? 1 : largest_ratio;
  if (status.comp_size > size_ || status.size / ratio > status.comp_size) {
    fail("{} is truncated or damaged: it claims {} bytes, which a file of {} cannot hold", where,
         status.size, size_);
  }
  return std::make_unique<ZipMember>(archive_, status, std::move(where));
}

std::unique_ptr<ByteStream> NpzReader::member(const std::string& name) const {
  return open(name, fmt::format("{}: {}", path_, name));
}

ArrayReader NpzReader::array(const std::string& name) const {
  return ArrayReader(open(name + ".npy", fmt::format("{}: the array `{}`", path_, name)));
}

Matrix<float> NpzReader::matrix(const std::string& name) const {
  ArrayReader reader = array(name);
  const NpyHeader& header = reader.header();
  if (header.shape.size() != 2 || header.count() > limits::values) {
    fail("{} has the shape {}; it must have two dimensions and at most {} values", reader.where(),
         header.shape_text(), limits::values);
  }
  auto matrix = Matrix<float>::uninitialised(header.shape[0], header.shape[1]);
  reader.read_numbers(matrix.flat());
  return matrix;
}

}  // namespace coverset
