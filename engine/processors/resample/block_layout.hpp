// How a ratio is cut into stages, and a clip into blocks. It needs no table and no allocation.
//
//     input ─► decimator ─► FFT ─► filter ─► inverse FFT of another size ─► interpolator ─► output
//
// Common ratios need only the middle. For others the inverse gives at least twice the lower rate,
// and an interpolator reads between its frames. A decimator keeps the FFT small at large ratios.
// Both may be very short, because the filter undoes their droop.
#pragma once

#include <cstdint>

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
    /// [control] For a long clip. `ratio` is not 1/1.
    BlockLayout(const Fraction& ratio, ClipFilter filter);

    /// [control] The same, but with the interpolator even at a common ratio. Its transforms can be
    /// shorter than 16 periods of that ratio.
    [[nodiscard]] static BlockLayout interpolating(const Fraction& ratio, ClipFilter filter);

    /// The input frames from one block to the next.
    [[nodiscard]] Frames block_frames() const noexcept {
        return Frames{2} * in_hop_ * shape_.decimation;
    }

    /// With a block that is just long enough for a whole clip, unless this one is shorter.
    [[nodiscard]] BlockLayout shrunk_to(Frames clip_frames) const noexcept;

    /// For a stream, which trades speed for delay: with the shortest transform that is `windows`
    /// times as long as the filter. That is above 1.
    [[nodiscard]] BlockLayout spanning(double windows) const noexcept;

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
    BlockLayout(const Fraction& ratio, ClipFilter filter, bool interpolated);
    void set_periods(int periods, int overlap) noexcept;

    BlockShape shape_;
    int up_ = 2, down_ = 1;  // the transforms turn each period of `down_` frames into `up_`
    int overlap_ = 0;        // in periods
    int in_hop_ = 0, out_hop_ = 0;
    int in_skip_ = 0, out_skip_ = 0;  // from a window's start to its segment's
    double lead_ = 0, trail_ = 0;     // the filter's, in frames of the window
    Fixed step_{Wide{1} << 64};
};

}  // namespace sincline::detail
