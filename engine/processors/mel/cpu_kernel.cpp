// Each lane of a vector takes a frame, so only the way in and the way out need shuffles.
#include <algorithm>
#include <limits>
#include <vector>

#include "engine/core/parallel.hpp"
#include "engine/core/simd_targets.hpp"
#include "engine/fft/aligned.hpp"
#include "engine/processors/mel/kernels.hpp"
#include "engine/run/clips/clip_io.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/processors/mel/cpu_kernel.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "engine/fft/butterflies-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sincline::detail::HWY_NAMESPACE {
namespace mel_lanes {

namespace hn = hwy::HWY_NAMESPACE;
using D = fourier::Tag<float>;
using Floats = hn::Vec<D>;
using Point = fourier::Complex<D>;
constexpr int lanes = fourier::lanes<float>;

HWY_INLINE Floats all(float value) {
    return hn::Set(D{}, value);
}

/// A vector for each of a frame's samples, and later for each half of a point.
class Columns {
public:
    explicit Columns(float* data) : data_{data} {}

    [[nodiscard]] HWY_INLINE Floats at(int i) const { return hn::Load(D{}, data_ + i * lanes); }
    HWY_INLINE void set(int i, Floats value) const { hn::Store(value, D{}, data_ + i * lanes); }
    [[nodiscard]] HWY_INLINE Point point(int i) const { return {at(2 * i), at(2 * i + 1)}; }
    HWY_INLINE void set_point(int i, Point value) const {
        set(2 * i, value.re), set(2 * i + 1, value.im);
    }

private:
    float* data_;
};

HWY_INLINE Point turned(Point x, mel::Root root) {
    return fourier::multiply(x, Point{all(root.re), all(root.im)});
}

/// Reads each frame in whole vectors.
void take_samples(const mel::Tables& tables, const float* const* frames, Columns x) {
    const int size = tables.framing.window;
    const bool kaldi = tables.style == MelStyle::kaldi;
    for (int first = 0; first < size; first += lanes) {
        Floats square[lanes];
        SINCLINE_UNROLL
        for (int lane = 0; lane < lanes; ++lane) {
            const Floats given = hn::LoadU(D{}, frames[lane] + first);
            square[lane] = hn::IfThenElseZero(hn::Le(hn::Abs(given), all(max_sample)), given);
        }
        fourier::transpose<float>(square);
        SINCLINE_UNROLL
        for (int i = 0; i < lanes; ++i)
            x.set(first + i, kaldi ? square[i] : hn::Mul(square[i], all(tables.window[first + i])));
    }
    if (kaldi) {
        Floats sum = all(0), before = x.at(0);
        for (int i = 0; i < size; ++i) sum = hn::Add(sum, x.at(i));
        const Floats mean = hn::Mul(sum, all((1 - mel::preemphasis) / static_cast<float>(size)));
        for (int i = 0; i < size; ++i) {
            const Floats emphasised = hn::NegMulAdd(before, all(mel::preemphasis), x.at(i));
            before = x.at(i);
            x.set(i, hn::Mul(hn::Sub(emphasised, mean), all(tables.window[i])));
        }
    }
    for (int i = size; i < 2 * tables.points; ++i) x.set(i, all(0));
}

/// Splits each block of so many points into `radix` shorter ones.
template <int Radix = 8>
void run_pass(const mel::Tables& tables, int radix, int block, Columns x) {
    if (radix != Radix) {
        if constexpr (Radix > 2) run_pass<Radix - 1>(tables, radix, block, x);
        return;
    }
    const int points = tables.points, span = block / Radix, root_step = 2 * points / block;
    const mel::Root* const roots = tables.roots;
    for (int k = 0; k < span; ++k) {
        for (int first = k; first < points; first += block) {
            Point p[Radix];
            SINCLINE_UNROLL
            for (int j = 0; j < Radix; ++j) p[j] = x.point(first + j * span);
            fourier::butterfly<Radix>(p);
            SINCLINE_UNROLL
            for (int j = 0; j < Radix; ++j) {
                x.set_point(first + j * span,
                            j == 0 || k == 0 ? p[j] : turned(p[j], roots[j * k * root_step]));
            }
        }
    }
}

/// Leaves each bin's power or magnitude as the real part of its place.
void untangle(const mel::Tables& tables, Columns x) {
    const bool magnitudes = tables.style == MelStyle::vocoder;
    const auto size_of = [&](Point bin) HWY_ATTR {
        const Floats power = hn::MulAdd(bin.re, bin.re, hn::Mul(bin.im, bin.im));
        return magnitudes ? hn::Sqrt(power) : power;
    };
    for (int k = 1; 2 * k <= tables.points; ++k) {
        const int low = tables.places[k], high = tables.places[tables.points - k];
        const Point a = x.point(low), b = x.point(high);
        const Point even{hn::Add(a.re, b.re), hn::Sub(a.im, b.im)};
        const Point odd = turned({hn::Add(a.im, b.im), hn::Sub(b.re, a.re)}, tables.roots[k]);
        x.set(2 * high, size_of(fourier::subtract(even, odd)));
        x.set(2 * low, size_of(fourier::add(even, odd)));
    }
}

/// Writes a row of `stride` values for each lane.
void sum_bands(const mel::Tables& tables, Columns x, float* rows, int stride) {
    for (int first = 0; first < tables.bands; first += lanes) {
        Floats square[lanes];
        for (int i = 0; i < lanes; ++i) {
            const int band = std::min(first + i, tables.bands - 1);
            Floats sum = all(0);
            for (int w = tables.band_ends[band]; w < tables.band_ends[band + 1]; ++w) {
                const auto [place, weight] = tables.weights[w];
                sum = hn::MulAdd(x.at(2 * place), all(weight), sum);
            }
            square[i] = sum;
        }
        for (Floats& sum : square) {
            const Floats held =
                hn::Min(hn::Max(sum, all(tables.floor)), all(std::numeric_limits<float>::max()));
            const Floats value =
                hn::MulAdd(hn::Log(D{}, held), all(tables.log_scale), all(tables.log_offset));
            sum = hn::IfThenElse(hn::Gt(sum, all(tables.floor)), value, all(tables.silence));
        }
        fourier::transpose<float>(square);
        SINCLINE_UNROLL
        for (int lane = 0; lane < lanes; ++lane)
            hn::Store(square[lane], D{}, rows + lane * stride + first);
    }
}

/// Gathers frames of any rows until the lanes are full.
class Group {
public:
    Group(const mel::Tables& tables, const mel::Job& job)
        : tables_{tables},
          job_{job},
          read_{static_cast<int>(round_up(tables.framing.window, lanes))},
          stride_{static_cast<int>(round_up(tables.bands, lanes))},
          memory_{std::size_t{lanes} * (2 * tables.points + stride_ + read_) + stride_},
          values_{memory_.data() + lanes * 2 * tables.points},
          edges_{values_ + lanes * stride_},
          silence_{edges_ + lanes * read_} {
        std::fill_n(silence_, stride_, tables.silence);
    }

