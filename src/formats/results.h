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

std::unique_ptr<ResultWriter> open_geojson(Destination to);

}  // namespace coverset
