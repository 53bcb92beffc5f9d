// Products of spectra in SIMD. No result depends on where a run begins or ends.
#pragma once

#include "engine/fft/fft.hpp"

namespace sincline::detail {

template <class T>
struct SpectrumKernels {
    /// `gains.im` may be null. The second adds to `out`.
    void (*multiply)(Split<const T> in, Split<const T> gains, Split<T> out, int count);
    void (*multiply_add)(Split<const T> in, Split<const T> gains, Split<T> out, int count);
};

/// [any] For the best instruction set that this CPU has.
template <class T>
[[nodiscard]] const SpectrumKernels<T>& spectrum_kernels() noexcept;

}  // namespace sincline::detail