    void add(mel::Job::Item item) {
        const mel::RowRange range = job_.range_of(item.row);
        if (item.frame >= range.frames) return write(silence_, item);
        const float* const row = job_.audio + item.row * job_.audio_stride;
        const Frames begin = tables_.framing.begin(range.first_frame + item.frame);
        if (begin >= 0 && begin + read_ <= range.samples) {
            frames_[count_] = row + (begin - range.origin);
        } else {
            float* const edge = edges_ + count_ * read_;
            for (int i = 0; i < read_; ++i) {
                edge[i] = i < tables_.framing.window
                              ? row[mel::mirrored(begin + i, range.samples) - range.origin]
                              : 0;
            }
            frames_[count_] = edge;
        }
        items_[count_++] = item;
        if (count_ == lanes) finish();
    }

    void finish() {
        if (count_ == 0) return;
        std::fill(frames_ + count_, frames_ + lanes, frames_[0]);
        const Columns x{memory_.data()};
        take_samples(tables_, frames_, x);
        for (int pass = 0, block = tables_.points; pass < tables_.passes; ++pass) {
            run_pass(tables_, tables_.radices[pass], block, x);
            block /= tables_.radices[pass];
        }
        untangle(tables_, x);
        sum_bands(tables_, x, values_, stride_);
        for (int lane = 0; lane < count_; ++lane) write(values_ + lane * stride_, items_[lane]);
        count_ = 0;
    }

private:
    void write(const float* values, mel::Job::Item item) const {
        const Frames first = item.frame * tables_.bands;
        write_row(values, {job_.features, {}, job_.feature_stride, 1, job_.type}, item.row,
                  {first, first + tables_.bands});
    }

