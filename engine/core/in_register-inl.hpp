// For SIMD kernels that use each load several times.
#if defined(SINCLINE_IN_REGISTER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SINCLINE_IN_REGISTER_INL
#undef SINCLINE_IN_REGISTER_INL
#else
#define SINCLINE_IN_REGISTER_INL
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sincline::detail::HWY_NAMESPACE {

/// Stops the compiler from folding a load into each of its uses, which would repeat it.
template <class V>
HWY_INLINE V in_register(V vector) {
#if HWY_ARCH_X86 && !HWY_COMPILER_MSVC && HWY_TARGET <= HWY_AVX2
    asm("" : "+v"(vector.raw));
#endif
    return vector;
}

}  // namespace sincline::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
