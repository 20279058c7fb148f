#pragma once

#include <span>
#include <string_view>

#include "coverset/options.h"
#include "kernels/chunk.h"

namespace coverset {

/// How badly a label suits a row. Only the order of values matters, so a score may give any
/// increasing function of its textbook form.
struct Nonconformity {
  double value = 0;
  double sensitivity = 1;  ///< How far `value` moves when the logits are off by 1.
};

struct ScoreRule {
  std::string_view title;
  /// Scores every label of one row. Logits may be minus infinity; `draw` is U.
  void (*score)(std::span<const double> logits, double draw, std::span<Nonconformity> out);
  bool takes_draw;
  // The same score under full conformal.
  kernels::Sweep::Family family;
  float rank_penalty;
};

const ScoreRule& rule_for(Score score);

/// The row's U under these options: 0 for a score that is not randomised.
float score_draw(std::span<const float> row, const FitOptions& options);

extern const ScoreRule lac_rule;
extern const ScoreRule aps_rule;
extern const ScoreRule raps_rule;
extern const ScoreRule saps_rule;
extern const ScoreRule top_k_rule;
extern const ScoreRule margin_rule;
extern const ScoreRule ordinal_rule;

}  // namespace coverset
