#include <cmath>
#include <unsupported/Eigen/SpecialFunctions>

#include "coverset/evaluation.h"

namespace coverset {
namespace {

double beta_quantile(double level, double a, double b) {
  double low = 0;
  double high = 1;
  for (int step = 0; step < 50; ++step) {
    const double middle = (low + high) / 2;
    (Eigen::numext::betainc(a, b, middle) < level ? low : high) = middle;
  }
  return (low + high) / 2;
}

}  // namespace

Interval binomial_interval(double successes, double trials) {
  const double failures = trials - successes;
  return {successes > 0 ? beta_quantile(0.025, successes, failures + 1) : 0,
          failures > 0 ? beta_quantile(0.975, successes + 1, failures) : 1};
}

Interval likely_coverage(std::size_t ranked, double alpha) {
  const auto places = static_cast<double>(ranked + 1);
  const double missed = std::min(std::floor((alpha + 1e-9) * places), places - 1);
  if (missed == 0) return {1, 1};
  return {beta_quantile(0.05, places - missed, missed),
          beta_quantile(0.95, places - missed, missed)};
}

}  // namespace coverset
