#include "fuzz/archive.h"

#include <fmt/format.h>
#include <xxhash.h>
#include <zip.h>

#include <fstream>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <vector>

#include "arrays/npy_header.h"

namespace coverset::fuzz {

std::string bytes_of(const std::filesystem::path& path) {
  return (std::stringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
}

void write_bytes(const std::filesystem::path& path, const std::string& bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

Archive read_archive(const std::filesystem::path& path) {
  const std::unique_ptr<zip, void (*)(zip*)> file(zip_open(path.c_str(), ZIP_RDONLY, nullptr),
                                                  zip_discard);
  Archive archive;
  zip_stat_t status;
  for (zip_uint64_t i = 0; zip_stat_index(file.get(), i, 0, &status) == 0; ++i) {
    std::string& content = archive[status.name] = std::string(status.size, '\0');
    zip_file_t* const member = zip_fopen_index(file.get(), i, 0);
    zip_fread(member, content.data(), content.size());
    zip_fclose(member);
  }
  return archive;
}

void write_archive(const Archive& archive, const std::filesystem::path& path) {
  zip* const file = zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
  for (const auto& [name, content] : archive) {
    const auto index = zip_file_add(file, name.c_str(),
                                    zip_source_buffer(file, content.data(), content.size(), 0), 0);
    zip_set_file_compression(file, index, content.size() % 5 == 0 ? ZIP_CM_DEFLATE : ZIP_CM_STORE,
                             1);
    zip_file_set_mtime(file, index, 946'728'000, 0);
  }
  if (zip_close(file) != 0) throw std::runtime_error("cannot write " + path.string());
}

void reseal(Archive& archive) {
  const bool expert = archive.contains("expert.json");
  if (!expert && !archive.contains("predictor.json")) return;
  using Names = std::vector<std::string>;
  Names order = expert ? Names{"hidden", "hidden_bias", "output", "output_bias"}
                       : Names{"features",      "labels",         "groups",        "prototypes",
                               "ranked_labels", "ranked_groups",  "ranked_shares", "ranked_sources",
                               "ranked_scores", "ranked_novelty", "row_classes",   "marks",
                               "sources",       "scores",         "score_pools",   "score_sharing",
                               "novelty",       "strata",         "group_hashes",  "sketches"};
  for (const auto& [name, content] : archive) {
    if (name.starts_with("solved_")) order.push_back(name.substr(0, name.size() - 4));
  }
  const std::string& json = archive[expert ? "expert.json" : "predictor.json"];
  std::uint64_t hash = XXH3_64bits(json.data(), json.size());
  for (const std::string& name : order) {
    const auto found = archive.find(name + ".npy");
    if (found == archive.end()) continue;
    const std::string_view content = found->second;
    const auto data = content.substr(std::min(content.size(), NpyHeader::written_size));
    hash = XXH3_64bits_withSeed(data.data(), data.size(), hash);
  }
  archive["checksum.txt"] = fmt::format("{:016x}\n", hash);
}

}  // namespace coverset::fuzz
