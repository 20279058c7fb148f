#include "arrays/npy_reader.h"

#include <utf8.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <type_traits>

#include "base/fail.h"

namespace coverset {
namespace {

constexpr std::size_t chunk_bytes = std::size_t{1} << 18;

struct Half {
  std::uint16_t bits;
};

template <class Stored>
auto load(const std::byte* at) {
  Stored value;
  std::memcpy(&value, at, sizeof value);
  if constexpr (std::is_same_v<Stored, Half>) {
    static const std::vector<float> floats = [] {
      std::vector<float> table(std::size_t{1} << 16);
      for (std::uint16_t bits = 0; float& entry : table) {
        entry = static_cast<float>(std::bit_cast<_Float16>(bits++));
      }
      return table;
    }();
    return floats[value.bits];
  } else {
    return value;
  }
}

/// Calls `visit` with a value of the C++ type that holds the array's numbers.
template <class Visit>
void with_number_type(const NpyHeader& header, Visit visit) {
  const auto by_size = [&]<class... Types>(Types... values) {
    ((sizeof(Types) == header.item_size ? visit(values) : void()), ...);
  };
  if (header.kind == 'f') {
    by_size(Half{}, float{}, double{}, 0.0L);
  } else if (header.kind == 'i') {
    by_size(std::int8_t{}, std::int16_t{}, std::int32_t{}, std::int64_t{});
  } else {
    by_size(std::uint8_t{}, std::uint16_t{}, std::uint32_t{}, std::uint64_t{});
  }
}

/// Items in a chunk of whole rows.
std::size_t chunk_items(const NpyHeader& header) {
  const std::size_t row = header.shape.size() == 2 ? std::max<std::size_t>(header.shape[1], 1) : 1;
  return row * (chunk_bytes / (row * header.item_size + 1) + 1);
}

std::string text_of(std::span<const std::byte> item, const NpyHeader& header) {
  std::string text;
  if (header.kind == 'S') {
    text.assign(reinterpret_cast<const char*>(item.data()), item.size());
  } else if (header.kind == 'U') {
    std::size_t length = 0;
    char32_t bits = 0;
    const auto point = [&](std::size_t k) { return load<char32_t>(&item[k * sizeof(char32_t)]); };
    while (length < item.size() / sizeof(char32_t) && point(length) != 0) bits |= point(length++);
    if (bits < 128) {
      text.resize(length);
      for (std::size_t k = 0; k < length; ++k) text[k] = static_cast<char>(point(k));
    } else {
      for (std::size_t k = 0; k < length; ++k) utf8::append(point(k), text);
    }
  } else {
    with_number_type(header, [&]<class Stored>(Stored) {
      text = fmt::format("{}", +load<Stored>(item.data()));
    });
  }
  text.erase(text.find_last_not_of('\0') + 1);
  return text;
}

class FileBytes final : public ByteStream {
 public:
  explicit FileBytes(const std::filesystem::path& path)
      : ByteStream(path.string(), std::filesystem::file_size(path)),
        file_(path, std::ios::binary) {}

 private:
  void fill(std::span<std::byte> bytes) override {
    if (!file_.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes)))
      fail("{} cannot be read", where());
  }

  std::ifstream file_;
};

}  // namespace

void ByteStream::read(std::span<std::byte> bytes) {
  if (bytes.size() > remaining_) fail("{} is truncated. Copy or save the file again", where_);
  remaining_ -= bytes.size();
  fill(bytes);
}

std::string ByteStream::read_text(std::size_t size) {
  std::string text(size, '\0');
  read(std::as_writable_bytes(std::span(text)));
  return text;
}

NpyHeader read_npy_header(ByteStream& bytes) {
  std::string start = bytes.read_text(NpyHeader::magic.size() + 2);
  std::optional<std::size_t> size;
  while (!size) size = NpyHeader::size_at(start += bytes.read_text(2), bytes.where());
  NpyHeader header = NpyHeader::parse(bytes.read_text(*size - start.size()), bytes.where());
  // A batch of one, as a model gives it.
  if (header.shape.size() == 3 && header.shape[0] == 1 && header.kind == 'f')
    header.shape.erase(header.shape.begin());
  return header;
}

ArrayReader ArrayReader::open(const std::filesystem::path& path) {
  check_readable(path);
  return ArrayReader(std::make_unique<FileBytes>(path));
}

