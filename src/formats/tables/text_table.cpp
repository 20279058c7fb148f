// Gives the readers of CSV and JSON Lines their text: from the file itself, or unpacked into a
// nameless one.
#include <arrow/io/compressed.h>
#include <arrow/io/file.h>
#include <arrow/result.h>
#include <arrow/util/compression.h>
#include <fcntl.h>

#include "base/checkpoint.h"
#include "base/fail.h"
#include "base/files.h"
#include "base/text.h"
#include "formats/tables/csv_table.h"
#include "formats/tables/json_lines.h"
#include "formats/tables/workbook.h"

namespace coverset {
namespace {

template <class T>
T checked(arrow::Result<T> result, const std::string& origin) {
  if (!result.ok()) fail("{}: it cannot be read: {}", origin, result.status().message());
  return result.MoveValueUnsafe();
}

TextFile reopened(Spool& spool, const std::string& origin) {
  return checked(arrow::io::ReadableFile::Open(::fcntl(spool.descriptor(), F_DUPFD_CLOEXEC, 0)),
                 origin);
}

TextFile unzipped(const TextFile& packed, const std::string& origin) {
  // Numbers pack about threefold, and a table of mostly zeros fiftyfold.
  constexpr std::size_t largest_ratio = 300;
  constexpr std::size_t free_bytes = 16'000'000;
  constexpr std::size_t most_bytes = 50'000'000'000;
  const auto codec = checked(arrow::util::Codec::Create(arrow::Compression::GZIP), origin);
  const auto stream = checked(arrow::io::CompressedInputStream::Make(codec.get(), packed), origin);
  Spool text;
  std::string block(std::size_t{1} << 20, '\0');
  const auto unpack = [&] {
    const auto count = stream->Read(std::ssize(block), block.data());
    if (!count.ok()) fail("{}: it is truncated or damaged, or is not packed with gzip", origin);
    return *count;
  };
  while (const std::int64_t bytes = unpack()) {
    checkpoint();
    text.append(std::string_view(block).substr(0, static_cast<std::size_t>(bytes)));
    const auto used = static_cast<std::size_t>(checked(packed->Tell(), origin));
    if (text.size() > std::min(free_bytes + largest_ratio * used, most_bytes)) {
      fail("{}: unpacked, it exceeds the limit of {} times its size, or {} bytes. Unpack it first",
           origin, largest_ratio, most_bytes);
    }
  }
  return reopened(text, origin);
}

}  // namespace

std::unique_ptr<Table> open_text_table(const std::filesystem::path& path,
                                       std::span<const std::string> known) {
  const std::string origin = path.string();
  if (!is_workbook(path)) {
    const TextFile file = checked(arrow::io::ReadableFile::Open(origin), origin);
    const TextFile text = extension_of(path) == ".gz" ? unzipped(file, origin) : file;
    return is_json_lines(path) ? open_json_lines(text, origin) : open_csv(text, origin, known);
  }
  Spool text;
  std::vector<std::string> warnings = write_as_csv(path, known, text);
  auto table = open_csv(reopened(text, origin), origin, known);
  table->warnings = std::move(warnings);
  return table;
}

}  // namespace coverset
