// All that needs preparing, and the chain up to the cabinets that follows from it.
//
//     in ─┬─ Gate( Input Gain ─ Pedal ─ Amp ) ─ Bass, Mid, Treble ─ Cabinet A + B ─ wet
//         └──────────────────────────────────────────────────────────────────────── dry
#pragma once

#include "plugins/core/controlled_chain.hpp"
#include "plugins/core/format.hpp"
#include "plugins/core/loaded_files.hpp"

#include <optional>

namespace sincline::plugin {

/// All that a Renderer is made from. Equal settings sound the same.
struct RendererSettings {
    /// [control]
    [[nodiscard]] static RendererSettings of(const Format& format, const Values& values,
                                             LoadedFiles files);

    Format format{};
    std::int64_t rate = format.rate;  ///< The processing rate.
    Quality quality = Quality::high;
    Phase phase = Phase::linear;
    std::optional<Backend> backend = Backend::cpu;  ///< Nothing if this release does not know it.
    LoadedFiles files{};
    std::array<double, model_slots.size()> model_sizes{1, 1};
    int oversampling = 1;
    std::optional<int> single_input{};  ///< If one of two is played.
    bool has_gate = false;
    /// Of the parameters. Were they to glide to another's, opposing gains would pass through a
    /// peak.
    std::uint32_t generation = 0;

    bool operator==(const RendererSettings&) const = default;
};

struct SignalChain {
    /// At the host's rate, from its inputs to Format::wet_and_dry().
    ControlledChain steps{};
    std::int64_t rate = 0;  ///< The processing rate, or the model's where nothing runs at that.
    double cut_off_hz = 0;  ///< 0 if nothing is resampled.
    /// What an engine's tail leaves out: the ring of resamplers, and a recurrent model's memory.
    double extra_tail_seconds = 0;
};

/// [control] Throws ConfigError.
[[nodiscard]] SignalChain chain_of(const RendererSettings& settings, const Values& values);

}  // namespace sincline::plugin
