// Runs many whole clips in one call, each through its own chain of processors.
//
//     const BatchChain batch;
//     const auto rig = Processor::at_rate(44'100, {Processor::amp(plexi), cabinet});
//     const ChainClip clips[] = {{guitar, rig}, {bass, rig}};
//     const std::vector<Array> results = batch.run(clips, {.stream = my_stream});
//
// A result is what an Engine gives after its latency, within rounding. Silence surrounds the clip,
// and not each processor's output, so an amp has settled before frame 0. A state after an amp gets
// a while to settle, and may differ by what it remembers for longer. A NaN is not taken
// as zero, but spoils all that it reaches. What lies between two processors stays on the device.
#pragma once

#include <sincline/batch.hpp>
#include <sincline/mel.hpp>
#include <sincline/processor.hpp>

#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace sincline {

/// What a chain that remembers for ever, as an LSTM does, has heard of one clip so far. It lies on
/// the host, so it may go from one back end to another. A new one is at the clip's start.
class ChainState {
public:
    ChainState() = default;

    /// The end of the last range that it was given with.
    [[nodiscard]] Frames position() const noexcept;

private:
    friend class BatchChain;
    struct Impl;
    std::shared_ptr<const Impl> impl_;
};

struct ChainClip {
    /// A row for each channel, at the first processor's rate. Any type but float16 and bfloat16.
    /// A processor that takes n channels runs an instance of its own on each n rows.
    ArrayView input{};
    /// As for an Engine, but it may be empty, and no ratio may be variable.
    std::span<const Processor> chain{};
    /// Just this part of the output, which must lie inside it. It equals that slice of the whole.
    std::optional<Range> range{};
    /// The input must then cover BatchChain::input_needed().
    std::optional<Excerpt> excerpt{};
    /// Without it, a chain that has_state() needs all input from the clip's start. With it, the
    /// range must begin at its position() or later, and run() moves it on unless it throws. It
    /// serves one chain: the same Processors or copies of them, and the same conversion.
    ChainState* state = nullptr;
    /// Resamples the input first, as a BatchResampler with this batch's quality and phase does.
    std::optional<Conversion> conversion{};
    /// Gives the features of that output, or of its range, in its place. It must be at the recipe's
    /// rate. A row then holds its frames one after another, as float32 or a type of float that the
    /// options name. It takes no `state`, and cannot be interleaved.
    std::optional<MelRecipe> features{};
};

struct ChainShape {
    std::int64_t rows = 0;
    Frames frames = 0;       ///< ceil(n * out / in) and then the tail, or none if n is 0.
    Frames tail_frames = 0;  ///< Of convolvers and the like. An amp or a resampler adds none.
};

/// It keeps its devices open and their memory at hand, so keep it between calls.
/// All calls are [control], and any number of threads may make them at once.
class BatchChain {
public:
    /// Throws ConfigError, or BackendError if it names a back end that is absent.
    explicit BatchChain(const BatchConfig& config = {});
    ~BatchChain();
    BatchChain(BatchChain&&) noexcept;
    BatchChain& operator=(BatchChain&&) noexcept;

    /// A result for each clip. On one back end its bits depend on that clip alone. By default it is
    /// float64 if the input is, and otherwise float32. All input must lie in one place. What lies
    /// on the host is free again on return.
    /// Under `automatic`, a processor that the GPU cannot run runs on the CPU, and run() waits for
    /// it; a named back end throws BackendError instead. That, and any ConfigError, names the clip,
    /// and comes before anything is written.
    [[nodiscard]] std::vector<Array> run(std::span<const ChainClip> clips,
                                         const BatchOptions& options = {}) const;

    /// The frames of the whole clip that its range needs. They depend on the back end, so give it
    /// the locations that run() will get. Only sizes are looked at, not data.
    [[nodiscard]] Range input_needed(const ChainClip& clip, const BatchOptions& options = {}) const;

    /// Of the clip's whole output, whatever its range, and before any features. Throws ConfigError.
    [[nodiscard]] static ChainShape output_shape(const ChainClip& clip,
                                                 const BatchOptions& options = {});

    /// The size of buffer that run() needs.
    [[nodiscard]] static std::size_t output_bytes(std::span<const ChainClip> clips,
                                                  const BatchOptions& options = {});

    /// Whether it remembers for ever, so that its ranges are best run in order, with a ChainState.
    [[nodiscard]] static bool has_state(std::span<const Processor> chain);

private:
    friend struct detail::Access;
    struct Impl;
    std::unique_ptr<Impl> impl_;
};

}  // namespace sincline
