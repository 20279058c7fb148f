#include "encoders/vit/weights.h"

#include <fmt/ranges.h>
#include <fnmatch.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/checkpoint.h"
#include "base/fail.h"
#include "encoders/vit/embedded.h"
#include "encoders/vit/not_native.h"
#include "encoders/vit/positions.h"

namespace coverset::vit {
namespace {

using Digest = std::array<unsigned char, SHA256_DIGEST_LENGTH>;

Digest sha256(std::span<const std::byte> bytes) {
  Digest digest{};
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
  return digest;
}

/// Whether a tensor plays no part in an image's features, whatever its values.
bool is_head(const std::string& name, bool is_timm) {
  if (is_timm) return name.starts_with("head.");
  static const std::vector<std::string> patterns = Json::parse(heads_json);
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
  });
}

/// The libraries differ in whether a token is [1, 1, width] or [width].
Shape without_ones(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

}  // namespace

Weights::Weights(const Config& config, const std::vector<std::filesystem::path>& files)
    : model_(config.architecture),
      storage_(config.storage),
      variant_(config.variant),
      file_(files.size() == 1 ? files[0] : files[0].parent_path()),
      tensors_(read_safetensors(files)) {
  for (const Json& prefix : storage_.names->at("prefixes")) {
    prefix_ = prefix;
    if (has(name_of("patch") + ".weight")) break;
  }
  // timm renames the tensors of other libraries as it loads them.
  if (storage_.is_timm && (!has(name_of("patch") + ".weight") || has("mask_token")))
    fail<NotNative>("{}: its tensors do not have timm's own names", file_);
  // UNI has layer scales that its configuration does not mention.
  if (storage_.is_timm && has("blocks.0.ls1.gamma")) storage_.layer_scale = true;
}

std::string Weights::name_of(const char* role) const {
  return prefix_ + storage_.names->at(role).get<std::string>();
}

std::vector<float> Weights::read(const std::string& name, const Shape& shape) {
  if (!has(name)) fail("{}: it lacks the tensor {}", file_, name);
  const Tensor& tensor = tensors_.at(name);
  if (without_ones(tensor.shape) != without_ones(shape)) {
    fail("{} has the shape {}, where its configuration needs {}", tensor.place, tensor.shape,
         shape);
  }
  std::vector<float> values = tensor.values();
  const std::scoped_lock lock(mutex_);
  read_.insert(name);
  return values;
}

Weights::Norm Weights::read_norm(const std::string& name) {
  return {read(name + ".weight", {model_.width}), read(name + ".bias", {model_.width})};
}

void Weights::read_into(Dense& layer, const std::string& stem, Shape shape, bool has_bias,
                        std::size_t parts, std::size_t first) {
  const std::size_t outputs = shape[0];
  shape[0] *= parts;
  const std::vector<float> weights = read(stem + "weight", shape);
  const std::vector<float> biases =
      has_bias ? read(stem + "bias", {shape[0]}) : std::vector<float>(shape[0]);
  // Only now are the configuration's sizes known to be real.
  layer.allocate();
  const std::size_t inputs = weights.size() / shape[0];
  for (std::size_t from = 0; from < shape[0]; ++from) {
    const std::size_t to = first + from / outputs * padded(outputs) + from % outputs;
    std::copy_n(&weights[from * inputs], inputs, layer.row(to).begin());
    layer.biases[to] = biases[from];
  }
}

void Weights::fold_norm(Dense& layer, const std::string& name) {
  const Norm norm = read_norm(name);
  for (std::size_t output = 0; output < layer.shape.outputs; ++output) {
    layer.biases[output] = layer.output_for(output, norm.biases);
    for (std::size_t k = 0; k < model_.width; ++k) layer.row(output)[k] *= norm.gains[k];
  }
}

void Weights::fold_scale(Dense& layer, const std::string& name) {
  const std::vector<float> scales = read(name, {model_.width});
  for (std::size_t output = 0; output < model_.width; ++output) {
    for (float& weight : layer.row(output)) weight *= scales[output];
    layer.biases[output] *= scales[output];
  }
}

