#include "encoders/vit/calibration.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/vectors.h"
#include "encoders/vit/probes.h"

namespace coverset::vit {
namespace {

/// The mean of 1 - cosine over the probes. The aim is 0.001 for any real image, and the worst of
/// thousands lies at several times that mean.
constexpr double most_mean_gap = 1.6e-4;
constexpr std::uint32_t checking_probes = 2 * probe_styles;

std::vector<InputStatistics> measure_inputs(const Network& exact, const Preprocessing& pixels) {
  struct Moments {
    double count = 0;
    std::vector<double> sums;
    std::vector<double> squares;
  };
  std::vector<Moments> layers;
  for (const Linear& layer : exact.layers) {
    const std::vector<double> zeros(layer.shape().inputs);
    layers.push_back({0, zeros, zeros});
  }
  Pass pass(exact, [&](std::size_t index, const float* row) {
    Moments& layer = layers[index];
    ++layer.count;
    for (std::size_t k = 0; k < layer.sums.size(); ++k) {
      layer.sums[k] += row[k];
      layer.squares[k] += double{row[k]} * row[k];
    }
  });
  for (std::uint32_t i = 0; i < probe_styles; ++i) pass.run(probe_picture(i, pixels));

  std::vector<InputStatistics> all;
  for (const Moments& layer : layers) {
    InputStatistics& statistics = all.emplace_back();
    for (std::size_t k = 0; k < layer.sums.size(); ++k) {
      const double mean = layer.sums[k] / layer.count;
      const double variance = std::max(layer.squares[k] / layer.count - mean * mean, 0.0);
      statistics.means.push_back(static_cast<float>(mean));
      statistics.deviations.push_back(static_cast<float>(std::sqrt(variance)));
    }
  }
  return all;
}

double gap(std::span<const float> a, std::span<const float> b) {
  double product = 0;
  for (std::size_t k = 0; k < a.size(); ++k) product += double{a[k]} * b[k];
  return 1 - product / std::sqrt(squared_length(a) * squared_length(b));
}

/// Compares a network with the exact one, on other probes than gave the statistics.
class ErrorMeter {
 public:
  ErrorMeter(const Network& exact, const Preprocessing& pixels) {
    Pass pass(exact);
    for (std::uint32_t i = 0; i < checking_probes; ++i) {
      probes_.push_back(probe_picture(probe_styles + i, pixels));
      expected_.push_back(pass.run(probes_.back()));
    }
  }

  bool accepts(const Network& network) const {
    Pass pass(network);
    double allowance = most_mean_gap * checking_probes;
    for (std::size_t i = 0; i < probes_.size() && allowance >= 0; ++i) {
      const Features found = pass.run(probes_[i]);
      allowance -= std::max(gap(found.own, expected_[i].own), gap(found.early, expected_[i].early));
    }
    return allowance >= 0;
  }

 private:
  std::vector<std::vector<float>> probes_;
  std::vector<Features> expected_;
};

}  // namespace

Network in_floats(const Architecture& model, Weights& weights, Numbers numbers) {
  Network network{.model = model, .constants = {}, .layers = {}};
  for (std::size_t i = 0; i < model.layers().size(); ++i)
    network.layers.emplace_back(weights.layer(i), numbers);
  network.constants = weights.constants();
  return network;
}

Network in_integers(const Network& exact, Weights& weights, const Preprocessing& preprocessing) {
  const std::vector<InputStatistics> statistics = measure_inputs(exact, preprocessing);
  const ErrorMeter meter(exact, preprocessing);
  Network network = exact;
  const auto repack = [&](std::size_t i, Numbers numbers) {
    network.layers[i] = Linear(weights.layer(i), numbers, statistics[i]);
  };
  std::vector<std::size_t> large;
  for (std::size_t i = 0; i < exact.layers.size(); ++i) {
    // The others cost little, and their errors reach the feature undiluted.
    const bool is_large =
        i > 0 && i < layer_index(exact.model.depth, Role::qkv) && exact.layers[i].shape().rows > 1;
    repack(i, is_large ? Numbers::int8 : Numbers::int16);
    if (is_large) large.push_back(i);
  }
  if (meter.accepts(network)) return network;
  // Without a class token, refining gains too little for its cost.
  if (exact.model.class_tokens > 0) {
    for (const std::size_t i : large) repack(i, Numbers::refined_int8);
    if (meter.accepts(network)) return network;
  }
  // From the start, since the worst images are those that magnify early errors.
  const std::size_t step = (large.size() + 3) / 4;
  for (std::size_t done = 0; done < large.size();) {
    repack(large[done++], Numbers::int16);
    if ((done % step == 0 || done == large.size()) && meter.accepts(network)) return network;
  }
  return exact;
}

}  // namespace coverset::vit
