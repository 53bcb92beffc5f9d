#include "engine/processors/amp/cpu_job.hpp"

#include <algorithm>
#include <vector>

#include "engine/core/interrupt.hpp"
#include "engine/core/parallel.hpp"
#include "engine/processors/amp/clip_job.hpp"

namespace sincline::detail::amp {
namespace {

Chunk run_model(const Job& job, const ActiveModel& model, FrameRange range) noexcept {
    const CpuNetwork& network = model.network->cpu;
    const Chunk chunk = network.open(model.state, static_cast<int>(range.size()));
    with_codec(job.in.type, [&]<class Codec>(Codec) {
        for (int c = 0; c < job.inputs; ++c) {
            float* row = network.input(chunk, c);
            for (Frames at = range.begin; at < range.end; ++at)
                *row++ = job.input<Codec>(c, at) * model.input_gain;
        }
    });
    network.run(chunk);
    return chunk;
}

void play_item(Job job, std::int64_t item, std::byte* scratch) noexcept {
    job.select(item, scratch);
    for (const ActiveModel& model : job.models) {
        // A step that is only being timed claims to be warm.
        if (model.run.size() > 0 && (model.reset || CpuNetwork::is_blank(model.state)))
            model.network->cpu.reset(model.state);
    }
    for (Frames begin = job.first_frame(); begin < job.output.end;) {
        if (job.segment_frames != 0 && interrupted()) return;  // Only in a batch.
        const FrameRange range{begin, job.chunk_end(begin)};
        begin = range.end;
        Chunk chunks[2]{};
        for (int v = 0; v < 2; ++v) {
            if (job.models[v].runs_at(range.begin))
                chunks[v] = run_model(job, job.models[v], range);
        }
        if (range.begin < job.output.begin) continue;
        const auto output = [&](int v, int channel) {
            static constexpr float silence[chunk_frames] = {};
            return chunks[v].frames == 0 ? silence
                                         : job.models[v].network->cpu.output(chunks[v], channel);
        };
        with_codec(job.out.type, [&]<class Codec>(Codec) {
            for (int c = 0; c < job.outputs; ++c) {
                const float *first = output(0, c), *second = output(1, c);
                for (Frames at = range.begin; at < range.end; ++at) {
                    job.out.at<typename Codec::Stored>(c, at) =
                        Codec::encode(job.mix(at, *first++, *second++));
                }
            }
        });
    }
    if (job.memory > 0) job.mark_bad_samples(0, 1);
}

}  // namespace

void play_on_cpu(const Job& job) noexcept {
    for (std::int64_t item = 0; item < job.instances; ++item) play_item(job, item, nullptr);
}

void play_on_from(const ClipJob& clip, std::byte* state, std::byte& spoilt) {
    Job job = job_for(clip);
    job.segment_frames = job.output.size();
    job.models[0].reset = false;
    job.heard = overlap_of(job.output, job.heard);
    Frames bad = job.output.begin;
    if (spoilt == std::byte{0}) {
        play_item(job, 0, state);
        bad = job.first_bad_frame();
    }
    if (bad < job.output.end) spoilt = std::byte{1};
    for (Frames frame = bad; frame < job.output.end; ++frame) job.write_nan(frame);
}

void play_on_cpu(std::span<const ClipJob> clips, int threads) {
    const std::vector<Job> jobs = segmented(clips, threads);
    std::size_t bytes = 0;
    for (const ClipJob& clip : clips) bytes = std::max(bytes, clip.amp.network->cpu.state_bytes());
    std::vector<HostMemory> states(threads);
    parallel_for(items_in(jobs), threads, [&](std::int64_t item, int thread) {
        if (states[thread].size() == 0) states[thread] = HostMemory{bytes};
        const Job& job = job_of(jobs.data(), std::ssize(jobs), item);
        play_item(job, item - job.first_item, states[thread].data());
    });
}

}  // namespace sincline::detail::amp
