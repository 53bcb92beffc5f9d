// Whole clips at a ratio with a short period, as tiling.hpp lays out, and the tables for them.
#include <algorithm>
#include <type_traits>

#include "gpu/cuda/driver/context.hpp"
#include "gpu/cuda/driver/find_task.cuh"
#include "gpu/cuda/driver/store_sample.cuh"
#include "gpu/cuda/resample/clips/products.cuh"
#include "gpu/cuda/resample/clips/staging.cuh"

namespace sincline::detail::cuda {
namespace {

constexpr int threads = 32 * Tiling::warps;

template <class Products>
__global__ void make_tables(const __grid_constant__ CarriedTasks<TableTask> list, Curve filter) {
    const TableTask& task = find_task(list, blockIdx.x);
    const Tiling tiling = task.tiling;
    const int chunk = blockIdx.x - task.first_tile, group = chunk / tiling.chunks;
    const int r = threadIdx.x / 8, quad = threadIdx.x % 8;
    const int first =
        tiling.first_slot(group) + chunk % tiling.chunks * Tiling::chunk_taps + 4 * quad;
    const double scale = 1.0 / max(tiling.up, tiling.down);
    TapQuads quads{};
    for (int i = 0; i < 8; ++i) {
        const int phase = group * Tiling::group_phases + 2 * r + i / 4;
        const int period = (first + i % 4) / tiling.padded, rest = (first + i % 4) % tiling.padded;
        const int frame = period * tiling.advance + rest - tiling.behind;
        const double time = (phase * tiling.down - frame * tiling.up) * scale;
        if (rest < tiling.advance) quads.taps[i / 4][i % 4] = filter(time) * (tiling.up * scale);
    }
    Products::set_taps(task.table, chunk, r, quad, quads);
}

/// One thread block's share of a task.
struct Tile {
    __device__ void set(const PeriodicTask& task, std::uint32_t index) {
        const Tiling& tiling = task.tiling;
        const ClipSpan& out = task.out;
        const Frames tile = task.tiles_before + index / task.rows;
        const int outputs = tiling.columns * tiling.phases, width = 8 * tiling.depth;
        row = index % task.rows;
        origin = tiling.origin(tile);
        offset = row * out.row_stride + (tile * outputs - out.frames.begin) * out.frame_stride;
        begin = local(out.frames.begin, tile * outputs);
        end = min(local(out.frames.end, tile * outputs), outputs);
        first_block = begin / (width * tiling.phases);
        end_block = (end - 1) / (width * tiling.phases) + 1;

        // The scale comes from all of the tile's input, wanted or not. Only silence is left out.
        const int heard_blocks = local(task.in.frames.end, origin) / (width * tiling.advance) + 1;
        const int unused = max(tiling.columns - max(end_block, heard_blocks) * width, 0);
        slots = tiling.slots - unused * tiling.padded;
        period = Divisor(tiling.padded);
    }

