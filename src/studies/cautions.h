#pragma once

#include <string>
#include <vector>

#include "studies/plan.h"

namespace coverset {

/// What a reader of this task's results must know, judged from its first draw.
std::vector<std::string> cautions_for(const Plan& plan, const Population& population);

}  // namespace coverset
