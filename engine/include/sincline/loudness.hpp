// Integrated loudness by ITU-R BS.1770-4, of whole arrays on any device, or of a file in pieces.
//
//     const LoudnessClip clips[] = {{.input = song, .rate = 48'000}};
//     const double lufs = measure_loudness(batch, clips)[0][0];
//
// Results are in LUFS. A recording shorter than the standard's block of 400 ms is measured as one
// block of its own length. One with no block above the gate of -70 LUFS, such as silence, gives
// minus infinity.
#pragma once

#include <sincline/batch_chain.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace sincline {

inline constexpr std::int64_t min_loudness_rate = 4'000;  ///< Hz. K-weighting needs that room.

/// [control] The weight of each channel's energy: 0 for an LFE, 1.41 for a surround beside the
/// listener, and otherwise 1. `channel_mask` is a WAV file's. Without one, 4, 5, 6 and 8 channels
/// are quad, 5.0, 5.1 and 7.1 in WAV's order. Throws ConfigError.
[[nodiscard]] std::vector<float> loudness_weights(int channels, std::uint32_t channel_mask = 0);

struct LoudnessClip {
    ArrayView input{};      ///< As in ChainClip.
    std::int64_t rate = 0;  ///< Of the input.
    /// What is measured is the output of this chain, which may be empty.
    std::span<const Processor> chain{};
    /// Each so many rows of that output are a recording of their own. 0 is all of them.
    int channels = 0;
    /// One for each channel of a recording. By default, loudness_weights(channels).
    std::span<const float> weights{};
    /// Whether the chain's tail counts. Without it, the output is as long as the input.
    bool tail = false;
};

/// [control] For each clip, the loudness of each of its recordings. It waits for the result. Only
/// ten numbers for each second and channel leave the device. Of the options, it takes the stream
/// and `mono`. A NaN in a recording makes its result NaN. Throws as BatchChain::run() does.
[[nodiscard]] std::vector<std::vector<double>> measure_loudness(const BatchChain& batch,
                                                                std::span<const LoudnessClip> clips,
                                                                const BatchOptions& options = {});

/// Measures one recording of any length on the CPU, in a few megabytes. All calls are [control].
class LoudnessMeter {
public:
    /// `weights` is as in LoudnessClip. Throws ConfigError.
    LoudnessMeter(std::int64_t rate, int channels, std::span<const float> weights = {});
    ~LoudnessMeter();
    LoudnessMeter(LoudnessMeter&&) noexcept;
    LoudnessMeter& operator=(LoudnessMeter&&) noexcept;

    /// The next piece, of any length. As in an Engine, a sample that is not finite counts as zero.
    /// Throws ConfigError if it has other channels.
    void add(ConstAudioView audio);

    /// Of all that has been added so far.
    [[nodiscard]] double lufs() const;

private:
    struct Impl;
    std::unique_ptr<Impl> impl_;
};

}  // namespace sincline
