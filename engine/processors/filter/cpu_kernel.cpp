#include "engine/processors/filter/cpu_kernel.hpp"

#include <cstring>
#include <limits>
#include <optional>

#include "engine/core/compiler.hpp"
#include "engine/core/ratio.hpp"
#include "engine/core/samples.hpp"
#include "engine/core/simd_targets.hpp"
#include "engine/run/clips/clip_job.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/processors/filter/cpu_kernel.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sincline::detail::filter::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// A job is cut at the multiples of this, where its checkpoints lie too.
constexpr Frames chunk_frames = 256;
/// So many channels share the coefficients of a sweep.
constexpr int group_channels = 128;
/// A sweep goes by pieces of this size.
constexpr int moving_frames = 64, side_by_side = 4;

using Doubles = hn::CappedTag<double, tile_frames>;
using Floats = hn::Rebind<float, Doubles>;
constexpr int lanes = hn::MaxLanes(Doubles{}), tile_vectors = tile_frames / lanes;

struct State {
    double band, low;
};

constexpr Frames tile_of(Frames frame) {
    return frame & -Frames{tile_frames};
}

HWY_INLINE auto valid_or_zero(hn::Vec<Floats> samples) {
    return hn::IfThenElseZero(hn::Le(hn::Abs(samples), hn::Set(Floats{}, max_sample)), samples);
}

HWY_INLINE void store_output(hn::Vec<Doubles> samples, float* to, bool live) {
    const auto output = hn::DemoteTo(Floats{}, samples);
    hn::StoreU(live ? valid_or_zero(output) : output, Floats{}, to);
}

/// Live, a bad sample is silence, or it would stay in the state.
HWY_INLINE void read_row(const StatefulJob& job, std::int64_t row, FrameRange frames, double* to) {
    const FrameRange heard = overlap_of(frames, job.heard);
    if (heard.size() < frames.size()) std::fill_n(to, frames.size(), 0);
    for (Frames at = heard.begin, count = 0; at < heard.end; at += count) {
        count = job.in.run_end({at, heard.end}) - at;
        const float* in = &job.in.at<float>(row, at);
        double* x = to + (at - frames.begin);
        const bool live = job.live;
        Frames i = 0;
        for (; i + lanes <= count; i += lanes) {
            const auto samples = hn::LoadU(Floats{}, in + i);
            hn::StoreU(hn::PromoteTo(Doubles{}, live ? valid_or_zero(samples) : samples), Doubles{},
                       x + i);
        }
        for (; i < count; ++i) x[i] = live ? sanitized(in[i]) : in[i];
    }
}

/// Writes those of the frames that are wanted.
HWY_INLINE void write_row(const StatefulJob& job, std::int64_t row, FrameRange frames,
                          const float* from) {
    for (Frames at = std::max(frames.begin, job.output.begin), count = 0; at < frames.end;
         at += count) {
        count = job.out.run_end({at, frames.end}) - at;
        const float* y = from + (at - frames.begin);
        if (job.out.type == SampleType::float32) {
            std::copy_n(y, count, &job.out.at<float>(row, at));
        } else {
            std::copy_n(y, count, &job.out.at<double>(row, at));
        }
    }
}

/// A TileMatrix in registers.
class Tiles {
public:
    HWY_INLINE Tiles(const TileMatrix& matrix, bool live) : live_{live} {
        const Doubles d;
        for (int v = 0; v < tile_vectors; ++v) {
            output_from_band_[v] = hn::Load(d, matrix.output_from_band + v * lanes);
            output_from_low_[v] = hn::Load(d, matrix.output_from_low + v * lanes);
            band_from_input_[v] = hn::Load(d, matrix.band_from_input + v * lanes);
            low_from_input_[v] = hn::Load(d, matrix.low_from_input + v * lanes);
        }
        for (int i = 0; i < tile_frames; ++i)
            response_[i] = hn::LoadU(d, matrix.response + tile_frames - (lanes - 1) + i);
        band_from_band_ = hn::Set(d, matrix.band_from_band);
        low_from_band_ = hn::Set(d, matrix.low_from_band);
        band_from_low_ = hn::Set(d, matrix.band_from_low);
        low_from_low_ = hn::Set(d, matrix.low_from_low);
    }