    const mel::Tables& tables_;
    const mel::Job& job_;
    int read_, stride_;
    Aligned<float> memory_;
    float *values_, *edges_, *silence_;
    const float* frames_[lanes] = {};
    mel::Job::Item items_[lanes] = {};
    int count_ = 0;
};

}  // namespace mel_lanes

void compute_mel_items(const mel::Tables& tables, const mel::Job& job, FrameRange items) {
    mel_lanes::Group group{tables, job};
    for (std::int64_t index = items.begin; index < items.end; ++index) group.add(job.item(index));
    group.finish();
}

void raise_to_clip_floor(std::span<float> values) {
    using namespace mel_lanes;
    const std::size_t whole = values.size() / lanes * lanes;
    Floats peaks = all(values[0]);
    for (std::size_t i = 0; i < whole; i += lanes)
        peaks = hn::Max(peaks, hn::LoadU(D{}, &values[i]));
    float peak = hn::GetLane(hn::MaxOfLanes(D{}, peaks));
    for (const float value : values.subspan(whole)) peak = std::max(peak, value);
    const float floor = peak - mel::whisper_range;
    for (std::size_t i = 0; i < whole; i += lanes)
        hn::StoreU(hn::Max(hn::LoadU(D{}, &values[i]), all(floor)), D{}, &values[i]);
    for (float& value : values.subspan(whole)) value = std::max(value, floor);
}

}  // namespace sincline::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sincline::detail {

HWY_EXPORT(compute_mel_items);
HWY_EXPORT(raise_to_clip_floor);

void mel_on_cpu(const mel::Tables& tables, std::span<const mel::Job> jobs, int threads) {
    // A task takes about as long as starting a thread.
    const std::int64_t task_items = round_up((1 << 17) / tables.points, 16);
    std::vector<std::pair<const mel::Job*, FrameRange>> tasks;
    std::vector<std::span<float>> clips;
    std::int64_t items = 0;
    for (const mel::Job& job : jobs) {
        items += job.items();
        for (std::int64_t first = 0; first < job.items(); first += task_items)
            tasks.emplace_back(&job, FrameRange{first, std::min(first + task_items, job.items())});
        for (std::int64_t row = 0; row < job.rows && job.has_clip_floor(tables); ++row) {
            clips.emplace_back(static_cast<float*>(job.features) + row * job.feature_stride,
                               job.width * tables.bands);
        }
    }
    const auto threads_for = [&](std::int64_t each) {
        return static_cast<int>(std::clamp<std::int64_t>(items / each, 1, threads));
    };
    parallel_for(std::ssize(tasks), threads_for(2 * task_items), [&](std::int64_t index, int) {
        HWY_DYNAMIC_DISPATCH(compute_mel_items)(tables, *tasks[index].first, tasks[index].second);
    });
    parallel_for(std::ssize(clips), threads_for(16 * task_items), [&](std::int64_t index, int) {
        HWY_DYNAMIC_DISPATCH(raise_to_clip_floor)(clips[index]);
    });
}

}  // namespace sincline::detail
#endif
