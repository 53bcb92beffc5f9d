// Audio in a ring or in a clip, so that one kernel serves live chains and batches. Plain data.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "engine/core/ring.hpp"

namespace sincline::detail {

struct Rows {
    void* data = nullptr;
    std::ptrdiff_t row_stride = 0;
    std::ptrdiff_t frame_stride = 1;
    Frames origin = 0;
    Frames mask = -1;
    SampleType type = SampleType::float32;

    [[nodiscard]] static constexpr Rows of(const Ring& ring) noexcept {
        return {ring.data, ring.stride, 1, 0, ring.mask, ring.type};
    }

    /// Of a ClipSpan.
    template <class Span>
    [[nodiscard]] static constexpr Rows of(const Span& span) noexcept {
        return {span.data, span.row_stride, span.frame_stride, span.frames.begin, -1, span.type};
    }

    /// The end of those of the frames that follow the first without wrapping round.
    [[nodiscard]] constexpr Frames run_end(FrameRange frames) const noexcept {
        if (mask < 0) return frames.end;
        return std::min(frames.end, frames.begin + mask + 1 - ((frames.begin - origin) & mask));
    }

    [[nodiscard]] constexpr std::ptrdiff_t index(std::int64_t row, Frames frame) const noexcept {
        return row * row_stride + ((frame - origin) & mask) * frame_stride;
    }

    template <class Stored>
    [[nodiscard]] constexpr Stored& at(std::int64_t row, Frames frame) const noexcept {
        return static_cast<Stored*>(data)[index(row, frame)];
    }

    /// Of floats that are silent outside `range`.
    [[nodiscard]] constexpr float heard(std::int64_t row, Frames frame,
                                        FrameRange range) const noexcept {
        return frame >= range.begin && frame < range.end ? at<float>(row, frame) : 0;
    }

    /// To floats or doubles.
    constexpr void store(std::int64_t row, Frames frame, float sample) const noexcept {
        if (type == SampleType::float32) {
            at<float>(row, frame) = sample;
        } else {
            at<double>(row, frame) = sample;
        }
    }

    /// Moves on by so many rows.
    constexpr void skip(std::int64_t count) noexcept {
        const auto bytes = static_cast<std::ptrdiff_t>(sample_bytes(type));
        if (data != nullptr) data = static_cast<std::byte*>(data) + count * row_stride * bytes;
    }
};

}  // namespace sincline::detail
