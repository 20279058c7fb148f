#include "encoders/vit/network.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/checkpoint.h"
#include "encoders/vit/rows.h"

namespace coverset::vit {
namespace {

Attention attention_of(const Network& network, std::size_t queries) {
  const Architecture& model = network.model;
  return {.queries = queries,
          .tokens = model.tokens(),
          .heads = model.heads,
          .head_width = model.width / model.heads,
          .stride = padded(model.width),
          .is_exact = network.is_exact()};
}

std::size_t most_rows(const Architecture& model) { return std::max(model.tokens(), model.heads); }

std::size_t widest_row(const Architecture& model) {
  std::size_t widest = 0;
  for (const LayerShape& shape : model.layers())
    widest = std::max({widest, shape.inputs, shape.outputs});
  return widest;
}

std::size_t most_scratch(const Network& network) {
  std::size_t bytes = attention_of(network, 1).scratch_bytes();
  for (const Linear& layer : network.layers) bytes = std::max(bytes, layer.scratch_bytes());
  return bytes;
}

}  // namespace

Pass::Pass(const Network& network, Observer observer)
    : network_(network),
      model_(network.model),
      observer_(std::move(observer)),
      stride_(padded(model_.width)),
      pools_(model_),
      operands_(most_rows(model_), widest_row(model_), most_scratch(network)),
      stream_(most_rows(model_), stride_),
      inputs_(most_rows(model_), stride_),
      row_(1, widest_row(model_)) {}

void Pass::multiply(std::size_t layer, float* rows, std::size_t stride, bool adds, float* out,
                    const std::function<void(std::size_t, float*)>& finish) {
  const Linear& linear = network_.layers[layer];
  const auto [count, inputs, outputs] = linear.shape();
  float* const mean = row_.data();
  std::fill_n(mean, inputs, 0.0F);
  for (std::size_t r = 0; r < count; ++r) {
    float* const row = rows + r * stride;
    if (finish) finish(r, row);
    if (observer_) observer_(layer, row);
    if (linear.is_centred()) add_multiple(row, 1 / static_cast<float>(count), inputs, mean);
  }
  linear.multiply({rows, stride, mean}, operands_, adds, out);
}

void Pass::multiply_tokens(std::size_t layer) {
  multiply(layer, inputs_.data(), stride_, false, operands_.sums, [&](std::size_t t, float* row) {
    standardise(token(t), model_.width, model_.epsilon, row);
  });
}

void Pass::norm(float* row, std::size_t first_constant) {
  standardise(row, model_.width, model_.epsilon, row);
  const float* const gains = constant(first_constant);
  const float* const biases = constant(first_constant + 1);
  for (std::size_t k = 0; k < stride_; ++k) row[k] = row[k] * gains[k] + biases[k];
}

void Pass::embed(std::span<const float> planes) {
  const std::size_t inputs = network_.layers[0].shape().inputs;
  const std::size_t side = model_.patch;
  const auto [width, height] = model_.input;
  std::fill_n(operands_.sums, model_.patches() * inputs, 0.0F);
  for (std::size_t patch = 0; patch < model_.patches(); ++patch) {
    const float* const corner =
        &planes[(patch / model_.grid().width * width + patch % model_.grid().width) * side];
    for (std::size_t channel = 0; channel < 3; ++channel) {
      for (std::size_t y = 0; y < side; ++y)
        std::copy_n(corner + (channel * height + y) * width, side,
                    operands_.sums + patch * inputs + (channel * side + y) * side);
    }
  }
  std::copy_n(constant(0), model_.tokens() * stride_, token(0));
  multiply(0, operands_.sums, inputs, true, token(model_.first_patch()));
  if (!model_.norms_embeddings) return;
  for (std::size_t t = 0; t < model_.tokens(); ++t) norm(token(t), model_.tokens());
}

void Pass::attend_from_probe() {
  std::vector<float> weights(model_.tokens());
  std::fill_n(token(0), model_.heads * stride_, 0.0F);
  for (std::size_t head = 0; head < model_.heads; ++head) {
    for (std::size_t t = 0; t < weights.size(); ++t)
      weights[t] = operands_.sums[t * padded(model_.heads) + head];
    const float largest = std::ranges::max(weights);
    float total = 0;
    for (float& weight : weights) total += weight = std::exp(weight - largest);
    for (std::size_t t = 0; t < weights.size(); ++t)
      add_multiple(&inputs_(t, 0), weights[t] / total, stride_, token(head));
  }
  multiply(network_.layers.size() - 1, token(0), stride_, false, operands_.sums);
  for (std::size_t k = 0; k < model_.width; ++k)
    inputs_(0, k) = operands_.sums[k / (model_.width / model_.heads) * stride_ + k];
}

void Pass::run_attention(std::size_t block) {
  const std::size_t second = layer_index(block, Role::attention_out);
  const bool is_head = block == model_.depth;  // It has no residual path.
  multiply_tokens(layer_index(block, Role::qkv));
  if (is_head) {
    attend_from_probe();
  } else {
    attend(attention_of(network_, network_.layers[second].shape().rows), operands_.sums,
           operands_.scratch, inputs_.data());
  }
  multiply(second, inputs_.data(), stride_, !is_head, token(0));
}

void Pass::run_mlp(std::size_t block) {
  const std::size_t first = layer_index(block, Role::mlp_in);
  const std::size_t hidden = padded(model_.hidden);
  // The two forms differ by under 0.0005, which int8's rounding hides.
  const bool is_rough = model_.activation == Activation::gelu && network_.layers[first].is_int8();
  const Activation activation = is_rough ? Activation::tanh_gelu : model_.activation;
  multiply_tokens(first);
  multiply(layer_index(block, Role::mlp_out), operands_.sums,
           network_.layers[first].shape().outputs, true, token(0), [&](std::size_t, float* row) {
             activate(activation, row, model_.gated ? row + hidden : nullptr, hidden, row);
           });
}

std::vector<float> Pass::patch_mean(bool standardised) {
  std::vector<float> mean(stride_);
  for (std::size_t t = model_.first_patch(); t < model_.tokens(); ++t) {
    if (standardised) standardise(token(t), model_.width, inner_epsilon, row_.data());
    add_multiple(standardised ? row_.data() : token(t), 1 / static_cast<float>(model_.patches()),
                 stride_, mean.data());
  }
  return mean;
}

Matrix<float> Pass::pool_patches() {
  for (std::size_t patch = 0; patch < model_.patches(); ++patch) {
    standardise(token(model_.first_patch() + patch), model_.width, inner_epsilon, row_.data());
    pools_.add(patch, row_.data());
  }
  return pools_.pools();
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
      std::ranges::copy(patch_mean(false), row_.data());
      norm(row_.data(), last_norm);
      append(row_.data());
      break;
  }
  if (model_.projection == 0) return feature;
  multiply(network_.layers.size() - 1, token(0), stride_, false, operands_.sums);
  return {operands_.sums, operands_.sums + model_.projection};
}

Features Pass::run(std::span<const float> planes, Layers layers) {
  embed(planes);
  Features features;
  const std::vector<std::size_t> inner = inner_blocks(model_, layers);
  for (std::size_t block = 0; block < blocks_to_run(model_, layers); ++block) {
    checkpoint();
    run_attention(block);
    run_mlp(block);
    for (auto left = std::ranges::count(inner, block); left > 0; --left) {
      if (layers == Layers::pooled) {
        features.add_layer(pool_patches());
      } else {
        features.add_layer({patch_mean(true).data(), 1, model_.width});
      }
    }
  }
  if (layers != Layers::early) features.own = pool();
  return features;
}

}  // namespace coverset::vit
