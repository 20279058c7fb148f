#include "kernels/fixed_logits.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/tile.h"

namespace coverset::kernels {
namespace {

/// Stands for the logarithm of an empty sum, and stays finite in the kernels' arithmetic.
constexpr double log_of_nothing = -1e20;

double log2_sum(double a, double b) {
  return std::max(a, b) + std::log2(1 + std::exp2(-std::abs(a - b)));
}

}  // namespace

FixedLogits::FixedLogits(const Matrix<double>& logits, std::vector<std::int32_t> row_labels)
    : labels(std::move(row_labels)),
      log_odds(logits.rows(), logits.cols()),
      odds(log_odds),
      log_rest(log_odds) {
  const std::size_t classes = logits.cols();
  std::vector<double> terms(classes);
  std::vector<double> before(classes);
  for (std::size_t i = 0; i < logits.rows(); ++i) {
    const auto label = static_cast<std::size_t>(labels[i]);
    own.push_back(static_cast<float>(logits(i, label) * std::numbers::log2e));
    double sum = log_of_nothing;
    for (std::size_t c = 0; c < classes; ++c) {
      const double gap = (logits(i, c) - logits(i, label)) * std::numbers::log2e;
      log_odds(i, c) = static_cast<float>(gap);
      odds(i, c) = std::exp2(std::clamp(log_odds(i, c), -exp2_range, exp2_range));
      terms[c] = c == label ? log_of_nothing : gap;
      before[c] = std::exchange(sum, log2_sum(sum, terms[c]));
    }
    double after = log_of_nothing;
    for (std::size_t c = classes; c-- > 0;) {
      log_rest(i, c) = static_cast<float>(log2_sum(before[c], after));
      after = log2_sum(after, terms[c]);
    }
  }
}

}  // namespace coverset::kernels
