#pragma once

#include "solvers/probe.h"

namespace coverset {

/// The mean cross-entropy of the logits s v.w_c / |w_c|. If `anchored`, CLAP's
/// (1/C) sum L_c |w_c - t_c|^2 is added.
class CosineLoss {
 public:
  CosineLoss(const ProbeRows& rows, std::span<const std::int32_t> labels, bool anchored);

  /// The derivative by each w_c, in the same form as w_c.
  const Head& gradient(const Head& head);
  /// Scales each w_c to length s, which makes the head's logits plain dot products.
  void normalise(Head& head);

 private:
  void measure(const Head& head);

  const ProbeRows& rows_;
  std::span<const std::int32_t> labels_;
  std::vector<float> pulls_;  // 2 L_c / C.
  Matrix<float> dots_;
  std::vector<float> lengths_;
  Matrix<float> errors_;
  Head gradient_;
};

}  // namespace coverset
