#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "coverset/dataset.h"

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

/// As it stands in a predictor's JSON and in the `encoder` array of an .npz.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EncoderIdentity, name, weights, preprocessing, location)

/// Likewise, in the `provenance` array.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tiling, mpp, pixels)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Provenance, columns, extractor, tiling)

}  // namespace coverset
