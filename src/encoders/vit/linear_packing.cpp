#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "encoders/vit/linear.h"
#include "encoders/vit/product.h"
#include "encoders/vit/rows.h"

namespace coverset::vit {
namespace {

/// Raises the smallest, since a channel that is quiet on the probes need not be on other images.
std::vector<double> with_floor(std::vector<double> squares) {
  const double mean =
      std::accumulate(squares.begin(), squares.end(), 0.0) / static_cast<double>(squares.size());
  for (double& square : squares) square += 0.05 * mean + 1e-20;
  return squares;
}

/// Rounding errs in proportion to the lengths of both sides. Their product is least when each
/// channel is as large in the inputs as in the weights (Xiao et al., 2023). The signs are random,
/// so that no pattern in a row lines up with the Hadamard matrix.
std::vector<float> balancing_gains(const Dense& dense, const InputStatistics& statistics) {
  std::vector<double> in_weights(dense.shape.inputs);
  for (std::size_t output = 0; output < dense.shape.outputs; ++output) {
    const std::span<const float> row = dense.row(output);
    for (std::size_t k = 0; k < row.size(); ++k) in_weights[k] += double{row[k]} * row[k];
  }
  std::vector<double> in_inputs;
  in_inputs.reserve(in_weights.size());
  for (const double deviation : statistics.deviations) in_inputs.push_back(deviation * deviation);
  const std::vector<double> weights = with_floor(in_weights);
  const std::vector<double> inputs = with_floor(in_inputs);
  std::mt19937 signs(1);
  std::vector<float> gains;
  for (std::size_t k = 0; k < weights.size(); ++k) {
    const double gain = in_weights[k] == 0 ? 0 : std::sqrt(std::sqrt(weights[k] / inputs[k]));
    gains.push_back(static_cast<float>(signs() % 2 == 0 ? gain : -gain));
  }
  return gains;
}

template <class Row, class T>
void put_in_panels(const Row& weights, std::size_t output, T* panels) {
  const std::size_t panel = panel_width();
  for (std::size_t k = 0; k < weights.size(); ++k)
    panels[in_panels<T>(output, k, weights.size(), panel)] = static_cast<T>(weights[k]);
}

std::int32_t offset_for(std::span<const std::int16_t> weights) {
  return -byte_zero * std::accumulate(weights.begin(), weights.end(), 0);
}

}  // namespace

Linear::Linear(const Dense& dense, Numbers numbers, const InputStatistics& statistics)
    : Linear(dense.shape, numbers) {
  Buffer buffer(at_.end);
  if (is_float()) {
    pack_floats(dense, buffer);
  } else {
    pack_integers(dense, statistics, buffer);
  }
  bytes_ = buffer.bytes();
}

void Linear::pack_floats(const Dense& dense, Buffer& buffer) const {
  std::ranges::copy(dense.biases, buffer.at<float>(at_.biases));
  if (product_) return product_->pack(dense.weights.data(), buffer.at<std::byte>(at_.weights));
  std::fill_n(buffer.at<float>(at_.scales), shape_.outputs, 1.0F);
  for (std::size_t output = 0; output < shape_.outputs; ++output)
    put_in_panels(dense.row(output), output, buffer.at<float>(at_.weights));
}

void Linear::pack_integers(const Dense& dense, const InputStatistics& statistics,
                           Buffer& buffer) const {
  const std::size_t inputs = shape_.inputs;
  std::vector<float> gains = balancing_gains(dense, statistics);
  std::ranges::copy(gains, buffer.at<float>(at_.gains));
  std::ranges::copy(statistics.means, buffer.at<float>(at_.centres));
  for (float& gain : gains) gain = gain == 0 ? 0 : 1 / gain;

  const std::vector<float> zeros(inputs);
  std::vector<float> rotated(inputs);
  std::vector<std::int16_t> whole(inputs);
  std::vector<std::int8_t> bytes;
  for (std::size_t output = 0; output < shape_.outputs; ++output) {
    const float largest =
        rotate(dense.row(output).data(), {zeros.data(), gains.data()}, inputs, rotated.data());
    const float factor = factor_for(rotated.data(), largest);
    round_to_shorts(rotated.data(), factor, inputs, whole.data());
    buffer.at<float>(at_.scales)[output] = 1 / factor / rotation_width;
    // What centring takes from the inputs comes back here, unrounded.
    buffer.at<float>(at_.biases)[output] = dense.output_for(output, statistics.means);
    if (in_bytes_) buffer.at<std::int32_t>(at_.offsets)[output] = offset_for(whole);
    if (product_) {
      bytes.insert(bytes.end(), whole.begin(), whole.end());
    } else if (in_bytes_) {
      put_in_panels(whole, output, buffer.at<std::int8_t>(at_.weights));
    } else {
      put_in_panels(whole, output, buffer.at<std::int16_t>(at_.weights));
    }
    if (!is_centred()) continue;
    keep_remainders(rotated.data(), factor, inputs);
    round_to_shorts(rotated.data(), fine_steps, inputs, whole.data());
    buffer.at<std::int32_t>(at_.fine_offsets)[output] = offset_for(whole);
    put_in_panels(whole, output, buffer.at<std::int8_t>(at_.fine_weights));
  }
  if (product_) product_->pack(bytes.data(), buffer.at<std::byte>(at_.weights));
}

}  // namespace coverset::vit
