// What the batch kernels are given. Each launch covers a list of tasks, whose tiles are numbered
// one after another. Plain data.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "engine/processors/resample/curve.hpp"
#include "engine/run/clips/clip_job.hpp"
#include "gpu/cuda/driver/task_list.hpp"
#include "gpu/cuda/resample/clips/tiling.hpp"

namespace sincline::detail::cuda {

struct ClipTask {
    std::uint32_t first_tile = 0;
    std::uint32_t rows = 1;  ///< Neighbouring tiles take neighbouring rows, to share cache lines.
    std::int64_t mixed_rows = 1;
    ClipSpan in;
    ClipSpan out;
};

/// A tile is one chunk of one group.
struct TableTask {
    std::uint32_t first_tile = 0;
    Tiling tiling;
    void* table = nullptr;
};

struct PeriodicTask : ClipTask {
    Tiling tiling;
    const void* table = nullptr;
    Frames tiles_before = 0;  ///< In the whole clip.
};

/// Interpolates with Prototype::bridge(), at any ratio.
struct BridgeTask : ClipTask {
    static constexpr int threads = 256;
    static constexpr int resident_blocks = 3;  // on each multiprocessor
    static constexpr int tile_threads = 8 * threads;

    Fixed step;
    double scale = 1;  ///< Frames of the lower rate for each of the input.
    int reach = 0;     ///< Taps on each side.
    int lanes = 1;     ///< That share an output. A power of two.
};

/// The bridge in float: a cubic for each short stretch, about its middle, and then one of zeros.
struct BridgeCubics {
    static constexpr int density = 32;
    static constexpr int count = 10 * density;

    alignas(16) float terms[count + 1][4];
};

struct ConvertTask : ClipTask {
    static constexpr int tile_samples = 2048;
};

/// Loads the kernels, since a lazy load may wait for the whole device. Says whether the tensor
/// kernel runs here. The context must be current, as for the launches.
bool load_periodic_kernels(int shared_bytes);
void load_bridge_kernels();
void load_convert_kernel();

void launch(TaskList<TableTask> list, Arithmetic arithmetic, Curve filter, cudaStream_t stream);
void launch(TaskList<PeriodicTask> list, Arithmetic arithmetic, int slots, cudaStream_t stream);
/// In float by the cubics, or if they are null, in double by the curve.
void launch(TaskList<BridgeTask> list, const BridgeCubics* cubics, Curve bridge, int most_blocks,
            cudaStream_t stream);
void launch(TaskList<ConvertTask> list, cudaStream_t stream);

}  // namespace sincline::detail::cuda
