// A thread block keeps a tile of frames side by side in shared memory. Neighbouring threads do the
// same step of neighbouring frames, so they share every table and meet no bank conflict.
#include <algorithm>
#include <cfloat>

#include "engine/core/samples.hpp"
#include "gpu/cuda/driver/context.hpp"
#include "gpu/cuda/driver/divisor.cuh"
#include "gpu/cuda/driver/find_task.cuh"
#include "gpu/cuda/driver/store_sample.cuh"
#include "gpu/cuda/mel/butterflies.cuh"
#include "gpu/cuda/mel/launch.hpp"

namespace sincline::detail::cuda {
namespace mel_fft {
namespace {

constexpr int threads = 128, warps = threads / 32;
constexpr int most_frames = 16;
constexpr std::size_t most_shared_bytes = 44 << 10;

/// An odd stride lets a warp also walk along one frame without conflicts.
constexpr std::size_t shared_bytes(const mel::Tables& tables, int frames) {
    return sizeof(float2) * std::max(tables.points, tables.bands) * (frames | 1);
}

struct Frame {
    const float* row;  ///< As if it began with sample 0. Null if the frame is silent or absent.
    Frames begin, samples;
    std::ptrdiff_t output;  ///< In values. Negative past the job's end.
    std::uint32_t* peak;
    float known_peak;  ///< Perhaps too low by now.
};

__device__ float value_of(const mel::Tables& tables, float band) {
    const float value = fmaf(__logf(fminf(band, FLT_MAX)), tables.log_scale, tables.log_offset);
    return band > tables.floor ? value : tables.silence;
}

template <int Count>
class Tile {
public:
    __device__ Tile(const mel::Tables& tables, float2* points)
        : tables_{tables},
          points_{points},
          own_{points + threadIdx.x % Count},
          worker_{static_cast<int>(threadIdx.x / Count)} {}

    /// A warp takes several frames, and if it can, has all their loads in flight together.
    __device__ void take_samples(const Frame* frames) const {
        constexpr int each = (Count + warps - 1) / warps;
        const int first = threadIdx.x / 32 * each;
        if (first >= Count) return;
        const float* starts[each];
        bool inside = true;
#pragma unroll
        for (int f = 0; f < each; ++f) {
            const Frame& frame = frames[first + f];
            starts[f] = frame.row + frame.begin;
            inside &= frame.row != nullptr && frame.begin >= 0 &&
                      frame.begin + tables_.framing.window <= frame.samples;
        }
        if (inside) return window<each>(first, [&](int f, int i) { return __ldg(starts[f] + i); });
#pragma unroll 1
        for (int index = first; index < first + each; ++index) {
            const Frame& frame = frames[index];
            if (frame.row == nullptr) continue;
            window<1>(index, [&](int, int i) {
                return frame.row[mel::mirrored(frame.begin + i, frame.samples)];
            });
        }
    }

    /// Splits each block of so many points into `radix` shorter ones.
    template <int Radix = 8>
    __device__ void run_pass(int radix, int block) const {
        if (radix != Radix) {
            if constexpr (Radix > 2) run_pass<Radix - 1>(radix, block);
            return;
        }
        const int span = block / Radix, root_step = 2 * tables_.points / block;
        const Divisor by_span(2 * span);
        for (int item = worker_; item < tables_.points / Radix; item += workers) {
            const int before = 2U * item / by_span, k = item - before * span;
            float2* const first = own_ + (before * block + k) * stride;
            float2 x[Radix];
#pragma unroll
            for (int j = 0; j < Radix; ++j) x[j] = first[j * span * stride];
            butterfly(x);
            if (span > 1) {
#pragma unroll
                for (int j = 1; j < Radix; ++j) x[j] = x[j] * root(j * k * root_step);
            }
#pragma unroll
            for (int j = 0; j < Radix; ++j) first[j * span * stride] = x[j];
        }
    }

    /// Leaves each bin's power or magnitude as the real part of its place.
    __device__ void untangle() const {
        const auto size_of = [&](float2 bin) {
            const float power = fmaf(bin.x, bin.x, bin.y * bin.y);
            return tables_.style == MelStyle::vocoder ? sqrtf(power) : power;
        };
        for (int k = 1 + worker_; 2 * k <= tables_.points; k += workers) {
            float2& low = own_[__ldg(tables_.places + k) * stride];
            float2& high = own_[__ldg(tables_.places + tables_.points - k) * stride];
            const float2 a = low, b = high, even{a.x + b.x, a.y - b.y};
            const float2 odd = float2{a.y + b.y, b.x - a.x} * root(k);
            high.x = size_of(even - odd);
            low.x = size_of(even + odd);
        }
    }

