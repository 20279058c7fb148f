#include "studies/profile.h"

#include <algorithm>
#include <numeric>

namespace coverset {
namespace {

void add_to(std::span<double> sums, std::span<const double> values) {
  std::ranges::transform(sums, values, sums.begin(), std::plus{});
}

void to_shares(std::span<double> counts) {
  const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
  for (double& count : counts) count /= total;
}

}  // namespace

ProfileSample::ProfileSample(std::string name, std::size_t classes)
    : method(std::move(name)), sets(classes + 1), covered(classes + 1) {}

void ProfileSample::measure_labels(std::span<const std::int32_t> best,
                                   std::span<const std::int32_t> labels,
                                   std::span<const std::int32_t> sources, std::int32_t own) {
  struct Counts {
    double rows = 0;
    double predicted = 0;
    double right = 0;
  };
  std::vector<Counts> by_class(sets.size() - 1);
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const double right = best[i] == labels[i] ? 1 : 0;
    ++by_class[labels[i]].rows;
    ++by_class[best[i]].predicted;
    by_class[labels[i]].right += right;
    accuracy.add(right);
    if (sources[i] == own) own_accuracy.add(right);
  }
  std::erase_if(by_class, [](const Counts& one) { return one.rows == 0; });
  const auto classes = static_cast<double>(by_class.size());
  for (const auto& [rows, predicted, right] : by_class) {
    precision += right / std::max(predicted, 1.0) / classes;
    recall += right / rows / classes;
    f1 += 2 * right / (rows + predicted) / classes;
  }
}

void ProfileSample::measure_sets(const Prediction& prediction, std::span<const std::int32_t> labels,
                                 double alpha) {
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const std::size_t wrong = prediction.best[i] == labels[i] ? 0 : 1;
    const std::size_t size = prediction.set(i, alpha).size();
    const double uncertainty = 1 - std::ranges::max(prediction.probabilities.row(i));
    sizes.at(wrong).add(static_cast<double>(size));
    uncertainties.at(wrong).add(uncertainty);
    ++histograms.at(wrong).at(
        std::min(static_cast<std::size_t>(uncertainty * Profile::bins), Profile::bins - 1));
    ++sets[size];
    if (kept(prediction.p_values(i, labels[i]), alpha)) ++covered[size];
  }
}

void ProfileTally::add(const ProfileSample& sample) {
  sums_.method = sample.method;
  precision_.add(sample.precision);
  recall_.add(sample.recall);
  f1_.add(sample.f1);
  own_accuracy_.add(sample.own_accuracy.mean().value);
  accuracy_.add(sample.accuracy.mean().value);
  middle_size_.add((sample.sizes[0].mean().value + sample.sizes[1].mean().value) / 2);
  for (std::size_t k = 0; k < 2; ++k) {
    sizes_.at(k).add(sample.sizes.at(k).mean().value);
    uncertainties_.at(k).add(sample.uncertainties.at(k).mean().value);
    add_to(sums_.by_correctness.at(k).histogram, sample.histograms.at(k));
  }
  sums_.share_by_size.resize(sample.sets.size());
  sums_.coverage_by_size.resize(sample.sets.size());
  add_to(sums_.share_by_size, sample.sets);
  add_to(sums_.coverage_by_size, sample.covered);
}

Profile ProfileTally::profile() const {
  Profile profile = sums_;
  profile.precision = precision_.mean();
  profile.recall = recall_.mean();
  profile.f1 = f1_.mean();
  profile.own_accuracy = own_accuracy_.mean();
  profile.accuracy = accuracy_.mean();
  profile.middle_size = middle_size_.mean();
  for (std::size_t k = 0; Profile::Cases& cases : profile.by_correctness) {
    cases.size = sizes_.at(k).mean();
    cases.uncertainty = uncertainties_.at(k++).mean();
    to_shares(cases.histogram);
  }
  std::ranges::transform(sums_.coverage_by_size, sums_.share_by_size,
                         profile.coverage_by_size.begin(), std::divides{});
  to_shares(profile.share_by_size);
  return profile;
}

}  // namespace coverset
