#include "store/sealed_file.h"

#include <xxhash.h>

namespace coverset {

Checksum::Checksum(std::string_view json) : hash_(XXH3_64bits(json.data(), json.size())) {}

void Checksum::add(std::span<const std::byte> bytes) {
  hash_ = XXH3_64bits_withSeed(bytes.data(), bytes.size(), hash_);
}

SealedReader::SealedReader(const std::filesystem::path& path, const std::string& kind)
    : file_(path, "a coverset " + kind) {
  if (!file_.has_member(kind + ".json")) {
    fail("{0}: it is not a coverset {1}, since it has no {1}.json", path.string(), kind);
  }
  json_ = read_text(kind + ".json");
}

std::string SealedReader::read_text(const std::string& name) const {
  constexpr std::size_t largest_text = std::size_t{64} << 20;
  const auto member = file_.member(name);
  if (member->remaining() > largest_text)
    fail("{} is larger than coverset ever writes it, so the file is damaged", member->where());
  return member->read_text(member->remaining());
}

}  // namespace coverset
