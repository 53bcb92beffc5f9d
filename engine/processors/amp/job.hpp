// A stretch of output for the instances of one amp, live or in a batch. Plain data, with the
// arithmetic that every back end's kernel shares.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

#include "engine/core/codec.hpp"
#include "engine/core/ring.hpp"
#include "engine/core/samples.hpp"
#include "engine/device/rows.hpp"

namespace sincline::detail::amp {

struct Network;

/// The most frames that go through a network at once.
inline constexpr int chunk_frames = 64;

/// A network that sounds, or is warming up to.
struct ActiveModel {
    const Network* network = nullptr;  ///< On the host.
    const void* tiles = nullptr;       ///< The device's copy of its TiledNetwork.
    std::byte* state = nullptr;        ///< Of the first instance.
    std::size_t state_stride = 0;
    FrameRange run{};    ///< The frames that go through it. It may be empty.
    bool reset = false;  ///< The state is to be settled first.
    float input_gain = 1;
    float output_gain = 1;

    [[nodiscard]] constexpr bool runs_at(Frames frame) const noexcept {
        return run.begin <= frame && frame < run.end;
    }
};

/// It is made of items, which may run in any order: one for each instance in each segment.
struct Job {
    Rows in{}, out{};
    FrameRange heard{};   ///< The input is silent outside it.
    FrameRange output{};  ///< Where no model runs, it is silent.
    Rows fresh{};         ///< As in StageIo: these floats are to be copied to `in` first.
    FrameRange fresh_range{};
    ActiveModel models[2]{};
    FrameRange fade{};  ///< From the first model to the second, where both run.
    float offset = 0;   ///< Taken off the output. If it is not 0, a model runs throughout.
    std::int32_t inputs = 1, outputs = 1;  ///< Of an instance.
    std::int64_t instances = 1;
    /// Not 0 in a batch, which has one model and brings no state: each segment of the output
    /// starts settled, `warm_up` frames early.
    Frames segment_frames = 0;
    Frames warm_up = 0;
    Frames memory = 0;            ///< In a batch, how many outputs an input touches.
    std::int64_t first_item = 0;  ///< In a list of jobs.

    [[nodiscard]] constexpr std::int64_t items() const noexcept {
        return instances * (segment_frames == 0 ? 1 : (output.size() - 1) / segment_frames + 1);
    }

    /// Narrows the job to one item. `scratch` holds a batch's state.
    constexpr void select(std::int64_t item, std::byte* scratch) noexcept {
        std::int64_t instance = item;
        if (segment_frames == 0) {
            for (ActiveModel& model : models) model.state += instance * model.state_stride;
        } else {
            instance = item % instances;
            output.begin += item / instances * segment_frames;
            output.end = std::min(output.end, output.begin + segment_frames);
            models[0].run = {std::min(output.begin, std::max(output.begin - warm_up, heard.begin)),
                             output.end};
            models[0].state = scratch;
        }
        in.skip(instance * inputs);
        fresh.skip(instance * inputs);
        out.skip(instance * outputs);
    }

    /// Narrows an item of a batch to these of its frames, counted from the start of its warm-up.
    /// Its state must be as the frames before them left it.
    constexpr void slice(FrameRange frames) noexcept {
        FrameRange& run = models[0].run;
        run = {run.begin + std::min(frames.begin, run.size()),
               run.begin + std::min(frames.end, run.size())};
        output = {std::clamp(output.begin, run.begin, run.end), run.end};
        models[0].reset = frames.begin == 0;
    }

    /// The chunks run from here to the end of the output.
    [[nodiscard]] constexpr Frames first_frame() const noexcept {
        Frames first = output.begin;
        for (const ActiveModel& model : models) {
            if (model.run.size() > 0) first = std::min(first, model.run.begin);
        }
        return first;
    }

