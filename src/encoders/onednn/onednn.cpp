#include <fmt/format.h>
#include <oneapi/dnnl/dnnl_threadpool.h>

#include <oneapi/dnnl/dnnl.hpp>

#include "encoders/onednn/entries.h"

// Given no pool, this build starts no thread, so there is none to fight oneTBB or to hang a fork.
static_assert(DNNL_CPU_RUNTIME == DNNL_RUNTIME_THREADPOOL,
              "coverset needs oneDNN's threadpool build");

namespace coverset::vit {
namespace {

using Type = dnnl::memory::data_type;
using Order = dnnl::memory::format_tag;

/// Also has oneDNN plan for one thread, which is a setting of each calling thread.
const dnnl::engine& engine() {
  dnnl_threadpool_interop_set_max_concurrency(1);
  static const dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
  return cpu;
}

dnnl::memory::desc matrix(std::size_t rows, std::size_t columns, Type type, Order order) {
  return {{static_cast<dnnl_dim_t>(rows), static_cast<dnnl_dim_t>(columns)}, type, order};
}

dnnl::memory memory_at(const dnnl::memory::desc& layout, const void* data) {
  return {layout, engine(), const_cast<void*>(data)};
}

bool may_use(dnnl_cpu_isa_t wanted) { return (dnnl_get_effective_cpu_isa() & wanted) == wanted; }

bool may_use_vnni() {
  return may_use(dnnl_cpu_isa_avx512_core_vnni) || may_use(dnnl_cpu_isa_avx2_vnni);
}

bool may_use_amx() { return may_use(dnnl_cpu_isa_avx512_core_amx); }

std::string signature() {
  const dnnl::version_t& version = *dnnl::version();
  return fmt::format("{}.{}.{} {} {:x}", version.major, version.minor, version.patch, version.hash,
                     static_cast<unsigned>(dnnl_get_effective_cpu_isa()));
}

dnnl::matmul::primitive_desc plan_for(LayerShape shape, bool in_bytes) {
  dnnl::primitive_attr options;
  options.set_scratchpad_mode(dnnl::scratchpad_mode::user);  // Or threads could not share it.
  options.set_fpmath_mode(dnnl::fpmath_mode::strict);
  return {engine(), matrix(shape.rows, shape.inputs, in_bytes ? Type::u8 : Type::f32, Order::ab),
          matrix(shape.inputs, shape.outputs, in_bytes ? Type::s8 : Type::f32, Order::any),
          matrix(shape.rows, shape.outputs, in_bytes ? Type::s32 : Type::f32, Order::ab), options};
}

class PlannedProduct final : public OnednnProduct {
 public:
  PlannedProduct(LayerShape shape, bool in_bytes)
      : plan_(plan_for(shape, in_bytes)),
        plain_weights_(
            matrix(shape.inputs, shape.outputs, plan_.weights_desc().get_data_type(), Order::ba)),
        product_(plan_) {}

  std::size_t packed_bytes() const override { return plan_.weights_desc().get_size(); }
  std::size_t scratch_bytes() const override { return plan_.scratchpad_desc().get_size(); }

  void pack(const void* weights, void* packed) const override {
    dnnl::memory from = memory_at(plain_weights_, weights);
    dnnl::memory to = memory_at(plan_.weights_desc(), packed);
    dnnl::reorder(from, to).execute(dnnl::stream(engine()), from, to);
  }

  void multiply(const void* rows, const void* packed, void* scratch, void* sums) const override {
    product_.execute(dnnl::stream(engine()),
                     {{DNNL_ARG_SRC, memory_at(plan_.src_desc(), rows)},
                      {DNNL_ARG_WEIGHTS, memory_at(plan_.weights_desc(), packed)},
                      {DNNL_ARG_SCRATCHPAD, memory_at(plan_.scratchpad_desc(), scratch)},
                      {DNNL_ARG_DST, memory_at(plan_.dst_desc(), sums)}});
  }

 private:
  dnnl::matmul::primitive_desc plan_;
  dnnl::memory::desc plain_weights_;
  dnnl::matmul product_;
};

std::shared_ptr<const OnednnProduct> plan_product(LayerShape shape, bool in_bytes) {
  return std::make_shared<PlannedProduct>(shape, in_bytes);
}

}  // namespace

extern "C" const OnednnEntries coverset_onednn{may_use_vnni, may_use_amx, signature, plan_product};

}  // namespace coverset::vit
