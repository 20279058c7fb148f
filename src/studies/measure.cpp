#include "studies/measure.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace coverset {
namespace {

/// For each class, the weighted share of its rows that pass. NaN if it has none.
template <class Passes>
std::vector<double> shares_by_class(const TestPart& test, std::size_t classes,
                                    const Passes& passes) {
  std::vector<double> shares(classes);
  std::vector<double> totals(classes);
  for (std::size_t i = 0; i < test.labels.size(); ++i) {
    totals[test.labels[i]] += test.weights[i];
    if (passes(i)) shares[test.labels[i]] += test.weights[i];
  }
  std::ranges::transform(shares, totals, shares.begin(), std::divides{});
  return shares;
}

double mean_of_present(std::vector<double> values) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

std::int32_t truth_of(const TestPart& test, std::size_t row,
                      std::span<const std::int32_t> outcome_of) {
  return outcome_of.empty() ? test.labels[row] : outcome_of[test.labels[row]];
}

std::size_t set_size(const Prediction& prediction, std::size_t row, double alpha) {
  return std::ranges::count_if(prediction.p_values.row(row),
                               [&](double p) { return kept(p, alpha); });
}

}  // namespace

void measure_accuracy(std::span<const std::int32_t> best, const TestPart& test, std::size_t classes,
                      Run& run, std::span<const std::int32_t> outcome_of) {
  run.balanced_accuracy = mean_of_present(shares_by_class(
      test, classes, [&](std::size_t i) { return best[i] == truth_of(test, i, outcome_of); }));
  run.coverage = run.size = run.ccv = NAN;
}

void measure_sets(const Prediction& prediction, const TestPart& test, double alpha, Run& run) {
  const std::size_t classes = prediction.by_class().cols();
  measure_accuracy(prediction.best, test, classes, run, prediction.outcome_of);
  const auto covered = [&](std::size_t i) {
    return kept(prediction.p_values(i, truth_of(test, i, prediction.outcome_of)), alpha);
  };
  if (std::isnan(run.balanced_accuracy)) return;  // No row weighs anything.
  run.coverage = run.size = 0;
  for (std::size_t i = 0; i < test.labels.size(); ++i) {
    if (covered(i)) run.coverage += test.weights[i];
    run.size += test.weights[i] * static_cast<double>(set_size(prediction, i, alpha));
  }
  std::vector<double> gaps = run.class_coverage = shares_by_class(test, classes, covered);
  for (double& gap : gaps) gap = 100 * std::abs(gap - (1 - alpha));
  run.ccv = mean_of_present(gaps);
}

void add_contents(const Prediction& prediction, const TestPart& test, double alpha,
                  SetContents& contents) {
  const std::size_t classes = prediction.p_values.cols();
  if (contents.sizes.empty()) {
    contents.sizes = Matrix<double>(classes, classes + 1);
    contents.labels = Matrix<double>(classes, classes);
  }
  for (std::size_t i = 0; i < test.labels.size(); ++i) {
    contents.sizes(test.labels[i], set_size(prediction, i, alpha)) += test.weights[i];
    for (std::size_t y = 0; y < classes; ++y) {
      if (kept(prediction.p_values(i, y), alpha))
        contents.labels(test.labels[i], y) += test.weights[i];
    }
  }
}

void finish_contents(SetContents& contents) {
  for (std::size_t c = 0; c < contents.sizes.rows(); ++c) {
    const auto sizes = contents.sizes.row(c);
    const double total = std::accumulate(sizes.begin(), sizes.end(), 0.0);
    for (double& weight : sizes) weight /= total;
    for (double& weight : contents.labels.row(c)) weight /= total;
  }
}

}  // namespace coverset
