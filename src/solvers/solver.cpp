#include "solvers/solver.h"

#include <array>

#include "data/fail.h"

namespace coverset {

MatrixView<float> Training::solved(const std::string& name, std::size_t rows,
                                   std::size_t cols) const {
  const auto part = solution.find(name);
  if (part == solution.end() || part->second.rows() != rows || part->second.cols() != cols) {
    fail("the predictor is altered: it has no solved_{} of {} x {}", name, rows, cols);
  }
  return part->second;
}

const SolverRule& rule_for(Solver solver) {
  static constexpr std::array rules{&ridge_rule, &ss_text_rule, &zero_shot_rule};
  static_assert(rules.size() == names_of<Solver>.size());
  return *rules.at(static_cast<std::size_t>(solver));
}

}  // namespace coverset
