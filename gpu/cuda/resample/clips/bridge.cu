// Interpolates between any rate and twice the lower one, with a filter so short that its taps can
// be computed as they are needed.
#include <algorithm>

#include "gpu/cuda/driver/context.hpp"
#include "gpu/cuda/driver/find_task.cuh"
#include "gpu/cuda/driver/store_sample.cuh"
#include "gpu/cuda/resample/clips/tasks.hpp"

namespace sincline::detail::cuda {
namespace {

constexpr int threads = BridgeTask::threads;

/// Each of eight neighbouring lanes has its own copy of the cubics, so that no loads collide.
class CubicTaps {
public:
    using Sample = float;
    using Source = const BridgeCubics*;

    __device__ explicit CubicTaps(Source cubics) {
        __shared__ float4 copies[(BridgeCubics::count + 1) * 8];
        for (int i = threadIdx.x; i < (BridgeCubics::count + 1) * 8; i += threads) {
            copies[i] = reinterpret_cast<const float4*>(cubics->terms)[i / 8];
        }
        __syncthreads();
        table_ = copies + threadIdx.x % 8;
    }

    __device__ void start_task(const BridgeTask& task) {
        unit_ = llrint(task.scale * (BridgeCubics::density * 0x1p32));
        step_ = unit_ * task.lanes;
    }

    /// The first tap lies `frames`, less `part`, after the output.
    __device__ void start_output(int frames, std::uint64_t part) {
        place_ = (std::int64_t{BridgeCubics::count / 2} << 32) + frames * unit_ -
                 static_cast<std::int64_t>(__umul64hi(part, unit_));
    }

    __device__ float next() {
        // Before the first cubic is past the last, once unsigned.
        const std::uint32_t index =
            min(static_cast<std::uint32_t>(place_ >> 32), std::uint32_t{BridgeCubics::count});
        const float t =
            __uint_as_float(static_cast<std::uint32_t>(place_) >> 9U | 0x3F800000U) - 1.5F;
        const float4 c = table_[index * 8];
        place_ += step_;
        return fmaf(fmaf(fmaf(c.w, t, c.z), t, c.y), t, c.x);
    }

private:
    const float4* table_;
    std::int64_t unit_ = 0, step_ = 0, place_ = 0;  // in cubics, with 32 bits after the point
};

class CurveTaps {
public:
    using Sample = double;
    using Source = Curve;

    __device__ explicit CurveTaps(Source curve) : curve_{curve} {}