    /// No model starts or stops within a chunk, and nor does the output.
    [[nodiscard]] constexpr Frames chunk_end(Frames begin) const noexcept {
        Frames end = std::min(begin + chunk_frames, output.end);
        const auto stop_at = [&](Frames edge) { end = edge > begin ? std::min(end, edge) : end; };
        stop_at(output.begin);
        for (const ActiveModel& model : models) {
            stop_at(model.run.begin);
            stop_at(model.run.end);
        }
        return end;
    }

    template <class Codec>
    [[nodiscard]] constexpr float input(int channel, Frames frame) const noexcept {
        if (frame < heard.begin || frame >= heard.end) return 0;
        return static_cast<float>(sanitized(decoded<Codec>(channel, frame)));
    }

    /// After an item of a batch has played a bad sample as silence, writes NaN to all that it
    /// touches. A network would hide it in its clamps. Workers take every `step`th frame.
    constexpr void mark_bad_samples(int first, int step) const noexcept {
        with_codec(in.type, [&]<class Codec>(Codec) { mark_bad_samples_of<Codec>(first, step); });
    }

    /// Of the input that is heard, or else the end of the output.
    [[nodiscard]] constexpr Frames first_bad_frame() const noexcept {
        Frames frame = heard.begin;
        with_codec(in.type, [&]<class Codec>(Codec) {
            while (frame < heard.end && !is_bad<Codec>(frame)) ++frame;
        });
        return frame < heard.end ? frame : output.end;
    }

    constexpr void write_nan(Frames frame) const noexcept {
        with_codec(out.type, [&]<class Codec>(Codec) {
            for (int c = 0; c < outputs; ++c) {
                out.at<typename Codec::Stored>(c, frame) =
                    Codec::encode(std::numeric_limits<float>::quiet_NaN());
            }
        });
    }

    /// The output, from what the networks give. A model that does not run gives 0.
    [[nodiscard]] constexpr float mix(Frames frame, float first, float second) const noexcept {
        first = sanitized(first * models[0].output_gain - offset);
        if (frame < fade.begin || models[1].run.size() <= 0) return first;
        second = sanitized(second * models[1].output_gain - offset);
        if (frame >= fade.end) return second;
        const float t = static_cast<float>(frame - fade.begin) / static_cast<float>(fade.size());
        const float share = smoothstep(t);
        return first * (1 - share) + second * share;
    }

private:
    template <class Codec, class Stored = Codec::Stored,
              class Wide = std::conditional_t<sizeof(Stored) == 8, double, float>>
    [[nodiscard]] constexpr Wide decoded(int channel, Frames frame) const noexcept {
        return Codec::template decode<Wide>(in.at<Stored>(channel, frame));
    }

    template <class Codec>
    [[nodiscard]] constexpr bool is_bad(Frames frame) const noexcept {
        if (frame >= heard.end) return false;
        for (int c = 0; c < inputs; ++c) {
            if (!is_valid_sample(decoded<Codec>(c, frame))) return true;
        }
        return false;
    }

    template <class Codec>
    constexpr void mark_bad_samples_of(int first, int step) const noexcept {
        const Frames begin = std::max(heard.begin, output.begin - (memory - 1));
        for (Frames frame = begin + first; frame < output.end; frame += step) {
            if (!is_bad<Codec>(frame)) continue;
            // The next bad sample goes on from here, so no output is written twice.
            const Frames end = std::min(frame + memory, output.end);
            for (Frames at = frame; at < end && (at == frame || !is_bad<Codec>(at)); ++at) {
                if (at >= output.begin) write_nan(at);
            }
        }
    }
};

[[nodiscard]] constexpr std::int64_t items_in(std::span<const Job> jobs) noexcept {
    return jobs.empty() ? 0 : jobs.back().first_item + jobs.back().items();
}

/// The job that holds an item.
[[nodiscard]] constexpr const Job& job_of(const Job* jobs, std::int64_t count,
                                          std::int64_t item) noexcept {
    while (count > 1) {
        const std::int64_t half = count / 2;
        const bool later = jobs[half].first_item <= item;
        jobs += later ? half : 0;
        count = later ? count - half : half;
    }
    return *jobs;
}

}  // namespace sincline::detail::amp
