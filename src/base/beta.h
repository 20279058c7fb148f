#pragma once

#include <cmath>
#include <cstddef>

// Boost.Math is slow to compile, so only this file's source includes it.
namespace coverset {

double beta_quantile(double level, double a, double b);
double beta_cdf(double x, double a, double b);

double log_beta(double a, double b);

/// The chance of at least so many successes, if their rate is drawn from Beta(a, b). A count that
/// is not whole is interpolated.
double beta_binomial_tail(double successes, std::size_t trials, double a, double b);

/// The multiple of a standard error that a 95% interval reaches, by Student's t.
inline double t_for_95(double freedom) {
  return std::sqrt(freedom * (1 / beta_quantile(0.05, freedom / 2, 0.5) - 1));
}

/// The chance of at most so many successes. The counts need not be whole.
inline double binomial_cdf(double successes, double trials, double chance) {
  return successes >= trials ? 1 : beta_cdf(1 - chance, trials - successes, successes + 1);
}

}  // namespace coverset
