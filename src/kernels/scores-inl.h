// The table of the scores' kernels.
#if defined(COVERSET_KERNELS_SCORES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COVERSET_KERNELS_SCORES_INL_H
#undef COVERSET_KERNELS_SCORES_INL_H
#else
#define COVERSET_KERNELS_SCORES_INL_H
#endif

#include <type_traits>

#include "kernels/aps-inl.h"
#include "kernels/lac-inl.h"
#include "kernels/order-inl.h"
#include "kernels/ordinal-inl.h"

HWY_BEFORE_NAMESPACE();
namespace coverset::kernels::HWY_NAMESPACE {

/// Calls `run` with the std::type_identity of the family's kernel. Each solver sweeps LAC in a way
/// of its own.
template <class Run>
HWY_INLINE void with_score(Sweep::Family family, const Run& run) {
  switch (family) {
    case Sweep::Family::lac:
      return;
    case Sweep::Family::aps:
      return run(std::type_identity<ApsByOdds>{});
    case Sweep::Family::saps:
      return run(std::type_identity<ByOrder<SapsForm>>{});
    case Sweep::Family::top_k:
      return run(std::type_identity<ByOrder<TopKForm>>{});
    case Sweep::Family::margin:
      return run(std::type_identity<ByOrder<MarginForm>>{});
    case Sweep::Family::ordinal:
      return run(std::type_identity<OrdinalByOdds>{});
  }
}

/// The same, and for LAC with its plain kernel.
template <class Run>
HWY_INLINE void with_any_score(Sweep::Family family, const Run& run) {
  if (family == Sweep::Family::lac) return run(std::type_identity<LacByOdds>{});
  with_score(family, run);
}

}  // namespace coverset::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
