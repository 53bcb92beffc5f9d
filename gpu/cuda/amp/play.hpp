// A warp plays one item of a job: it fetches the input, runs the models, and mixes them.
#pragma once

#include "gpu/cuda/amp/steps.hpp"

namespace sincline::detail::cuda::warp {

// The codecs are many and rarely needed, so they are not in line.
SINCLINE_WARP_CALL float decoded(const amp::Job& job, int channel, Frames frame) {
    float value = 0;
    with_codec(job.in.type, [&]<class Codec>(Codec) { value = job.input<Codec>(channel, frame); });
    return value;
}

SINCLINE_WARP_CALL void encode(const Rows& rows, int channel, Frames frame, float value) {
    with_codec(rows.type, [&]<class Codec>(Codec) {
        rows.at<typename Codec::Stored>(channel, frame) = Codec::encode(value);
    });
}

SINCLINE_WARP const amp::TiledHeader& header_of(const amp::ActiveModel& model) {
    return *static_cast<const amp::TiledHeader*>(model.tiles);
}

SINCLINE_WARP Chunk chunk_of(const amp::ActiveModel& model, Frames begin, Frames end) {
    return {static_cast<const float*>(model.tiles), reinterpret_cast<float*>(model.state),
            static_cast<std::uint32_t>(begin), static_cast<int>(end - begin)};
}

SINCLINE_WARP void settle(const amp::ActiveModel& model) {
    const amp::TiledHeader& header = header_of(model);
    const Chunk chunk = chunk_of(model, 0, 0);
    for (int i = 0; i < header.histories; ++i) {
        const auto [track, settled] = header.first_history()[i];
        // Lanes cover whole frames, so that each writes one value throughout.
        const std::uint32_t frames = track.stride < lanes ? lanes / track.stride : 1;
        for (std::uint32_t at = lane(); at < frames * track.stride; at += lanes) {
            const float value = chunk.network[settled + at % track.stride];
            for (std::uint32_t to = at; to < (track.mask + 1) * track.stride;
                 to += frames * track.stride) {
                chunk.state[track.offset + to] = value;
            }
        }
    }
}

SINCLINE_WARP void run_model(const amp::Job& job, const amp::ActiveModel& model, Frames begin,
                             Frames end) {
    const Chunk chunk = chunk_of(model, begin, end);
    const Track input = header_of(model).input;
    for (int c = 0; c < job.inputs; ++c) {
        for (int t = lane(); t < chunk.frames; t += lanes) {
            const float value = job.in.type == SampleType::float32
                                    ? job.input<FloatCodec<float>>(c, begin + t)
                                    : decoded(job, c, begin + t);
            chunk.state[input.at(chunk.position + t) + c] = value * model.input_gain;
        }
    }
    meet();
    run_steps(chunk, header_of(model));
}

SINCLINE_WARP void write_output(const amp::Job& job, Frames begin, Frames end) {
    for (int c = 0; c < job.outputs; ++c) {
        for (Frames frame = begin + lane(); frame < end; frame += lanes) {
            const auto given = [&](const amp::ActiveModel& model) {
                if (!model.runs_at(begin)) return 0.0F;
                const Chunk chunk = chunk_of(model, frame, end);
                return chunk.state[header_of(model).output.at(chunk.position) + c];
            };
            const float value = job.mix(frame, given(job.models[0]), given(job.models[1]));
            if (job.out.type == SampleType::float32) {
                job.out.at<float>(c, frame) = value;
            } else {
                encode(job.out, c, frame, value);
            }
        }
    }
}

/// The job has been narrowed by select().
SINCLINE_WARP void play(const amp::Job& job) {
    for (int c = 0; c < job.inputs; ++c) {
        for (Frames at = job.fresh_range.begin + lane(); at < job.fresh_range.end; at += lanes)
            job.in.at<float>(c, at) = job.fresh.at<float>(c, at);
    }
    for (const amp::ActiveModel& model : job.models) {
        if (model.reset && model.run.size() > 0) settle(model);
    }
    meet();
    for (Frames begin = job.first_frame(); begin < job.output.end;) {
        const Frames end = job.chunk_end(begin);
        // As a loop, or the kernel would hold two copies of every step.
        for (int v = 0; v < (job.models[1].runs_at(begin) ? 2 : 1); ++v) {
            if (job.models[v].runs_at(begin)) run_model(job, job.models[v], begin, end);
        }
        if (begin >= job.output.begin) write_output(job, begin, end);
        meet();
        begin = end;
    }
}

}  // namespace sincline::detail::cuda::warp
