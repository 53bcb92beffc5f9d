// Gives our arithmetic a known floating-point state, and gives the caller's back.
#pragma once

#include <cstdint>

#if defined(__x86_64__)
#include <xmmintrin.h>
#elif !defined(__aarch64__)
#include <cfenv>
#endif

namespace sincline::detail {

/// Inside: round to nearest, no traps, denormals flushed. After: the caller's modes and flags.
class FloatScope {
public:
    FloatScope(const FloatScope&) = delete;
    FloatScope& operator=(const FloatScope&) = delete;

#if defined(__x86_64__)
    FloatScope() noexcept : saved_{_mm_getcsr()} {
        constexpr unsigned flush_and_mask_all = 0x9FC0;
        _mm_setcsr(flush_and_mask_all);
    }
    ~FloatScope() { _mm_setcsr(saved_); }

private:
    unsigned saved_;
#elif defined(__aarch64__)
    FloatScope() noexcept {
        constexpr std::uint64_t flush = 1U << 24U;
        asm volatile("mrs %0, fpcr\n mrs %1, fpsr" : "=r"(modes_), "=r"(flags_)::"memory");
        asm volatile("msr fpcr, %0" ::"r"(flush) : "memory");
    }
    ~FloatScope() {
        asm volatile("msr fpcr, %0\n msr fpsr, %1" ::"r"(modes_), "r"(flags_) : "memory");
    }

private:
    std::uint64_t modes_ = 0;
    std::uint64_t flags_ = 0;
#else
    FloatScope() noexcept {
        std::feholdexcept(&saved_);
        std::fesetround(FE_TONEAREST);
    }
    ~FloatScope() { std::fesetenv(&saved_); }

private:
    std::fenv_t saved_{};
#endif
};

}  // namespace sincline::detail
