// How a ratio is cut into stages, and a clip into blocks. It needs no table and no allocation.
//
//     input ─► decimator ─► FFT ─► filter ─► inverse FFT of another size ─► interpolator ─► output
//
// Common ratios need only the middle. For others the inverse gives at least twice the lower rate,
// and an interpolator reads between its frames. A decimator keeps the FFT small at large ratios.
// Both may be very short, because the filter undoes their droop.
#pragma once

#include <cstdint>
#include <optional>

#include "engine/run/clips/clip_job.hpp"

namespace sincline::detail {

/// The length of the decimator and of the interpolator, in frames of the FFT's side.
template <class T>
inline constexpr int gridding_taps = sizeof(T) == 4 ? 8 : 12;

/// Evenly spaced places in a block, in fixed point. A walk starts afresh from the exact position
/// at every multiple of `span` outputs, so its rounding neither grows nor depends on the range.
struct Walk {
    static constexpr unsigned point = 44;
    static constexpr int span = 256;

    std::uint64_t first = 0;
    std::uint64_t step = 0;
};

/// All that a plan's tables depend on.
struct BlockShape {
    Quality quality = Quality::high;
    Phase phase = Phase::linear;
    int decimation = 1;
    bool interpolated = false;
    int in_size = 0;   ///< Of the forward transform.
    int out_size = 0;  ///< Of the inverse, which covers the same time.
    double band = 1;   ///< The lower rate, as a share of the forward transform's.

    friend bool operator==(const BlockShape&, const BlockShape&) = default;
};

/// Overlap-save. Segment s begins s hops from the start of the clip. A block is two neighbouring
/// segments, as the real and the imaginary part of one transform.
class BlockLayout {
public:
    /// For a stream, which trades speed for delay.
    struct Choice {
        double windows;     ///< A transform's least length, in lengths of the filter. Above 1.
        bool interpolated;  ///< Even at a common ratio, whose transforms can be long.
    };

    /// [control] `ratio` is not 1/1.
    BlockLayout(const Fraction& ratio, ClipFilter filter, std::optional<Choice> choice = {});

    [[nodiscard]] const BlockShape& shape() const noexcept { return shape_; }

    /// The blocks that give these outputs, of which there is at least one.
    [[nodiscard]] FrameRange blocks(FrameRange output) const noexcept;

    /// All that these blocks read.
    [[nodiscard]] FrameRange input(FrameRange blocks) const noexcept;

    /// What a segment's transform reads, in frames after the decimator.
    [[nodiscard]] FrameRange window(Frames segment) const noexcept;

    /// The frames before the decimator that those after it come from.
    [[nodiscard]] FrameRange undecimated(FrameRange frames) const noexcept;

    [[nodiscard]] Frames first_output(Frames segment) const noexcept;

    /// Where outputs lie in the result of their segment's inverse transform, from `output` up to
    /// the next multiple of Walk::span.
    [[nodiscard]] Walk walk(Frames segment, Frames output) const noexcept;

    /// The part of that result which one frame of the window reaches.
    [[nodiscard]] FrameRange reach(int frame) const noexcept;

private:
    BlockShape shape_;
    int in_hop_ = 0, out_hop_ = 0;
    int in_skip_ = 0, out_skip_ = 0;  // from a window's start to its segment's
    double lead_ = 0, trail_ = 0;     // the filter's, in frames of the window
    Fixed step_{Wide{1} << 64};
};

}  // namespace sincline::detail
