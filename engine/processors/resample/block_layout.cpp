#include "engine/processors/resample/block_layout.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "engine/core/ratio.hpp"
#include "engine/fft/fft.hpp"
#include "engine/processors/resample/prototype.hpp"

namespace sincline::detail {
namespace {

// Past these, a decimator or an interpolator is quicker than transforms that outgrow the cache.
constexpr int most_down = 12;
constexpr int most_up = 24;
constexpr int most_term = 1024;

/// Of the lower rate. It leaves room for the bins that spill past its Nyquist frequency.
constexpr int least_band_bins = 128;

int whole_above(double value) {
    return static_cast<int>(std::ceil(value));
}

bool fits_transforms(const Fraction& ratio) {
    const auto [up, down] = ratio;
    return up <= most_term && down <= most_term && up <= down * most_up && down <= up * most_down &&
           is_smooth(static_cast<std::int64_t>(up * down));
}

/// The least of 1, 2, 3, 4, 6, 8, 12 and so on that is enough. Few sizes mean few tables.
int next_size(double least) {
    int size = 1;
    while (size < least) size *= 2;
    return size >= 4 && size * 0.75 >= least ? size / 4 * 3 : size;
}

}  // namespace

BlockLayout::BlockLayout(const Fraction& ratio, ClipFilter filter)
    : BlockLayout{ratio, filter, !fits_transforms(ratio)} {}

BlockLayout BlockLayout::interpolating(const Fraction& ratio, ClipFilter filter) {
    return {ratio, filter, true};
}

BlockLayout::BlockLayout(const Fraction& ratio, ClipFilter filter, bool interpolated)
    : shape_{.quality = filter.quality, .phase = filter.phase} {
    if (!interpolated) {
        up_ = static_cast<int>(ratio.up);
        down_ = static_cast<int>(ratio.down);
        shape_.band = std::min(static_cast<double>(up_) / down_, 1.0);
    } else {
        const Fixed step = ratio.step();
        if (ratio.up < ratio.down) {
            if (step.whole() >= most_down) shape_.decimation = static_cast<int>(step.whole() / 4);
            shape_.band = shape_.decimation / step.to_double();
            down_ = 8;
            up_ = whole_above(2 * down_ * shape_.band);
            while (!is_smooth(up_)) ++up_;
        }
        shape_.interpolated = true;
        step_ = {step.value * up_ / (down_ * shape_.decimation)};
    }

    const Prototype& prototype = Prototype::of(filter.quality, filter.phase);
    lead_ = prototype.lead() / shape_.band;
    trail_ = prototype.trail() / shape_.band;
    const double margin = shape_.interpolated ? gridding_taps<double> / 2.0 : 0;
    const int before = whole_above((trail_ + margin) / down_);
    overlap_ = before + whole_above((lead_ + margin) / down_);

    // Longer blocks waste less on the overlap, until they leave the first-level cache.
    constexpr double cached_frames = 2048;
    const double least = std::max(5.0 * overlap_, cached_frames / std::max(up_, down_));
    set_periods(fft_size_unit * next_size(least / fft_size_unit), overlap_);
    in_skip_ = before * down_;
    out_skip_ = before * up_;
}

void BlockLayout::set_periods(int periods, int overlap) noexcept {
    shape_.in_size = periods * down_;
    shape_.out_size = periods * up_;
    in_hop_ = (periods - overlap) * down_;
    out_hop_ = (periods - overlap) * up_;
}

BlockLayout BlockLayout::shrunk_to(Frames clip_frames) const noexcept {
    BlockLayout layout = *this;
    if (clip_frames >= block_frames()) return layout;
    const auto hop = static_cast<int>(divide_up(clip_frames, 2 * down_ * shape_.decimation));
    // If one segment holds the whole clip, the silence before it also serves as that after it.
    const int before = in_skip_ / down_;
    const int whole =
        static_cast<int>(divide_up(clip_frames, down_)) + std::max(before, overlap_ - before);
    const bool wraps = !shape_.interpolated && whole < overlap_ + hop;
    const int least = std::max(wraps ? whole : overlap_ + hop,
                               whole_above(least_band_bins / (shape_.band * down_)));
    // Four sizes an octave, each of which has no prime factor above 7.
    const auto units = static_cast<unsigned>(divide_up(least, fft_size_unit));
    const auto periods =
        static_cast<int>(fft_size_unit * round_up(units, std::max(std::bit_floor(units) / 4, 1U)));
    if (periods * down_ < shape_.in_size) layout.set_periods(periods, wraps ? before : overlap_);
    return layout;
}

BlockLayout BlockLayout::spanning(double windows) const noexcept {
    int units = whole_above(windows * overlap_ / fft_size_unit);
    while (!is_smooth(units)) ++units;
    BlockLayout layout = *this;
    layout.set_periods(fft_size_unit * units, overlap_);
    return layout;
}

FrameRange BlockLayout::blocks(FrameRange output) const noexcept {
    const auto block = [&](Frames frame) { return step_.times(frame).whole() / (2 * out_hop_); };
    return {block(output.begin), block(output.end - 1) + 1};
}

FrameRange BlockLayout::input(FrameRange blocks) const noexcept {
    return undecimated({window(2 * blocks.begin).begin, window(2 * blocks.end - 1).end});
}

FrameRange BlockLayout::window(Frames segment) const noexcept {
    const Frames begin = segment * in_hop_ - in_skip_;
    return {begin, begin + shape_.in_size};
}

FrameRange BlockLayout::undecimated(FrameRange frames) const noexcept {
    const int factor = shape_.decimation;
    if (factor == 1) return frames;
    const int half =
        (shape_.quality == Quality::best ? gridding_taps<double> : gridding_taps<float>) / 2;
    return {(frames.begin - half) * factor, (frames.end - 1 + half) * factor};
}

Frames BlockLayout::first_output(Frames segment) const noexcept {
    const Frames start = segment * out_hop_;
    if (!shape_.interpolated) return start;
    return static_cast<Frames>(((Wide{start} << 64) + step_.value - 1) / step_.value);
}

Walk BlockLayout::walk(Frames segment, Frames output) const noexcept {
    const auto narrow = [](Wide value) {
        return static_cast<std::uint64_t>(value >> (64 - Walk::point));
    };
    const Frames past = output % Walk::span;
    const Wide origin = Wide{segment * out_hop_ - out_skip_} << 64;
    const std::uint64_t step = narrow(step_.value);
    return {narrow(step_.times(output - past).value - origin) + past * step, step};
}

FrameRange BlockLayout::reach(int frame) const noexcept {
    const auto in_result = [&](double time) {
        return std::clamp(whole_above(time * shape_.out_size / shape_.in_size), 0, shape_.out_size);
    };
    return {in_result(frame - lead_), in_result(frame + trail_)};
}

}  // namespace sincline::detail
