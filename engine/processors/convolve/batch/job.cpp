#include "engine/processors/convolve/batch/job.hpp"

#include <algorithm>
#include <string>

#include "engine/core/checks.hpp"
#include "engine/core/ratio.hpp"
#include "engine/device/location.hpp"
#include "engine/run/clips/layout.hpp"

namespace sincline::detail {
namespace {

/// Rows of plain arrays may be clips, so there can be more than a Response has channels.
constexpr int most_rows = 1 << 24;
constexpr Frames most_taps = max_response_seconds * max_rate;

void check_sizes(const ArrayView& view, const std::string& whose, Frames most_frames) {
    require_known(view.type);
    require_range((whose + " number of rows").c_str(), view.rows, 1, most_rows);
    require_range((whose + " length").c_str(), view.frames, 0, most_frames);
    for (const std::ptrdiff_t stride : {view.row_stride, view.frame_stride}) {
        require_range((whose + " stride").c_str(), stride, -most_samples, most_samples);
    }
}

ConvolveJob lay_out(const ConvolverClip& clip, const BatchOptions& options) {
    check_sizes(clip.input, "the input's", max_clip_frames);
    ConvolveJob job;
    job.in = span_of(clip.input);
    job.inputs = static_cast<int>(clip.input.rows);
    Frames latency = 0;
    if (const auto* response = std::get_if<Response>(&clip.response)) {
        if (response->inputs() != job.inputs) {
            throw ConfigError{"the input has " + std::to_string(job.inputs) +
                              " channels, but the response is for " +
                              std::to_string(response->inputs())};
        }
        job.outputs = response->outputs();
        job.longest_taps = response->frames();
        job.paths = response->paths();
        latency = response->latency_frames();
    } else {
        const Taps& taps = std::get<Taps>(clip.response);
        if (taps.array.frames == 0 || taps.array.rows == 0) {
            throw ConfigError{"the response is empty; it needs at least one tap"};
        }
        check_sizes(taps.array, "the response's", most_taps);
        require_range("the number of outputs", taps.outputs, 0, most_rows);
        job.array = &taps.array;
        job.wires = wires_for(static_cast<int>(taps.array.rows), job.inputs, taps.outputs);
        job.outputs = job.wires.back().output + 1;
        job.longest_taps = taps.array.frames;
    }
    const Frames frames = clip.input.frames;
    const FrameRange wanted =
        wanted_frames(clip.range, frames == 0 ? 0 : frames + job.longest_taps - latency - 1);
    if (Wide{job.outputs} * wanted.size() > most_samples) {
        throw ConfigError{"it has more than 2^48 samples"};
    }
    const bool wide = clip.input.type == SampleType::float64;
    job.out = {nullptr,
               {wanted.begin + latency, wanted.end + latency},
               options.interleaved ? 1 : wanted.size(),
               options.interleaved ? job.outputs : 1,
               options.type.value_or(wide ? SampleType::float64 : SampleType::float32)};
    return job;
}

}  // namespace

ConvolveJob::Path ConvolveJob::path(std::size_t index) const noexcept {
    if (array == nullptr) {
        const ResponsePath& given = paths[index];
        return {given.input, given.output,
                span_of({.data = given.taps.data(), .frames = std::ssize(given.taps)})};
    }
    const Wire& wire = wires[index];
    return {wire.input, wire.output,
            span_of(*array).part(static_cast<std::int64_t>(wire.row), {0, array->frames})};
}

ConvolveLayout::ConvolveLayout(std::span<const ConvolverClip> clips, const BatchOptions& options) {
    if (options.type) require_known(*options.type);
    if (options.mono) {
        throw ConfigError{"mono is for resampling; to mix, give the response one output"};
    }
    jobs.reserve(clips.size());
    for (const ConvolverClip& clip : clips) {
        try {
            const Location place = checked(clip.input.location);
            if (jobs.empty()) gpu = input = place;
            require_same_place(place, input);
            ConvolveJob job = lay_out(clip, options);
            const Location taps = checked(job.taps_location());
            if (gpu == Location{}) gpu = taps;
            if (taps != Location{} && taps != gpu) {
                throw ConfigError{"its response lies on " + describe(taps) +
                                  ", but other data lies on " + describe(gpu)};
            }
            const auto size = static_cast<std::int64_t>(sample_bytes(job.out.type));
            job.offset = job.empty() ? bytes : round_up(static_cast<std::int64_t>(bytes), size);
            bytes = job.offset + job.outputs * job.out.frames.size() * size;
            if (bytes > 8 * most_samples) throw ConfigError{"the results pass 2^51 bytes"};
            alignment = std::max<std::size_t>(alignment, size);
            jobs.push_back(std::move(job));
        } catch (const ConfigError& error) {
            blame_clip(jobs.size(), error);
        }
    }
    result = checked(options.location.value_or(input));
}

}  // namespace sincline::detail
