#include "engine/processors/amp/cpu_job.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "engine/core/interrupt.hpp"
#include "engine/core/parallel.hpp"
#include "engine/processors/amp/clip_job.hpp"
#include "engine/processors/amp/model.hpp"

namespace sincline::detail::amp {
namespace {

void start_model(const Job& job, const ActiveModel& model, Frames idle_end) noexcept {
    // A step that is only being timed claims to be warm.
    if (model.run.size() <= 0 || !(model.reset || CpuNetwork::is_blank(model.state))) return;
    model.network->cpu.reset(model.state);
    if (!model.network->recurrent || model.run.begin >= idle_end) return;
    float frame[limits::width];
    with_codec(job.in.type, [&]<class Codec>(Codec) {
        for (int c = 0; c < job.inputs; ++c) frame[c] = job.input<Codec>(c, model.run.begin);
    });
    settle_on_offset(*model.network, model.state, std::span{frame}.first(job.inputs),
                     model.input_gain);
}

/// Gives each item's chunk of one of its models.
void run_model(std::span<const Job> items, int index, FrameRange range, bool idle,
               Chunk* chunks) noexcept {
    const Network& network = *items[0].models[index].network;
    const CpuNetwork& cpu = network.cpu;
    const bool still = idle && network.recurrent;
    for (std::size_t i = 0; i < items.size(); ++i) {
        const Job& job = items[i];
        const ActiveModel& model = job.models[index];
        const Chunk& chunk = chunks[i] = cpu.open(model.state, static_cast<int>(range.size()));
        if (still) {
            cpu.repeat_idle_output(chunk);
            continue;
        }
        with_codec(job.in.type, [&]<class Codec>(Codec) {
            for (int c = 0; c < job.inputs; ++c) {
                float* row = cpu.input(chunk, c);
                for (Frames at = range.begin; at < range.end; ++at)
                    *row++ = job.input<Codec>(c, at) * model.input_gain;
            }
        });
    }
    if (!still) cpu.run({chunks, items.size()});
}

void write_output(const Job& job, FrameRange range, const Chunk& first,
                  const Chunk& second) noexcept {
    const auto output = [&](int index, const Chunk& chunk, int channel) {
        static constexpr float silence[chunk_frames] = {};
        return chunk.frames == 0 ? silence : job.models[index].network->cpu.output(chunk, channel);
    };
    with_codec(job.out.type, [&]<class Codec>(Codec) {
        for (int c = 0; c < job.outputs; ++c) {
            const float *now = output(0, first, c), *next = output(1, second, c);
            for (Frames at = range.begin; at < range.end; ++at)
                job.out.at<typename Codec::Stored>(c, at) =
                    Codec::encode(job.mix(at, *now++, *next++));
        }
    });
}

/// Up to most_together, which have been selected, and differ only in their instance.
void play_items(std::span<const Job> items, Frames idle_end) noexcept {
    for (const Job& item : items) {
        for (const ActiveModel& model : item.models) start_model(item, model, idle_end);
    }
    const Job& job = items[0];
    for (Frames begin = job.first_frame(); begin < job.output.end;) {
        if (job.segment_frames != 0 && interrupted()) return;  // Only in a batch.
        const bool idle = begin < idle_end;
        const FrameRange range{begin,
                               std::min(job.chunk_end(begin), idle ? idle_end : job.output.end)};
        begin = range.end;
        Chunk chunks[2][most_together]{};
        for (int m = 0; m < 2; ++m) {
            if (job.models[m].runs_at(range.begin)) run_model(items, m, range, idle, chunks[m]);
        }
        for (std::size_t i = 0; i < items.size() && range.begin >= job.output.begin; ++i)
            write_output(items[i], range, chunks[0][i], chunks[1][i]);
    }
}

}  // namespace

void settle_on_offset(const Network& network, void* state, std::span<const float> frame,
                      float gain) noexcept {
    // Less may be only the rounding of an FFT before it, in which runners differ.
    constexpr float least_offset = 1e-5F;
    if (std::ranges::all_of(frame, [](float x) { return std::abs(x) < least_offset; })) return;
    float heard[limits::width];
    std::ranges::transform(frame, heard, [&](float x) { return sanitized(x) * gain; });
    network.cpu.settle_on(state, std::span{heard}.first(frame.size()), network.window);
}

void play_on_cpu(const Job& job, Frames idle_end) noexcept {
    const std::int64_t together = job.models[0].network->recurrent ? most_together : 1;
    for (std::int64_t first = 0; first < job.instances; first += together) {
        Job items[most_together] = {job, job};
        const auto some = std::span{items}.first(std::min(together, job.instances - first));
        for (std::int64_t item = first; Job& each : some) each.select(item++, nullptr);
        play_items(some, idle_end);
    }
}

void play_on_from(const ClipJob& clip, std::byte* states, std::size_t stride, bool fresh,
                  Frames idle_end) {
    Job job = job_for(clip);
    job.segment_frames = job.output.size();
    job.models[0].reset = fresh;
    job.heard = overlap_of(job.output, job.heard);
    Job items[most_together] = {job, job};
    const auto some = std::span{items}.first(clip.instances);
    for (std::int64_t i = 0; i < clip.instances; ++i) some[i].select(i, states + i * stride);
    play_items(some, idle_end);
    for (const Job& item : some) {
        std::byte& spoilt = item.models[0].state[clip.amp.network->cpu.state_bytes()];
        const Frames bad = spoilt == std::byte{0} ? item.first_bad_frame() : job.output.begin;
        if (bad < job.output.end) spoilt = std::byte{1};
        for (Frames frame = bad; frame < job.output.end; ++frame) item.write_nan(frame);
    }
}

void play_on_cpu(std::span<const ClipJob> clips, int threads) {
    const std::vector<Job> jobs = segmented(clips, threads);
    std::size_t bytes = 0;
    for (const ClipJob& clip : clips) bytes = std::max(bytes, clip.amp.network->cpu.state_bytes());
    std::vector<HostMemory> states(threads);
    parallel_for(items_in(jobs), threads, [&](std::int64_t item, int thread) {
        if (states[thread].size() == 0) states[thread] = HostMemory{bytes};
        Job job = job_of(jobs.data(), std::ssize(jobs), item);
        job.select(item - job.first_item, states[thread].data());
        play_items({&job, 1}, long_ago);
        job.mark_bad_samples(0, 1);
    });
}

}  // namespace sincline::detail::amp
