#include "solvers/solver.h"

#include <array>

namespace coverset {

const SolverRule& rule_for(Solver solver) {
  static constexpr std::array rules{&ridge_rule, &ss_text_rule, &zero_shot_rule};
  static_assert(rules.size() == names_of<Solver>.size());
  return *rules.at(static_cast<std::size_t>(solver));
}

}  // namespace coverset
