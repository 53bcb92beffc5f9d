// What the batch kernels are given. Each launch covers a list of tasks, whose tiles are numbered
// one after another. Plain data.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "engine/processors/resample/curve.hpp"
#include "engine/run/clips/clip_job.hpp"
#include "gpu/cuda/driver/task_list.hpp"
#include "gpu/cuda/resample/clips/row_packing.hpp"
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

/// A tile is several rows, each of which lies within one of the tiling's tiles.
struct ShortRowsTask : PeriodicTask {
    RowPacking packing;
};

/// Interpolates with Prototype::bridge(), at any ratio.
struct BridgeTask : ClipTask {
    static constexpr int threads = 256;
    static constexpr int resident_blocks = 3;  // on each multiprocessor
    static constexpr int tile_threads = 8 * threads;
    static constexpr int shared_rows = 4;

    /// Of a tile. They share each tap, which costs several times its use. Code for every type
    /// would spill the registers.
    [[nodiscard]] constexpr std::uint32_t tile_rows() const {
        const bool floats = in.type == SampleType::float32 || in.type == SampleType::float64;
        return rows > 1 && floats ? shared_rows : 1;
    }
    [[nodiscard]] constexpr std::uint32_t row_groups() const {
        return (rows + tile_rows() - 1) / tile_rows();
    }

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

/// These load the kernels, since a lazy load may wait for the whole device. The first gives the
/// compute capability that its code was made for, as 90 for 9.0. The context must be current, as
/// for the launches.
int load_periodic_kernels(int shared_bytes);
void load_short_rows_kernel(int shared_bytes);
void load_bridge_kernels();
void load_convert_kernel();

void launch(const CarriedTasks<TableTask>& list, Arithmetic arithmetic, Curve filter,
            cudaStream_t stream);
void launch(const CarriedTasks<PeriodicTask>& list, Arithmetic arithmetic, int slots,
            int multiprocessors, cudaStream_t stream);
void launch(const CarriedTasks<ShortRowsTask>& list, int slots, cudaStream_t stream);
/// In float by the cubics, or if they are null, in double by the curve.
void launch(const CarriedTasks<BridgeTask>& list, const BridgeCubics* cubics, Curve bridge,
            int most_blocks, cudaStream_t stream);
void launch(const CarriedTasks<ConvertTask>& list, cudaStream_t stream);

}  // namespace sincline::detail::cuda
