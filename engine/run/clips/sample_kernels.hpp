// SIMD loops between stored samples and plain float or double.
#pragma once

#include <sincline/audio_view.hpp>

#include <cstddef>

namespace sincline::detail {

template <class T>
struct SampleKernels {
    /// Quick conversions of the common layouts. They return false, and do nothing, for others.
    bool (*decode)(const void* in, SampleType type, std::ptrdiff_t stride, T* out, Frames count);
    bool (*encode)(const T* in, void* out, SampleType type, std::ptrdiff_t stride, Frames count);
};

/// [any] For the best instruction set that this CPU has.
template <class T>
[[nodiscard]] const SampleKernels<T>& sample_kernels() noexcept;

}  // namespace sincline::detail
