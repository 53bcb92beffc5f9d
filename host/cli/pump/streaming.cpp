#include "host/cli/pump/streaming.hpp"

#include "host/io/console.hpp"

#include <algorithm>

namespace sincline::host {
namespace {

/// Buffers are sized in samples, so that channels cost no memory. The CPU wants them in its
/// cache; a GPU wants few round trips.
constexpr Frames cpu_buffer_samples = 1 << 16;
constexpr Frames gpu_buffer_samples = 1 << 21;

/// With fewer frames, the work for each channel of a call would outweigh the filtering.
constexpr Frames min_buffer_frames = 256;

class Scratch {
public:
    Scratch(int channels, Frames frames)
        : channels_{channels}, samples_(static_cast<std::size_t>(channels * frames)) {}

    [[nodiscard]] AudioView view() {
        return AudioView::interleaved(samples_.data(), channels_, std::ssize(samples_) / channels_);
    }

    /// The samples of the frames from `first` up to `last`.
    [[nodiscard]] std::span<double> span(Frames first, Frames last) {
        return {samples_.begin() + first * channels_, samples_.begin() + last * channels_};
    }

private:
    int channels_;
    std::vector<double> samples_;
};

Progress checked(Progress step) {
    if (step.status != Status::ok) throw Error{describe(step.status)};
    return step;
}

}  // namespace

void pump_resampler(AudioReader& reader, Resampler& resampler, AudioWriter& writer,
                    const ProgressCallback& progress) {
    const int channels = reader.info().channels;
    const Frames samples =
        resampler.backend() == Backend::cpu ? cpu_buffer_samples : gpu_buffer_samples;
    const Frames frames = std::max(samples / channels, min_buffer_frames);
    Scratch in{channels, frames};
    Scratch out{channels, std::min(resampler.max_output_frames(frames), 2 * frames)};

    while (const Frames count = reader.read_some(in.span(0, frames))) {
        for (ConstAudioView rest = in.view().slice(0, count); rest.frames() > 0;) {
            const Progress step = checked(resampler.push(rest, out.view()));
            writer.write(out.span(0, step.produced));
            rest = rest.from(step.consumed);
            progress(reader.position() - rest.frames());
        }
    }
    while (const Frames count = checked(resampler.flush(out.view())).produced) {
        writer.write(out.span(0, count));
    }
}

void pump_engine(AudioReader& reader, Engine& engine, Frames block_frames, Frames tail_frames,
                 AudioWriter& writer, const ProgressCallback& progress) {
    engine.set_offline(true);
    // Small blocks are read and written several at a time, to save system calls.
    constexpr Frames batch_samples = 1 << 12;
    const int channels = reader.info().channels;
    const Frames block_output = engine.max_output_frames(block_frames);
    const Frames blocks = std::max<Frames>(
        batch_samples / std::max(channels * block_frames, engine.output_channels() * block_output),
        1);
    const Frames batch_frames = blocks * block_frames;
    Scratch in{channels, batch_frames};
    Scratch out{engine.output_channels(), blocks * block_output};

    // Positions in the engine's output. All between `first` and `last` is wanted.
    const Frames first = engine.latency_frames();
    Frames last = first;
    Frames position = 0;
    for (bool ended = false; !ended || position < last;) {
        const Frames count = reader.read(in.span(0, batch_frames));
        std::ranges::fill(in.span(count, batch_frames), 0.0);
        if (!ended && count < batch_frames && reader.position() > 0) last += tail_frames;
        ended = count < batch_frames;
        last += engine.output_frames_for(count);

        Frames produced = 0;
        for (Frames start = 0; start < batch_frames && (!ended || position + produced < last);
             start += block_frames) {
            const ConstAudioView block = in.view().slice(start, block_frames);
            produced += checked(engine.process(block, out.view().from(produced))).produced;
        }
        writer.write(out.span(std::clamp<Frames>(first - position, 0, produced),
                              std::clamp<Frames>(last - position, 0, produced)));
        position += produced;
        progress(reader.position());
    }
}

std::string summary_of(const Engine& engine, std::int64_t rate) {
    const EngineStats stats = engine.stats();
    const Frames latency = engine.latency_frames();
    const double latency_ms = 1e3 * static_cast<double>(latency) / static_cast<double>(rate);
    return std::string{"back end "} + name(engine.backend()) + ", latency " +
           counted(latency, "frame") + " (" + decimal(latency_ms, 2) +
           " ms), chunks: " + std::to_string(stats.on_time_chunks) + " on time, " +
           std::to_string(stats.rescued_chunks) + " rescued, " + std::to_string(stats.lost_chunks) +
           " lost";
}

}  // namespace sincline::host
