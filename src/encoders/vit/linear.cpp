#include "encoders/vit/linear.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/fail.h"
#include "encoders/vit/product.h"
#include "encoders/vit/rows.h"

namespace coverset::vit {
namespace {

constexpr std::size_t most_extra_rows = 3;
constexpr std::size_t line_bytes = 64;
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

Operands::Operands(std::size_t most_rows, std::size_t widest, std::size_t scratch_bytes) {
  const std::size_t rows = most_rows + most_extra_rows;
  const std::size_t row_bytes = widest * sizeof(float);
  const std::size_t scale_bytes = padded(rows * sizeof(float));
  Buffer buffer((2 * rows + most_extra_rows + 3) * row_bytes + scale_bytes + scratch_bytes);
  std::size_t used = 0;
  const auto take = [&]<class T>(T*& part, std::size_t bytes) {
    part = buffer.at<T>(std::exchange(used, used + bytes));
  };
  take(rows_, rows * row_bytes);
  take(sums, rows * row_bytes);
  take(corrections_, most_extra_rows * row_bytes);
  take(rotated_, row_bytes);
  take(zeros_, row_bytes);
  take(fine_rows_, row_bytes);
  take(row_scales_, scale_bytes);
  take(scratch, scratch_bytes);
  memory_ = buffer.bytes();
}

Linear::Linear(LayerShape shape, Numbers numbers)
    : shape_(shape),
      numbers_(numbers),
      in_bytes_(is_int8() &&
                (has_byte_products() || (!has_onednn() && multiplies_bytes_quickly()))) {
  if ((numbers == Numbers::float32 && has_onednn()) || (in_bytes_ && onednn_takes_bytes()))
    product_ = plan_onednn_product(
        LayerShape{shape.rows + extra_rows(), shape.inputs, shape.outputs}, in_bytes_);
  const auto take = [&](std::size_t bytes) { return std::exchange(at_.end, at_.end + bytes); };
  for (std::size_t* start : {&at_.centres, &at_.gains}) *start = take(shape.inputs * sizeof(float));
  for (std::size_t* start : {&at_.offsets, &at_.scales, &at_.biases, &at_.fine_offsets})
    *start = take(shape.outputs * sizeof(float));
  at_.fine_weights = take(is_centred() ? shape.inputs * shape.outputs : 0);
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

float Linear::factor_for(const float* rotated, float largest) const {
  if (is_int8()) return largest_byte / std::max(largest, tiny);
  return length_in_shorts / std::max({length_of(rotated, shape_.inputs), largest, tiny});
}

float Linear::put_row(std::size_t row, const float* values, const float* centres,
                      const Operands& operands) const {
  float* const rotated = operands.rotated_;
  const float factor = factor_for(
      rotated, rotate(values, {centres, bytes_.at<float>(at_.gains)}, shape_.inputs, rotated));
  round_rotated(row, factor, operands);
  return factor;
}

void Linear::round_rotated(std::size_t row, float factor, const Operands& operands) const {
  const std::size_t inputs = shape_.inputs;
  operands.row_scales_[row] = 1 / factor;
  if (in_bytes_) {
    round_to_bytes(operands.rotated_, factor, inputs,
                   reinterpret_cast<std::uint8_t*>(operands.rows_) + row * inputs);
  } else {
    round_to_shorts(operands.rotated_, factor, inputs,
                    reinterpret_cast<std::int16_t*>(operands.rows_) + row * inputs);
  }
}

void Linear::put_finer_bits(std::size_t row, std::size_t fine_row, float factor,
                            const Operands& operands) const {
  const std::size_t inputs = shape_.inputs;
  round_to_bytes(operands.rotated_, factor, inputs, operands.fine_rows_ + fine_row * inputs);
  keep_remainders(operands.rotated_, factor, inputs);
  round_rotated(row, fine_steps, operands);
  operands.row_scales_[row] /= factor;
}

void Linear::fetch_first_columns(std::size_t row) const {
  const std::size_t panel = widest_panel * shape_.inputs;
  for (const auto& [start, end] :
       {std::pair(at_.offsets, std::min(at_.fine_weights + panel, at_.weights)),
        {at_.weights, at_.weights + panel}}) {
    const std::size_t share = padded((end - start) / shape_.rows, line_bytes);
    for (std::size_t at = start + row * share; at < std::min(start + (row + 1) * share, end);
         at += line_bytes)
      __builtin_prefetch(bytes_.at<std::byte>(at), 0, 2);
  }
}

void Linear::multiply(const Inputs& inputs, const Operands& operands, bool adds, float* out) const {
  const std::size_t rows = shape_.rows;
  const float* centres = bytes_.at<float>(at_.centres);
  if (is_centred()) {
    const float factor = put_row(rows, inputs.mean, centres, operands);
    put_finer_bits(rows + extra_rows() - 1, 0, factor, operands);
    centres = inputs.mean;
  }
  for (std::size_t row = 0; row < rows; ++row) {
    if (is_int8() && !product_) fetch_first_columns(row);
    const float* const values = inputs.rows + row * inputs.stride;
    if (is_float()) {
      operands.row_scales_[row] = 1;
      std::copy_n(values, shape_.inputs,
                  reinterpret_cast<float*>(operands.rows_) + row * shape_.inputs);
    } else if (const float factor = put_row(row, values, centres, operands);
               row == 0 && is_refined()) {
      put_finer_bits(rows + 1, 1, factor, operands);
    }
  }
  if (product_)
    product_->multiply(operands.rows_, bytes_.at<std::byte>(at_.weights), operands.scratch,
                       operands.sums);
  if (is_centred()) return multiply_centred(operands, adds, out);
  multiply_part({0, rows, 0, shape_.outputs}, operands, bytes_.at<float>(at_.biases), adds, out);
}

void Linear::multiply_centred(const Operands& operands, bool adds, float* out) const {
  const auto [rows, inputs, outputs] = shape_;
  const std::size_t extras = extra_rows();
  // A fine row has the scale of its remainder's row.
  const std::array fine_scales{operands.row_scales_[rows + extras - 1],
                               operands.row_scales_[rows + 1]};
  // The mean's result is every token's bias.
  float* const biases = operands.corrections_;
  // A few columns at a time, whose two sets of weights come from memory during the product before.
  const std::size_t step = product_ ? outputs : widest_panel;
  for (std::size_t column = 0; column < outputs; column += step) {
    multiply_part({rows, extras, column, step}, operands, operands.zeros_, false, biases);
    vit::multiply(operands.fine_rows_, bytes_.at<std::int8_t>(at_.fine_weights) + column * inputs,
                  {extras - 1, inputs, step},
                  {.row_scales = fine_scales.data(),
                   .offsets = bytes_.at<std::int32_t>(at_.fine_offsets) + column,
                   .scales = bytes_.at<float>(at_.scales) + column,
                   .biases = operands.zeros_,
                   .stride = outputs,
                   .adds = true},
                  biases + column);
    add_multiple(biases + (extras - 1) * outputs + column, 1, step, biases + column);
    add_multiple(bytes_.at<float>(at_.biases) + column, 1, step, biases + column);
    multiply_part({0, rows, column, step}, operands, biases, adds, out);
  }
  if (is_refined()) add_multiple(biases + outputs, 1, outputs, out);
}

void Linear::multiply_part(Part part, const Operands& operands, const float* biases, bool adds,
                           float* out) const {
  const auto [row, rows, column, columns] = part;
  const std::size_t inputs = shape_.inputs;
  const LayerShape shape{rows, inputs, columns};
  const Rescaling how{
      .row_scales = operands.row_scales_ + row,
      .offsets = bytes_.at<std::int32_t>(at_.offsets) + column,
      .scales = bytes_.at<float>(at_.scales) + column,
      .biases = biases + column,
      .stride = shape_.outputs,
      .adds = adds,
      .needed_next = is_centred() && column + columns < shape_.outputs
                         ? bytes_.at<std::int8_t>(at_.fine_weights) + (column + columns) * inputs
                         : nullptr};
  const auto by_panels = [&]<class Left, class Right>(Left /*type*/, Right /*type*/) {
    vit::multiply(reinterpret_cast<const Left*>(operands.rows_) + row * inputs,
                  bytes_.at<Right>(at_.weights) + column * inputs, shape, how, out + column);
  };
  if (product_) {
    const float* const sums = operands.sums + row * columns;
    if (!in_bytes_) return add_biases(sums, shape, how, out);
    rescale(reinterpret_cast<const std::int32_t*>(sums), shape, how, out);
  } else if (is_float()) {
    by_panels(float{}, float{});
  } else if (in_bytes_) {
    by_panels(std::uint8_t{}, std::int8_t{});
  } else {
    by_panels(std::int16_t{}, std::int16_t{});
  }
}

}  // namespace coverset::vit
