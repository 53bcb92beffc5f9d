// Runs a chain of processors on a worker and returns its output a fixed time later.
//
//     Engine engine{{Processor::resampler({.in_rate = 44'100, .out_rate = 48'000})},
//                   {.channels = 2, .block_frames = 64}};
//     const Progress step = engine.process(in, out);  // in the audio callback
//     const Progress tail = engine.flush(out);        // at the end, until it produces nothing
//
// After n frames in, ceil(n * out_rate / in_rate) frames have come out, and output
// k + latency_frames() lies at input time k * in_rate / out_rate.
// A variable ratio changes those counts and times, but not the number of frames to skip.
#pragma once

#include <sincline/audio_view.hpp>
#include <sincline/backend.hpp>
#include <sincline/processor.hpp>

#include <memory>
#include <vector>

namespace sincline {

inline constexpr Frames max_block_frames = 65'536;

/// What happens to a chunk that the worker does not return in time.
enum class Guarantee : std::uint8_t {
    exact,  ///< It is computed inside process(), and cannot be heard.
    /// The CPU is too slow for that. process() polls for it within rescue_budget, and failing that
    /// the sound fades out, and back in at the right time, and the call returns Status::lost.
    fade,
};

/// Which side of process() the host's clock drives.
enum class Pace : std::uint8_t {
    input,   ///< It takes all of `in`, and gives what that yields.
    output,  ///< It fills all of `out`, and takes what that needs, as a player of files would.
};

/// When process() wakes the worker.
enum class Submit : std::uint8_t {
    now,
    later,  ///< At submit(), so that many engines' chunks go in one launch.
};

struct EngineConfig {
    int channels = 2;
    /// The host's largest usual block, on the side that sets the pace. Any other size works too,
    /// but the worker cannot return all of a larger one in time.
    Frames block_frames = 512;
    /// A promise that every block has exactly block_frames. It saves one block of latency.
    bool constant_block = false;
    Backend backend = Backend::automatic;
    int device = 0;  ///< Which GPU.
    /// Keeps a kernel waiting on the GPU, and a core polling, while audio flows. It gives the
    /// quickest round trip, but device-wide waits elsewhere in the process take up to 0.1 s.
    bool resident_kernel = false;
    /// The share of a block's time that process() may spend on a late chunk. It decides the
    /// guarantee. Divide it among engines that share an audio thread; infinity forces `exact`.
    double rescue_budget = 0.5;
    Pace pace = Pace::input;
    /// Where the CPU does the work, does it inside process(): no worker, and no latency but the
    /// filters'. Each chunk then counts as on time. It has no effect on a GPU.
    bool direct_on_cpu = false;
};

/// From the worker's submit to the result, since the engine was made. Percentiles are rounded
/// up, by at most 2%.
struct RoundTrips {
    std::int64_t count = 0;
    double median_us = 0;
    double p99_us = 0;
    double p999_us = 0;
    double max_us = 0;
};

/// A chunk is the output owed for one block, or for each block_frames of a larger one.
struct EngineStats {
    std::int64_t on_time_chunks = 0;
    std::int64_t rescued_chunks = 0;
    std::int64_t lost_chunks = 0;
    std::int64_t bad_samples = 0;  ///< Taken as zero: NaN, infinite or larger than 1e30.
    RoundTrips round_trips{};
    /// Why the engine left its GPU, or null if it has not. In static storage.
    const char* device_failure = nullptr;
    /// Why it cannot use a GPU for this chain, or null. In static storage.
    const char* cpu_only = nullptr;
    /// Of the rescued and lost chunks, those that were late because other work held a CUDA GPU.
    /// Offline, those that it held up as long. partition_gpu() is the remedy.
    std::int64_t contended_chunks = 0;
};

class Engine {
public:
    /// [control] Reserves all memory and warms up the back end. Each processor's input rate must
    /// be the output rate of the one before. Throws ConfigError or BackendError.
    Engine(const std::vector<Processor>& chain, const EngineConfig& config);

    /// [control] Waits for chunks in flight. Stop calling process() first.
    ~Engine();
    Engine(Engine&&) noexcept;
    Engine& operator=(Engine&&) noexcept;

    /// [audio] Takes all of `in`, of any size, and writes output_frames_for(in.frames()) frames.
    /// With Pace::output it fills `out`, and takes input_frames_for(out.frames()) frames.
    /// If the chain starts and ends at one fixed rate and the input sets the pace, `out` may be
    /// `in`. Status::lost says that some of the output was faded over.
    [[nodiscard]] Progress process(ConstAudioView in, AudioView out,
                                   Submit submit = Submit::now) noexcept;

