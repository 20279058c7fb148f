#include "conformal/predictor_json.h"

#include <nlohmann/json.hpp>

#include "data/encoder_identity.h"
#include "data/fail.h"

namespace coverset {

template <>
inline constexpr auto names_of<WayOut::Change> = std::to_array<std::string_view>(
    {"more-labels", "marginal", "count-images", "marginal-count-images", "alpha", "smooth"});

template <class Enum>
concept Named = !names_of<Enum>.empty();

}  // namespace coverset

template <coverset::Named Enum>
struct nlohmann::adl_serializer<Enum> {
  static void to_json(json& out, Enum value) { out = coverset::name_of(value); }
  static void from_json(const json& in, Enum& value) {
    const auto found = coverset::from_name<Enum>(in.get<std::string>());
    if (!found) throw std::out_of_range("it uses " + in.dump() + ", which this coverset lacks");
    value = *found;
  }
};

template <class T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(json& out, const std::optional<T>& value) {
    out = value ? json(*value) : json(nullptr);
  }
  static void from_json(const json& in, std::optional<T>& value) {
    value = in.is_null() ? std::nullopt : std::optional(in.get<T>());
  }
};

namespace coverset {

// These field names are the file format.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Alpha, overall, by_class)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FitOptions, solver, procedure, score, guarantee, count, alpha,
                                   ignore_groups, visual_weight, randomised, seed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ClassSummary, rows, groups, ranked)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WayOut, change, size, alpha)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Summary, options, content, width, encoder, has_prototypes,
                                   classes, by_class, rows, groups, groups_given, joined_rows,
                                   crowded_rows, stored_rows, ranked_rows, tied_rows,
                                   left_out_accuracy, zero_shot_accuracy, estimated_size, ways_out)

std::string write_predictor_json(const Saved& saved) {
  nlohmann::json json = saved.summary;
  json["format_version"] = predictor_format;
  json["logit_scale"] = saved.training.logit_scale;
  return json.dump(1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

void read_predictor_json(std::string_view text, const std::string& origin, Saved& saved) {
  try {
    const auto json = nlohmann::json::parse(text);
    if (const double format = json.at("format_version"); format > predictor_format) {
      fail("{}: its format version, {}, is newer than this coverset's {}. Upgrade coverset", origin,
           format, predictor_format);
    }
    saved.summary = json;
    saved.training.logit_scale = json.at("logit_scale");
    saved.training.classes = saved.summary.classes.size();
  } catch (const nlohmann::json::exception& error) {
    fail("{}: its predictor.json is altered ({})", origin, error.what());
  } catch (const std::out_of_range& error) {
    fail("{}: it is newer or altered: {}", origin, error.what());
  }
}

}  // namespace coverset
