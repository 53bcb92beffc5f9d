// An amp model and its cabinet as a chain, with the resamplers that they need.
//
//     const Rig rig = make_rig({.in_rate = 44'100, .model = plexi, .cabinet = cabinet});
//     Engine engine{rig.chain, {.channels = 1}};
//
//     in_rate ─► via_rate ─► the model's rate: amp ─► cabinet_rate: cabinet ─► out_rate
#pragma once

#include <sincline/processor.hpp>

#include <cstdint>
#include <optional>
#include <vector>

namespace sincline {

/// Rates are in Hz.
struct RigSettings {
    std::int64_t in_rate = 0;
    std::int64_t out_rate = 0;  ///< 0 is in_rate.
    std::optional<AmpModel> model{};
    std::optional<Response> cabinet{};  ///< At any rate.
    /// A rate to pass through before the amp, which limits the band that it hears. 0 is none.
    std::int64_t via_rate = 0;
    /// The audio passes through it even with no cabinet. 0 is the model's, or with none, out_rate.
    std::int64_t cabinet_rate = 0;
    Quality quality = Quality::high;
    Phase phase = Phase::linear;
    /// For Engine::swap(). By default there is room for the first model and cabinet alone.
    AmpRoom amp_room{.receptive_frames = 0};
    ConvolverRoom cabinet_room{.frames = 1};
    int oversampling = 1;  ///< The amp runs at so many times its rate, up to max_oversampling.
};

struct Rig {
    /// It has a resampler only where the rate changes, or where it would otherwise be empty.
    std::vector<Processor> chain{};
    std::vector<ResampleSpec> rate_changes{};  ///< In order.
    /// Their numbers in the chain, for Engine::swap(). -1 if there is none.
    int amp = -1;
    int cabinet = -1;
};

/// [control] Throws ConfigError.
[[nodiscard]] Rig make_rig(const RigSettings& settings);

}  // namespace sincline
