// The SIMD loop of a clip's direct convolution.
#pragma once

namespace sincline::detail {

/// The kernel takes a multiple of so many frames.
inline constexpr int direct_pass_frames = 128;

/// Sets out[f] to the sum of taps[k] * in[f - k], or adds that to it. The order of the sum depends
/// on `count` alone.
template <class T>
using DirectKernel = void (*)(const T* taps, int count, const T* in, T* out, int frames, bool adds);

/// [any] For the best instruction set that this CPU has.
template <class T>
[[nodiscard]] DirectKernel<T> direct_kernel() noexcept;

/// [any] The floats in one of its vectors, up to 16.
[[nodiscard]] int direct_kernel_lanes() noexcept;

}  // namespace sincline::detail