    Frames origin;          // of its input
    std::ptrdiff_t offset;  // of its output, in samples from the span's data
    std::uint32_t row;
    int begin, end;              // the output that is wanted, counted from the tile's first
    int first_block, end_block;  // of columns
    int slots;
    Divisor period;  // padded
};

/// Padding gets the next period's first samples, which spares a test. Calls see() with each sample.
template <class T, class See>
__device__ void stage(const PeriodicTask& task, const Tile& tile, T* staged, See see) {
    const ClipSpan& in = task.in;
    const int begin = local(in.frames.begin, tile.origin), slots = tile.slots;
    const std::uint32_t size = local(in.frames.end, tile.origin) - begin;
    const int padding = task.tiling.padded - task.tiling.advance;
    const auto frame_of = [&, period = tile.period](std::uint32_t slot) {
        return slot - slot / period * padding;
    };

    const auto stage_plain = [&]<class Stored>(const Stored* first) {
        constexpr int batch = 16;  // loads in flight
        // Later batches then find their lines in the cache, and do not each wait for memory.
        for (int line = batch * threads + threadIdx.x * 128 / sizeof(Stored); line < slots;
             line += threads * 128 / sizeof(Stored)) {
            asm volatile("prefetch.global.L2 [%0];" ::"l"(first + frame_of(line)));
        }
        for (int slot = threadIdx.x; slot < slots; slot += batch * threads) {
            Stored samples[batch];
#pragma unroll
            for (int i = 0; i < batch; ++i) {
                // With a test in place of the clamp, each load would wait for the one before.
                samples[i] = __ldg(first + frame_of(min(slot + i * threads, slots - 1)));
            }
#pragma unroll
            for (int i = 0; i < batch; ++i) {
                see(samples[i]);
                if (slot + i * threads < slots) staged[slot + i * threads] = samples[i];
            }
        }
    };
    // Most tiles are inside a plain row, and tests and strides would be most of their work.
    if (task.mixed_rows == 1 && in.frame_stride == 1 && begin == 0 &&
        size >= static_cast<std::uint32_t>(slots)) {
        if (in.type == type_of<T>) return stage_plain(in.at<const T>(tile.row, tile.origin));
        if (sizeof(T) > sizeof(float) && in.type == SampleType::float32)
            return stage_plain(in.at<const float>(tile.row, tile.origin));
    }
    with_codec(in.type, [&]<class Codec>(Codec) {
        constexpr int batch = 8;
        for (int slot = threadIdx.x; slot < slots; slot += batch * threads) {
            T samples[batch];
            read_samples<Codec>(
                task, tile.row, tile.origin, [&](int i) { return frame_of(slot + i * threads); },
                samples);
#pragma unroll
            for (int i = 0; i < batch; ++i) {
                if (slot + i * threads < slots) see(staged[slot + i * threads] = samples[i]);
            }
        }
    });
}

template <class T, int Depth>
__device__ void store(const PeriodicTask& task, const Tile& tile, int group, int column,
                      const T (&sums)[Depth][4], T scale) {
    const int lane = threadIdx.x % 32, phases = task.tiling.phases, spread = task.tiling.spread;
    const int phase = group * Tiling::group_phases + lane / 4 * 2;
    const int first = (column + period_of(lane % 4 * 2, spread)) * phases + phase;
    const std::ptrdiff_t stride = task.out.frame_stride;
    __builtin_assume(__isGlobal(task.out.data));
    const SampleType type = task.out.type;
    void* const data = task.out.data;

    using Pair = std::conditional_t<sizeof(T) == sizeof(float), float2, double2>;
    T* const start = static_cast<T*>(data) + tile.offset;
    if (type == type_of<T> && stride == 1 && phases % 2 == 0 &&
        reinterpret_cast<std::uintptr_t>(start) % sizeof(Pair) == 0 &&
        column * phases >= tile.begin && (column + 8 * Depth) * phases <= tile.end) {
        if (phase >= phases) return;
        Pair* const pairs[2] = {reinterpret_cast<Pair*>(start + first),
                                reinterpret_cast<Pair*>(start + first + spread * phases)};
#pragma unroll
        for (int i = 0; i < 2 * Depth; ++i) {
            const T* sum = sums[i / 2] + i % 2;
            // The compiler would split a plain assignment in two.
            __stwb(pairs[i % 2] + i / 2 * 4 * phases, Pair{sum[0] * scale, sum[2] * scale});
        }
        return;
    }

    const std::ptrdiff_t offset = tile.offset + tile.begin * stride;
    const std::uint32_t wanted = tile.end - tile.begin;
    const std::uint32_t limits[2] = {phase < phases ? wanted : 0, phase + 1 < phases ? wanted : 0};
    const auto for_each = [&, from = first - tile.begin](auto put) {
#pragma unroll
        for (int i = 0; i < 4 * Depth; ++i) {
            const int n = i / 4, half = i / 2 % 2;
            const std::uint32_t frame = from + (8 * n + i % 2 * spread) * phases + half;
            if (frame < limits[half]) put(frame * stride, sums[n][i % 4] * scale);
        }
    };
    if (type == type_of<T>) {
        T* const samples = static_cast<T*>(data) + offset;
        for_each([&](std::ptrdiff_t at, T value) { samples[at] = value; });
    } else if (sizeof(T) > sizeof(float) && type == SampleType::float32) {
        float* const samples = static_cast<float*>(data) + offset;
        for_each([&](std::ptrdiff_t at, T value) { samples[at] = static_cast<float>(value); });
    } else {
        for_each(
            [&](std::ptrdiff_t at, T value) { encode_sample(data, offset + at, type, value); });
    }
}

/// With `Shared`, gridDim.y blocks each stage the tile, and share its products. That takes
/// registers, which a full GPU would miss.
template <class Products, bool Shared = false>
__global__ void __launch_bounds__(threads, 2)
    resample_periodic(const __grid_constant__ CarriedTasks<PeriodicTask> list) {
    using T = Products::Sample;
    extern __shared__ uint4 shared[];
    __shared__ std::uint64_t words[sizeof(PeriodicTask) / 8];
    __shared__ Tile tile;
    const auto& task = *reinterpret_cast<const PeriodicTask*>(words);
    if (threadIdx.x < 32) {
        fetch_task(list, words);
        if (threadIdx.x == 0) tile.set(task, blockIdx.x - task.first_tile);
    }
    __syncthreads();

    const Tiling& tiling = task.tiling;
    T* const staged = reinterpret_cast<T*>(shared);
    std::uint32_t peak = 0;
    stage(task, tile, staged, [&](T sample) { peak = max(peak, Products::size_of(sample)); });
    const T scale = Products::prepare(staged, tile.slots, peak);

    int group = Shared ? threadIdx.x / 32 * gridDim.y + blockIdx.y : threadIdx.x / 32;
    for (int block = tile.first_block;;
         group += Shared ? Tiling::warps * gridDim.y : Tiling::warps) {
        for (; group >= tiling.groups; ++block) group -= tiling.groups;
        if (block >= tile.end_block) break;
        const int column = block * 8 * tiling.depth;
        const T* band = staged + column * tiling.padded + tiling.first_slot(group);
        with_depth<Products::arithmetic>(tiling.depth, [&]<int Depth>() {
            T sums[Depth][4] = {};
            Products::multiply(task.table, group, band, tiling, sums);
            store(task, tile, group, column, sums, scale);
        });
    }
}

template <class Visit>
void with_products(Arithmetic arithmetic, Visit visit) {
    if (arithmetic == Arithmetic::tensor_float) return visit(TensorProducts{});
    if (arithmetic == Arithmetic::tensor_double) return visit(DoubleTensorProducts{});
    if (arithmetic == Arithmetic::plain_float) return visit(PlainProducts<float>{});
    visit(PlainProducts<double>{});
}

}  // namespace

int load_periodic_kernels(int shared_bytes) {
    const auto load = [&](auto kernel) {
        check(
            cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes),
            "loading the kernels");
    };
    load(resample_periodic<TensorProducts, true>);
    cudaFuncAttributes about{};
    for (const auto kind : {Arithmetic::tensor_float, Arithmetic::tensor_double,
                            Arithmetic::plain_float, Arithmetic::plain_double}) {
        with_products(kind, [&]<class Products>(Products) {
            check(cudaFuncGetAttributes(&about, make_tables<Products>), "loading the kernels");
            load(resample_periodic<Products>);
        });
    }
    // The code's own target counts: a newer card may be running an older one's.
    return about.ptxVersion;
}

void launch(const CarriedTasks<TableTask>& list, Arithmetic arithmetic, Curve filter,
            cudaStream_t stream) {
    with_products(arithmetic, [&]<class Products>(Products) {
        make_tables<Products><<<list.tiles, 64, 0, stream>>>(list, filter);
    });
}

void launch(const CarriedTasks<PeriodicTask>& list, Arithmetic arithmetic, int slots,
            int multiprocessors, cudaStream_t stream) {
    // A short clip would leave most of the GPU idle.
    const unsigned shares = std::min(multiprocessors / list.tiles, 4U);
    if (shares > 1 && arithmetic == Arithmetic::tensor_float) {
        resample_periodic<TensorProducts, true>
            <<<dim3{list.tiles, shares}, threads, slots * sizeof(float), stream>>>(list);
        return;
    }
    with_products(arithmetic, [&]<class Products>(Products) {
        const std::size_t bytes = slots * sizeof(typename Products::Sample);
        resample_periodic<Products><<<list.tiles, threads, bytes, stream>>>(list);
    });
}

}  // namespace sincline::detail::cuda
