// The SIMD loop of a stage in tiles. An output's bits depend on its tile's taps and its input
// alone.
#pragma once

#include <cstddef>

#include "engine/processors/resample/tile_table.hpp"

namespace sincline::detail {

template <class T>
struct TileJob {
    const T* in = nullptr;                         ///< The first frame that the first tile reads.
    T* out = nullptr;                              ///< The first tile's first output.
    std::ptrdiff_t in_stride = 0, out_stride = 0;  ///< From one channel to the next.
    int channels = 1;
    TilePlace first;  ///< With its frame as 0.
    int tiles = 0;
    // Only for partitions. A tile whose input is not whole comes alone, and leaves the state be.
    bool whole = true;
    unsigned count = 0;  ///< Of the tiles before, since the state was cleared.
    T* state = nullptr;
};

template <class T>
using TileKernel = void (*)(const TileTable<T>& table, const TileJob<T>& job);

// Both [any], for the best instruction set that this CPU has.

/// 0 if it has no vectors.
[[nodiscard]] int tile_vector_bytes() noexcept;

template <class T>
[[nodiscard]] TileKernel<T> tile_kernel() noexcept;

}  // namespace sincline::detail
