// The parts of tasks as the host sees them, and where their audio lies.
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

/// What one work group takes, whatever its size.
inline constexpr int tile_items = 256;

/// A kernel's memory, under the names that it has there.
struct Bindings {
    const DeviceBuffer *a = nullptr, *b = nullptr;
    const DeviceBuffer *w = nullptr, *x = nullptr, *y = nullptr, *z = nullptr;

    friend auto operator<=>(const Bindings&, const Bindings&) = default;
};

[[nodiscard]] constexpr Span span_of(FrameRange range) noexcept {
    return {range.begin, range.end};
}

/// Audio, and the memory that it lies in.
struct Located {
    Audio audio{};
    const DeviceBuffer* buffer = nullptr;
};

/// A ring on the device is packed into texels. One that stands in for the host's is not.
[[nodiscard]] Located locate(const Ring& ring);

/// Throws ConfigError if it reaches outside its buffer.
[[nodiscard]] Located locate(const ClipSpan& span, std::int64_t rows);

}  // namespace sincline::detail::opencl
