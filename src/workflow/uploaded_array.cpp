#include <algorithm>

#include "arrays/npy_reader.h"
#include "base/fail.h"
#include "coverset/uploads.h"

namespace coverset {
namespace {

class HeldBytes final : public ByteStream {
 public:
  HeldBytes(std::string where, std::string_view bytes)
      : ByteStream(std::move(where), bytes.size()), rest_(bytes) {}

  std::string_view in_memory() const override { return rest_; }

 private:
  void fill(std::span<std::byte> bytes) override {
    std::ranges::copy(std::as_bytes(std::span(rest_)).first(bytes.size()), bytes.begin());
    rest_.remove_prefix(bytes.size());
  }

  std::string_view rest_;
};

}  // namespace

bool UploadedArray::could_start_with(std::string_view bytes) {
  return NpyHeader::magic.starts_with(bytes.substr(0, NpyHeader::magic.size()));
}

void UploadedArray::append(std::string_view bytes) {
  bytes_ += bytes;
  if (!shape_) {
    const auto start = NpyHeader::size_at(bytes_, origin_);
    if (!start || bytes_.size() < *start) return;
    HeldBytes held(origin_, bytes_);
    NpyHeader header = read_npy_header(held);
    item_size_ = std::max<std::size_t>(header.item_size, 1);
    whole_size_ = *start + header.count() * header.item_size;
    shape_ = std::move(header.shape);
    // Growing would copy the bytes several times. But a header alone must not claim much memory.
    constexpr std::size_t most_reserved = std::size_t{8} << 20;
    bytes_.reserve(std::min(whole_size_, most_reserved));
  }
  if (bytes_.size() > whole_size_)
    fail("{} is damaged: it goes on past the {} bytes that its shape needs", origin_, whole_size_);
}

std::size_t UploadedArray::memory() const {
  return std::max(bytes_.size(), bytes_.size() / item_size_ * sizeof(float));
}

Matrix<float> UploadedArray::matrix() const {
  ArrayReader reader(std::make_unique<HeldBytes>(origin_, bytes_));
  const std::vector<std::size_t>& shape = reader.header().shape;
  auto values = Matrix<float>::uninitialised(shape.at(0), shape.at(1));
  reader.read_numbers(values.flat());
  return values;
}

std::vector<std::string> UploadedArray::texts() const {
  ArrayReader reader(std::make_unique<HeldBytes>(origin_, bytes_));
  return reader.read_texts(reader.header().count());
}

}  // namespace coverset
