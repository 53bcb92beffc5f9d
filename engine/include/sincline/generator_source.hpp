// A generator as a source of live audio: it renders ahead on a thread of its own.
//
//     GeneratorSource voice{GeneratorModel::shipped(), {.out_rate = 48'000}};
//     voice.push(mel);
//     voice.wait_until_ready();
//     voice.pull(block);  // on the audio thread; then play it, or give it to Engine::process()
#pragma once

#include <sincline/generator.hpp>

#include <memory>
#include <span>

namespace sincline {

struct SourceConfig {
    std::int64_t out_rate = 0;  ///< 0 is the model's. Any other is converted at `high` quality.
    /// From 1 ms to 60 s. It must cover the largest pull(), and the rest is the longest stall that
    /// goes unheard.
    double ahead_seconds = 0.2;
    Precision precision = Precision::fp32;
    std::uint64_t seed = 0;  ///< It gives what a Generator's first stream would.
    Backend backend = Backend::automatic;
    int device = 0;  ///< Which GPU.
};

struct SourceStats {
    Frames ready_frames = 0;    ///< Rendered, and not yet pulled.
    Frames starved_frames = 0;  ///< Asked for between the first frame and the last, but not there.
    std::int64_t waiting_values = 0;  ///< Pushed, and not yet rendered.
    bool ended = false;               ///< All has been pulled that there will ever be.
};

class GeneratorSource {
public:
    /// [control] Throws ConfigError or BackendError.
    explicit GeneratorSource(const GeneratorModel& model, const SourceConfig& config = {});

    /// [control] Waits for the chunk in hand. Stop calling pull() first.
    ~GeneratorSource();
    GeneratorSource(GeneratorSource&&) noexcept;
    GeneratorSource& operator=(GeneratorSource&&) noexcept;

    /// [control] Queues whole mel frames, or for a model with no upsampler, whole steps of
    /// conditioning. Throws ConfigError, or whatever has stopped the rendering.
    void push(std::span<const float> values);

    /// [control] Ends the input.
    void finish();

    /// [control] Blocks until it is as far ahead as it may be, or has rendered all that it can.
    /// Throws whatever has stopped the rendering.
    void wait_until_ready();

    /// [audio] Fills every channel of `out`. `produced` counts the frames of the voice; the rest
    /// is silence. No audio is dropped: a gap only delays it, with a short fade on each side.
    [[nodiscard]] Progress pull(AudioView out) noexcept;

    /// [any]
    [[nodiscard]] SourceStats stats() const noexcept;

private:
    struct Impl;
    std::unique_ptr<Impl> impl_;
};

}  // namespace sincline
