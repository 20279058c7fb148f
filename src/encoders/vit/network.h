#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "encoders/vit/attention.h"
#include "encoders/vit/features.h"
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

/// Is shown each row that enters a layer.
using Observer = std::function<void(std::size_t layer, const float* row)>;

/// The memory that running one image takes, for one thread at a time.
class Pass {
 public:
  /// The network must outlive it.
  explicit Pass(const Network& network, Observer observer = {});

  /// `planes` is channels x height x width.
  Features run(std::span<const float> planes, Layers layers = Layers::inner);

 private:
  float* token(std::size_t index) { return &stream_(index, 0); }
  const float* constant(std::size_t row) const {
    return network_.constants.at<float>() + row * stride_;
  }
  /// `finish`, if there is one, makes each row just before it is added to their mean.
  void multiply(std::size_t layer, float* rows, std::size_t stride, bool adds, float* out,
                const std::function<void(std::size_t index, float* row)>& finish = {});
  /// From the standardised tokens to the sums.
  void multiply_tokens(std::size_t layer);
  void embed(std::span<const float> planes);
  /// From the pooling head's scores, and the standardised tokens.
  void attend_from_probe();
  void run_attention(std::size_t block);
  void run_mlp(std::size_t block);
  /// In place, with the gains and biases that start at that row of the constants.
  void norm(float* row, std::size_t first_constant);
  std::vector<float> patch_mean(bool standardised);
  Matrix<float> pool_patches();
  std::vector<float> pool();

  const Network& network_;
  const Architecture& model_;
  Observer observer_;
  std::size_t stride_;
  PatchPools pools_;
  Operands operands_;
  Matrix<float> stream_;
  Matrix<float> inputs_;  ///< Of the next layer, unless they are in the sums.
  Matrix<float> row_;
};

}  // namespace coverset::vit
