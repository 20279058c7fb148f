#pragma once

#include "base/parts.h"
#include "encoders/vit/onednn.h"

namespace coverset::vit {

/// See encoders/vit/onednn.h, which also answers for a build without oneDNN.
struct OnednnEntries {
  static constexpr Entrance entrance{parts::onednn, "coverset_onednn"};
  decltype(&vit::has_byte_products) has_byte_products;
  decltype(&vit::has_amx) has_amx;
  decltype(&onednn_signature) signature;
  decltype(&plan_onednn_product) plan_product;
};

}  // namespace coverset::vit
