#pragma once

#include <cstddef>
#include <filesystem>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "encoders/vit/config.h"
#include "encoders/vit/dense.h"
#include "encoders/vit/safetensors.h"

namespace coverset::vit {

/// A checkpoint's tensors, in the one form that every architecture is run in. A tensor that is
/// missing, of the wrong shape or not finite throws InputError.
class Weights {
 public:
  Weights(const Config& config, const std::vector<std::filesystem::path>& files);

  /// One of Architecture::layers. The norm before it and the layer scale after it are folded in.
  /// Several threads may call it at once.
  Dense layer(std::size_t index);

  /// Padded rows: what each token starts from, and then the gains and biases of the embeddings'
  /// norm and of the last one.
  Bytes constants();

  std::optional<double> logit_scale();

  /// As the exporter takes it. Call it last, since it covers the tensors that were read.
  std::string hash();

 private:
  struct Norm {
    std::vector<float> gains;
    std::vector<float> biases;
  };

  bool has(const std::string& name) const { return tensors_.contains(name); }
  std::string name_of(const char* role) const;
  std::vector<float> read(const std::string& name, const Shape& shape);
  Norm read_norm(const std::string& name);
  /// Fills the layer's outputs from `first` on. Each of its `parts` is padded on its own.
  void read_into(Dense& layer, const std::string& stem, Shape shape, bool has_bias,
                 std::size_t parts = 1, std::size_t first = 0);
  void read_block_layer(Dense& layer, std::size_t block, Role role);
  /// Its first third has no weights, and the learnt query as its biases.
  Dense read_head_qkv();
  void read_head_layer(Dense& layer, Role role);
  void fold_norm(Dense& layer, const std::string& name);
  void fold_scale(Dense& layer, const std::string& name);
  std::vector<float> read_token_starts();

  Architecture model_;
  Storage storage_;
  std::string variant_;
  std::string file_;
  Tensors tensors_;
  std::string prefix_;
  std::set<std::string> read_;
  std::mutex mutex_;
};

}  // namespace coverset::vit