    /// Leaves band b as the imaginary part of point b.
    __device__ void sum_bands() const {
        const auto* const weights = reinterpret_cast<const int2*>(tables_.weights);
        for (int band = worker_; band < tables_.bands; band += workers) {
            const int end = __ldg(tables_.band_ends + band + 1);
            float sum = 0;
            for (int w = __ldg(tables_.band_ends + band); w < end; ++w) {
                const int2 bin = __ldg(weights + w);
                sum = fmaf(own_[bin.x * stride].x, __int_as_float(bin.y), sum);
            }
            own_[band * stride].y = sum;
        }
    }

    /// A whole warp calls it.
    __device__ void write(int index, const Frame& frame, const mel::Job& job) const {
        if (frame.output < 0) return;
        float peak = 0;
        for (int band = threadIdx.x % 32; band < tables_.bands; band += 32) {
            const float sum = frame.row != nullptr ? points_[band * stride + index].y : 0;
            peak = fmaxf(peak, sum);
            store_sample(job.features, frame.output + band, job.type, value_of(tables_, sum));
        }
        if (!__any_sync(~0U, peak > frame.known_peak)) return;
        for (int by = 16; by > 0; by /= 2) peak = fmaxf(peak, __shfl_xor_sync(~0U, peak, by));
        if (threadIdx.x % 32 == 0) atomicMax(frame.peak, __float_as_uint(peak));
    }

private:
    static constexpr int stride = Count | 1, workers = threads / Count;

    [[nodiscard]] __device__ float2 root(int k) const {
        return __ldg(reinterpret_cast<const float2*>(tables_.roots) + k);
    }

    /// read(f, i) gives sample i of the frame `first + f`.
    template <int Each, class Read>
    __device__ void window(int first, Read read) const {
        const int size = tables_.framing.window, lane = threadIdx.x % 32;
        const auto plain = [&](int f, int i) { return sanitized(read(f, i)); };
        const auto fill = [&](auto pair_at) {
#pragma unroll 2
            for (int point = lane; point < tables_.points; point += 32) {
                // Past the window, these are 0.
                const float2 weights =
                    __ldg(reinterpret_cast<const float2*>(tables_.window) + point);
                const int even = min(2 * point, size - 1), odd = min(2 * point + 1, size - 1);
                float2 pairs[Each];
#pragma unroll
                for (int f = 0; f < Each; ++f) pairs[f] = pair_at(f, even, odd);
#pragma unroll
                for (int f = 0; f < Each; ++f)
                    points_[point * stride + first + f] = {pairs[f].x * weights.x,
                                                           pairs[f].y * weights.y};
            }
        };
        if (tables_.style != MelStyle::kaldi) {
            return fill(
                [&](int f, int even, int odd) { return float2{plain(f, even), plain(f, odd)}; });
        }
        float means[Each] = {};
#pragma unroll 4
        for (int i = lane; i < size; i += 32) {
#pragma unroll
            for (int f = 0; f < Each; ++f) means[f] += plain(f, i);
        }
#pragma unroll
        for (float& mean : means) {
            for (int by = 16; by > 0; by /= 2) mean += __shfl_xor_sync(~0U, mean, by);
            mean *= (1 - mel::preemphasis) / static_cast<float>(size);
        }
        fill([&](int f, int even, int odd) {
            const float before = plain(f, max(even - 1, 0)), middle = plain(f, even);
            return float2{fmaf(before, -mel::preemphasis, middle) - means[f],
                          fmaf(middle, -mel::preemphasis, plain(f, odd)) - means[f]};
        });
    }

