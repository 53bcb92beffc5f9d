// A thread block takes one item of a task. Every sum has a fixed order, and none uses an atomic.
#include <algorithm>

#include "gpu/cuda/convolve/live.hpp"
#include "gpu/cuda/driver/context.hpp"

namespace sincline::detail::cuda {
namespace {

using namespace live;

constexpr int threads = 512;

__device__ float sample_of(const Input& input, std::uint32_t channel, Frames position) {
    const Ring& ring = input.ring;
    return position < input.silence
               ? 0
               : ring.channel<float>(static_cast<int>(channel))[ring.slot(position)];
}

__device__ float2 times(float2 a, float2 b) {
    return {fmaf(a.x, b.x, -a.y * b.y), fmaf(a.x, b.y, a.y * b.x)};
}

/// In place, from natural order to bit-reversed. `sign` is that of the exponent.
__device__ void transform(float2* values, std::uint32_t size, float sign) {
    for (std::uint32_t half = size / 2; half > 0; half /= 2) {
        __syncthreads();
        const float turn = sign / static_cast<float>(half);
        for (std::uint32_t i = threadIdx.x; i < size / 2; i += threads) {
            const std::uint32_t k = i & (half - 1), at = 2 * i - k;
            const float2 a = values[at], b = values[at + half];
            float2 twiddle;
            sincospif(turn * static_cast<float>(k), &twiddle.y, &twiddle.x);
            values[at] = {a.x + b.x, a.y + b.y};
            values[at + half] = times({a.x - b.x, a.y - b.y}, twiddle);
        }
    }
    __syncthreads();
}

__device__ std::uint32_t reversed(std::uint32_t index, std::uint32_t size) {
    return __brev(index) >> (__clz(static_cast<int>(size)) + 1);
}

/// Keeps what each addition rounds away, so that thousands of terms lose nothing.
struct Total {
    __device__ void add(float value) {
        const float corrected = value - lost, next = sum + corrected;
        lost = (next - sum) - corrected;
        sum = next;
    }