void Weights::read_block_layer(Dense& layer, std::size_t block, Role role) {
  const std::string start = fmt::format("{}{}.", name_of("block"), block);
  const auto name = [&](const char* part) { return start + storage_.names->value(part, ""); };
  const std::size_t width = model_.width;
  switch (role) {
    case Role::qkv: {
      const std::vector<std::string> parts = storage_.names->at("qkv");
      for (std::size_t k = 0; k < parts.size(); ++k) {
        read_into(layer, start + parts[k] + ".", {width, width}, storage_.qkv_bias,
                  3 / parts.size(), k * padded(width));
      }
      return fold_norm(layer, name("attention_norm"));
    }
    case Role::attention_out:
      read_into(layer, name("attention_out") + ".", {width, width}, true);
      if (storage_.layer_scale) fold_scale(layer, name("attention_scale"));
      return;
    case Role::mlp_in:
      read_into(layer, name(model_.gated ? "gated_in" : "mlp_in") + ".", {model_.hidden, width},
                true, model_.gated ? 2 : 1);
      return fold_norm(layer, name("mlp_norm"));
    case Role::mlp_out:
      read_into(layer, name(model_.gated ? "gated_out" : "mlp_out") + ".", {width, model_.hidden},
                true);
      if (storage_.layer_scale) fold_scale(layer, name("mlp_scale"));
      return;
  }
}

Dense Weights::read_head_qkv() {
  const std::size_t width = model_.width;
  Dense qkv{.shape = {1, padded(width), 3 * padded(width)}};
  read_into(qkv, prefix_ + storage_.names->at("head").value("qkv", ""), {width, width}, true, 3);
  const std::vector<float> probe = read(name_of("probe"), {width});
  for (std::size_t output = 0; output < width; ++output) {
    qkv.biases[output] = qkv.output_for(output, probe);
    std::ranges::fill(qkv.row(output), 0.0F);
  }
  fold_norm(qkv, name_of("norm"));
  return qkv;
}

void Weights::read_head_layer(Dense& layer, Role role) {
  const auto name = [&](const char* part) {
    return prefix_ + storage_.names->at("head").value(part, "");
  };
  const std::size_t width = model_.width;
  switch (role) {
    case Role::qkv: {
      const Dense qkv = read_head_qkv();
      const std::size_t head_width = width / model_.heads;
      layer.allocate();
      for (std::size_t j = 0; j < width; ++j) {
        const float query = qkv.biases[j] / std::sqrt(static_cast<float>(head_width));
        const std::span<const float> key = qkv.row(padded(width) + j);
        for (std::size_t k = 0; k < width; ++k) layer.row(j / head_width)[k] += query * key[k];
      }
      return;
    }
    case Role::attention_out:
      return read_into(layer, name("attention_out") + ".", {width, width}, true);
    case Role::mlp_in:
      read_into(layer, name("mlp_in") + ".", {model_.hidden, width}, true);
      return fold_norm(layer, name("mlp_norm"));
    case Role::mlp_out:
      return read_into(layer, name("mlp_out") + ".", {width, model_.hidden}, true);
  }
}

Dense Weights::layer(std::size_t index) {
  checkpoint();
  Dense layer{.shape = model_.layers()[index]};
  const std::size_t block = (index - 1) / layers_in_block;
  const auto role = static_cast<Role>((index - 1) % layers_in_block);
  if (index == 0) {
    read_into(layer, name_of("patch") + ".", {model_.width, 3, model_.patch, model_.patch},
              storage_.patch_bias);
  } else if (block < model_.depth) {
    read_block_layer(layer, block, role);
  } else if (block < model_.blocks()) {
    read_head_layer(layer, role);
  } else if (model_.pooling == Pooling::attention) {
    const Dense qkv = read_head_qkv();
    layer.weights.assign(qkv.weights.end() - std::ssize(qkv.weights) / 3, qkv.weights.end());
    layer.biases.assign(qkv.biases.end() - std::ssize(qkv.biases) / 3, qkv.biases.end());
  } else {
    read_into(layer, "visual_projection.", {model_.projection, model_.width}, false);
  }
  return layer;
}

