// SIMD loops between stored samples and plain float or double.
#pragma once

#include <sincline/audio_view.hpp>

#include <cstddef>
#include <cstdint>

#include "engine/run/clips/clip_job.hpp"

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

/// [any] As copy_rows(), from interleaved rows to planar ones or back. It returns false, and does
/// nothing, for other layouts and for too few rows or frames.
[[nodiscard]] bool transpose_rows(const ClipSpan& from, const ClipSpan& to,
                                  std::int64_t rows) noexcept;

}  // namespace sincline::detail
