// All that needs preparing, and the chain of processors that follows from it.
#pragma once

#include "plugins/core/gear.hpp"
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

/// Equal recipes sound the same.
struct Recipe {
    /// [control]
    [[nodiscard]] static Recipe of(const Format& format, const Parameters& parameters, Gear gear);

    Format format{};
    std::int64_t rate = format.rate;  ///< The processing rate.
    Quality quality = Quality::high;
    Phase phase = Phase::linear;
    std::optional<Backend> backend = Backend::cpu;  ///< Nothing if this release does not know it.
    Gear gear{};
    double model_size = 1;

    bool operator==(const Recipe&) const = default;
};

struct Route {
    std::vector<Processor> chain{};  ///< It takes and gives the host's rate.
    std::int64_t rate = 0;      ///< The processing rate, or the model's where nothing runs at that.
    double cut_off_hz = 0;      ///< 0 if nothing is resampled.
    double normal_gain_db = 0;  ///< What normalizes the model, at its size.
    /// What an engine's tail leaves out: the ring of filters, and a recurrent model's memory.
    double extra_tail_seconds = 0;
};

/// [control] Throws ConfigError.
[[nodiscard]] Route route_of(const Recipe& recipe);

}  // namespace sincline::plugin