std::vector<float> Weights::read_token_starts() {
  const std::size_t width = model_.width;
  const std::size_t placed = (storage_.class_has_position ? model_.class_tokens : 0) +
                             (storage_.registers_have_positions ? model_.registers : 0);
  const Shape shape{placed + storage_.grid.width * storage_.grid.height, width};
  // timm resamples these as it loads them, and the identity would depend on its rounding.
  if (const auto found = tensors_.find(name_of("positions"));
      storage_.is_timm && found != tensors_.end() && found->second.shape.size() == 3 &&
      found->second.shape[1] != shape[0]) {
    fail<NotNative>("{} is for images of another size", found->second.place);
  }
  const std::vector<float> positions = read(name_of("positions"), shape);

  std::vector<float> starts;
  const auto append = [&](const std::vector<float>& rows) {
    starts.insert(starts.end(), rows.begin(), rows.end());
  };
  if (model_.class_tokens > 0) append(read(name_of("class_token"), {width}));
  if (model_.registers > 0) append(read(name_of("registers"), {model_.registers, width}));
  for (std::size_t i = 0; i < placed * width; ++i) starts[i] += positions[i];
  append(interpolate_positions(std::span(positions).subspan(placed * width), storage_.grid,
                               model_.grid(), storage_.antialiases));
  return starts;
}

Bytes Weights::constants() {
  std::vector<float> rows = read_token_starts();
  const std::vector<float> zeros(model_.width);
  const char* const last = storage_.norms_after_pooling ? "pooled_norm" : "norm";
  for (const Norm& norm :
       {model_.norms_embeddings ? read_norm(name_of("embedding_norm")) : Norm{zeros, zeros},
        read_norm(name_of(last))}) {
    rows.insert(rows.end(), norm.gains.begin(), norm.gains.end());
    rows.insert(rows.end(), norm.biases.begin(), norm.biases.end());
  }
  const std::size_t count = rows.size() / model_.width;
  Buffer buffer(count * padded(model_.width) * sizeof(float));
  for (std::size_t r = 0; r < count; ++r)
    std::copy_n(&rows[r * model_.width], model_.width,
                buffer.at<float>() + r * padded(model_.width));
  return buffer.bytes();
}

std::optional<double> Weights::logit_scale() {
  if (!storage_.has_text) return std::nullopt;
  const auto scale = static_cast<float>(std::exp(double{read("logit_scale", {})[0]}));
  if (!std::isfinite(scale)) fail("{} is too large", tensors_.at("logit_scale").place);
  return scale;
}

std::string Weights::hash() {
  const auto is_unused_parameter = [&](const std::string& name) {
    if (storage_.has_text)
      return name == "logit_bias" || (name.starts_with("text_") && !name.ends_with("position_ids"));
    return storage_.has_mask_token && name == name_of("mask_token");
  };
  std::vector<Digest> digests;
  for (const auto& [name, tensor] : tensors_) {
    checkpoint();
    if (read_.contains(name) || is_unused_parameter(name)) {
      const std::vector<float> values = tensor.values();
      digests.push_back(sha256(std::as_bytes(std::span(values))));
    } else if (!is_head(name, storage_.is_timm)) {
      fail<NotNative>("{} is not one that coverset's built-in encoder uses", tensor.place);
    }
  }
  std::ranges::sort(digests);
  std::string joined;
  for (const Digest& digest : digests) joined.append(digest.begin(), digest.end());
  joined += variant_;
  return fmt::format("{:02x}", fmt::join(sha256(std::as_bytes(std::span(joined))), ""));
}

}  // namespace coverset::vit
