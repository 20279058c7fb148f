#pragma once

#include <nlohmann/json.hpp>

#include "base/fail.h"
#include "coverset/options.h"
#include "store/schema_json.h"

// How a predictor's or an expert's JSON is written and read.
namespace coverset {

template <class Enum>
concept Named = !names_of<Enum>.empty() || std::same_as<Enum, Solver>;

inline std::string format_json(nlohmann::json json, int format) {
  json["format_version"] = format;
  return json.dump(1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

/// Hands the parsed text to `read`. Throws InputError, starting with `origin`, if that fails or if
/// the format is newer than `format`.
template <class Read>
void parse_json(std::string_view text, const std::string& origin, int format, const Read& read) {
  try {
    const auto json = nlohmann::json::parse(text);
    if (const double found = json.at("format_version"); found > format) {
      fail("{}: its format version, {}, is newer than this coverset's {}. Upgrade coverset", origin,
           found, format);
    }
    read(json);
  } catch (const nlohmann::json::exception& error) {
    fail("{}: it is damaged, since its description cannot be read ({}). Copy or save it again",
         origin, error.what());
  } catch (const std::out_of_range& error) {
    fail("{}: it is damaged, or is from a newer version of coverset: {}", origin, error.what());
  }
}

}  // namespace coverset

template <coverset::Named Enum>
struct nlohmann::adl_serializer<Enum> {
  static void to_json(nlohmann::json& out, Enum value) { out = coverset::name_of(value); }
  static void from_json(const nlohmann::json& in, Enum& value) {
    const auto found = coverset::from_name<Enum>(in.get<std::string>());
    if (!found)
      throw std::out_of_range("it uses " + in.dump() +
                              ", which this version of coverset does not have");
    value = *found;
  }
};