    HWY_INLINE State run(State state, const double* x, float* y, Frames tiles) const {
        const Doubles d;
        auto band = hn::Set(d, state.band), low = hn::Set(d, state.low);
        for (; tiles > 0; --tiles, x += tile_frames, y += tile_frames) {
            auto to_band = hn::Zero(d), to_low = hn::Zero(d);
#pragma GCC unroll 8
            for (int v = 0; v < tile_vectors; ++v) {
                // Later input comes first, while the sum is +0, so it cannot change a zero's sign.
                const int last = (v + 1) * lanes - 1;
                auto sum = hn::Zero(d);
#pragma GCC unroll 8
                for (int i = 0; i <= last; ++i)
                    sum = hn::MulAdd(response_[i], hn::Set(d, x[last - i]), sum);
                sum = hn::MulAdd(output_from_band_[v], band, sum);
                store_output(hn::MulAdd(output_from_low_[v], low, sum), y + v * lanes, live_);
                const auto input = hn::Load(d, x + v * lanes);
                to_band = hn::MulAdd(band_from_input_[v], input, to_band);
                to_low = hn::MulAdd(low_from_input_[v], input, to_low);
            }
            to_band = hn::MulAdd(band_from_band_, band, hn::SumOfLanes(d, to_band));
            to_low = hn::MulAdd(low_from_band_, band, hn::SumOfLanes(d, to_low));
            band = hn::MulAdd(band_from_low_, low, to_band);
            low = hn::MulAdd(low_from_low_, low, to_low);
        }
        return {hn::GetLane(band), hn::GetLane(low)};
    }

private:
    using Vector = hn::Vec<Doubles>;

    Vector response_[tile_frames];
    Vector output_from_band_[tile_vectors], output_from_low_[tile_vectors];
    Vector band_from_input_[tile_vectors], low_from_input_[tile_vectors];
    Vector band_from_band_, low_from_band_, band_from_low_, low_from_low_;
    bool live_;
};

/// Some channels' way through a job. A tile goes by the matrix for as long as its values are those
/// of the frame before it, and from then on frame by frame. So no frame's bits depend on a later
/// one, or on where the job ends.
class Group {
public:
    Group(const StatefulJob& job, const Design& design, const TileMatrix& initial)
        : job_{job}, design_{design}, matrix_{&initial} {}

    void run(std::int64_t first_row) {
        first_row_ = first_row;
        rows_ =
            static_cast<int>(std::min<std::int64_t>(job_.instances - first_row, group_channels));
        at_ = job_.begin;
        load();
        while (at_ < job_.output.end) {
            const Frames end = std::min((at_ | (chunk_frames - 1)) + 1, job_.output.end);
            const bool may_tile = in_tile_ || at_ == tile_of(at_);
            may_tile&& rests(at_) ? run_steady(end) : run_moving(end);
            if (at_ > job_.output.begin) save(job_.checkpoints.at(at_));
        }
        save(job_.to);
    }

private:
    [[nodiscard]] Values values(Frames frame) const {
        const auto value = [&](int p) {
            return p < design_.parameters ? job_.parameter(p, frame) : 0;
        };
        return {value(0), value(1), value(2)};
    }

    [[nodiscard]] bool rests(Frames frame) const {
        return job_.parameters.data == nullptr || values(frame) == values(frame - 1);
    }

    const TileMatrix& matrix_at(Frames frame) {
        if (const Values wanted = values(frame); matrix_->values != wanted)
            matrix_ = &made_.emplace(design_, wanted);
        return *matrix_;
    }