    float sum = 0, lost = 0;
};

/// Adds up the rows pairwise, into the first.
template <int Rows, int Columns>
__device__ void add_rows(float (&table)[Rows][Columns]) {
    for (int half = Rows / 2; half > 0; half /= 2) {
        __syncthreads();
        for (int i = threadIdx.x; i < half * Columns; i += threads) {
            table[i / Columns][i % Columns] += table[half + i / Columns][i % Columns];
        }
    }
    __syncthreads();
}

__global__ void __launch_bounds__(threads) run(const __grid_constant__ TaskBundle<Forward> bundle) {
    extern __shared__ float2 values[];
    std::uint32_t item = 0;
    const Forward& task = bundle.find(blockIdx.x, item);
    const std::uint32_t size = task.size, input = task.first_input + item % task.inputs;
    const std::uint32_t block = item / task.inputs;
    const Frames first = (task.first_block + block - 1) * size;
#pragma unroll 4
    for (std::uint32_t n = threadIdx.x; n < size; n += threads) {
        values[n] = times({sample_of(task.input, input, first + n),
                           sample_of(task.input, input, first + size + n)},
                          {__ldg(task.twist + n), __ldg(task.twist + size + n)});
    }
    transform(values, size, -1);
    const std::uint32_t slot = (task.first_slot + block) % task.spectra.slots;
    for (std::uint32_t bin = threadIdx.x; bin < size; bin += threads) {
        float* to = task.spectra.at(bin / piece_bins, input, slot) + bin % piece_bins;
        const float2 value = values[reversed(bin, size)];
        to[0] = value.x;
        to[piece_bins] = value.y;
    }
}

/// Eight lanes take a term, with four bins each.
__global__ void __launch_bounds__(threads, 2)
    run(const __grid_constant__ TaskBundle<Multiply> bundle) {
    constexpr int groups = threads / 8, at_once = 2;
    __shared__ float sums[groups][piece_floats];
    std::uint32_t item = 0;
    const Multiply& task = bundle.find(blockIdx.x, item);
    item += task.first_item;
    const std::uint32_t piece = item / task.outputs, output = item % task.outputs;
    const std::uint32_t lane = threadIdx.x % 8, group = threadIdx.x / 8;
    const Weights& weights = task.weights;
    const std::uint32_t end = __ldg(weights.rows + output + 1);

    struct Bins {
        alignas(16) float at[4];
    };
    Total re[4], im[4];
    for (std::uint32_t first = __ldg(weights.rows + output) + group; first < end;
         first += at_once * groups) {
        Bins h[at_once][2] = {}, x[at_once][2] = {};
#pragma unroll
        for (int i = 0; i < at_once; ++i) {
            if (first + i * groups >= end) continue;
            const Term term = weights.terms[first + i * groups];
            if (term.age >= task.ages) continue;
            const float* taps =
                weights.values + (std::size_t{piece} * weights.indices + term.index) * piece_floats;
            const float* spectrum = task.spectra.at(piece, term.input, task.slot(term.age));
#pragma unroll
            for (int part = 0; part < 2; ++part) {
                // Weights are read once, and should not push the spectra out of the cache.
                reinterpret_cast<float4&>(h[i][part]) =
                    __ldcs(reinterpret_cast<const float4*>(taps) + 8 * part + lane);
                x[i][part] = reinterpret_cast<const Bins*>(spectrum)[8 * part + lane];
            }
        }
#pragma unroll
        for (int bin = 0; bin < 4; ++bin) {
            float2 sum{};
#pragma unroll
            for (int i = 0; i < at_once; ++i) {
                const float2 product =
                    times({h[i][0].at[bin], h[i][1].at[bin]}, {x[i][0].at[bin], x[i][1].at[bin]});
                sum = {sum.x + product.x, sum.y + product.y};
            }
            re[bin].add(sum.x);
            im[bin].add(sum.y);
        }
    }
#pragma unroll
    for (int bin = 0; bin < 4; ++bin) {
        sums[group][4 * lane + bin] = re[bin].sum;
        sums[group][piece_bins + 4 * lane + bin] = im[bin].sum;
    }
    add_rows(sums);
    if (const std::uint32_t i = threadIdx.x; i < piece_floats) {
        task.sums[(std::size_t{2} * output + i / piece_bins) * task.size + piece * piece_bins +
                  i % piece_bins] = sums[0][i];
    }
}

__global__ void __launch_bounds__(threads) run(const __grid_constant__ TaskBundle<Inverse> bundle) {
    extern __shared__ float2 values[];
    std::uint32_t item = 0;
    const Inverse& task = bundle.find(blockIdx.x, item);
    const std::uint32_t size = task.size;
    const std::size_t offset = std::size_t{2} * size * (task.first_output + item);
#pragma unroll 4
    for (std::uint32_t bin = threadIdx.x; bin < size; bin += threads) {
        values[bin] = {task.sums[offset + bin], task.sums[offset + size + bin]};
    }
    transform(values, size, 1);
    for (std::uint32_t n = threadIdx.x; n < size; n += threads) {
        task.results[offset + n] =
            times(values[reversed(n, size)], {__ldg(task.twist + n), -__ldg(task.twist + size + n)})
                .y;
    }
}

/// A warp takes a path, and a lane two frames.
__global__ void __launch_bounds__(threads, 2)
    run(const __grid_constant__ TaskBundle<Output> bundle) {
    constexpr int warps = threads / 32;
    __shared__ float sums[warps][unit];
    __shared__ __align__(8) float inputs[warps][2 * unit];
    __shared__ __align__(8) float all_taps[warps][unit];
    std::uint32_t output = 0;
    const Output& task = bundle.find(blockIdx.x, output);
    const std::uint32_t lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    float values[2] = {};
#pragma unroll
    for (std::uint32_t v = 0; v < 2; ++v) {
        if (v >= task.response_count) continue;
        const ActiveResponse& response = task.responses[v];
        const Weights& head = response.head;
        Total totals[2];
        for (std::uint32_t i = head.rows[output] + warp; i < head.rows[output + 1]; i += warps) {
            const Term term = head.terms[i];
            __syncwarp();
#pragma unroll
            for (std::uint32_t n = lane; n < 2 * unit; n += 32) {
                const bool there = n > 0 && n < unit + task.frames;
                inputs[warp][n] =
                    there ? sample_of(task.input, term.input, task.newest - unit + n) : 0;
                if (n < unit) all_taps[warp][n] = head.values[std::size_t{term.index} * unit + n];
            }
            __syncwarp();
            const auto* x = reinterpret_cast<const float2*>(inputs[warp] + unit) + lane;
            const auto* taps = reinterpret_cast<const float2*>(all_taps[warp]);
            float2 sum{}, newer = *x;
#pragma unroll 8
            for (int pair = 0; 2 * pair < static_cast<int>(term.age); ++pair) {
                const float2 h = taps[pair], older = x[-1 - pair];
                sum = {fmaf(h.y, older.y, fmaf(h.x, newer.x, sum.x)),
                       fmaf(h.y, newer.x, fmaf(h.x, newer.y, sum.y))};
                newer = older;
            }
            totals[0].add(sum.x);
            totals[1].add(sum.y);
        }
        __syncthreads();
        sums[warp][2 * lane] = totals[0].sum;
        sums[warp][2 * lane + 1] = totals[1].sum;
        add_rows(sums);
        if (threadIdx.x >= task.frames) continue;
        values[v] = sums[0][threadIdx.x];
#pragma unroll
        for (int level = 0; level < most_levels; ++level) {
            const float* results = response.results[level];
            if (results != nullptr)
                values[v] += results[std::size_t{output} * response.strides[level] + threadIdx.x];
        }
    }
    if (threadIdx.x < task.frames) task.store(output, threadIdx.x, values[0], values[1]);
}

template <class Task>
constexpr bool transforms = std::is_same_v<Task, Forward> || std::is_same_v<Task, Inverse>;

template <class Task>
const void* kernel_of() {
    return reinterpret_cast<const void*>(static_cast<void (*)(TaskBundle<Task>)>(run));
}

template <class Task>
void load_task_kernel() {
    constexpr int bytes = transforms<Task> ? largest_partition * sizeof(float2) : 0;
    check(
        cudaFuncSetAttribute(kernel_of<Task>(), cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
        "loading the kernels");
}

template <class Task>
void launch_bundle(TaskBundle<Task>& bundle, cudaStream_t stream, cudaError_t& error) {
    if (bundle.count > 0 && error == cudaSuccess) {
        std::size_t size = 0;
        if constexpr (transforms<Task>) {
            for (std::uint32_t i = 0; i < bundle.count; ++i)
                size = std::max<std::size_t>(size, bundle.tasks[i].size);
        }
        error = bundle.launch(kernel_of<Task>(), threads, stream, size * sizeof(float2));
    }
    bundle.count = 0;
}

}  // namespace

void ConvolveLauncher::load_kernels() {
    load_task_kernel<Forward>();
    load_task_kernel<Multiply>();
    load_task_kernel<Inverse>();
    load_task_kernel<Output>();
}

void ConvolveLauncher::launch() {
    std::apply([&](auto&... bundle) { (launch_bundle(bundle, stream, error), ...); }, bundles_);
}

}  // namespace sincline::detail::cuda
