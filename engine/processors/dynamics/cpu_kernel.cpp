#include <algorithm>

#include "engine/core/simd_targets.hpp"
#include "engine/processors/dynamics/gate.hpp"
#include "engine/processors/dynamics/kernels.hpp"
#include "engine/processors/dynamics/limiter.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/processors/dynamics/cpu_kernel.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "engine/core/in_register-inl.hpp"
#include "engine/processors/dynamics/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sincline::detail::dynamics::HWY_NAMESPACE {

using detail::HWY_NAMESPACE::in_register;

/// The most that is computed at once. Blocks lie at its multiples, as checkpoints do.
constexpr int block_frames = 256;
static_assert(block_frames % most_segment == 0);

/// For each frame of a block, and the rest of a last vector.
using Block = float[block_frames + max_lanes];

/// Calls work(offset, samples, count) for each part of a range that lies together and is heard.
template <class Work>
HWY_INLINE void for_each_run(const Rows& rows, std::int64_t row, FrameRange range, FrameRange heard,
                             Work work) {
    heard = overlap_of(range, heard);
    for (FrameRange run = heard; run.begin < heard.end; run.begin = run.end) {
        run.end = rows.run_end({run.begin, heard.end});
        work(static_cast<int>(run.begin - range.begin), &rows.at<float>(row, run.begin),
             static_cast<int>(run.size()));
    }
}

HWY_INLINE void fill(float* to, int count, float value) {
    for (int f = 0; f < count; f += lanes) store(all(value), to + f);
}

/// One instance's rows.
struct Channels {
    const Job& job;
    std::int64_t instance;

    /// The largest valid sample of each frame.
    HWY_INLINE void levels(FrameRange range, float* to) const {
        fill(to, static_cast<int>(range.size()), 0);
        for (int c = 0; c < job.channels; ++c) {
            for_each_run(job.in, instance * job.channels + c, range, job.heard,
                         [&](int offset, const float* in, int count) HWY_ATTR {
                             float* const most = to + offset;
                             int f = 0;
                             for (; f + lanes <= count; f += lanes)
                                 store(larger(load(most + f), magnitude(valid(load(in + f)))),
                                       most + f);
                             for (; f < count; ++f)
                                 most[f] = std::max(most[f], std::abs(sanitized(in[f])));
                         });
        }
    }

    /// With zeros for samples that are not valid.
    HWY_INLINE void read(int channel, FrameRange range, float* to) const {
        if (!covers(job.heard, range)) fill(to, static_cast<int>(range.size()), 0);
        for_each_run(job.in, instance * job.channels + channel, range, job.heard,
                     [&](int offset, const float* in, int count) HWY_ATTR {
                         int f = 0;
                         for (; f + lanes <= count; f += lanes)
                             store(valid(load(in + f)), to + offset + f);
                         for (; f < count; ++f) to[offset + f] = sanitized(in[f]);
                     });
    }

    /// Writes what is wanted of the range. A NaN stays, since silence would hide the loss.
    HWY_INLINE void apply(FrameRange range, const float* gains) const {
        const FrameRange wanted = overlap_of(range, job.output);
        gains += wanted.begin - range.begin;
        if (job.mode == Mode::key) return write(instance, wanted, gains);
        for (std::int64_t row = instance * job.channels; row < (instance + 1) * job.channels;
             ++row) {
            const auto scale = [&](const float* in, const float* by, float* out, int count)
                                   HWY_ATTR {
                                       int f = 0;
                                       for (; f + lanes <= count; f += lanes)
                                           store(load(in + f) * load(by + f), out + f);
                                       for (; f < count; ++f) out[f] = in[f] * by[f];
                                   };
            const int count = static_cast<int>(wanted.size());
            if (job.out.type == SampleType::float32 && count > 0 && covers(job.heard, wanted) &&
                job.in.run_end(wanted) == wanted.end && job.out.run_end(wanted) == wanted.end) {
                scale(&job.in.at<float>(row, wanted.begin), gains,
                      &job.out.at<float>(row, wanted.begin), count);
                continue;
            }
            HWY_ALIGN Block scaled;
            fill(scaled, count, 0);
            for_each_run(job.in, row, wanted, job.heard,
                         [&](int offset, const float* in, int frames)
                             HWY_ATTR { scale(in, gains + offset, scaled + offset, frames); });
            write(row, wanted, scaled);
        }
    }

    void write(std::int64_t row, FrameRange range, const float* samples) const {
        if (job.out.type == SampleType::float64) {
            for (Frames f = range.begin; f < range.end; ++f)
                job.out.at<double>(row, f) = samples[f - range.begin];
            return;
        }
        for_each_run(job.out, row, range, range, [&](int offset, float* out, int count) {
            std::copy_n(samples + offset, count, out);
        });
    }

    /// What a fresh state is settled on.
    [[nodiscard]] float level_before(Frames frame) const {
        HWY_ALIGN Block level;
        levels({frame - 1, frame}, level);
        return level[0];
    }

