#include "encoders/encoder_folder.h"

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <nlohmann/json.hpp>

#include "base/fail.h"
#include "base/files.h"
#include "base/text.h"
#include "coverset/limits.h"
#include "encoders/hash_file.h"
#include "encoders/helpers.h"
#include "encoders/read_preprocessing.h"

namespace coverset {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr int encoder_format = 5;

/// Empty unless the description's source is name@commit.
std::string commit_in(const Json& description) {
  const Json source = description.value("source", Json());
  const std::string text = source.is_string() ? source.get<std::string>() : "";
  const std::string end = text.substr(text.rfind('@') + 1);
  return !text.starts_with('/') && is_commit(end) ? end : "";
}

/// The name's own export also serves its commit.
fs::path export_of(const EncoderName& name) {
  const std::string suffix(name.is_int8_export ? int8_suffix : "");
  const fs::path exports = cache_folder() / "encoders";
  fs::path plain = exports / (name.model + suffix);
  if (name.revision.empty()) return plain;
  const Json description = Json::parse(std::ifstream(plain / "encoder.json"), nullptr, false);
  if (description.is_object() && commit_in(description) == name.revision) return plain;
  return exports / (name.with_revision() + suffix);
}

/// The exporter's first revision gave these models other features or prompt embeddings than their
/// authors do. Such an export is not replaced unasked, since a predictor may have been fitted on
/// it.
void check_not_stale(const fs::path& cached, const std::string& hub_name, int revision) {
  constexpr std::array<std::string_view, 4> corrected{"bioptimus/h-optimus-", "google/siglip2-",
                                                      "kaiko-ai/midnight",
                                                      "prov-gigapath/prov-gigapath"};
  const std::string name = folded(hub_name);
  const auto is_this = [&](std::string_view start) { return name.starts_with(start); };
  if (revision > 1 || std::ranges::none_of(corrected, is_this)) return;
  fail(
      "{}: an earlier version of coverset exported it to {}, with preprocessing or settings that "
      "differ from its authors'. Move that folder elsewhere, and the model will be exported again "
      "as another encoder. For a predictor that was fitted on the old one, give the old folder "
      "with ‹encoder›",
      hub_name, cached.string());
}

std::string file_checksum(const fs::path& path) {
  check_readable(path);
  XXH3_state_t state;
  XXH3_64bits_reset(&state);
  hash_file(path, state);
  return fmt::format("{:016x}", XXH3_64bits_digest(&state));
}

ModelFacts read_folder(const fs::path& folder, const std::optional<std::string>& hub_name) {
  const Json json = Json::parse(std::ifstream(folder / "encoder.json"));
  if (json.at("format_version").get<double>() > encoder_format) {
    fail("{}: it was exported by a newer coverset. Upgrade coverset", folder.string());
  }
  if (hub_name) check_not_stale(folder, *hub_name, json.value("revision", 1));
  // The identity describes the exported weights, so it is only true while these files are intact.
  for (const auto& [name, checksum] : json.at("checksums").items()) {
    if (file_checksum(folder / name) == checksum.get<std::string>()) continue;
    fail("{}: it is truncated or damaged. Delete the folder and export it again",
         (folder / name).string());
  }
  ModelFacts encoder{.path = folder,
                     .identity = {.name = json.at("name"),
                                  .weights = json.at("weights"),
                                  .preprocessing = json.at("preprocessing").dump(),
                                  .locations = {hub_name.value_or(folder.string())}},
                     .widths = {json.at("width")},
                     .preprocessing = read_preprocessing(json.at("preprocessing")),

                     .is_int8_export = json.value("int8", false),
                     .embeds_by_class = json.value("by_class", false)};
  if (const std::string commit = commit_in(json); hub_name && !commit.empty())
    encoder.identity.commits = {commit};
  if (encoder.is_int8_export) {
    encoder.identity.name += int8_suffix;
    encoder.identity.weights.insert(0, "int8:");
  }
  if (!json.at("logit_scale").is_null()) encoder.logit_scale = json.at("logit_scale");
  if (!encoder.preprocessing.is_valid() || encoder.width() == 0 ||
      encoder.width() > limits::width) {
    fail("{}: the sizes in its encoder.json are impossible", folder.string());
  }
  return encoder;
}

}  // namespace

bool is_exported(const EncoderName& hub_name) {
  return has_cache_folder() && fs::exists(export_of(hub_name) / "encoder.json");
}

ModelFacts cached_export(const EncoderName& hub_name) {
  const std::string name = hub_name.model + std::string(hub_name.suffix);
  const fs::path folder = export_of(hub_name);
  if (!is_exported(hub_name)) {
    std::vector<Option> options{{"output", folder}};
    if (hub_name.is_int8_export) options.push_back({"int8"});
    run_helper(Helper::exporter, hub_name.with_revision(), options,
               "the first use of the encoder " + name);
  }
  return read_export(folder, name);
}

ModelFacts read_export(const fs::path& folder, const std::optional<std::string>& hub_name) {
  try {
    return read_folder(folder, hub_name);
  } catch (const Json::exception& error) {
    fail("{}: its encoder.json is damaged ({})", folder.string(), error.what());
  } catch (const std::out_of_range&) {
    fail(
        "{}: its encoder.json names a resampling filter or crop position that coverset does not "
        "know. Export it again",
        folder.string());
  }
}

}  // namespace coverset
