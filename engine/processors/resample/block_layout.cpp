#include "engine/processors/resample/block_layout.hpp"

#include <algorithm>
#include <cmath>

#include "engine/fft/fft.hpp"
#include "engine/processors/resample/prototype.hpp"

namespace sincline::detail {
namespace {

// Past these, a decimator or an interpolator is quicker than transforms that outgrow the cache.
constexpr int most_down = 12;
constexpr int most_up = 24;
constexpr int most_term = 1024;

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

BlockLayout::BlockLayout(const Fraction& ratio, ClipFilter filter, std::optional<Choice> choice)
    : shape_{.quality = filter.quality, .phase = filter.phase} {
    // The transforms turn each `down` frames into `up`.
    int up = 2, down = 1;
    if (fits_transforms(ratio) && !(choice && choice->interpolated)) {
        up = static_cast<int>(ratio.up);
        down = static_cast<int>(ratio.down);
        shape_.band = std::min(static_cast<double>(up) / down, 1.0);
    } else {
        const Fixed step = ratio.step();
        if (ratio.up < ratio.down) {
            if (step.whole() >= most_down) shape_.decimation = static_cast<int>(step.whole() / 4);
            shape_.band = shape_.decimation / step.to_double();
            down = 8;
            up = whole_above(2 * down * shape_.band);
            while (!is_smooth(up)) ++up;
        }
        shape_.interpolated = true;
        step_ = {step.value * up / (down * shape_.decimation)};
    }

    const Prototype& prototype = Prototype::of(filter.quality, filter.phase);
    lead_ = prototype.lead() / shape_.band;
    trail_ = prototype.trail() / shape_.band;
    const double margin = shape_.interpolated ? gridding_taps<double> / 2.0 : 0;
    const int before = whole_above((trail_ + margin) / down);
    const int overlap = before + whole_above((lead_ + margin) / down);

    // Longer blocks waste less on the overlap, until they leave the first-level cache.
    constexpr double cached_frames = 2048;
    const double least = std::max(5.0 * overlap, cached_frames / std::max(up, down));
    int units = next_size(least / fft_size_unit);
    if (choice) {
        units = whole_above(choice->windows * overlap / fft_size_unit);
        while (!is_smooth(units)) ++units;
    }
    const int periods = fft_size_unit * units;
    shape_.in_size = periods * down;
    shape_.out_size = periods * up;
    in_hop_ = (periods - overlap) * down;
    out_hop_ = (periods - overlap) * up;
    in_skip_ = before * down;
    out_skip_ = before * up;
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