    /// Calls work(range) for each block from that frame on, and saves the state that it moves on.
    template <class State, class Work>
    HWY_INLINE void for_each_block(Frames begin, const State& state, Work work) const {
        while (begin < job.output.end) {
            const Frames end =
                std::min((begin & -Frames{block_frames}) + block_frames, job.output.end);
            work(FrameRange{begin, end});
            job.checkpoint(end, instance, state);
            begin = end;
        }
        job.save(job.to, instance, state);
    }
};

/// Moves the state over a block in which it neither opens nor closes, unless it may.
HWY_INLINE bool gate_coasts(const GateSettings& settings, const float* levels, int count,
                            GateState& state) {
    if (state.open != 0 && std::min(state.hold, settings.hold) <= count) return false;
    if (state.open == 0 && last_above(levels, count, settings.opens_above) >= 0) return false;
    const int last = last_above(levels, count, std::nextafter(settings.closes_below, 0.0F));
    state.hold = std::max(last < 0 ? state.hold - count : settings.hold - (count - 1 - last), 0);
    return true;
}

void run_gate(const Channels& channels, const GateSettings& first) {
    const Job& job = channels.job;
    const bool steady = job.parameters.data == nullptr;
    GateState state = job.from != nullptr ? job.state_before<GateState>(channels.instance)
                                          : first.settled(channels.level_before(job.begin));
    channels.for_each_block(job.begin, state, [&](FrameRange range) HWY_ATTR {
        const int count = static_cast<int>(range.size());
        HWY_ALIGN Block values;
        channels.levels(range, values);
        if (steady && gate_coasts(first, values, count, state)) {
            const Count<std::int64_t> step = first.fade_step(state.open);
            int f = 0;
            for (; f < count && step(state.fade) != state.fade; ++f)
                values[f] = gate_gain(state.fade = step(state.fade));
            fill(values + f, count - f, gate_gain(state.fade));
        } else {
            for (int f = 0; f < count; ++f) {
                const GateSettings now = steady ? first : GateSettings::at(job, range.begin + f);
                state.hold = now.hold_step(values[f])(state.hold);
                state.open = now.open_step(values[f], state.hold)(state.open);
                values[f] = gate_gain(state.fade = now.fade_step(state.open)(state.fade));
            }
        }
        channels.apply(range, values);
    });
}

/// Runs a recurrence over a block, by a scan within each vector. `carry` moves on by `kept` frames.
template <bool HasFloor, class StepAt>
HWY_INLINE void scan(int count, int kept, StepAt step_at, double& carry, float* results) {
    HWY_ALIGN Block shares, pulls, floors;
    for (int f = 0; f < count; f += lanes) {
        Approach sum = step_at(f);
        SINCLINE_UNROLL
        for (int by = 1; by < lanes; by *= 2) {
            sum = Approach{from_earlier_lane(sum.share, by), from_earlier_lane(sum.pull, by),
                           from_earlier_lane(sum.floor, by)}
                      .then(sum);
            if (!HasFloor) sum.floor = all(0);
        }
        store(sum.share, shares + f);
        store(sum.pull, pulls + f);
        store(sum.floor, floors + f);
    }
    double value = carry;
    for (int f = 0; f < count; f += lanes) {
        const Approach sum{load(shares + f), load(pulls + f), load(floors + f)};
        store(sum(all(static_cast<float>(value))), results + f);
        const int last = f + lanes - 1;
        value = ExactApproach::of(shares[last], pulls[last], floors[last])(value);
        if (last < kept) carry = value;
    }
}

void run_compressor(const Channels& channels, const CompressorSettings& first) {
    const Job& job = channels.job;
    CompressorState state;
    if (job.from != nullptr) {
        state = job.state_before<CompressorState>(channels.instance);
    } else {
        state.behind = job.begin & (least_compressor_tile - 1);
        state.released = state.smoothed =
            hn::GetLane(first.reduction(all(channels.level_before(job.begin - state.behind))));
    }
    channels.for_each_block(job.begin - state.behind, state, [&](FrameRange range) HWY_ATTR {
        const int count = static_cast<int>(range.size());
        state.behind = count % least_compressor_tile;
        HWY_ALIGN Block values;
        channels.levels(range, values);
        const auto smooth = [&](auto at) HWY_ATTR {
            const int kept = count - static_cast<int>(state.behind);
            scan<true>(
                count, kept, [&](int f) HWY_ATTR { return at(f).release_step(load(values + f)); },
                state.released, values);
            scan<false>(
                count, kept, [&](int f) HWY_ATTR { return at(f).attack_step(load(values + f)); },
                state.smoothed, values);
        };
        if (job.parameters.data == nullptr) {
            smooth([&](int) HWY_ATTR { return first; });
        } else {
            HWY_ALIGN Block parameters[5];
            for (int p = 0; p < 5; ++p) {
                fill(parameters[p], count, 1);
                for_each_run(job.parameters, p, range, range,
                             [&](int offset, float* from, int frames) {
                                 std::copy_n(from, frames, parameters[p] + offset);
                             });
            }
            smooth([&](int f) HWY_ATTR {
                return CompressorSettings::of(
                    [&](int p) HWY_ATTR { return load(parameters[p] + f); }, job.rate);
            });
        }
        for (int f = 0; f < count; f += lanes) store(gain_of(load(values + f)), values + f);
        channels.apply(range, values);
    });
}