    void run_steady(Frames end) {
        if (job_.parameters.data != nullptr) {
            Frames frame = at_ + 1;
            while (frame < end && rests(frame)) ++frame;
            end = frame;
        }
        const TileMatrix& matrix = matrix_at(at_);
        const Tiles tiles{matrix, job_.live};
        const FrameRange frames{tile_of(at_), end};
        const Frames whole = tile_of(end) - frames.begin;
        in_tile_ = whole < frames.size();
        const bool in_place = !in_tile_ && frames.begin >= std::max(at_, job_.output.begin) &&
                              job_.out.type == SampleType::float32 &&
                              job_.out.run_end(frames) == end;
        for (int r = 0; r < rows_; ++r) {
            const std::int64_t row = first_row_ + r;
            prefetch(row, frames);
            if (in_tile_) std::fill_n(x_ + whole, tile_frames, 0);
            read_row(job_, row, frames, x_);
            float* const y = in_place ? &job_.out.at<float>(row, at_) : y_;
            const State before = states_[r];
            states_[r] = tiles.run(before, x_, y, whole / tile_frames);
            if (in_tile_) tiles.run(states_[r], x_ + whole, y + whole, 1);
            if (!job_.live && !std::isfinite(y[frames.size() - 1]))
                spare_earlier(matrix, before, y, frames.size());
            if (!in_place) write_row(job_, row, {at_, end}, y + (at_ - frames.begin));
        }
        at_ = end;
    }

    /// The hardware cannot foresee a short stretch of each of many rows. GCC drops a call that
    /// only prefetches, unless it is inlined first.
    HWY_INLINE void prefetch(std::int64_t row, FrameRange frames) const {
        constexpr int rows_ahead = 4, line_frames = 16;
        if (row + rows_ahead >= job_.instances || !covers(job_.heard, frames)) return;
        for (Frames frame = frames.begin; frame < frames.end; frame += line_frames) {
            detail::prefetch(&job_.in.at<float>(row + rows_ahead, frame));
            if (job_.out.type == SampleType::float32 && frame >= job_.output.begin)
                detail::prefetch<Prefetch::write>(&job_.out.at<float>(row + rows_ahead, frame));
        }
    }

    /// A clip's NaN spoils all after it, but the matrix spreads it to the start of its tile too.
    void spare_earlier(const TileMatrix& matrix, State before, float* y, Frames count) {
        const Frames good =
            std::find_if(x_, x_ + count, [](double x) { return !std::isfinite(x); }) - x_;
        std::fill(x_ + good, x_ + chunk_frames, 0);
        Tiles{matrix, false}.run(before, x_, y, divide_up(good, tile_frames));
        std::fill(y + good, y + count, std::numeric_limits<float>::quiet_NaN());
    }

    void run_moving(Frames end) {
        end = std::min(end, at_ + moving_frames);
        FrameRange frames{at_, at_};
        do {
            sections_[frames.size()] = design_.section(values(frames.end));
            ++frames.end;
        } while (frames.end < end && (frames.end != tile_of(frames.end) || !rests(frames.end)));
        for (int r = 0; r < rows_; r += side_by_side)
            run_frames(r, std::min(rows_ - r, side_by_side), frames);
        in_tile_ = false;
        at_ = frames.end;
    }

    /// Each frame waits for the one before, so several channels take no longer than one.
    void run_frames(int first, int count, FrameRange frames) {
        double band[side_by_side]{}, low[side_by_side]{};
        double samples[moving_frames][side_by_side]{};
        for (int c = 0; c < count; ++c) {
            const State state = state_now(first + c);
            band[c] = state.band;
            low[c] = state.low;
            prefetch(first_row_ + first + c, frames);
            read_row(job_, first_row_ + first + c, frames, x_);
            for (Frames f = 0; f < frames.size(); ++f) samples[f][c] = x_[f];
        }
        for (Frames f = 0; f < frames.size(); ++f) {
            const Section section = sections_[f];
#pragma GCC unroll 1
            for (int c = 0; c < side_by_side; ++c)
                samples[f][c] = step(section, band[c], low[c], samples[f][c]);
        }
        for (int c = 0; c < count; ++c) {
            states_[first + c] = {band[c], low[c]};
            for (Frames f = 0; f < frames.size(); ++f) x_[f] = samples[f][c];
            for (Frames f = 0; f < frames.size(); f += lanes)
                store_output(hn::Load(Doubles{}, x_ + f), y_ + f, job_.live);
            write_row(job_, first_row_ + first + c, frames, y_);
        }
    }

