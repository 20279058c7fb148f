#include "encoders/vit/calibration.h"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>
#include <numeric>

#include "base/vectors.h"
#include "encoders/vit/probes.h"

namespace coverset::vit {
namespace {

/// In 1 - cosine, what the probes may have on average. Any real image may have 0.001, or 0.002 in a
/// block of the pooled feature, and the worst of thousands lies at several times the probes' mean.
constexpr double most_gap = 1.2e-4;
constexpr double most_gap_of_pooled = 1.6e-4;
constexpr double most_gap_of_block = 3.2e-4;
constexpr std::uint32_t checking_probes = 2 * probe_styles;
/// The probes that err most tell best which layers the worst images suffer from.
constexpr std::size_t ranking_probes = 4;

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
  for (std::uint32_t i = 0; i < probe_styles; ++i)
    pass.run(pixels.planes(probe_picture(i, pixels.crop)));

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

/// Compares a network with the exact one, on other probes than gave the statistics.
class ErrorMeter {
 public:
  ErrorMeter(const Network& exact, const Preprocessing& pixels, bool in_blocks)
      : layers_(in_blocks ? Layers::pooled : Layers::inner),
        probes_(checking_probes),
        expected_(checking_probes) {
    tbb::parallel_for(0U, checking_probes, [&](std::uint32_t i) {
      probes_[i] = pixels.planes(probe_picture(probe_styles + i, pixels.crop));
      expected_[i] = Pass(exact).run(probes_[i], layers_);
    });
  }

  /// For each of those probes, its error as a share of what is allowed.
  std::vector<double> shares(const Network& network, std::span<const std::size_t> probes) const {
    std::vector<double> all(probes.size());
    tbb::parallel_for(std::size_t{0}, all.size(), [&](std::size_t k) {
      all[k] = share_of(Pass(network).run(probes_[probes[k]], layers_), expected_[probes[k]]);
    });
    // A NaN must not pass, nor upset a sort.
    std::ranges::replace_if(all, [](double share) { return std::isnan(share); }, 1 / most_gap);
    return all;
  }

 private:
  double share_of(const Features& found, const Features& expected) const {
    const double own = cosine_gap(found.own, expected.own);
    if (layers_ == Layers::inner)
      return std::max(own, cosine_gap(found.early, expected.early)) / most_gap;
    double share = std::max(own / most_gap_of_block,
                            cosine_gap(found.joined(), expected.joined()) / most_gap_of_pooled);
    const std::size_t width = found.pooled.size() / poolings;
    for (std::size_t first = 0; first < found.pooled.size(); first += width) {
      const double gap =
          cosine_gap({&found.pooled[first], width}, {&expected.pooled[first], width});
      share = std::max(share, gap / most_gap_of_block);
    }
    return share;
  }

  Layers layers_;
  std::vector<std::vector<float>> probes_;
  std::vector<Features> expected_;
};

double mean_share(std::span<const double> shares) {
  return std::accumulate(shares.begin(), shares.end(), 0.0) / static_cast<double>(shares.size());
}

using LayerGroup = std::vector<std::size_t>;

/// The layers that may run in int8, by their role and by blocks 0, 1, 2 to 3, 4 to 7 and so on,
/// since early layers differ most. The others cost little, and their errors are not diluted.
std::vector<LayerGroup> large_layers(const Network& network) {
  std::map<std::pair<std::size_t, Role>, LayerGroup> groups;
  for (std::size_t block = 0; block < network.model.depth; ++block) {
    for (const Role role : {Role::qkv, Role::attention_out, Role::mlp_in, Role::mlp_out}) {
      if (const std::size_t i = layer_index(block, role); network.layers[i].shape().rows > 1)
        groups[{std::bit_width(block), role}].push_back(i);
    }
  }
  std::vector<LayerGroup> all;
  all.reserve(groups.size());
  for (const auto& [place, group] : groups) all.push_back(group);
  return all;
}

Network with_layers_of(const Network& other, const LayerGroup& group, Network network) {
  for (const std::size_t i : group) network.layers[i] = other.layers[i];
  return network;
}

double products_in(const Network& network, const LayerGroup& group) {
  double products = 0;
  for (const std::size_t i : group) {
    const auto [rows, inputs, outputs] = network.layers[i].shape();
    products += static_cast<double>(rows * inputs * outputs);
  }
  return products;
}

}  // namespace

Network in_floats(const Architecture& model, Weights& weights, Numbers numbers) {
  Network network{.model = model, .constants = {}, .layers = {}};
  for (std::size_t i = 0; i < model.layers().size(); ++i)
    network.layers.emplace_back(weights.layer(i), numbers);
  network.constants = weights.constants();
  return network;
}

Network in_integers(const Network& exact, Weights& weights, const Preprocessing& preprocessing,
                    bool in_blocks) {
  const std::vector<InputStatistics> statistics = measure_inputs(exact, preprocessing);
  const ErrorMeter meter(exact, preprocessing, in_blocks);
  const std::vector<LayerGroup> groups = large_layers(exact);
  const auto repacked = [&](Network network, const LayerGroup& layers, Numbers numbers) {
    tbb::parallel_for(std::size_t{0}, layers.size(), [&](std::size_t k) {
      network.layers[layers[k]] = Linear(weights.layer(layers[k]), numbers, statistics[layers[k]]);
    });
    return network;
  };
  LayerGroup large;
  for (const LayerGroup& group : groups) large.insert(large.end(), group.begin(), group.end());
  std::ranges::sort(large);
  Network quick =
      repacked(repacked(exact, every_index_but(exact.layers.size(), large), Numbers::int16), large,
               Numbers::int8);
  const std::vector<std::size_t> every_probe = every_index(checking_probes);
  const std::vector<double> shares = meter.shares(quick, every_probe);
  if (mean_share(shares) <= 1) return quick;

  const std::array closer{
      repacked(quick, large,
               exact.model.class_tokens > 0 ? Numbers::refined_int8 : Numbers::centred_int8),
      repacked(quick, large, Numbers::int16)};
  const std::vector<std::size_t> by_error = order_by(shares);
  std::vector<double> cost_over_error;
  cost_over_error.reserve(groups.size());
  for (const LayerGroup& group : groups) {
    const double error = mean_share(meter.shares(with_layers_of(quick, group, closer.back()),
                                                 std::span(by_error).last(ranking_probes)));
    cost_over_error.push_back(products_in(exact, group) / error);
  }
  // Centring costs a twentieth of what int16 does, so every group gets that first.
  std::vector<Network> ladder;
  for (const Network& better : closer) {
    for (const std::size_t k : order_by(cost_over_error))
      ladder.push_back(with_layers_of(better, groups[k], ladder.empty() ? quick : ladder.back()));
  }
  // By bisection. Errors need not fall at every step, but the step that is taken has passed.
  std::size_t passed = ladder.size();
  for (std::size_t first = 0; first < passed;) {
    const std::size_t middle = std::midpoint(first, passed);
    if (mean_share(meter.shares(ladder[middle], every_probe)) <= 1) {
      passed = middle;
    } else {
      first = middle + 1;
    }
  }
  return passed < ladder.size() ? ladder[passed] : exact;
}

}  // namespace coverset::vit
