// A model at one size, laid out for every back end. Immutable, and shared by all its streams.
#pragma once

#include <sincline/backend.hpp>

#include <memory>

#include "engine/processors/amp/cpu_network.hpp"
#include "engine/processors/amp/tiled_network.hpp"

namespace sincline::detail::amp {

struct Network {
    /// [control]
    explicit Network(const Program& program)
        : cpu{program},
          tiled{program, cpu},
          recurrent{program.warm_up_frames != 0},
          window{recurrent ? program.warm_up_frames : program.receptive_field} {}

    /// Why that back end cannot run it, or null.
    [[nodiscard]] const char* unsupported_on(Backend backend) const noexcept {
        const bool gpu = backend != Backend::cpu && backend != Backend::automatic;
        return gpu ? tiled.unsupported : nullptr;
    }

    CpuNetwork cpu;
    TiledNetwork tiled;
    bool recurrent;
    /// The input frames that an output depends on. If it is recurrent, those that settle it.
    Frames window;
};

/// A network with its levels: what an AmpModel sounds like.
struct Amp {
    std::shared_ptr<const Network> network;
    float input_gain = 1;
    float output_gain = 1;
};

}  // namespace sincline::detail::amp
