#include "engine/core/instruction_set.hpp"

#include "engine/core/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/core/instruction_set.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sincline::detail::HWY_NAMESPACE {

const char* target_name() {
    return HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3 ? "AVX-512" : hwy::TargetName(HWY_TARGET);
}

}  // namespace sincline::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sincline::detail {

HWY_EXPORT(target_name);

const char* cpu_instruction_set() noexcept {
    return HWY_DYNAMIC_DISPATCH(target_name)();
}

}  // namespace sincline::detail
#endif