    /// [audio] Ends the input, and writes as much of the tail_frames() as fits: what silence would
    /// give. Call it until it produces nothing. process() is then refused until reset() or seek().
    [[nodiscard]] Progress flush(AudioView out) noexcept;

    /// [audio] Wakes the worker for chunks left by Submit::later. Call it on each engine, once all
    /// have had their block.
    void submit() noexcept;

    /// [audio] Forgets all input and starts a new stream, at the ratio of the rates. The counts go
    /// on.
    void reset() noexcept;

    /// [audio] As reset(), at a position on the side that sets the pace. With Pace::output, that
    /// output is the next to follow the latency, and input_position() says where to read from.
    /// Convolvers and amps then hear what came before it, if the engine is offline or can catch up
    /// on that within rescue_budget. Otherwise they start from silence.
    [[nodiscard]] Status seek(Frames position) noexcept;

    /// [audio] The input frame that process() expects next.
    [[nodiscard]] Frames input_position() const noexcept;

    /// [audio] As Resampler::set_ratio(), for the first processor. It applies from the first output
    /// that has not been computed yet. With Pace::output and one processor, that one comes out
    /// exactly latency_frames() later, so tracks at different rates stay together.
    [[nodiscard]] Status set_ratio(double ratio, Frames ramp_frames = 0) noexcept;

    /// [audio] The first processor's out / in, at that output.
    [[nodiscard]] double ratio() const noexcept;

    /// [any] It takes no lock and never waits. A change with no frame replaces any such change that
    /// has not begun, and before a stream's first block it does not glide. seek() and reset() end
    /// all glides, and drop the changes that are waiting for a frame.
    [[nodiscard]] Status set_parameter(const ParameterChange& change) noexcept;

    /// [control] Gives convolver number `processor` another response, while audio runs or not. It
    /// is prepared on this thread, resampled if need be, and then crossfaded in over 20 ms. A swap
    /// waits for the one before, and is skipped if it has not begun by the next. With a worker and
    /// Guarantee::exact, the one before must also have passed through the later processors. Throws,
    /// with nothing changed, if the response has other channels or does not fit the convolver's
    /// room or the memory.
    void swap(int processor, const Response& response);

    /// [control] The same for an amp. The new model first plays unheard for its receptive field,
    /// so that it comes in warm. It must have the rate and channels of the first, and fit its room.
    /// If the GPU cannot run it, an `automatic` engine moves to the CPU, and any other throws.
    void swap(int processor, const AmpModel& model);

    /// [any] Whether a swap is still to come, or being faded in.
    [[nodiscard]] bool swapping() const noexcept;

    /// [any] The channels of `out`. A convolver can make them differ from EngineConfig::channels.
    [[nodiscard]] int output_channels() const noexcept;

    /// [any] Offline, process() waits for the worker, so no chunk is late. Latency stays the same.
    void set_offline(bool offline) noexcept;

    /// [audio] With Pace::input, exactly how much output this much input would give now.
    [[nodiscard]] Frames output_frames_for(Frames input_frames) const noexcept;

    /// [any] The most that output_frames_for() can ever be. Size buffers with it.
    [[nodiscard]] Frames max_output_frames(Frames input_frames) const noexcept;

    /// [audio] With Pace::output, exactly how much input this much output would take now.
    [[nodiscard]] Frames input_frames_for(Frames output_frames) const noexcept;

    /// [any] The most that input_frames_for() can ever be.
    [[nodiscard]] Frames max_input_frames(Frames output_frames) const noexcept;

    /// [any] The output frames before the stream's first. Never changes. With Pace::input it is
    /// buffering plus filter delay. With Pace::output it is buffering alone, as the filters read
    /// ahead.
    [[nodiscard]] Frames latency_frames() const noexcept;

    /// [any] What flush() gives in all: the latency, and then the ring of each response and amp. It
    /// follows swaps. Where the ratio varies or the filters read ahead, it covers the most that
    /// they can hold.
    [[nodiscard]] Frames tail_frames() const noexcept;

    /// [any] Never changes.
    [[nodiscard]] Guarantee guarantee() const noexcept;

    /// [any] Where chunks run now: never `automatic`, and `cpu` once a GPU has been left.
    [[nodiscard]] Backend backend() const noexcept;

    /// [any]
    [[nodiscard]] EngineStats stats() const noexcept;

private:
    friend struct detail::Access;
    struct Impl;
    explicit Engine(std::unique_ptr<Impl> impl) noexcept;

    std::unique_ptr<Impl> impl_;
};

}  // namespace sincline
