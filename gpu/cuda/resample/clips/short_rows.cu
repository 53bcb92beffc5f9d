// Short rows at a ratio with a short period, as row_packing.hpp lays out.
#include "gpu/cuda/driver/context.hpp"
#include "gpu/cuda/driver/store_sample.cuh"
#include "gpu/cuda/resample/clips/products.cuh"
#include "gpu/cuda/resample/clips/staging.cuh"

namespace sincline::detail::cuda {
namespace {

/// One thread block's rows.
class PackedRows {
public:
    static constexpr int threads = 32 * Tiling::warps;

    __device__ PackedRows(const ShortRowsTask& task, float* staged, std::uint32_t* peaks)
        : task_{task},
          tiling_{task.tiling},
          packing_{task.packing},
          staged_{staged},
          peaks_{peaks},
          first_row_{(blockIdx.x - task.first_tile) * packing_.rows},
          rows_{min(task.rows - first_row_, static_cast<std::uint32_t>(packing_.rows))},
          twice_rows_(2 * packing_.rows) {}

    /// A warp takes a stretch of one row at a time.
    __device__ void stage() const {
        constexpr int batch = 16;
        const int length = packing_.end - packing_.begin;
        const int padding = tiling_.padded - tiling_.advance;
        const Divisor period(tiling_.padded);
        const Frames origin = tiling_.origin(task_.tiles_before);
        with_codec(task_.in.type, [&]<class Codec>(Codec) {
            for (std::uint32_t row = threadIdx.x / 32, at = threadIdx.x % 32;;
                 row += Tiling::warps) {
                for (; row >= rows_; row -= rows_) at += 32 * batch;
                if (at / 32 * 32 >= static_cast<std::uint32_t>(length)) break;
                const auto frame_of = [&](int i) {
                    const std::uint32_t slot = packing_.begin + at + 32 * i;
                    return slot - slot / period * padding;
                };
                float samples[batch];
                read_samples<Codec>(task_, first_row_ + row, origin, frame_of, samples);
                float* const to = staged_ + packing_.gap + row * packing_.pitch + at;
                std::uint32_t peak = 0;
#pragma unroll
                for (int i = 0; i < batch; ++i) {
                    peak = max(peak, TensorProducts::size_of(samples[i]));
                    if (static_cast<int>(at) + 32 * i < length) to[32 * i] = samples[i];
                }
                peak = TensorProducts::warp_peak(peak);
                if (threadIdx.x % 32 == 0) atomicMax(peaks_ + row, peak);
            }
        });
    }

    /// Splits the samples into halves, and silences all else.
    __device__ void prepare() const {
        const std::uint32_t pitch = packing_.pitch / 4, gap = packing_.gap / 4;
        const std::uint32_t length = (packing_.end - packing_.begin) / 4;
        const Divisor by_pitch(pitch);
        auto* const quads = reinterpret_cast<uint4*>(staged_);
        for (std::uint32_t i = threadIdx.x, end = packing_.slots() / 4; i < end; i += threads) {
            const std::uint32_t row = i < gap ? rows_ : (i - gap) / by_pitch;
            const bool heard = row < rows_ && i - gap - row * pitch < length;
            quads[i] = heard ? TensorProducts::Scale{peaks_[row]}.halves_of(
                                   reinterpret_cast<const float4*>(staged_)[i])
                             : uint4{};
        }
    }

    template <int Depth>
    __device__ void multiply() const {
        const int columns = packing_.rows * packing_.periods;
        for (int group = threadIdx.x / 32, column = 0;; group += Tiling::warps) {
            for (; group >= tiling_.groups; group -= tiling_.groups) column += 8 * Depth;
            if (column >= columns) break;
            const int early = locate(column).period;
            if (frame_of(early, group) >= task_.out.frames.size()) continue;

            const int band = tiling_.first_slot(group);
            const int late = locate(min(column + 8 * Depth, columns) - 1).period;
            const int chunk =
                max(packing_.begin - band - late * tiling_.padded, 0) / Tiling::chunk_taps;
            const int end =
                min((packing_.end - band - early * tiling_.padded + 15) / 16, tiling_.steps);
            int quads_to[Depth];
#pragma unroll
            for (int n = 0; n < Depth; ++n) {
                const Column mine = locate(min(column + 8 * n + lane() / 4, columns - 1));
                quads_to[n] = (packing_.gap + mine.row * packing_.pitch - packing_.begin + band +
                               mine.period * tiling_.padded + chunk * Tiling::chunk_taps) /
                              4;
            }
            float sums[Depth][4] = {};
            if (end > 2 * chunk) {
                TensorProducts::multiply_steps(
                    task_.table, group * tiling_.chunks + chunk, end - 2 * chunk, staged_,
                    [&](int n) { return quads_to[n]; }, sums);
            }
            const ClipSpan out = task_.out;
            if (out.type == SampleType::float32) {
                store(group, column, sums, [&](std::ptrdiff_t at, float value) {
                    static_cast<float*>(out.data)[at] = value;
                });
            } else {
                store(group, column, sums, [&](std::ptrdiff_t at, float value) {
                    encode_sample(out.data, at, out.type, value);
                });
            }
        }
    }

private:
    struct Column {
        int row, period;
    };

