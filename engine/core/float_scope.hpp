// Gives our arithmetic a known floating-point state, and gives the caller's back.
#pragma once

#include <cstdint>

#if defined(__x86_64__) || defined(_M_X64)
#include <xmmintrin.h>
#elif !defined(__aarch64__)
#include <cfenv>
#endif

namespace sincline::detail {

#if defined(__x86_64__) && defined(__MINGW32__)
/// MinGW's mathematics runs on the x87 unit, which has a state of its own.
class X87Scope {
public:
    X87Scope() noexcept {
        asm volatile("fnstcw %0\n fnstsw %1" : "=m"(modes_), "=m"(flags_)::"memory");
        if (modes_ != usual) asm volatile("fldcw %0" ::"m"(usual) : "memory");
    }
    ~X87Scope() {
        std::uint16_t flags = 0;
        asm volatile("fnstsw %0" : "=m"(flags)::"memory");
        if (modes_ == usual && (flags & raised) == (flags_ & raised)) return;
        // Only this slow way can set the flags.
        std::uint16_t state[14];
        asm volatile("fnstenv %0" : "=m"(state)::"memory");
        state[0] = modes_;
        state[2] = (state[2] & ~raised) | (flags_ & raised);
        asm volatile("fldenv %0" ::"m"(state) : "memory");
    }
    X87Scope(const X87Scope&) = delete;
    X87Scope& operator=(const X87Scope&) = delete;

private:
    static constexpr std::uint16_t usual = 0x37F, raised = 0xFF;

    std::uint16_t modes_ = 0, flags_ = 0;
};
#endif

/// Inside: round to nearest, no traps, denormals flushed. After: the caller's modes and flags.
class FloatScope {
public:
    FloatScope(const FloatScope&) = delete;
    FloatScope& operator=(const FloatScope&) = delete;

#if defined(__x86_64__) || defined(_M_X64)
    FloatScope() noexcept : saved_{_mm_getcsr()} {
        constexpr unsigned flush_and_mask_all = 0x9FC0;
        _mm_setcsr(flush_and_mask_all);
    }
    ~FloatScope() { _mm_setcsr(saved_); }

private:
#ifdef __MINGW32__
    X87Scope x87_;
#endif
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
