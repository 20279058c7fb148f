#pragma once

#include <optional>
#include <string>

#include "coverset/dataset.h"

namespace coverset {

/// Throws InputError if both name their encoders, and those or their views differ. `origin` names
/// the first, and `whose` the other.
void check_encoder(const std::string& origin, const std::optional<EncoderIdentity>& encoder,
                   const std::optional<EncoderIdentity>& other, const std::string& whose);

/// Throws InputError if both say how their rows were made, and differ. `whose` names `other`.
void check_provenance(const Schema& schema, const Provenance& other, const std::string& whose);

/// Throws InputError if the schema states blocks, and not those. `encoder` makes the right ones.
void check_same_blocks(const Schema& schema, std::span<const std::size_t> blocks,
                       const std::string& whose,
                       const std::optional<EncoderIdentity>& encoder = {});

}  // namespace coverset
