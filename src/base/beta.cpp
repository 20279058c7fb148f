#include "base/beta.h"

#include <boost/math/special_functions/beta.hpp>

namespace coverset {
namespace {

using InDouble = boost::math::policies::policy<boost::math::policies::promote_double<false>>;

}  // namespace

double beta_quantile(double level, double a, double b) {
  return boost::math::ibeta_inv(a, b, level, InDouble());
}

double beta_cdf(double x, double a, double b) { return boost::math::ibeta(a, b, x, InDouble()); }

double log_beta(double a, double b) {
  return boost::math::lgamma(a) + boost::math::lgamma(b) - boost::math::lgamma(a + b);
}

double beta_binomial_tail(double successes, std::size_t trials, double a, double b) {
  const auto n = static_cast<double>(trials);
  successes = std::clamp(successes, 0.0, n);
  const auto first = static_cast<std::size_t>(successes);
  auto k = static_cast<double>(first);
  double term =
      std::exp(log_beta(k + a, n - k + b) - log_beta(a, b) - log_beta(k + 1, n - k + 1)) / (n + 1);
  double tail = term * (k + 1 - successes);
  for (std::size_t step = first; step < trials; ++step, ++k) {
    term *= (n - k) * (k + a) / ((k + 1) * (n - k - 1 + b));
    tail += term;
  }
  return tail;
}

}  // namespace coverset
