#include "studies/results.h"

#include <algorithm>
#include <cmath>

#include "base/beta.h"

namespace coverset {
namespace {

constexpr double test_level = 0.01;

/// The one-sided p-value that true coverage is at least `target`.
double chance_of_shortfall(const Average& coverage, double target, double test_groups,
                           bool same_test) {
  const auto [value, error] = coverage.mean();
  if (coverage.count() < 2 || value >= target) return 1;
  // Draws can agree by chance, but are never surer than their test rows allow.
  const double of_rows = target * (1 - target) / test_groups;
  const double variance =
      same_test ? error * error + of_rows : std::max(error * error, of_rows / coverage.count());
  const double freedom = coverage.count() - 1;
  const double t_squared = (target - value) * (target - value) / variance;
  return beta_cdf(freedom / (freedom + t_squared), freedom / 2, 0.5) / 2;
}

/// Tasks' draws are independent, so their variances add.
Mean mean_over(std::span<const Report> reports, std::size_t place, Mean Result::* figure) {
  const auto count = static_cast<double>(reports.size());
  Mean mean;
  for (const Report& report : reports) {
    const Mean& one = report.results.at(place).*figure;
    mean = {mean.value + one.value / count, std::hypot(mean.error, one.error / count)};
  }
  return mean;
}

}  // namespace

void Average::add(double value) {
  if (std::isnan(value)) return;
  const double step = value - mean_;
  mean_ += step / ++count_;
  squares_ += step * (value - mean_);
}

Mean Average::mean() const {
  return {count_ > 0 ? mean_ : NAN,
          count_ > 1 ? std::sqrt(squares_ / (count_ * (count_ - 1))) : NAN};
}

void ResultTally::add(const Run& run, const TestPart& test) {
  setting_ = run.setting;
  balanced_accuracy_.add(run.balanced_accuracy);
  coverage_.add(run.coverage);
  size_.add(run.size);
  ccv_.add(run.ccv);
  test_groups_.add(test.groups);
  by_class_.resize(run.class_coverage.size());
  class_groups_.resize(by_class_.size());
  for (std::size_t c = 0; c < by_class_.size(); ++c) {
    by_class_[c].add(run.class_coverage[c]);
    class_groups_[c].add(test.class_groups[c]);
  }
}

Result ResultTally::result(bool same_test) const {
  Result result{setting_,  balanced_accuracy_.mean(), coverage_.mean(), size_.mean(), ccv_.mean(),
                {NAN, NAN}};
  if (!setting_.sets) return result;
  const double target = 1 - setting_.sets->alpha;
  result.falls_short =
      chance_of_shortfall(coverage_, target, test_groups_.mean().value, same_test) < test_level;
  const double class_level = test_level / static_cast<double>(by_class_.size());
  for (std::size_t c = 0; c < by_class_.size(); ++c) {
    const Average& one = by_class_[c];
    if (one.count() == 0) continue;
    if (!(result.worst_class.value <= one.mean().value)) result.worst_class = one.mean();
    if (setting_.sets->guarantee == Guarantee::per_class &&
        chance_of_shortfall(one, target, class_groups_[c].mean().value, same_test) < class_level) {
      result.falls_short = true;
    }
  }
  return result;
}

Report mean_of(std::span<const Report> reports) {
  if (reports.empty()) return {};
  Report mean{reports[0].results, reports[0].rates};
  for (std::size_t place = 0; Result& result : mean.results) {
    for (const auto figure : {&Result::balanced_accuracy, &Result::coverage, &Result::size,
                              &Result::ccv, &Result::worst_class}) {
      result.*figure = mean_over(reports, place, figure);
    }
    result.falls_short = std::ranges::any_of(
        reports, [&](const Report& one) { return one.results.at(place).falls_short; });
    ++place;
  }
  for (std::size_t place = 0; place < mean.rates.size(); ++place) {
    Average rate;
    for (const Report& report : reports) rate.add(report.rates.at(place).fits_a_second);
    mean.rates[place].fits_a_second = rate.mean().value;
  }
  return mean;
}

}  // namespace coverset