constexpr int most_steps = block_frames / least_segment;

/// Of each segment from that frame on.
HWY_NOINLINE void find_peaks(const Channels& channels, Frames first, int steps, int segment,
                             float* to) {
    // Not of Peaks, whose implicit constructor GCC compiles without NEON.
    Floats waves[most_steps], edges[most_steps];
    for (int s = 0; s < steps; ++s) waves[s] = edges[s] = all(0);
    for (int c = 0; c < channels.job.channels; ++c) {
        HWY_ALIGN float samples[block_frames + 2 * peak_reach + max_lanes];
        channels.read(c, {first - peak_reach, first + steps * segment + peak_reach}, samples);
        for (int s = 0; s < steps; ++s) {
            Peaks peaks{waves[s], edges[s]};
            for (int f = s * segment; f < (s + 1) * segment; f += lanes) {
                const auto sample = [&](int k) HWY_ATTR {
                    return in_register(load(samples + peak_reach + f + k));
                };
                peaks.add(sample(0), Gap::of(sample), sample(1));
            }
            waves[s] = peaks.wave;
            edges[s] = peaks.edge;
        }
    }
    for (int s = 0; s < steps; ++s) to[s] = largest(waves[s]) + largest(edges[s]);
}

void run_limiter(const Channels& channels) {
    const Job& job = channels.job;
    const int segment = segment_frames(job.rate);
    const bool fresh = job.from == nullptr;
    LimiterState state = fresh ? LimiterState{} : job.state_before<LimiterState>(channels.instance);
    const Frames begin = fresh ? limiter_start(job.begin, segment) : job.begin;
    channels.for_each_block(begin, state, [&](FrameRange range) HWY_ATTR {
        const Frames first = (range.begin + segment - 1) & -Frames{segment};
        const int steps = static_cast<int>(range.end - first + segment - 1) / segment;
        float peaks[most_steps]{}, ceilings[most_steps]{}, shares[most_steps]{},
            targets[most_steps];
        for (int s = 0; s < steps; ++s) {
            const Frames frame = std::max(first + s * segment, job.begin);
            ceilings[s] = job.parameter(0, frame);
            shares[s] = job.parameter(1, frame);
        }
        if (steps > 0) find_peaks(channels, first + lead_steps * segment, steps, segment, peaks);
        LimiterSteps<most_steps> past;
        past.start_from(state);
        for (int s = 0; s < steps; s += lanes) {
            store(needed_reduction(load(peaks + s), load(ceilings + s)),
                  past.needed + held_steps - 1 + s);
            store(release_share(load(shares + s), job.rate, segment), shares + s);
            store(held_reduction(past.needed + s), targets + s);
        }
        fill(past.released + averaged_steps - 1, steps, 0);
        for (int s = 0; s < steps; ++s) {
            state.release = ReleaseStep{shares[s], targets[s]}(state.release);
            past.released[averaged_steps - 1 + s] = state.release.second.value;
        }
        past.releases[steps] = state.release;
        for (int s = 0; s < steps; s += lanes)
            store(knot_of(past.released + s), past.knots + spline_knots + s);
        state = past.state_before(steps);
        // From the segment that was begun before.
        HWY_ALIGN float gains[most_segment + block_frames];
        for (int s = first > range.begin ? 0 : 1; s <= steps; ++s) {
            const Spline spline{past.knots + s};
            for (int f = 0; f < segment; f += lanes)
                store(spline_gain(spline, hn::Iota(Tag{}, 0) + all(f), segment),
                      gains + s * segment + f);
        }
        channels.apply(range, gains + segment - (first - range.begin));
    });
}

void run_job(const Job& job) {
    const auto for_each_instance = [&](auto run, const auto&... first) HWY_ATTR {
        for (std::int64_t i = 0; i < job.instances; ++i) run(Channels{job, i}, first...);
    };
    if (job.mode == Mode::limiter) return for_each_instance(run_limiter);
    if (job.mode != Mode::compressor)
        return for_each_instance(run_gate, GateSettings::at(job, job.begin));
    const auto parameter = [&](int p) HWY_ATTR { return all(job.parameter(p, job.begin)); };
    for_each_instance(run_compressor, CompressorSettings::of(parameter, job.rate));
}

}  // namespace sincline::detail::dynamics::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sincline::detail::dynamics {

HWY_EXPORT(run_job);

void compute_on_cpu(const Job& job) noexcept {
    if (job.output.size() > 0) HWY_DYNAMIC_DISPATCH(run_job)(job);
}

}  // namespace sincline::detail::dynamics
#endif
