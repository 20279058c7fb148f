#pragma once

#include "coverset/dataset.h"
#include "store/record.h"

namespace coverset {

template <>
struct Record<EncoderSpan> {
  static constexpr bool later_keys = true;
  static void keys(auto& value, const auto& key) {
    key("own", value.own);
    key("inner", value.inner);
    key("pooled", value.pooled);
  }
};

/// As it stands in a predictor's JSON and in the `encoder` array of an .npz.
inline void to_json(nlohmann::json& json, const EncoderIdentity& encoder) {
  json = {{"name", encoder.name},
          {"weights", encoder.weights},
          {"preprocessing", encoder.preprocessing},
          {"location", encoder.locations},
          {"views", encoder.views},
          {"pixel_rules", encoder.pixel_rules}};
  if (encoder.locations.size() == 1) json["location"] = encoder.locations[0];
  if (!encoder.parts.empty()) json["parts"] = encoder.parts;
  if (!encoder.commits.empty()) json["commits"] = encoder.commits;
  if (encoder.is_rounded()) json["precision"] = encoder.precision();
}

inline void from_json(const nlohmann::json& json, EncoderIdentity& encoder) {
  const nlohmann::json& location = json.at("location");
  encoder = {.name = json.at("name"),
             .weights = json.at("weights"),
             .preprocessing = json.at("preprocessing"),
             .locations = location.is_array() ? location : nlohmann::json::array({location}),
             .views = json.value("views", std::size_t{1}),
             // A file that does not say was written when there were no others.
             .pixel_rules = json.value("pixel_rules", std::size_t{1}),
             .parts = json.value("parts", std::vector<EncoderSpan>()),
             .int8 = json.value("precision", "float32") == "int8",
             .commits = json.value("commits", std::vector<std::string>()),
             .float16 = json.value("precision", "float32") == "float16"};
}

/// Likewise, in the `provenance` array.
template <>
struct Record<Tiling> {
  static constexpr bool later_keys = false;
  static void keys(auto& value, const auto& key) {
    key("mpp", value.mpp);
    key("pixels", value.pixels);
  }
};

template <>
struct Record<Provenance> {
  static constexpr bool later_keys = false;
  static void keys(auto& value, const auto& key) {
    key("columns", value.columns);
    key("extractor", value.extractor);
    key("tiling", value.tiling);
  }
};

}  // namespace coverset
