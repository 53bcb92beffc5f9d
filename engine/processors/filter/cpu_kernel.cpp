#include "engine/processors/filter/cpu_kernel.hpp"

#include <cstring>
#include <limits>
#include <optional>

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
constexpr int group_channels = 64;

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

/// Live, a bad sample is silence, or it would stay in the state.
HWY_INLINE void read_row(const StatefulJob& job, std::int64_t row, FrameRange frames, double* to) {
    const FrameRange heard = overlap_of(frames, job.heard);
    if (heard.size() < frames.size()) std::fill_n(to, frames.size(), 0);
    for (Frames at = heard.begin, count = 0; at < heard.end; at += count) {
        count = job.in.run_end({at, heard.end}) - at;
        const float* in = &job.in.at<float>(row, at);
        double* x = to + (at - frames.begin);
        Frames i = 0;
        for (; i + lanes <= count; i += lanes) {
            const auto samples = hn::LoadU(Floats{}, in + i);
            hn::StoreU(hn::PromoteTo(Doubles{}, job.live ? valid_or_zero(samples) : samples),
                       Doubles{}, x + i);
        }
        for (; i < count; ++i) x[i] = job.live ? sanitized(in[i]) : in[i];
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

HWY_INLINE State run_tiles(const TileMatrix& matrix, State state, const double* HWY_RESTRICT x,
                           float* HWY_RESTRICT y, Frames tiles, bool live) {
    const Doubles d;
    auto band = hn::Set(d, state.band), low = hn::Set(d, state.low);
    for (; tiles > 0; --tiles, x += tile_frames, y += tile_frames) {
        auto to_band = hn::Zero(d), to_low = hn::Zero(d);
#pragma GCC unroll 8
        for (int v = 0; v < tile_vectors; ++v) {
            const int first = v * lanes;
            // Later input comes first, while the sum is +0, so it cannot change even a zero's sign.
            auto sum = hn::Zero(d);
#pragma GCC unroll 8
            for (int i = first + lanes - 1; i >= 0; --i)
                sum = hn::MulAdd(hn::LoadU(d, matrix.response + tile_frames + first - i),
                                 hn::Set(d, x[i]), sum);
            sum = hn::MulAdd(hn::Load(d, matrix.output_from_band + first), band, sum);
            sum = hn::MulAdd(hn::Load(d, matrix.output_from_low + first), low, sum);
            const auto output = hn::DemoteTo(Floats{}, sum);
            hn::StoreU(live ? valid_or_zero(output) : output, Floats{}, y + first);
            const auto input = hn::Load(d, x + first);
            to_band = hn::MulAdd(hn::Load(d, matrix.band_from_input + first), input, to_band);
            to_low = hn::MulAdd(hn::Load(d, matrix.low_from_input + first), input, to_low);
        }
        to_band = hn::MulAdd(hn::Set(d, matrix.band_from_band), band, hn::SumOfLanes(d, to_band));
        to_low = hn::MulAdd(hn::Set(d, matrix.low_from_band), band, hn::SumOfLanes(d, to_low));
        band = hn::MulAdd(hn::Set(d, matrix.band_from_low), low, to_band);
        low = hn::MulAdd(hn::Set(d, matrix.low_from_low), low, to_low);
    }
    return {hn::GetLane(band), hn::GetLane(low)};
}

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
        const Frames begin = tile_of(at_), whole = tile_of(end) - begin;
        in_tile_ = begin + whole < end;
        for (int r = 0; r < rows_; ++r) {
            if (in_tile_) std::fill_n(x_ + whole, tile_frames, 0);
            read_row(job_, first_row_ + r, {begin, end}, x_);
            const State before = states_[r];
            states_[r] = run_tiles(matrix, before, x_, y_, whole / tile_frames, job_.live);
            if (in_tile_) run_tiles(matrix, states_[r], x_ + whole, y_ + whole, 1, job_.live);
            if (!std::isfinite(y_[end - begin - 1])) spare_earlier(matrix, before, end - begin);
            write_row(job_, first_row_ + r, {at_, end}, y_ + (at_ - begin));
        }
        at_ = end;
    }

    /// A clip's NaN spoils all after it, but the matrix spreads it to the start of its tile too.
    void spare_earlier(const TileMatrix& matrix, State before, Frames count) {
        const Frames good =
            std::find_if(x_, x_ + count, [](double x) { return !std::isfinite(x); }) - x_;
        std::fill(x_ + good, x_ + chunk_frames, 0);
        run_tiles(matrix, before, x_, y_, divide_up(good, tile_frames), false);
        std::fill(y_ + good, y_ + count, std::numeric_limits<float>::quiet_NaN());
    }

    void run_moving(Frames end) {
        Frames count = 0;
        do {
            sections_[count] = design_.section(values(at_ + count));
            ++count;
        } while (at_ + count < end && (at_ + count != tile_of(at_ + count) || !rests(at_ + count)));
        for (int r = 0; r < rows_; ++r) {
            auto [band, low] = state_now(r);
            read_row(job_, first_row_ + r, {at_, at_ + count}, x_);
            for (Frames i = 0; i < count; ++i) {
                const auto output = static_cast<float>(step(sections_[i], band, low, x_[i]));
                y_[i] = job_.live ? sanitized(output) : output;
            }
            states_[r] = {band, low};
            write_row(job_, first_row_ + r, {at_, at_ + count}, y_);
        }
        in_tile_ = false;
        at_ += count;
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
    Section sections_[chunk_frames];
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
