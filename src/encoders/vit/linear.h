#pragma once

#include <cstddef>
#include <cstdint>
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
  /// Most rounding errors cancel among the tokens, but not those on what all tokens share. So their
  /// mean is taken out of each before rounding, and is multiplied with 8 more bits on both sides.
  centred_int8,
  /// So is the first token, since a class token's errors do not cancel either.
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

/// The rows that enter a layer.
struct Inputs {
  const float* rows;
  std::size_t stride;
  const float* mean;  ///< Only a centred layer reads it.
};

/// Where one thread's products take place. Layers use it in turn.
class Operands {
 public:
  /// For layers of up to so many rows, inputs or outputs, and bytes of scratch.
  Operands(std::size_t most_rows, std::size_t widest, std::size_t scratch_bytes);

  float* sums = nullptr;  ///< Room for any layer's inputs or outputs.
  std::byte* scratch = nullptr;

 private:
  friend class Linear;

  Bytes memory_;
  std::byte* rows_ = nullptr;
  float* row_scales_ = nullptr;
  float* rotated_ = nullptr;
  float* zeros_ = nullptr;
  std::uint8_t* fine_rows_ = nullptr;
  float* corrections_ = nullptr;
};

/// All that decides how weights are packed on this machine.
std::string packing_signature();

/// A packed linear layer.
class Linear {
 public:
  /// Floats need no statistics.
  Linear(const Dense& dense, Numbers numbers, const InputStatistics& statistics = {});
  /// From its `bytes`. Throws Error if their size is wrong.
  Linear(LayerShape shape, Numbers numbers, Bytes bytes);

  LayerShape shape() const { return shape_; }
  bool is_float() const { return numbers_ >= Numbers::float32; }
  bool is_int8() const { return numbers_ < Numbers::int16; }
  bool is_centred() const { return numbers_ == Numbers::centred_int8 || is_refined(); }
  Numbers numbers() const { return numbers_; }
  const Bytes& bytes() const { return bytes_; }
  std::size_t scratch_bytes() const { return product_ ? product_->scratch_bytes() : 0; }

  /// Writes the result to `out`, or if `adds` adds it. The inputs or `out` may be the operands'
  /// sums.
  void multiply(const Inputs& inputs, const Operands& operands, bool adds, float* out) const;

 private:
  /// Takes what rounding to a whole number leaves over to the range of a byte.
  static constexpr float fine_steps = 254;

  /// Where each array starts among the bytes.
  struct Layout {
    std::size_t centres, gains, offsets, scales, biases, fine_offsets, fine_weights, weights, end;
  };

  Linear(LayerShape shape, Numbers numbers);
  bool is_refined() const { return numbers_ == Numbers::refined_int8; }
  /// After the tokens' rows come the mean, any remainder of the first token, and the mean's.
  std::size_t extra_rows() const { return is_refined() ? 3 : is_centred() ? 2 : 0; }
  /// What takes a rotated row to the range of its integers.
  float factor_for(const float* rotated, float largest) const;
  void pack_floats(const Dense& dense, Buffer& buffer) const;
  void pack_integers(const Dense& dense, const InputStatistics& statistics, Buffer& buffer) const;

  /// Rotates it into the operands, rounds it into that row, and gives the factor.
  float put_row(std::size_t row, const float* values, const float* centres,
                const Operands& operands) const;
  void round_rotated(std::size_t row, float factor, const Operands& operands) const;
  /// For the row that was put last: its remainder goes to `row`, and itself to that fine row.
  void put_finer_bits(std::size_t row, std::size_t fine_row, float factor,
                      const Operands& operands) const;
  /// One row's share of what the product needs first, so that it does not wait for memory.
  void fetch_first_columns(std::size_t row) const;
  /// So many of the operands' rows, by so many columns. Results and biases are of whole rows.
  struct Part {
    std::size_t row, rows, column, columns;
  };
  void multiply_part(Part part, const Operands& operands, const float* biases, bool adds,
                     float* out) const;
  void multiply_centred(const Operands& operands, bool adds, float* out) const;

  LayerShape shape_;
  Numbers numbers_;
  bool in_bytes_;  ///< Without VNNI, int8 is multiplied as shorts, since bytes would saturate.
  std::shared_ptr<const OnednnProduct> product_;
  Layout at_{};
  Bytes bytes_;
};

}  // namespace coverset::vit
