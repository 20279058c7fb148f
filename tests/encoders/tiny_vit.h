// A model folder for the tests and the fuzzer. Nothing here needs oneDNN.
#pragma once

#include <filesystem>
#include <fstream>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "encoders/vit/weights.h"

namespace coverset::vit {

inline void write_file(const std::filesystem::path& path, const std::string& bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

inline std::string safetensors_of(const Json& header, const std::string& body) {
  const std::string text = header.dump();
  const std::uint64_t length = text.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + text + body;
}

/// transformers' ViT, with random weights. Alter it, and then write it.
struct TinyVit {
  struct Array {
    Shape shape;
    std::vector<float> values;
  };

  Json config{{"model_type", "vit"},     {"hidden_size", 24},        {"num_hidden_layers", 3},
              {"intermediate_size", 40}, {"num_attention_heads", 2}, {"image_size", 16},
              {"patch_size", 4}};
  Json processor{{"size", 16}};
  std::map<std::string, Array> arrays;

  explicit TinyVit(std::uint32_t seed = 0) {
    std::mt19937 random(seed);
    const auto add = [&](const std::string& name, const Shape& shape, float mean = 0) {
      std::size_t count = 1;
      for (const std::size_t side : shape) count *= side;
      Array& array = arrays[name] = {shape, std::vector<float>(count)};
      for (float& value : array.values) value = std::normal_distribution(mean, 0.2F)(random);
    };
    const auto add_layer = [&](const std::string& name, const Shape& shape) {
      add(name + ".weight", shape, shape.size() == 1 ? 1 : 0);
      add(name + ".bias", {shape[0]});
    };
    add("embeddings.cls_token", {1, 1, 24});
    add("embeddings.position_embeddings", {1, 17, 24});
    add_layer("embeddings.patch_embeddings.projection", {24, 3, 4, 4});
    add_layer("layernorm", {24});
    for (const std::string block : {"encoder.layer.0.", "encoder.layer.1.", "encoder.layer.2."}) {
      for (const char* name :
           {"attention.query", "attention.key", "attention.value", "output.dense"})
        add_layer(block + "attention." + name, {24, 24});
      add_layer(block + "layernorm_before", {24});
      add_layer(block + "layernorm_after", {24});
      add_layer(block + "intermediate.dense", {40, 24});
      add_layer(block + "output.dense", {24, 40});
    }
  }

  void write(const std::filesystem::path& folder) const {
    std::filesystem::create_directories(folder);
    write_file(folder / "config.json", config.dump());
    write_file(folder / "preprocessor_config.json", processor.dump());
    write_weights(folder);
  }

  void write_weights(const std::filesystem::path& folder) const {
    Json header;
    std::string body;
    for (const auto& [name, array] : arrays) {
      const std::size_t start = body.size();
      body.append(reinterpret_cast<const char*>(array.values.data()),
                  array.values.size() * sizeof(float));
      header[name] = {
          {"dtype", "F32"}, {"shape", array.shape}, {"data_offsets", {start, body.size()}}};
    }
    write_file(folder / "model.safetensors", safetensors_of(header, body));
  }
};

/// Reads all that opening the folder would, and packs nothing. Gives the weights' hash.
inline std::string read_model(const std::filesystem::path& folder) {
  const Config config = read_config(folder, {});
  Weights weights(config, weight_files(folder));
  for (std::size_t i = 0; i < config.architecture.layers().size(); ++i) weights.layer(i);
  weights.constants();
  weights.logit_scale();
  return weights.hash();
}

}  // namespace coverset::vit
