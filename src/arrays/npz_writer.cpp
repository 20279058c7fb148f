#include "arrays/npz_writer.h"

#include <utf8.h>
#include <zip.h>

#include <algorithm>
#include <memory>

#include "base/fail.h"

namespace coverset {
namespace {

constexpr std::time_t fixed_time = 946'728'000;  // So that the same content is the same file.

void write_zip(const std::filesystem::path& temporary, const std::string& name,
               std::map<std::string, Spool>& members) {
  std::unique_ptr<zip, void (*)(zip*)> archive(
      zip_open(temporary.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr), zip_discard);
  if (!archive) fail<Error>("{}: cannot write it", name);
  const auto require = [&](bool succeeded) {
    if (!succeeded) fail<Error>("{}: cannot write it: {}", name, zip_strerror(archive.get()));
  };
  for (auto& [member, content] : members) {
    zip_source_t* const source = zip_source_filep(archive.get(), content.release(), 0, -1);
    require(source != nullptr);
    const zip_int64_t added = zip_file_add(archive.get(), member.c_str(), source, 0);
    if (added < 0) zip_source_free(source);
    require(added >= 0);
    const auto index = static_cast<zip_uint64_t>(added);
    require(zip_set_file_compression(archive.get(), index, ZIP_CM_STORE, 0) == 0);
    require(zip_file_set_mtime(archive.get(), index, fixed_time, 0) == 0);
  }
  require(zip_close(archive.get()) == 0);
  std::ignore = archive.release();
}

}  // namespace

NpzWriter::NpzWriter(std::filesystem::path path, Output kind)
    : path_(std::move(path)), kind_(kind) {
  check_output(path_, kind_);
}

void NpzWriter::append(const std::string& name, const NpyHeader& rows,
                       std::span<const std::byte> bytes) {
  auto found = arrays_.find(name);
  if (found == arrays_.end()) {
    found = arrays_.emplace(name, Array{rows, Spool(path_)}).first;
    found->second.content.append(rows.serialise());
  } else {
    NpyHeader& header = found->second.header;
    header.shape.at(0) += rows.shape.at(0);
    header.item_size = std::max(header.item_size, rows.item_size);
  }
  found->second.content.append(bytes);
}

void NpzWriter::append(const std::string& name, const std::vector<std::string>& texts) {
  std::u32string counted;
  std::size_t widest = 1;
  for (const std::string& text : texts) {
    const std::size_t length_at = counted.size();
    counted += U'\0';
    if (std::ranges::all_of(text, [](unsigned char c) { return c < 128; })) {
      counted.resize(counted.size() + text.size());
      std::ranges::copy(text, counted.data() + length_at + 1);
    } else {
      const std::string valid = utf8::replace_invalid(text);
      utf8::utf8to32(valid.begin(), valid.end(), std::back_inserter(counted));
    }
    counted[length_at] = static_cast<char32_t>(counted.size() - length_at - 1);
    widest = std::max<std::size_t>(widest, counted[length_at]);
  }
  append(name, {.kind = 'U', .item_size = widest * sizeof(char32_t), .shape = {texts.size()}},
         std::as_bytes(std::span(counted)));
}

void NpzWriter::add_scalar(const std::string& name, double value) {
  append(name, header_of<double>({}), std::as_bytes(std::span(&value, 1)));
}

void NpzWriter::add_member(const std::string& name, std::string_view content) {
  members_.emplace(name, Spool(path_)).first->second.append(content);
}

Spool NpzWriter::pad_texts(Array& array) const {
  const std::size_t width = array.header.item_size / sizeof(char32_t);
  Spool result(path_);
  result.append(array.header.serialise());
  std::u32string counted;
  std::u32string text;
  for (std::size_t offset = NpyHeader::written_size; offset < array.content.size();) {
    counted.resize(std::min(width + 65'536, (array.content.size() - offset) / sizeof(char32_t)));
    array.content.read(offset, std::as_writable_bytes(std::span(counted)));
    std::size_t at = 0;
    for (; at < counted.size() && at + counted[at] < counted.size(); at += counted[at] + 1) {
      text.assign(counted, at + 1, counted[at]);
      text.resize(width);
      result.append(std::as_bytes(std::span(text)));
    }
    offset += at * sizeof(char32_t);
  }
  return result;
}

void NpzWriter::commit() {
  for (auto& [name, array] : arrays_) {
    array.content.overwrite(0, array.header.serialise());
    members_.emplace(name + ".npy",
                     array.header.is_text() ? pad_texts(array) : std::move(array.content));
  }
  arrays_.clear();
  replace_file(path_, kind_, [&](const auto& temporary) { write_zip(temporary, path_, members_); });
}

}  // namespace coverset
