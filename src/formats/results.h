#pragma once

#include <nlohmann/json.hpp>

#include "coverset/formats.h"

// What the writers of predict's results share.
namespace coverset {

using Json = nlohmann::ordered_json;

struct Destination {
  std::filesystem::path path;  ///< Empty for standard output.
  std::vector<std::string> classes;
  SetRule rule;
  bool tiled = false;
  bool sets_only = false;
};

std::string text_of(const Json& json);
/// Both are joined by |.
std::string flags_text(const Prediction& prediction, std::size_t row, const LabelSet& set);
std::string set_text(const LabelSet& set, std::span<const std::string> classes);

std::unique_ptr<ResultWriter> open_geojson(Destination to);

}  // namespace coverset
