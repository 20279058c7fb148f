#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "encoders/vit/bytes.h"
#include "encoders/vit/dense.h"
#include "encoders/vit/onednn.h"

namespace coverset::vit {

/// What a layer multiplies, from the quickest to the closest. Integers are rotated first, and have
/// a scale for each row and each output.
enum class Numbers {
  int8,
  /// Most rounding errors cancel among the tokens. Those of the first token, which may be the class
  /// token, do not; nor do those of the weights, on what all tokens share. Here these two rows are
  /// multiplied with 8 more bits.
  refined_int8,
  int16,
  float32,
  /// Summed in one order on every processor, which oneDNN does not promise.
  ordered_float32,
};

/// Of each input channel of a layer, over the probe pictures.
struct InputStatistics {
  std::vector<float> means;
  std::vector<float> deviations;
};

/// Where one thread's products take place. Layers use it in turn.
struct Operands {
  std::byte* rows;
  float* row_scales;
  float* rotated;
  float* first_row;  ///< Rotated, as is the next.
  float* row_total;
  float* corrections;  ///< Two rows.
  float* sums;
  std::byte* scratch;
};

/// All that decides how weights are packed on this machine.
std::string packing_signature();

/// A packed linear layer. Set its rows in order, and then multiply.
class Linear {
 public:
  /// Floats need no statistics.
  Linear(const Dense& dense, Numbers numbers, const InputStatistics& statistics = {});
  /// From its `bytes`. Throws Error if their size is wrong.
  Linear(LayerShape shape, Numbers numbers, Bytes bytes);

  LayerShape shape() const { return shape_; }
  bool is_float() const { return numbers_ >= Numbers::float32; }
  Numbers numbers() const { return numbers_; }
  const Bytes& bytes() const { return bytes_; }
  std::size_t scratch_bytes() const { return product_ ? product_->scratch_bytes() : 0; }

  void set_row(std::size_t row, const float* values, const Operands& operands) const;
  /// Writes the result to `out`, which may be the operands' sums, or if `adds` adds it. `out`
  /// and the operands need one row to spare.
  void multiply(const Operands& operands, bool adds, float* out) const;

 private:
  /// Takes what rounding to a whole number leaves over to the range of a byte.
  static constexpr float fine_steps = 254;

  /// Where each array starts among the bytes.
  struct Layout {
    std::size_t centres, gains, offsets, scales, biases, fine_offsets, fine_weights, weights, end;
  };

  Linear(LayerShape shape, Numbers numbers);
  bool is_refined() const { return numbers_ == Numbers::refined_int8; }
  bool is_int8() const { return numbers_ == Numbers::int8 || is_refined(); }
  LayerShape product_shape() const;
  /// What takes a rotated row to the range of its integers.
  float factor_for(const float* rotated, float largest) const;
  void pack_floats(const Dense& dense, Buffer& buffer) const;
  void pack_integers(const Dense& dense, const InputStatistics& statistics, Buffer& buffer) const;
  /// Rounds a rotated row into the operands.
  void put_row(std::size_t row, const float* rotated, float largest,
               const Operands& operands) const;
  void multiply_rows(const Operands& operands, const float* biases, bool adds, float* out) const;
  void multiply_refined(const Operands& operands, bool adds, float* out) const;

  LayerShape shape_;
  Numbers numbers_;
  bool in_bytes_;  ///< Without VNNI, int8 is multiplied as shorts, since bytes would saturate.
  std::shared_ptr<const OnednnProduct> product_;
  Layout at_{};
  Bytes bytes_;
};

}  // namespace coverset::vit