    [[nodiscard]] double input(int r, Frames frame) const {
        const float sample = job_.in.heard(first_row_ + r, frame, job_.heard);
        return job_.live ? sanitized(sample) : sample;
    }

    State state_now(int r) {
        State state = states_[r];
        if (!in_tile_) return state;
        const Section& section = matrix_at(at_ - 1).section;
        for (Frames frame = tile_of(at_); frame < at_; ++frame)
            step(section, state.band, state.low, input(r, frame));
        return state;
    }

    void load() {
        in_tile_ = false;
        for (int r = 0; r < rows_; ++r) {
            if (job_.from == nullptr) {
                states_[r] = {0, input(r, at_ - 1)};
                continue;
            }
            const auto& saved = *reinterpret_cast<const FilterState*>(
                job_.from + (first_row_ + r) * job_.state_stride);
            in_tile_ = saved.extra == extra_tile_start;
            if (in_tile_ || saved.extra == extra_exact) {
                std::memcpy(&states_[r], saved.doubles, sizeof(State));
            } else {
                states_[r] = {double{saved.now.band} + saved.now.band_rest,
                              double{saved.now.low} + saved.now.low_rest};
            }
        }
    }

    void save(std::byte* to) {
        for (int r = 0; to != nullptr && r < rows_; ++r) {
            auto& saved =
                *reinterpret_cast<FilterState*>(to + (first_row_ + r) * job_.state_stride);
            const auto [band, low] = state_now(r);
            const auto near_band = static_cast<float>(band), near_low = static_cast<float>(low);
            saved.now = {near_band, near_low, static_cast<float>(band - near_band),
                         static_cast<float>(low - near_low)};
            std::memcpy(saved.doubles, &states_[r], sizeof(State));
            saved.extra = in_tile_ ? extra_tile_start : extra_exact;
        }
    }

    const StatefulJob& job_;
    const Design& design_;
    const TileMatrix* matrix_;
    std::optional<TileMatrix> made_;
    std::int64_t first_row_ = 0;
    int rows_ = 0;
    Frames at_ = 0;
    bool in_tile_ = false;  // if so, the states are those at the start of the tile
    State states_[group_channels];
    Section sections_[moving_frames];
    alignas(64) double x_[chunk_frames];
    alignas(64) float y_[chunk_frames];
};

void run_filter(const StatefulJob& job, const Design& design, const TileMatrix& initial) {
    Group group{job, design, initial};
    for (std::int64_t row = 0; row < job.instances; row += group_channels) group.run(row);
}

}  // namespace sincline::detail::filter::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sincline::detail::filter {

HWY_EXPORT(run_filter);

TileMatrix::TileMatrix(const Design& design, Values given) noexcept
    : section{design.section(given)}, values{given} {
    band_from_band = low_from_low = 1;
    low_from_band = band_from_low = 0;
    double band = 0, low = 0;
    for (int i = 0; i < tile_frames; ++i) {
        output_from_band[i] = step(section, band_from_band, low_from_band, 0);
        output_from_low[i] = step(section, band_from_low, low_from_low, 0);
        response[i] = 0;
        response[tile_frames + i] = step(section, band, low, i == 0 ? 1 : 0);
        band_from_input[tile_frames - 1 - i] = band;
        low_from_input[tile_frames - 1 - i] = low;
    }
}

void run_on_cpu(const StatefulJob& job, const Design& design, const TileMatrix& initial) noexcept {
    HWY_DYNAMIC_DISPATCH(run_filter)(job, design, initial);
}

}  // namespace sincline::detail::filter
#endif
