#include "images/encoder_folder.h"

#include <xxhash.h>

#include <algorithm>
#include <cctype>
#include <fstream>
#include <nlohmann/json.hpp>

#include "coverset/limits.h"
#include "data/fail.h"
#include "data/files.h"
#include "images/exporter.h"

namespace coverset {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr int encoder_format = 1;

/// owner/model.
bool is_hub_name(std::string_view name) {
  const auto allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("/-_.").find(static_cast<char>(c)) != std::string_view::npos;
  };
  const auto starts_word = [&](std::size_t at) {
    return at < name.size() && std::isalnum(static_cast<unsigned char>(name[at])) != 0;
  };
  return std::ranges::count(name, '/') == 1 && std::ranges::all_of(name, allowed) &&
         starts_word(0) && starts_word(name.find('/') + 1);
}

fs::path cached_export(const std::string& hub_name) {
  const fs::path folder = cache_folder() / "encoders" / hub_name;
  if (!fs::exists(folder / "encoder.json")) {
    run_exporter({hub_name, "-o", folder}, "the first use of the encoder " + hub_name);
  }
  return folder;
}

std::string file_checksum(const fs::path& path) {
  check_readable(path);
  XXH3_state_t state;
  XXH3_64bits_reset(&state);
  std::ifstream file(path, std::ios::binary);
  std::vector<char> buffer(std::size_t{1} << 18);
  while (file.read(buffer.data(), std::ssize(buffer)).gcount() > 0) {
    XXH3_64bits_update(&state, buffer.data(), static_cast<std::size_t>(file.gcount()));
  }
  return fmt::format("{:016x}", XXH3_64bits_digest(&state));
}

Preprocessing read_preprocessing(const Json& json) {
  const auto size = [](const Json& sides) { return Size{sides.at("width"), sides.at("height")}; };
  static const std::map<std::string, Filter> filters{
      {"bilinear", Filter::bilinear}, {"bicubic", Filter::bicubic}, {"lanczos", Filter::lanczos}};
  const Json& resize = json.at("resize");
  const bool keeps_shape = resize.contains("short_side");
  return {.short_side = keeps_shape ? resize.at("short_side").get<std::size_t>() : 0,
          .scaled = keeps_shape ? Size{} : size(resize),
          .crop = size(json.at("crop")),
          .filter = filters.at(json.at("filter")),
          .rescale = json.at("rescale"),
          .mean = json.at("mean"),
          .deviation = json.at("std")};
}

EncoderFolder read_folder(const fs::path& folder, const std::string& location) {
  const Json json = Json::parse(std::ifstream(folder / "encoder.json"));
  if (json.at("format_version").get<double>() > encoder_format) {
    fail("{}: it was exported by a newer coverset. Upgrade coverset", folder.string());
  }
  // The identity describes the exported weights, so it is only true while these files are intact.
  for (const auto& [name, checksum] : json.at("checksums").items()) {
    if (file_checksum(folder / name) == checksum.get<std::string>()) continue;
    fail("{}: it is cut or altered. Delete the folder and export it again",
         (folder / name).string());
  }
  EncoderFolder encoder{.path = folder,
                        .identity = {.name = json.at("name"),
                                     .weights = json.at("weights"),
                                     .preprocessing = json.at("preprocessing").dump(),
                                     .location = location},
                        .width = json.at("width"),
                        .preprocessing = read_preprocessing(json.at("preprocessing")),
                        .logit_scale = {}};
  if (!json.at("logit_scale").is_null()) encoder.logit_scale = json.at("logit_scale");
  if (!encoder.preprocessing.is_valid() || encoder.width == 0 || encoder.width > limits::width) {
    fail("{}: the sizes in its encoder.json are impossible", folder.string());
  }
  return encoder;
}

}  // namespace

EncoderFolder open_encoder_folder(const std::string& folder_or_hub_name) {
  const std::string& name = folder_or_hub_name;
  const bool is_folder = fs::is_directory(name);
  if (!is_folder && !is_hub_name(name)) {
    fail(
        "{}: there is no such encoder folder, and it is not a hub name like owner/model. If the "
        "folder moved, give its new place with --encoder",
        name);
  }
  const fs::path folder = is_folder ? fs::canonical(name) : cached_export(name);
  if (!fs::exists(folder / "encoder.json")) {
    fail(
        "{0}: it has no encoder.json. If it is a transformers model, run: coverset-export {0} -o "
        "NEW_FOLDER",
        name);
  }
  try {
    return read_folder(folder, is_folder ? folder.string() : name);
  } catch (const Json::exception& error) {
    fail("{}: its encoder.json is damaged ({})", folder.string(), error.what());
  } catch (const std::out_of_range&) {
    fail("{}: its encoder.json names an unknown filter", folder.string());
  }
}

}  // namespace coverset
