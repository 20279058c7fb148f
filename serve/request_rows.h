#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "coverset/summary.h"

namespace coverset::serve {

/// The rows of a request, and what they must be like in any form of body. It throws a Refusal.
class RequestRows {
 public:
  explicit RequestRows(const Summary& summary);

  /// The key of the values, which may also be "features".
  std::string_view values_key() const;
  bool is_values_key(std::string_view key) const;
  /// Null unless the key is "ids", "groups" or "sources".
  std::vector<std::string>* names(std::string_view key);

  static constexpr auto name_keys = std::to_array<std::string_view>({"ids", "groups", "sources"});

  static void check_count(std::size_t rows);
  /// It refuses only what is too wide, and leaves the rest to the predictor.
  void check_width(std::size_t width) const;
  Dataset finish(Matrix<float> values);

 private:
  Content content_;
  std::size_t needed_;
  std::size_t widest_ = needed_;
  Rows rows_;
};

}  // namespace coverset::serve
