#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "coverset/summary.h"

namespace coverset::serve {

/// Reads the rows of a JSON body as it arrives, so that it costs no more memory than they do.
/// Throws a Refusal that names the key, the row and the cause.
class FeatureBody {
 public:
  /// Rows that are too wide for that predictor are refused with the part that ends the first.
  /// It gathers `least_part` bytes at a time, since Boost is slower in a list that came in parts.
  explicit FeatureBody(const Summary& summary, std::size_t least_part = 32'768);
  ~FeatureBody();

  void add(std::string_view bytes);
  /// What the rows take so far, or the bytes that were read if those are more.
  std::size_t memory() const;
  Dataset finish();

 private:
  struct Parser;
  void parse(std::string_view bytes, bool more);

  std::size_t least_part_;
  std::unique_ptr<Parser> parser_;
  std::string held_back_;  ///< Too little, or what may be the start of a number.
  std::size_t read_ = 0;
  std::size_t mark_bytes_ = 0;
};

}  // namespace coverset::serve
