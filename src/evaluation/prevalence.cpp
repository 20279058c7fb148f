#include "evaluation/prevalence.h"

#include <cmath>
#include <numeric>

#include "base/fail.h"
#include "data/outcomes.h"

namespace coverset {

void check_prevalence(const Prevalence& prevalence, const Summary& summary) {
  if (prevalence.empty()) return;
  if (!summary.findings.empty())
    fail<OptionError>(
        "‹prevalence› is for classes that exclude each other, and the predictor has findings");
  const ClassFinder finder(summary.classes, summary.outcomes);
  std::vector<bool> named(summary.classes.size());
  double total = 0;
  for (const auto& [name, share] : prevalence) {
    if (!(share >= 0 && share <= 1))
      fail<OptionError>("the prevalence of {} is {}; a share must be from 0 to 1", name, share);
    total += share;
    for (const std::size_t c : finder.find(name, "the prevalence").classes) {
      if (named[c])
        fail<OptionError>("the prevalence gives the class {} two shares", summary.classes[c]);
      named[c] = true;
    }
  }
  constexpr double rounding = 0.005;
  if (std::abs(total - 1) <= rounding) return;
  fail<OptionError>(
      "the prevalence's shares sum to {:.4g}, and must sum to 1. Give a share for every class or "
      "outcome that occurs",
      total);
}

std::vector<double> class_shares(const Prevalence& prevalence, const Summary& summary,
                                 std::span<const Coverage> by_class, const std::string& origin) {
  std::vector<double> shares(by_class.size());
  const auto rows_of = [&](std::size_t c) { return static_cast<double>(by_class[c].rows); };
  for (std::size_t c = 0; prevalence.empty() && c < shares.size(); ++c) shares[c] = rows_of(c);
  const ClassFinder finder(summary.classes, summary.outcomes);
  for (const auto& [name, share] : prevalence) {
    if (share == 0) continue;
    const std::vector<std::size_t> classes = finder.find(name, "the prevalence").classes;
    double rows = 0;
    for (const std::size_t c : classes) rows += rows_of(c);
    if (rows == 0)
      fail("{}: it has no rows of {}, so the figures cannot be estimated at that ‹prevalence›",
           origin, name);
    for (const std::size_t c : classes) shares[c] = share * rows_of(c) / rows;
  }
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share /= total;
  return shares;
}

}  // namespace coverset
