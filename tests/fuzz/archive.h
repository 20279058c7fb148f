#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace coverset::fuzz {

/// A zip's members, by name.
using Archive = std::map<std::string, std::string>;

std::string bytes_of(const std::filesystem::path& path);
void write_bytes(const std::filesystem::path& path, const std::string& bytes);

Archive read_archive(const std::filesystem::path& path);
void write_archive(const Archive& archive, const std::filesystem::path& path);

/// Forges a predictor's or an expert's checksum, so that a change reaches the checks behind it.
void reseal(Archive& archive);

}  // namespace coverset::fuzz
