#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "encoders/vit/architecture.h"

namespace coverset::vit {

/// Whether this build has it.
bool has_onednn();
/// Whether oneDNN multiplies bytes without saturating, which on x86 takes VNNI.
bool has_byte_products();
bool has_amx();

/// All that decides how oneDNN packs weights: its version, and the instructions that it may use.
std::string onednn_signature();

/// A product of one shape, which runs on the calling thread. Any number of threads may share it.
class OnednnProduct {
 public:
  virtual ~OnednnProduct() = default;

  virtual std::size_t packed_bytes() const = 0;
  virtual std::size_t scratch_bytes() const = 0;

  /// `weights` is outputs x inputs.
  virtual void pack(const void* weights, void* packed) const = 0;
  virtual void multiply(const void* rows, const void* packed, void* scratch, void* sums) const = 0;
};

/// Of floats, or of unsigned by signed bytes with sums of 32 bits.
std::shared_ptr<const OnednnProduct> plan_onednn_product(LayerShape shape, bool in_bytes);

}  // namespace coverset::vit
