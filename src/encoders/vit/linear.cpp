#include "encoders/vit/linear.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/fail.h"
#include "encoders/vit/product.h"
#include "encoders/vit/rows.h"

namespace coverset::vit {
namespace {

constexpr float largest_byte = 127;
/// Rows of shorts have this length, so by Cauchy and Schwarz no sum overflows.
constexpr float length_in_shorts = 32'000;
/// Keeps the scale of a row of zeros finite.
constexpr float tiny = 1e-20F;

bool onednn_takes_bytes() { return has_amx() || !multiplies_bytes_quickly(); }

}  // namespace

std::string packing_signature() {
  return fmt::format("{} {} {}", onednn_signature(), onednn_takes_bytes(), panel_width());
}

Linear::Linear(LayerShape shape, Numbers numbers)
    : shape_(shape),
      numbers_(numbers),
      in_bytes_(is_int8() &&
                (has_byte_products() || (!has_onednn() && multiplies_bytes_quickly()))) {
  if ((numbers == Numbers::float32 && has_onednn()) || (in_bytes_ && onednn_takes_bytes()))
    product_ = plan_onednn_product(product_shape(), in_bytes_);
  const auto take = [&](std::size_t bytes) { return std::exchange(at_.end, at_.end + bytes); };
  for (std::size_t* start : {&at_.centres, &at_.gains}) *start = take(shape.inputs * sizeof(float));
  for (std::size_t* start : {&at_.offsets, &at_.scales, &at_.biases, &at_.fine_offsets})
    *start = take(shape.outputs * sizeof(float));
  at_.fine_weights = take(is_refined() ? shape.inputs * shape.outputs : 0);
  at_.weights = take(product_ ? product_->packed_bytes()
                              : shape.inputs * shape.outputs *
                                    (is_float()  ? 4
                                     : in_bytes_ ? 1
                                                 : 2));
}

Linear::Linear(LayerShape shape, Numbers numbers, Bytes bytes) : Linear(shape, numbers) {
  if (bytes.view.size() != at_.end)
    fail<Error>("the encoder's cached weights have the wrong size for one of its layers");
  bytes_ = std::move(bytes);
}

LayerShape Linear::product_shape() const {
  return {shape_.rows + (is_refined() ? 1 : 0), shape_.inputs, shape_.outputs};
}

float Linear::factor_for(const float* rotated, float largest) const {
  if (is_int8()) return largest_byte / std::max(largest, tiny);
  return length_in_shorts / std::max({length_of(rotated, shape_.inputs), largest, tiny});
}

void Linear::set_row(std::size_t row, const float* values, const Operands& operands) const {
  const std::size_t inputs = shape_.inputs;
  if (is_float()) {
    operands.row_scales[row] = 1;
    std::copy_n(values, inputs, reinterpret_cast<float*>(operands.rows) + row * inputs);
    return;
  }
  const Balance balance{bytes_.at<float>(at_.centres), bytes_.at<float>(at_.gains)};
  float* const rotated = row == 0 ? operands.first_row : operands.rotated;
  put_row(row, rotated, rotate(values, balance, inputs, rotated), operands);
  if (!is_refined()) return;
  if (row == 0) std::fill_n(operands.row_total, inputs, 0.0F);
  add_multiple(rotated, 1, inputs, operands.row_total);
}

void Linear::put_row(std::size_t row, const float* rotated, float largest,
                     const Operands& operands) const {
  const std::size_t inputs = shape_.inputs;
  const float factor = factor_for(rotated, largest);
  operands.row_scales[row] = 1 / factor;
  if (in_bytes_) {
    round_to_bytes(rotated, factor, inputs,
                   reinterpret_cast<std::uint8_t*>(operands.rows) + row * inputs);
  } else {
    round_to_shorts(rotated, factor, inputs,
                    reinterpret_cast<std::int16_t*>(operands.rows) + row * inputs);
  }
}

void Linear::multiply(const Operands& operands, bool adds, float* out) const {
  if (is_refined()) return multiply_refined(operands, adds, out);
  multiply_rows(operands, bytes_.at<float>(at_.biases), adds, out);
}

void Linear::multiply_refined(const Operands& operands, bool adds, float* out) const {
  const auto [rows, inputs, outputs] = shape_;
  // The mean row and the first, by the weights' finer bits. The mean's result is every row's bias.
  auto* const two_rows = reinterpret_cast<std::uint8_t*>(operands.rotated);
  const float total_factor = factor_for(operands.row_total, largest_in(operands.row_total, inputs));
  const float first_factor = factor_for(operands.first_row, largest_in(operands.first_row, inputs));
  round_to_bytes(operands.row_total, total_factor, inputs, two_rows);
  round_to_bytes(operands.first_row, first_factor, inputs, two_rows + inputs);
  const std::array row_scales{1 / total_factor / fine_steps / static_cast<float>(rows),
                              1 / first_factor / fine_steps};
  float* const biases = operands.corrections;
  vit::multiply(two_rows, bytes_.at<std::int8_t>(at_.fine_weights), {2, inputs, outputs},
                {row_scales.data(), bytes_.at<std::int32_t>(at_.fine_offsets),
                 bytes_.at<float>(at_.scales), bytes_.at<float>(at_.biases)},
                biases);

  // The first row's own finer bits go through the product as one more row.
  keep_remainders(operands.first_row, first_factor, inputs);
  put_row(rows, operands.first_row, 0.5F, operands);
  operands.row_scales[rows] /= first_factor;
  float* const spare = out + rows * outputs;
  std::fill_n(spare, outputs, 0.0F);
  multiply_rows(operands, biases, adds, out);
  add_multiple(spare, 1, outputs, out);
  // The first row now has the mean's biases twice, and needs its own.
  add_multiple(biases, -2, outputs, out);
  add_multiple(biases + outputs, 1, outputs, out);
}

void Linear::multiply_rows(const Operands& operands, const float* biases, bool adds,
                           float* out) const {
  const LayerShape shape = product_shape();
  const Rescaling how{operands.row_scales, bytes_.at<std::int32_t>(at_.offsets),
                      bytes_.at<float>(at_.scales), biases, adds};
  if (product_) {
    product_->multiply(operands.rows, bytes_.at<std::byte>(at_.weights), operands.scratch,
                       operands.sums);
    if (!in_bytes_) return add_biases(operands.sums, shape, how, out);
    rescale(reinterpret_cast<const std::int32_t*>(operands.sums), shape, how, out);
  } else if (is_float()) {
    vit::multiply(reinterpret_cast<const float*>(operands.rows), bytes_.at<float>(at_.weights),
                  shape, how, out);
  } else if (in_bytes_) {
    vit::multiply(reinterpret_cast<const std::uint8_t*>(operands.rows),
                  bytes_.at<std::int8_t>(at_.weights), shape, how, out);
  } else {
    vit::multiply(reinterpret_cast<const std::int16_t*>(operands.rows),
                  bytes_.at<std::int16_t>(at_.weights), shape, how, out);
  }
}

}  // namespace coverset::vit
