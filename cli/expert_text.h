#pragma once

#include <string>

#include "coverset/expert.h"

namespace coverset::cli {

inline constexpr std::string_view expert_contents =
    "The file holds weights, class names and counts, the source's name and the encoder's identity, "
    "and no rows. Weights can still reveal something of the rows, most of all from a small site.";

std::string epoch_text(const Epoch& epoch, std::size_t epochs);
std::string expert_text(const ExpertSummary& summary);

}  // namespace coverset::cli
