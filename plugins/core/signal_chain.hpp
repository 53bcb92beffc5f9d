// All that needs preparing, and the chain of processors that follows from it.
#pragma once

#include "plugins/core/loaded_files.hpp"
#include "plugins/core/parameters.hpp"

#include <sincline/processor.hpp>

#include <optional>
#include <vector>

namespace sincline::plugin {

inline constexpr int most_channels = 2;

/// What the host has promised.
struct Format {
    std::int64_t rate = 48'000;
    Frames block_frames = 512;  ///< Larger blocks work too.
    int inputs = 2;
    int outputs = 2;  ///< No fewer than the inputs.

    bool operator==(const Format&) const = default;
};

/// All that a Renderer is made from. Equal settings sound the same.
struct RendererSettings {
    /// [control]
    [[nodiscard]] static RendererSettings of(const Format& format, const Parameters& parameters,
                                             LoadedFiles files);

    /// Those of the host's inputs that are played.
    [[nodiscard]] int inputs() const noexcept { return single_input ? 1 : format.inputs; }
    [[nodiscard]] int first_input() const noexcept { return single_input.value_or(0); }

    Format format{};
    std::int64_t rate = format.rate;  ///< The processing rate.
    Quality quality = Quality::high;
    Phase phase = Phase::linear;
    std::optional<Backend> backend = Backend::cpu;  ///< Nothing if this release does not know it.
    LoadedFiles files{};
    double model_size = 1;
    int oversampling = 1;
    std::optional<int> single_input{};  ///< If one of two is played.

    bool operator==(const RendererSettings&) const = default;
};

struct SignalChain {
    std::vector<Processor> processors{};  ///< It takes and gives the host's rate.
    std::int64_t rate = 0;      ///< The processing rate, or the model's where nothing runs at that.
    double cut_off_hz = 0;      ///< 0 if nothing is resampled.
    double normal_gain_db = 0;  ///< What normalizes the model, at its size.
    /// What an engine's tail leaves out: the ring of filters, and a recurrent model's memory.
    double extra_tail_seconds = 0;
};

/// [control] Throws ConfigError.
[[nodiscard]] SignalChain chain_of(const RendererSettings& settings);

}  // namespace sincline::plugin
