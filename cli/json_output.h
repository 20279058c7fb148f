#pragma once

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "coverset/evaluation.h"

namespace coverset::cli {

using Json = nlohmann::ordered_json;

inline Json json_of(const Interval& interval) { return {interval.low, interval.high}; }

/// The keys that `inspect` and `evaluate` share.
inline Json method_json(const Summary& summary, const Alpha& alpha) {
  return {{"method", describe_method(summary)},
          {"score", name_of(summary.options.chosen_score())},
          {"guarantee", name_of(summary.options.guarantee)},
          {"alpha", alpha.overall},
          {"statement", describe_guarantee(summary, alpha)}};
}

inline void print_json(const Json& json) {
  fmt::print("{}\n", json.dump(2, ' ', false, Json::error_handler_t::replace));
}

}  // namespace coverset::cli
