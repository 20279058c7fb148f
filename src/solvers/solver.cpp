#include "solvers/solver.h"

#include "base/fail.h"
#include "base/vectors.h"

namespace coverset {

void Training::solve(const FitOptions& options) {
  if (!options.solver) return;
  const SolverRule& rule = rule_for(*options.solver);
  solution = rule.code->solve(*this, options);
  if (!rule.code->kept_rows) return;
  const std::vector<std::size_t> kept = rule.code->kept_rows(*this);
  features = pick(features, kept);
  labels = pick(labels, kept);
  groups = pick(groups, kept);
  marks = pick(marks, kept);
}

Training Training::part(std::span<const std::size_t> rows) const {
  std::vector<std::int32_t> alone(rows.size());
  std::iota(alone.begin(), alone.end(), 0);
  // Only the weights' loss looks at rows that have others in their group.
  return {.classes = classes,
          .features = pick(features, rows),
          .labels = pick(labels, rows),
          .groups = weighs_blocks ? pick(groups, rows) : alone,
          .prototypes = prototypes,
          .logit_scale = logit_scale,
          .blocks = blocks,
          .weighs_blocks = weighs_blocks};
}

std::vector<double> Training::left_out_factors() const {
  std::vector<double> factors(classes);
  for (const std::int32_t label : labels) ++factors[label];
  for (double& rows : factors) rows = rows > 1 ? rows / (rows - 1) : 1;
  return factors;
}

MatrixView<float> solved_in(const Solution& solution, const std::string& name, std::size_t rows,
                            std::size_t cols) {
  const auto part = solution.find(name);
  if (part == solution.end() || part->second.rows() != rows || part->second.cols() != cols) {
    fail(
        "the predictor is damaged: its array `solved_{}` is missing or is not {} x {}. Fit it "
        "again",
        name, rows, cols);
  }
  return part->second;
}

const Probe* probe_of(const FitOptions& options) {
  return options.solver ? rule_for(*options.solver).code->probe : nullptr;
}

bool has_own_novelty(const FitOptions& options) {
  return options.solver && rule_for(options).code->own_novelty != nullptr;
}

}  // namespace coverset
