#pragma once

#include <span>
#include <vector>

#include "coverset/evaluation.h"

namespace coverset {

/// Throws for an unknown name, a class with two shares, or shares that do not sum to 1.
void check_prevalence(const Prevalence& prevalence, const Summary& summary);

/// Each class's share, which is 0 if it is not named. An outcome's is spread over its classes as
/// the test rows are. With no prevalence, they are the test rows' own. Throws InputError if a class
/// has a share and no rows.
std::vector<double> class_shares(const Prevalence& prevalence, const Summary& summary,
                                 std::span<const Coverage> by_class, const std::string& origin);

}  // namespace coverset
