#include "engine/processors/resample/block_runner.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "engine/run/clips/clip_io.hpp"

namespace sincline::detail {
namespace {

/// Input frames that the decimator takes at once. Its longest kernel has 3,072.
constexpr int decimator_room = 8192;

}  // namespace

template <class T>
void BlockRunner<T>::run(const ClipJob& job, const BlockLayout& layout, std::int64_t row,
                         Frames block) {
    if (!plan_ || plan_->shape != layout.shape()) prepare(layout.shape());
    const Source source{job, layout, row};
    const Split<const T> input = read(source, block);
    plan_->forward->forward(input, result_);
    // The first bin is the sum of all the input.
    if (std::isfinite(result_.re[0]) && std::isfinite(result_.im[0])) {
        filter();
    } else {
        filter_around_bad_samples(layout, input);
    }
    write(source, 2 * block, result_.re);
    write(source, 2 * block + 1, result_.im);
}

template <class T>
void BlockRunner<T>::prepare(const BlockShape& shape) {
    plan_ = BlockPlan<T>::of(shape);
    // The gap keeps the arrays out of each other's cache sets, and is there for the interpolator
    // to overrun: its steps are shorter than 4 frames.
    constexpr int gap = 5 * fft_size_unit;
    static_assert(gap >= 4 * interpolator_group + gridding_taps<T>);
    const std::size_t size = std::max(shape.in_size, shape.out_size) + gap;
    const std::size_t total = 4 * size + (shape.decimation > 1 ? decimator_room : 0);
    if (memory_.size() < total) memory_ = Aligned<T>(total);
    T* const first = memory_.data();
    staged_ = {first, first + size};
    result_ = staged_ + 2 * size;
    undecimated_ = first + 4 * size;
    std::fill_n(result_.re + shape.out_size, gap, T{0});
    std::fill_n(result_.im + shape.out_size, gap, T{0});
}

/// The two windows overlap, so they are read as one run. Even floats are copied: the transform's
/// first pass reads in many short runs, which is slow from beyond the cache.
template <class T>
Split<const T> BlockRunner<T>::read(const Source& source, Frames block) {
    const FrameRange first = source.layout.window(2 * block);
    const FrameRange second = source.layout.window(2 * block + 1);
    const FrameRange both{first.begin, second.end};
    if (plan_->shape.decimation > 1) {
        decimate(source, both, staged_.re);
    } else {
        read_row(source.job, source.row, both, staged_.re);
    }
    return {staged_.re, staged_.re + (second.begin - first.begin)};
}

template <class T>
void BlockRunner<T>::decimate(const Source& source, FrameRange frames, T* out) {
    const int factor = plan_->shape.decimation;
    const Frames most = decimator_room / factor - gridding_taps<T>;
    // A short clip fills little of the block.
    const FrameRange clip = source.job.in.frames;
    const FrameRange heard = overlap_of(
        frames, {clip.begin / factor - gridding_taps<T>, clip.end / factor + gridding_taps<T>});
    std::fill_n(out, frames.size(), T{0});
    for (Frames at = heard.begin; at < heard.end; at += most) {
        const FrameRange part{at, std::min(at + most, heard.end)};
        const T* in =
            view_row(source.job, source.row, source.layout.undecimated(part), undecimated_);
        kernels_.decimate(in, plan_->decimator.data(), factor, out + (at - frames.begin),
                          static_cast<int>(part.size()));
    }
}

/// Turns the spectrum in `result_` into samples at the new rate.
template <class T>
void BlockRunner<T>::filter() {
    const BlockShape& shape = plan_->shape;
    const int bins = plan_->bins, spill = plan_->spill;
    const auto pass = [&](auto multiply, int bin, int count) {
        const int gain = bins + spill + bin;
        const T* im = shape.phase == Phase::minimum ? plan_->gains_im.data() + gain : nullptr;
        multiply(result_ + (bin < 0 ? shape.in_size + bin : bin),
                 {plan_->gains_re.data() + gain, im},
                 staged_ + (bin < 0 ? shape.out_size + bin : bin), count);
    };
    pass(spectrum_kernels_.multiply, 0, bins);
    std::fill_n(staged_.re + bins, shape.out_size - 2 * bins, T{0});
    std::fill_n(staged_.im + bins, shape.out_size - 2 * bins, T{0});
    pass(spectrum_kernels_.multiply, -bins, bins);
    pass(spectrum_kernels_.multiply_add, -bins - spill, spill);
    pass(spectrum_kernels_.multiply_add, bins, spill);
    plan_->inverse->inverse(staged_, result_);
}

/// A transform would spread one NaN over the whole block. So the block is done again without it,
/// and only what a direct filter would have spoilt is marked.
template <class T>
void BlockRunner<T>::filter_around_bad_samples(const BlockLayout& layout, Split<const T> input) {
    const int size = plan_->shape.in_size;
    const std::vector<T> windows[] = {{input.re, input.re + size}, {input.im, input.im + size}};
    const auto cleaned = [](T sample) { return std::isfinite(sample) ? sample : T{0}; };
    std::ranges::transform(windows[0], staged_.re, cleaned);
    std::ranges::transform(windows[1], staged_.im, cleaned);
    plan_->forward->forward(staged_, result_);
    filter();
    for (int part = 0; part < 2; ++part) {
        T* const result = part == 0 ? result_.re : result_.im;
        Frames marked = 0;
        for (int i = 0; i < size; ++i) {
            if (std::isfinite(windows[part][i])) continue;
            const FrameRange spoilt = layout.reach(i);
            std::fill(result + std::max(marked, spoilt.begin), result + spoilt.end,
                      std::numeric_limits<T>::quiet_NaN());
            marked = spoilt.end;
        }
    }
}

template <class T>
void BlockRunner<T>::write(const Source& source, Frames segment, const T* result) {
    const BlockLayout& layout = source.layout;
    const ClipSpan& out = source.job.out;
    const FrameRange frames =
        overlap_of({layout.first_output(segment), layout.first_output(segment + 1)}, out.frames);
    if (frames.size() == 0) return;
    if (!plan_->shape.interpolated) {
        const T* first = result + (layout.walk(segment, frames.begin).first >> Walk::point);
        return write_row(first, out, source.row, frames);
    }
    alignas(64) T samples[Walk::span];
    for (FrameRange part{0, frames.begin}; part.end < frames.end;) {
        part = {part.end, std::min((part.end / Walk::span + 1) * Walk::span, frames.end)};
        kernels_.interpolate(result, *plan_->interpolator, layout.walk(segment, part.begin),
                             samples, static_cast<int>(part.size()));
        write_row(samples, out, source.row, part);
    }
}

template class BlockRunner<float>;
template class BlockRunner<double>;

}  // namespace sincline::detail