    __device__ void start_task(const BridgeTask& task) {
        scale_ = task.scale;
        step_ = task.lanes;
    }
    __device__ void start_output(int frames, std::uint64_t part) {
        frames_ = frames - static_cast<double>(part) * 0x1p-64;
    }
    __device__ double next() {
        const double tap = curve_(frames_ * scale_);
        frames_ += step_;
        return tap;
    }

private:
    Curve curve_;
    double scale_ = 0, step_ = 0, frames_ = 0;
};

template <class Codec, int Rows, class Taps>
__device__ void bridge_tile(const BridgeTask& task, std::uint32_t index, Taps& taps) {
    using T = Taps::Sample;
    using Stored = const Codec::Stored;
    const ClipSpan &in = task.in, &out = task.out;  // Copies would spill the registers.
    const int lanes = task.lanes, reach = task.reach, lane = threadIdx.x & (lanes - 1);
    const int at_once = threads / lanes, outputs = BridgeTask::tile_threads / lanes;
    const std::uint32_t row = index % task.row_groups() * Rows, last_row = task.rows - 1;
    const std::int64_t mixed_rows = Rows > 1 ? 1 : task.mixed_rows;
    const Frames first = out.frames.begin + Frames{index / task.row_groups()} * outputs;
    const int count = min(outputs, local(out.frames.end, first));
    const T gain = static_cast<T>(task.scale / static_cast<double>(mixed_rows));
    const Fixed stride = task.step.times(at_once);
    Fixed time = task.step.times(first + threadIdx.x / lanes);
    // Then tests and strides, which would be most of the work, can mostly be left out.
    const bool plain = lanes == 1 && in.frame_stride == 1;
    taps.start_task(task);

    for (int done = 0; done < count; done += at_once, time.value += stride.value) {
        const Frames window = time.whole() + 1 - reach;
        const int begin = local(in.frames.begin, window), end = local(in.frames.end, window);
        T totals[Rows] = {};
#pragma unroll 1
        for (std::int64_t mixed = 0; mixed < mixed_rows; ++mixed) {
            Stored* samples[Rows];
            for (int r = 0; r < Rows; ++r)
                samples[r] = in.at<Stored>(min(row + r, last_row) + mixed, window + lane);
            T sums[Rows] = {};
            taps.start_output(lane + 1 - reach, time.part());
            const auto add = [&](std::ptrdiff_t at) {
                const T tap = taps.next();
                for (int r = 0; r < Rows; ++r)
                    sums[r] = fma(tap, Codec::template decode<T>(__ldg(samples[r] + at)), sums[r]);
            };
            if (plain && begin == 0 && end >= 2 * reach) {
#pragma unroll 2
                for (int pair = 0; pair < reach; ++pair) {
                    add(0);
                    add(1);
                    for (int r = 0; r < Rows; ++r) samples[r] += 2;
                }
            } else {
#pragma unroll 1
                for (int tap = lane; tap < 2 * reach; tap += lanes) {
                    const bool heard = tap >= begin && tap < end;
                    heard ? add((tap - lane) * in.frame_stride) : static_cast<void>(taps.next());
                }
            }
#pragma unroll
            for (int r = 0; r < Rows; ++r) totals[r] += sums[r];
        }
        const int output = done + threadIdx.x / lanes;
        const std::ptrdiff_t place = (first + output - out.frames.begin) * out.frame_stride;
#pragma unroll
        for (int r = 0; r < Rows; ++r) {
            for (int by = lanes / 2; by > 0; by /= 2)
                totals[r] += __shfl_xor_sync(~0U, totals[r], by);
            if (lane == 0 && output < count && row + r <= last_row)
                store_sample(out.data, (row + r) * out.row_stride + place, out.type,
                             totals[r] * gain);
        }
    }
}

/// A block takes many tiles, as filling its table costs as much as one.
template <class Taps>
__global__ void __launch_bounds__(threads, BridgeTask::resident_blocks)
    bridge(const __grid_constant__ CarriedTasks<BridgeTask> list, typename Taps::Source source) {
    Taps taps{source};
    for (std::uint32_t tile = blockIdx.x; tile < list.tiles; tile += gridDim.x) {
        const BridgeTask& task = find_task(list, tile);
        const std::uint32_t index = tile - task.first_tile;
        if (task.tile_rows() == 1) {
            with_codec(task.in.type,
                       [&]<class Codec>(Codec) { bridge_tile<Codec, 1>(task, index, taps); });
        } else if (task.in.type == SampleType::float32) {
            bridge_tile<FloatCodec<float>, BridgeTask::shared_rows>(task, index, taps);
        } else {
            bridge_tile<FloatCodec<double>, BridgeTask::shared_rows>(task, index, taps);
        }
    }
}

}  // namespace

void load_bridge_kernels() {
    cudaFuncAttributes about{};
    check(cudaFuncGetAttributes(&about, bridge<CubicTaps>), "loading the kernels");
    check(cudaFuncGetAttributes(&about, bridge<CurveTaps>), "loading the kernels");
}

void launch(const CarriedTasks<BridgeTask>& list, const BridgeCubics* cubics, Curve curve,
            int most_blocks, cudaStream_t stream) {
    const auto blocks = std::min<std::uint32_t>(list.tiles, most_blocks);
    if (cubics != nullptr) {
        bridge<CubicTaps><<<blocks, threads, 0, stream>>>(list, cubics);
    } else {
        bridge<CurveTaps><<<blocks, threads, 0, stream>>>(list, curve);
    }
}

}  // namespace sincline::detail::cuda
