// Without oneDNN, coverset's own products do all of the work.
#include "encoders/vit/onednn.h"

#include "absent/absent.h"

namespace coverset::vit {
namespace {

[[noreturn]] void lacks_onednn() { lacks("these cached encoder weights", "oneDNN"); }

}  // namespace

bool has_onednn() { return false; }
bool has_byte_products() { return false; }
bool has_amx() { return false; }
std::string onednn_signature() { return "none"; }

OnednnProduct::OnednnProduct(LayerShape, bool) { lacks_onednn(); }
std::size_t OnednnProduct::packed_bytes() const { lacks_onednn(); }
std::size_t OnednnProduct::scratch_bytes() const { lacks_onednn(); }
void OnednnProduct::pack(const void*, void*) const { lacks_onednn(); }
void OnednnProduct::multiply(const void*, const void*, void*, void*) const { lacks_onednn(); }

}  // namespace coverset::vit
