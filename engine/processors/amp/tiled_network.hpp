// Lays a program out for a GPU, as tiles.hpp describes.
#pragma once

#include <cstddef>

#include "engine/processors/amp/cpu_network.hpp"

namespace sincline::detail::amp {

struct TiledNetwork {
    /// [control] `settled` is the same program.
    TiledNetwork(const Program& program, const CpuNetwork& settled);

    HostMemory memory;
    std::size_t state_bytes = 0;        ///< Of an instance.
    const char* unsupported = nullptr;  ///< Why a GPU cannot run it, and it is empty.
};

}  // namespace sincline::detail::amp
