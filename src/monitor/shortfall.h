#pragma once

#include <array>

#include "coverset/evaluation.h"

namespace coverset {

/// The tests that may be repeated bet on these multiples of the promised odds of an error.
inline constexpr std::array worse_odds{1.5, 2.5, 5.0, 15.0};

/// Classes that are calibrated as one count under the first of them.
struct RankedCoverage {
  Coverage overall;
  std::vector<Coverage> by_class;
  std::vector<SourceCoverage> by_source;
};

/// Tests what the guarantee promises: all rows together, and each of its classes or sources.
std::vector<Shortfall> find_shortfalls(const RankedCoverage& result, const Summary& summary,
                                       std::span<const double> alphas);

/// The same for labels that keep arriving, in any order: it may be asked again as often as they do.
std::vector<Shortfall> find_lasting_shortfalls(const RankedCoverage& result, const Summary& summary,
                                               std::span<const double> alphas, double level);

}  // namespace coverset
