// The kernels' tasks as the host sees them, and the numbers that both sides go by.
#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/core/ratio.hpp"
#include "engine/run/clips/clip_job.hpp"
#include "gpu/opencl/driver/memory.hpp"

namespace sincline::detail::opencl {

using i32 = std::int32_t;
using i64 = std::int64_t;
using u8 = std::uint8_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;

#include "gpu/opencl/driver/tasks.h"

/// The same task, summed in runs.
struct LongProductTask : ProductTask {};

/// What one work group takes, whatever its size.
inline constexpr int tile_items = 256, moved_frames = 1024, spread_texels = 2048;
inline constexpr int piece_bits = 40, cubic_bits = 44;
/// The table of turns has so many for half a circle.
inline constexpr int turns = 16'384;

/// The kernels of a family share a program and a measurement.
enum class Family : std::uint8_t { move, filter, clips, convolve, amp };

struct KernelInfo {
    const char* name;
    Family family;
    std::size_t task_bytes;
};

template <class Task>
inline constexpr int kernel_of = -1;

// clang-format off
#define SINCLINE_OPENCL_KERNELS(KERNEL)        \
    KERNEL(0, move, move, MoveTask)            \
    KERNEL(1, filter, filter, FilterTask)      \
    KERNEL(2, spread, clips, SpreadTask)       \
    KERNEL(3, product, clips, ProductTask)     \
    KERNEL(4, interpolate, clips, InterpolateTask) \
    KERNEL(5, forward, convolve, ForwardTask)  \
    KERNEL(6, inverse, convolve, InverseTask)  \
    KERNEL(7, multiply, convolve, MultiplyTask) \
    KERNEL(8, output, convolve, OutputTask)    \
    KERNEL(9, sum_spectra, convolve, SumTask)  \
    KERNEL(10, flag, convolve, FlagTask)       \
    KERNEL(11, amp, amp, AmpTask)              \
    KERNEL(12, long_product, clips, LongProductTask)
#define SINCLINE_NUMBER(number, name, family, Task) template <> inline constexpr int kernel_of<Task> = number;
#define SINCLINE_DESCRIBE(number, name, family, Task) {#name, Family::family, sizeof(Task)},
SINCLINE_OPENCL_KERNELS(SINCLINE_NUMBER)
inline constexpr KernelInfo kernel_list[] = {SINCLINE_OPENCL_KERNELS(SINCLINE_DESCRIBE)};
// clang-format on

/// A kernel's memory, under the names that it has there.
struct Bindings {
    const Block *a = nullptr, *b = nullptr;
    const Block *w = nullptr, *x = nullptr, *y = nullptr, *z = nullptr;

    friend auto operator<=>(const Bindings&, const Bindings&) = default;
};

[[nodiscard]] constexpr Span span_of(FrameRange range) noexcept {
    return {range.begin, range.end};
}

/// Audio, and the memory that it lies in.
struct Located {
    Audio audio{};
    const Block* block = nullptr;
};

/// A ring on the device is packed into texels. One that stands in for the host's is not.
[[nodiscard]] Located locate(const Ring& ring);

/// Throws ConfigError if it reaches outside its buffer.
[[nodiscard]] Located locate(const ClipSpan& span, std::int64_t rows);

}  // namespace sincline::detail::opencl