ArrayReader::ArrayReader(std::unique_ptr<ByteStream> bytes)
    : bytes_(std::move(bytes)), header_(read_npy_header(*bytes_)) {
  // Every text is as wide as the longest, so a few long ones can make a small file unpack for
  // minutes.
  constexpr std::size_t wide_item = 2048;
  constexpr std::size_t most_wide_bytes = 1'000'000'000;
  if (header_.item_size > wide_item && bytes_->remaining() > most_wide_bytes) {
    fail(
        "{} holds text of {} bytes a row, which exceeds the limit of {} bytes in all. Shorten its "
        "longest entries",
        where(), header_.item_size, most_wide_bytes);
  }
  if (header_.count() * header_.item_size != bytes_->remaining()) {
    fail("{} is truncated or damaged: its shape {} needs {} bytes, and it has {}", where(),
         header_.shape_text(), header_.count() * header_.item_size, bytes_->remaining());
  }
}

void ArrayReader::read_transposed(std::span<std::byte> bytes) {
  const std::string_view held = bytes_->in_memory();
  if (held.empty() && !columns_) {
    columns_.emplace();
    while (bytes_->remaining() > 0) {
      columns_->append(bytes_->read_text(std::min(chunk_bytes, bytes_->remaining())));
    }
  }
  const std::size_t item = header_.item_size;
  const std::size_t cols = header_.shape[1];
  const std::size_t rows = bytes.size() / (cols * item);
  std::vector<std::byte> column(rows * item);
  for (std::size_t c = 0; c < cols; ++c) {
    const std::size_t start = (c * header_.shape[0] + next_row_) * item;
    if (columns_) {
      columns_->read(start, column);
    } else {
      std::memcpy(column.data(), &held[start], column.size());
    }
    for (std::size_t r = 0; r < rows; ++r) {
      std::memcpy(&bytes[(r * cols + c) * item], &column[r * item], item);
    }
  }
  next_row_ += rows;
}

void ArrayReader::read_items(std::span<std::byte> bytes) {
  if (bytes.empty()) return;
  if (header_.fortran_order && header_.shape.size() == 2) {
    read_transposed(bytes);
  } else {
    bytes_->read(bytes);
  }
  if (!header_.big_endian) return;
  const std::size_t word = header_.kind == 'U' ? sizeof(char32_t) : header_.item_size;
  for (std::size_t at = 0; at < bytes.size(); at += word) {
    std::ranges::reverse(bytes.subspan(at, word));
  }
}

template <class T>
void ArrayReader::read_numbers(std::span<T> values) {
  if (header_.is_text()) fail("{} holds text, not numbers", where());
  if (header_.kind == (std::is_integral_v<T> ? 'i' : 'f') && header_.item_size == sizeof(T)) {
    read_items(std::as_writable_bytes(values));
    return;
  }
  if constexpr (std::is_integral_v<T>) {
    fail("{} does not hold {}-byte integers", where(), sizeof(T));
  } else {
    std::vector<std::byte> chunk;
    while (!values.empty()) {
      const std::size_t count = std::min(values.size(), chunk_items(header_));
      chunk.resize(count * header_.item_size);
      read_items(chunk);
      with_number_type(header_, [&]<class Stored>(Stored) {
        for (std::size_t i = 0; i < count; ++i) {
          values[i] = static_cast<T>(load<Stored>(&chunk[i * sizeof(Stored)]));
        }
      });
      values = values.subspan(count);
    }
  }
}

template void ArrayReader::read_numbers(std::span<float>);
template void ArrayReader::read_numbers(std::span<double>);
template void ArrayReader::read_numbers(std::span<std::int32_t>);

std::vector<std::string> ArrayReader::read_texts(std::size_t count) {
  std::vector<std::string> texts;
  texts.reserve(count);
  std::vector<std::byte> chunk;
  const std::size_t item = header_.item_size;
  while (texts.size() < count) {
    const std::size_t items = std::min(count - texts.size(), chunk_items(header_));
    chunk.resize(items * item);
    read_items(chunk);
    try {
      for (std::size_t i = 0; i < items; ++i) {
        texts.push_back(text_of(std::span(chunk).subspan(i * item, item), header_));
      }
    } catch (const utf8::invalid_code_point&) {
      fail("{} is damaged, or holds text that is not Unicode", where());
    }
  }
  return texts;
}

}  // namespace coverset
