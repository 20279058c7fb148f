#include "formats/tables/hub_features.h"

#include <arrow/result.h>
#include <arrow/util/key_value_metadata.h>

#include <nlohmann/json.hpp>

#include "base/fail.h"

namespace coverset {
namespace {

bool has_type(const nlohmann::json& feature, const char* type) {
  return feature.contains("_type") && feature["_type"] == type;
}

/// Older versions write a list as [feature], or call it a Sequence.
nlohmann::json item_feature(const nlohmann::json& feature) {
  if (feature.is_array()) return feature.at(0);
  return feature.contains("_type") && feature.contains("feature") ? feature["feature"] : feature;
}

}  // namespace

std::map<std::string, HubFeature> hub_features(const parquet::FileMetaData& file,
                                               const std::string& origin) {
  const auto& notes = file.key_value_metadata();
  const int place = notes ? notes->FindKey("huggingface") : -1;
  if (place < 0) return {};
  std::map<std::string, HubFeature> features;
  try {
    const auto all = nlohmann::json::parse(notes->value(place));
    const nlohmann::json::json_pointer where("/info/features");
    if (!all.contains(where)) return {};
    for (const auto& [name, feature] : all[where].items()) {
      features[name].is_image = has_type(feature, "Image");
      const nlohmann::json& item = item_feature(feature);
      if (has_type(item, "ClassLabel") && item.contains("names") && !item["names"].is_null())
        item["names"].get_to(features[name].classes);
    }
  } catch (const nlohmann::json::exception&) {
    fail("{}: its `huggingface` metadata, which names the classes, is damaged", origin);
  }
  return features;
}

}  // namespace coverset
