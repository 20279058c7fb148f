#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "encoders/encoder_name.h"
#include "encoders/vit/attention.h"
#include "encoders/vit/linear.h"
#include "encoders/vit/patch_pools.h"

namespace coverset::vit {

/// A transformer that is ready to run.
struct Network {
  Architecture model;
  Bytes constants;  ///< See Weights::constants.
  std::vector<Linear> layers;

  bool is_exact() const { return layers[0].is_float(); }
};

/// None has unit length.
struct Features {
  std::vector<float> own;
  std::vector<float> early;
  std::vector<float> pooled;  ///< A block for each pooling.
};

/// Appends the part, scaled to that length.
void append_scaled(std::span<const float> part, double length, std::vector<float>& feature);

/// Is shown each row that enters a layer.
using Observer = std::function<void(std::size_t layer, const float* row)>;

/// The memory that running one image takes, for one thread at a time.
class Pass {
 public:
  /// The network must outlive it.
  explicit Pass(const Network& network, Observer observer = {});

  /// `planes` is channels x height x width. A feature that is not asked for is left empty.
  Features run(std::span<const float> planes, Layers layers = Layers::inner);

 private:
  float* token(std::size_t index) { return stream_ + index * stride_; }
  const float* constant(std::size_t row) const {
    return network_.constants.at<float>() + row * stride_;
  }
  Attention attention_for(std::size_t queries) const;
  void set_row(std::size_t layer, std::size_t row, const float* values);
  void embed(std::span<const float> planes);
  /// From the pooling head's scores, and the standardised tokens.
  void attend_from_probe();
  void run_attention(std::size_t block);
  void run_mlp(std::size_t block);
  /// In place, with the gains and biases that start at that row of the constants.
  void norm(float* row, std::size_t first_constant);
  std::vector<float> patch_mean(bool standardised);
  void pool_patches(std::vector<float>& totals);
  std::vector<float> pool();

  const Network& network_;
  const Architecture& model_;
  Observer observer_;
  std::size_t stride_;
  PatchPools pools_;
  Bytes memory_;
  Operands operands_{};
  float* stream_ = nullptr;
  float* attended_ = nullptr;
  float* row_ = nullptr;
};

}  // namespace coverset::vit
