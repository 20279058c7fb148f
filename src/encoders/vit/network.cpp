#include "encoders/vit/network.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/checkpoint.h"
#include "base/vectors.h"
#include "encoders/vit/rows.h"

namespace coverset::vit {
namespace {

/// PyTorch's default for a layer norm.
constexpr float early_epsilon = 1e-5F;
constexpr std::size_t line_bytes = 64;

}  // namespace

Pass::Pass(const Network& network, Observer observer)
    : network_(network),
      model_(network.model),
      observer_(std::move(observer)),
      stride_(padded(model_.width)),
      pools_(model_) {
  std::size_t rows = 0;
  std::size_t widest = 0;
  std::size_t scratch = attention_for(1).scratch_bytes();
  for (const Linear& layer : network.layers) {
    rows = std::max(rows, layer.shape().rows + 1);
    widest = std::max({widest, layer.shape().inputs, layer.shape().outputs});
    scratch = std::max(scratch, layer.scratch_bytes());
  }
  const std::size_t row_bytes = widest * sizeof(float);
  const std::size_t stream_bytes = rows * stride_ * sizeof(float);
  const std::size_t scale_bytes = padded(rows * sizeof(float), line_bytes);
  Buffer buffer((2 * rows + 6) * row_bytes + 2 * stream_bytes + scale_bytes + scratch);
  std::size_t used = 0;
  const auto take = [&]<class T>(T*& part, std::size_t bytes) {
    part = buffer.at<T>(std::exchange(used, used + bytes));
  };
  take(operands_.rows, rows * row_bytes);
  take(operands_.sums, rows * row_bytes);
  take(operands_.corrections, 2 * row_bytes);
  for (float** row : {&operands_.rotated, &operands_.first_row, &operands_.row_total, &row_})
    take(*row, row_bytes);
  take(stream_, stream_bytes);
  take(attended_, stream_bytes);
  take(operands_.row_scales, scale_bytes);
  take(operands_.scratch, scratch);
  memory_ = buffer.bytes();
}

Attention Pass::attention_for(std::size_t queries) const {
  return {.queries = queries,
          .tokens = model_.tokens(),
          .heads = model_.heads,
          .head_width = model_.width / model_.heads,
          .stride = stride_,
          .is_exact = network_.is_exact()};
}

void Pass::set_row(std::size_t layer, std::size_t row, const float* values) {
  if (observer_) observer_(layer, values);
  network_.layers[layer].set_row(row, values, operands_);
}

void Pass::norm(float* row, std::size_t first_constant) {
  standardise(row, model_.width, model_.epsilon, row);
  const float* const gains = constant(first_constant);
  const float* const biases = constant(first_constant + 1);
  for (std::size_t k = 0; k < stride_; ++k) row[k] = row[k] * gains[k] + biases[k];
}

void Pass::embed(std::span<const float> planes) {
  const Linear& layer = network_.layers[0];
  const std::size_t side = model_.patch;
  const auto [width, height] = model_.input;
  std::fill_n(row_, layer.shape().inputs, 0.0F);
  for (std::size_t patch = 0; patch < model_.patches(); ++patch) {
    const float* const corner =
        &planes[(patch / model_.grid().width * width + patch % model_.grid().width) * side];
    for (std::size_t channel = 0; channel < 3; ++channel) {
      for (std::size_t y = 0; y < side; ++y)
        std::copy_n(corner + (channel * height + y) * width, side,
                    row_ + (channel * side + y) * side);
    }
    set_row(0, patch, row_);
  }
  std::copy_n(constant(0), model_.tokens() * stride_, stream_);
  layer.multiply(operands_, true, token(model_.first_patch()));
  if (!model_.norms_embeddings) return;
  for (std::size_t t = 0; t < model_.tokens(); ++t) norm(token(t), model_.tokens());
}

void Pass::attend_from_probe() {
  const std::size_t last = network_.layers.size() - 1;
  std::vector<float> weights(model_.tokens());
  for (std::size_t head = 0; head < model_.heads; ++head) {
    for (std::size_t t = 0; t < weights.size(); ++t)
      weights[t] = operands_.sums[t * padded(model_.heads) + head];
    const float largest = std::ranges::max(weights);
    float total = 0;
    for (float& weight : weights) total += weight = std::exp(weight - largest);
    std::fill_n(row_, stride_, 0.0F);
    for (std::size_t t = 0; t < weights.size(); ++t)
      add_multiple(token(t), weights[t] / total, stride_, row_);
    set_row(last, head, row_);
  }
  network_.layers[last].multiply(operands_, false, operands_.sums);
  for (std::size_t k = 0; k < model_.width; ++k)
    attended_[k] = operands_.sums[k / (model_.width / model_.heads) * stride_ + k];
}

void Pass::run_attention(std::size_t block) {
  const std::size_t first = layer_index(block, Role::qkv);
  const std::size_t second = layer_index(block, Role::attention_out);
  const bool is_head = block == model_.depth;  // It has no residual path.
  for (std::size_t t = 0; t < model_.tokens(); ++t) {
    float* const row = is_head ? token(t) : row_;
    standardise(token(t), model_.width, model_.epsilon, row);
    set_row(first, t, row);
  }
  network_.layers[first].multiply(operands_, false, operands_.sums);

  const std::size_t rows = network_.layers[second].shape().rows;
  if (is_head) {
    attend_from_probe();
  } else {
    attend(attention_for(rows), operands_.sums, operands_.scratch, attended_);
  }
  for (std::size_t t = 0; t < rows; ++t) set_row(second, t, attended_ + t * stride_);
  network_.layers[second].multiply(operands_, !is_head, stream_);
}

void Pass::run_mlp(std::size_t block) {
  const std::size_t first = layer_index(block, Role::mlp_in);
  const std::size_t second = layer_index(block, Role::mlp_out);
  const Linear& in = network_.layers[first];
  const Linear& out = network_.layers[second];
  const std::size_t rows = in.shape().rows;
  const std::size_t hidden = out.shape().inputs;
  for (std::size_t t = 0; t < rows; ++t) {
    standardise(token(t), model_.width, model_.epsilon, row_);
    set_row(first, t, row_);
  }
  in.multiply(operands_, false, operands_.sums);
  for (std::size_t t = 0; t < rows; ++t) {
    const float* const row = operands_.sums + t * in.shape().outputs;
    activate(model_.activation, row, model_.gated ? row + hidden : nullptr, hidden, row_);
    set_row(second, t, row_);
  }
  out.multiply(operands_, true, stream_);
}

std::vector<float> Pass::patch_mean(bool standardised) {
  std::vector<float> mean(stride_);
  for (std::size_t t = model_.first_patch(); t < model_.tokens(); ++t) {
    if (standardised) standardise(token(t), model_.width, early_epsilon, row_);
    add_multiple(standardised ? row_ : token(t), 1 / static_cast<float>(model_.patches()), stride_,
                 mean.data());
  }
  return mean;
}

void Pass::pool_patches(std::vector<float>& totals) {
  for (std::size_t patch = 0; patch < model_.patches(); ++patch) {
    standardise(token(model_.first_patch() + patch), model_.width, early_epsilon, row_);
    pools_.add(patch, row_);
  }
  pools_.finish_layer(totals);
}

std::vector<float> Pass::pool() {
  const std::size_t last_norm = model_.tokens() + 2;
  std::vector<float> feature;
  const auto append = [&](const float* row) {
    feature.insert(feature.end(), row, row + model_.width);
  };
  switch (model_.pooling) {
    case Pooling::class_token:
      norm(token(0), last_norm);
      [[fallthrough]];
    case Pooling::attention:
      append(token(0));
      break;
    case Pooling::class_and_patch_mean:
    case Pooling::patch_mean:
      for (std::size_t t = 0; t < model_.tokens(); ++t) norm(token(t), last_norm);
      if (model_.pooling == Pooling::class_and_patch_mean) append(token(0));
      append(patch_mean(false).data());
      break;
    case Pooling::mean_then_norm:
      std::ranges::copy(patch_mean(false), row_);
      norm(row_, last_norm);
      append(row_);
      break;
  }
  if (model_.projection == 0) return feature;
  set_row(network_.layers.size() - 1, 0, token(0));
  network_.layers.back().multiply(operands_, false, row_);
  return {row_, row_ + model_.projection};
}

Features Pass::run(std::span<const float> planes, Layers layers) {
  const bool own = layers != Layers::early;
  const bool early = layers == Layers::early || layers == Layers::inner;
  embed(planes);
  Features features;
  const auto early_blocks = model_.early_blocks();
  const std::size_t blocks = own ? model_.blocks() : early_blocks.back() + 1;
  for (std::size_t block = 0; block < blocks; ++block) {
    checkpoint();
    run_attention(block);
    run_mlp(block);
    for (auto left = early ? std::ranges::count(early_blocks, block) : 0; left > 0; --left) {
      const std::vector<float> mean = patch_mean(true);
      append_scaled(std::span(mean).first(model_.width), 1, features.early);
    }
    if (layers != Layers::pooled) continue;
    for (auto left = std::ranges::count(model_.pooled_blocks(), block); left > 0; --left)
      pool_patches(features.pooled);
  }
  if (own) features.own = pool();
  return features;
}

void append_scaled(std::span<const float> part, double length, std::vector<float>& feature) {
  const double factor = length / std::sqrt(squared_length(part));
  for (const float value : part) feature.push_back(static_cast<float>(value * factor));
}

}  // namespace coverset::vit
