// Without oneDNN, coverset's own products do all of the work.
#include "encoders/vit/onednn.h"

#include "encoders/onednn/entries.h"

namespace coverset::vit {

bool has_onednn() {
  static const bool built = is_built(parts::onednn);
  return built;
}

bool has_byte_products() { return has_onednn() && load<OnednnEntries>().has_byte_products(); }

bool has_amx() { return has_onednn() && load<OnednnEntries>().has_amx(); }

std::string onednn_signature() { return has_onednn() ? load<OnednnEntries>().signature() : "none"; }

std::shared_ptr<const OnednnProduct> plan_onednn_product(LayerShape shape, bool in_bytes) {
  return load<OnednnEntries>().plan_product(shape, in_bytes);
}

}  // namespace coverset::vit
