#pragma once

#include <nlohmann/json.hpp>

#include "coverset/evaluation.h"

namespace coverset::report {

using Json = nlohmann::ordered_json;

inline Json ends_of(const Interval& interval) { return {interval.low, interval.high}; }

inline Json number_or_null(const std::optional<double>& value) {
  return value ? Json(*value) : Json();
}

inline Json mix_json(const std::optional<Mix>& mix) {
  if (!mix) return {};
  return {{"alarm", mix->alarm},
          {"label", mix->label},
          {"share", mix->share},
          {"expected", mix->expected}};
}

inline Json shortfalls_json(std::span<const Shortfall> shortfalls) {
  Json list = Json::array();
  for (const Shortfall& one : shortfalls)
    list.push_back({{"class", one.label},
                    {"source", one.source},
                    {"coverage", one.coverage},
                    {"promised", one.promised}});
  return list;
}

inline Json unknown_labels_json(const UnknownLabels& unknown) {
  return {{"unknown_label_rows", unknown.rows},
          {"unknown_label_answered_rate", unknown.answered_rate()}};
}

/// The keys that `inspect` and `evaluate` share.
inline Json method_json(const Summary& summary, const Alpha& alpha) {
  return {{"method", describe_method(summary)},
          {"score", name_of(summary.options.chosen_score())},
          {"guarantee", name_of(summary.options.guarantee)},
          {"alpha", alpha.overall},
          {"statement", describe_guarantee(summary, alpha)},
          {"costs", describe_costs(summary)},
          {"limits", describe_limits(summary)},
          {"confidence", number_or_null(summary.options.confidence)},
          {"max_error", number_or_null(summary.options.max_error)}};
}

inline std::string text_of(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace coverset::report