    const mel::Tables& tables_;
    float2 *points_, *own_;
    int worker_;
};

__device__ Frame frame_of(const MelTask& task, const mel::Tables& tables, std::uint32_t item) {
    const mel::Job& job = task.job;
    if (item >= job.items()) return {nullptr, 0, 0, -1, nullptr, 0};
    const auto [row, frame] = job.item(item);
    const mel::RowRange range = job.range_of(row);
    return {frame < range.frames ? job.audio + (row * job.audio_stride - range.origin) : nullptr,
            tables.framing.begin(range.first_frame + frame),
            range.samples,
            row * job.feature_stride + frame * tables.bands,
            task.peaks != nullptr ? task.peaks + row : nullptr,
            task.peaks != nullptr ? __uint_as_float(__ldcg(task.peaks + row)) : INFINITY};
}

template <int Count>
__global__ void __launch_bounds__(threads)
    compute_tiles(const __grid_constant__ CarriedTasks<MelTask> list,
                  const __grid_constant__ mel::Tables tables, std::uint32_t first_tile) {
    extern __shared__ float2 points[];
    __shared__ Frame frames[Count];
    const std::uint32_t index = first_tile + blockIdx.x;
    const MelTask& task = find_task(list, index);
    bool heard = false;
    if (threadIdx.x < Count) {
        frames[threadIdx.x] =
            frame_of(task, tables, (index - task.first_tile) * Count + threadIdx.x);
        heard = frames[threadIdx.x].row != nullptr;
    }
    const Tile<Count> tile{tables, points};
    if (__syncthreads_or(heard)) {
        tile.take_samples(frames);
        __syncthreads();
        for (int pass = 0, block = tables.points; pass < tables.passes; ++pass) {
            tile.run_pass(tables.radices[pass], block);
            block /= tables.radices[pass];
            __syncthreads();
        }
        tile.untangle();
        __syncthreads();
        tile.sum_bands();
        __syncthreads();
    }
    for (int f = threadIdx.x / 32; f < Count; f += warps) tile.write(f, frames[f], task.job);
}

/// A warp takes a tile.
__global__ void __launch_bounds__(threads)
    raise_to_clip_floor(const __grid_constant__ CarriedTasks<MelTask> list,
                        const __grid_constant__ mel::Tables tables, std::uint32_t frames) {
    const std::uint32_t index = blockIdx.x * warps + threadIdx.x / 32, lane = threadIdx.x % 32;
    if (index >= list.tiles) return;
    const MelTask& task = find_task(list, index);
    if (task.peaks == nullptr) return;
    const mel::Job& job = task.job;
    std::uint32_t item = (index - task.first_tile) * frames;
    const std::uint32_t end = min(item + frames, static_cast<std::uint32_t>(job.items()));
    for (const auto width = static_cast<std::uint32_t>(job.width); item < end;) {
        const std::uint32_t row = item / width, run = min(end, (row + 1) * width) - item;
        float* const values = static_cast<float*>(job.features) + row * job.feature_stride +
                              std::ptrdiff_t{item - row * width} * tables.bands;
        const float floor = value_of(tables, __uint_as_float(task.peaks[row])) - mel::whisper_range;
        constexpr int batch = 8;  // loads in flight
        for (std::uint32_t i = lane, count = run * tables.bands; i < count; i += 32 * batch) {
            float read[batch];
#pragma unroll
            for (int j = 0; j < batch; ++j)
                read[j] = i + 32 * j < count ? values[i + 32 * j] : floor;
#pragma unroll
            for (int j = 0; j < batch; ++j) {
                if (read[j] < floor) values[i + 32 * j] = floor;
            }
        }
        item += run;
    }
}

/// Tiles of other sizes are too rare for code of their own.
template <class Visit>
void for_each_size(Visit visit) {
    visit(most_frames, compute_tiles<most_frames>);
    visit(4, compute_tiles<4>);
    visit(1, compute_tiles<1>);
}

}  // namespace
}  // namespace mel_fft

int mel_tile_frames(const mel::Tables& tables) noexcept {
    int most = 1;
    mel_fft::for_each_size([&](int frames, auto) {
        if (mel_fft::shared_bytes(tables, frames) <= mel_fft::most_shared_bytes)
            most = std::max(most, frames);
    });
    return most;
}

void load_mel_kernels() {
    mel_fft::for_each_size(
        [](int, auto kernel) { load_kernel(reinterpret_cast<const void*>(kernel)); });
    load_kernel(reinterpret_cast<const void*>(mel_fft::raise_to_clip_floor));
}

void launch_mel(const CarriedTasks<MelTask>& list, const mel::Tables& tables, std::uint32_t first,
                std::uint32_t tiles, cudaStream_t stream) {
    mel_fft::for_each_size([&](int frames, auto kernel) {
        if (frames != mel_tile_frames(tables)) return;
        const std::size_t bytes = mel_fft::shared_bytes(tables, frames);
        kernel<<<tiles, mel_fft::threads, bytes, stream>>>(list, tables, first);
    });
}

void launch_clip_floor(const CarriedTasks<MelTask>& list, const mel::Tables& tables,
                       cudaStream_t stream) {
    const std::uint32_t blocks = divide_up(list.tiles, mel_fft::warps);
    mel_fft::raise_to_clip_floor<<<blocks, mel_fft::threads, 0, stream>>>(list, tables,
                                                                          mel_tile_frames(tables));
}

}  // namespace sincline::detail::cuda