    __device__ static int lane() { return static_cast<int>(threadIdx.x % 32); }

    [[nodiscard]] __device__ Column locate(int column) const {
        const auto turn = static_cast<int>(2U * column / twice_rows_);
        return {column - turn * packing_.rows, packing_.first_period + turn};
    }

    /// Of a group's first phase, from the first that is wanted.
    [[nodiscard]] __device__ int frame_of(int period, int group) const {
        const Frames tile = task_.tiles_before * tiling_.columns * tiling_.phases;
        return period * tiling_.phases + group * Tiling::group_phases -
               static_cast<int>(task_.out.frames.begin - tile);
    }

    template <int Depth, class Put>
    __device__ void store(int group, int column, const float (&sums)[Depth][4], Put put) const {
        const std::ptrdiff_t row_stride = task_.out.row_stride, stride = task_.out.frame_stride;
        const auto wanted = static_cast<std::uint32_t>(task_.out.frames.size());
        const int phases = tiling_.phases, phase = group * Tiling::group_phases + lane() / 4 * 2;
        const int first = frame_of(0, group) + lane() / 4 * 2;
#pragma unroll
        for (int i = 0; i < 2 * Depth; ++i) {
            const Column mine = locate(column + i / 2 * 8 + lane() % 4 * 2 + i % 2);
            if (mine.row >= static_cast<int>(rows_)) continue;
            const float scale = TensorProducts::Scale{peaks_[mine.row]}.undone();
            const int frame = first + mine.period * phases;
            const std::ptrdiff_t at = (first_row_ + mine.row) * row_stride + frame * stride;
#pragma unroll
            for (int half = 0; half < 2; ++half) {
                if (phase + half < phases && static_cast<std::uint32_t>(frame + half) < wanted)
                    put(at + half * stride, sums[i / 2][i % 2 + 2 * half] * scale);
            }
        }
    }

    const ShortRowsTask& task_;
    const Tiling& tiling_;
    const RowPacking& packing_;
    float* staged_;
    std::uint32_t* peaks_;
    std::uint32_t first_row_, rows_;
    Divisor twice_rows_;  // as there may be only one
};

__global__ void __launch_bounds__(PackedRows::threads, 2)
    resample_short_rows(const __grid_constant__ CarriedTasks<ShortRowsTask> list) {
    extern __shared__ uint4 shared[];
    __shared__ std::uint64_t words[sizeof(ShortRowsTask) / 8];
    __shared__ std::uint32_t peaks[RowPacking::most_rows];
    if (threadIdx.x < 32) fetch_task(list, words);
    if (threadIdx.x < RowPacking::most_rows) peaks[threadIdx.x] = 0;
    __syncthreads();

    const auto& task = *reinterpret_cast<const ShortRowsTask*>(words);
    const PackedRows rows{task, reinterpret_cast<float*>(shared), peaks};
    rows.stage();
    __syncthreads();
    rows.prepare();
    __syncthreads();
    with_depth<Arithmetic::tensor_float>(task.packing.depth,
                                         [&]<int Depth>() { rows.multiply<Depth>(); });
}

}  // namespace

void load_short_rows_kernel(int shared_bytes) {
    check(cudaFuncSetAttribute(resample_short_rows, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               shared_bytes),
          "loading the kernels");
}

void launch(const CarriedTasks<ShortRowsTask>& list, int slots, cudaStream_t stream) {
    resample_short_rows<<<list.tiles, PackedRows::threads, slots * sizeof(float), stream>>>(list);
}

}  // namespace sincline::detail::cuda
