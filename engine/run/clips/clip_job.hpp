// One clip's share of a batch, checked and ready for any back end. Plain data.
#pragma once

#include <sincline/resample_spec.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "engine/core/fraction.hpp"

namespace sincline::detail {

[[nodiscard]] constexpr FrameRange shifted(FrameRange range, Frames by) noexcept {
    return {range.begin + by, range.end + by};
}

[[nodiscard]] constexpr bool covers(FrameRange whole, FrameRange part) noexcept {
    return whole.begin <= part.begin && part.end <= whole.end;
}

/// The frames of `range` that lie within `bounds`. If none do, it is empty, and still in `range`.
[[nodiscard]] constexpr FrameRange overlap_of(FrameRange range, FrameRange bounds) noexcept {
    const Frames begin = std::clamp(bounds.begin, range.begin, range.end);
    return {begin, std::clamp(bounds.end, begin, range.end)};
}

/// The same, but if none do, the one frame of `bounds` that is nearest. `bounds` is not empty.
[[nodiscard]] constexpr FrameRange nearest(FrameRange range, FrameRange bounds) noexcept {
    const Frames begin = std::clamp(range.begin, bounds.begin, bounds.end - 1);
    return {begin, std::clamp(range.end, begin + 1, bounds.end)};
}

/// The least range that holds both. One that is empty counts for nothing.
[[nodiscard]] constexpr FrameRange hull(FrameRange a, FrameRange b) noexcept {
    if (a.size() <= 0 || b.size() <= 0) return a.size() <= 0 ? b : a;
    return {std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

/// Some of a job's rows or instances, and some of its output.
struct ClipPart {
    std::int64_t first = 0, instances = 1;
    FrameRange output{};
};

/// Frame f of row r is sample `r * row_stride + (f - frames.begin) * frame_stride` from `data`.
/// Positions count from the start of the whole clip.
struct ClipSpan {
    void* data = nullptr;
    FrameRange frames;
    std::ptrdiff_t row_stride = 0;
    std::ptrdiff_t frame_stride = 1;
    SampleType type = SampleType::float32;

    template <class Stored>
    [[nodiscard]] constexpr Stored* at(std::int64_t row, Frames frame) const noexcept {
        return static_cast<Stored*>(data) +
               (row * row_stride + (frame - frames.begin) * frame_stride);
    }

    /// The same memory, from another row on and over fewer frames.
    [[nodiscard]] ClipSpan part(std::int64_t row, FrameRange range) const noexcept {
        ClipSpan result = *this;
        const auto offset = row * row_stride + (range.begin - frames.begin) * frame_stride;
        result.data = static_cast<std::byte*>(data) +
                      offset * static_cast<std::ptrdiff_t>(sample_bytes(type));
        result.frames = range;
        return result;
    }
};

struct ClipFilter {
    Quality quality = Quality::high;
    Phase phase = Phase::linear;

    friend constexpr bool operator==(ClipFilter, ClipFilter) = default;
};

/// An output's bits depend on its position, its row's input, `ratio`, `clip_frames` and the filter,
/// and on nothing else. So a job can be cut by rows and by frames, for threads, ranges or memory.
struct ClipJob {
    ClipSpan in;   ///< Only read. It is silent outside its frames.
    ClipSpan out;  ///< All of its frames are written. There is at least one.
    std::int64_t rows = 1;
    /// More than 1: the only row is the mean of this many rows of input.
    std::int64_t mixed_rows = 1;
    /// At 1/1 nothing is filtered: samples are converted by way of double.
    Fraction ratio;
    /// The clip's whole input lies from frame 0 to this, or else it is max_clip_frames. A back end
    /// may fit its method to a short clip.
    Frames clip_frames = max_clip_frames;
};

}  // namespace sincline::detail
