#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "coverset/uploads.h"
#include "request_rows.h"

namespace coverset::serve {

/// Reads rows from .npy files as they arrive: a whole body, or the parts of a form. An array of the
/// wrong shape is refused with its header. Throws a Refusal that names the array and the cause.
class ArrayBody {
 public:
  /// Whether a body that is no form is an array. No JSON starts as an array does.
  static bool is_meant_by(std::string_view content_type, std::string_view first_bytes);

  explicit ArrayBody(const Summary& summary) : rows_(summary) {}

  bool takes(std::string_view key);
  /// Starts the array of a key that it `takes`.
  void start(const std::string& key);
  void add(std::string_view bytes);
  bool empty() const { return keys_.empty(); }
  /// What the rows take so far, or the bytes that were read if those are more.
  std::size_t memory() const { return memory_ + (array_ ? array_->memory() : 0); }
  Dataset finish();

 private:
  void check_shape(const std::vector<std::size_t>& shape) const;
  void end_array();

  RequestRows rows_;
  std::set<std::string> keys_;
  std::string key_;
  std::optional<UploadedArray> array_;
  Matrix<float> values_;
  std::size_t memory_ = 0;  // Of the arrays that have ended.
};

}  // namespace coverset::serve
