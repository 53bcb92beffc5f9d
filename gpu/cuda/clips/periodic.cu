// Whole clips at a ratio with a short period, as tiling.hpp lays out, and the tables for them.
#include <cuda_pipeline_primitives.h>

#include "gpu/cuda/clips/find_task.cuh"
#include "gpu/cuda/clips/products.cuh"
#include "gpu/cuda/context.hpp"
#include "gpu/cuda/store_sample.cuh"

namespace sincline::detail::cuda {
namespace {

constexpr int threads = 32 * Tiling::warps;

template <class Products>
__global__ void make_tables(TaskList<TableTask> list, Curve filter) {
    const TableTask& task = find_task(list, blockIdx.x);
    const Tiling tiling = task.tiling;
    const int chunk = blockIdx.x - task.first_tile, group = chunk / tiling.chunks;
    const int r = threadIdx.x / 8, quad = threadIdx.x % 8;
    const int first =
        tiling.first_slot(group) + chunk % tiling.chunks * Tiling::chunk_taps + 4 * quad;
    const double scale = 1.0 / max(tiling.up, tiling.down);
    TapQuads quads{};
    for (int i = 0; i < 8; ++i) {
        const int phase = group * Tiling::group_phases + r + i / 4 * 8;
        const int period = (first + i % 4) / tiling.padded, rest = (first + i % 4) % tiling.padded;
        const int frame = period * tiling.advance + rest - tiling.behind;
        const double time = (phase * tiling.down - frame * tiling.up) * scale;
        if (rest < tiling.advance) quads.taps[i / 4][i % 4] = filter(time) * (tiling.up * scale);
    }
    Products::set_taps(task.table, chunk, r, quad, quads);
}

/// Padding gets the next period's first samples, which spares a test.
template <class T>
__device__ void stage(const PeriodicTask& task, std::uint32_t row, Frames origin, int slots,
                      T* staged) {
    const ClipSpan& in = task.in;
    const int begin = local(in.frames.begin, origin), size = local(in.frames.end, origin) - begin;
    const std::uint32_t reciprocal = ~0U / task.tiling.padded + 1;
    const int padding = task.tiling.padded - task.tiling.advance;
    const std::ptrdiff_t stride = in.frame_stride;
    const auto frame_of = [&](int slot) -> std::uint32_t {
        return slot - __umulhi(slot, reciprocal) * padding - begin;
    };

    if (in.type == type_of<T> && task.mixed_rows == 1) {
        const T* first = in.at<const T>(row, origin + begin);
#pragma unroll 4
        for (int slot = threadIdx.x; slot < slots; slot += threads) {
            if (const std::uint32_t frame = frame_of(slot); frame < size) {
                __pipeline_memcpy_async(staged + slot, first + frame * stride, sizeof(T));
            } else {
                staged[slot] = 0;
            }
        }
        __pipeline_commit();
        __pipeline_wait_prior(0);
        return;
    }
    const T share = T{1} / static_cast<T>(task.mixed_rows);
    with_codec(in.type, [&]<class Codec>(Codec) {
        constexpr int batch = 8;  // loads in flight
        for (int slot = threadIdx.x; slot < slots; slot += batch * threads) {
            T sums[batch] = {};
#pragma unroll 1
            for (std::int64_t mixed = 0; mixed < task.mixed_rows; ++mixed) {
                const auto* first =
                    in.at<const typename Codec::Stored>(row + mixed, origin + begin);
                typename Codec::Stored samples[batch];
#pragma unroll
                for (int i = 0; i < batch; ++i) {
                    const std::uint32_t frame = frame_of(slot + i * threads);
                    samples[i] = frame < size ? first[frame * stride] : 0;
                }
#pragma unroll
                for (int i = 0; i < batch; ++i) sums[i] += Codec::template decode<T>(samples[i]);
            }
#pragma unroll
            for (int i = 0; i < batch; ++i) {
                const int at = slot + i * threads;
                if (at < slots) staged[at] = frame_of(at) < size ? sums[i] * share : 0;
            }
        }
    });
}

/// The part of a tile's output that is wanted, counted from the tile's first.
struct TileOutput {
    std::ptrdiff_t offset;  // in samples, from the span's data
    int begin, end;
};

template <class T, int Depth>
__device__ void store(const PeriodicTask& task, const TileOutput& output, int group, int column,
                      const T (&sums)[Depth][4], T scale) {
    const int lane = threadIdx.x % 32, phases = task.tiling.phases, spread = task.tiling.spread;
    const int phase = group * Tiling::group_phases + lane / 4;
    const int first = (column + period_of(lane % 4 * 2, spread)) * phases + phase - output.begin;
    const std::ptrdiff_t stride = task.out.frame_stride;
    const std::ptrdiff_t offset = output.offset + output.begin * stride;
    const std::uint32_t wanted = output.end - output.begin;
    const std::uint32_t limits[2] = {phase < phases ? wanted : 0, phase + 8 < phases ? wanted : 0};
    const auto for_each = [&](auto put) {
#pragma unroll
        for (int i = 0; i < 4 * Depth; ++i) {
            const int n = i / 4, half = i / 2 % 2;
            const std::uint32_t frame = first + (8 * n + i % 2 * spread) * phases + 8 * half;
            if (frame < limits[half]) put(frame * stride, sums[n][i % 4] * scale);
        }
    };
    void* const data = task.out.data;
    if (const SampleType type = task.out.type; type == type_of<T>) {
        T* const samples = static_cast<T*>(data) + offset;
        for_each([&](std::ptrdiff_t at, T value) { __stcg(samples + at, value); });
    } else {
        for_each(
            [&](std::ptrdiff_t at, T value) { encode_sample(data, offset + at, type, value); });
    }
}

template <class Products>
__global__ void __launch_bounds__(threads, 2) resample_periodic(TaskList<PeriodicTask> list) {
    using T = Products::Sample;
    extern __shared__ uint4 shared[];
    __shared__ std::uint64_t words[sizeof(PeriodicTask) / 8];
    const auto* found = reinterpret_cast<const std::uint64_t*>(&find_task(list, blockIdx.x));
    if (threadIdx.x < sizeof words / 8) words[threadIdx.x] = found[threadIdx.x];
    __syncthreads();

    const auto& task = *reinterpret_cast<const PeriodicTask*>(words);
    const Tiling& tiling = task.tiling;
    const std::uint32_t index = blockIdx.x - task.first_tile, row = index % task.rows;
    const Frames tile = task.tiles_before + index / task.rows, origin = tiling.origin(tile);
    const int outputs = tiling.columns * tiling.phases, width = 8 * tiling.depth;
    const ClipSpan& out = task.out;
    const TileOutput output{
        row * out.row_stride + (tile * outputs - out.frames.begin) * out.frame_stride,
        local(out.frames.begin, tile * outputs),
        min(local(out.frames.end, tile * outputs), outputs)};
    const int first_block = output.begin / (width * tiling.phases);
    const int end_block = (output.end - 1) / (width * tiling.phases) + 1;

    // The scale comes from all of the tile's input, wanted or not. Only silence is left out.
    const int heard_blocks = local(task.in.frames.end, origin) / (width * tiling.advance) + 1;
    const int unused = max(tiling.columns - max(end_block, heard_blocks) * width, 0);
    const int slots = tiling.slots - unused * tiling.padded;
    T* const staged = reinterpret_cast<T*>(shared);
    stage(task, row, origin, slots, staged);
    __syncthreads();
    const T scale = Products::prepare(staged, slots);

    for (int item = first_block * tiling.groups + threadIdx.x / 32;
         item < end_block * tiling.groups; item += Tiling::warps) {
        const int group = item % tiling.groups, column = item / tiling.groups * width;
        const T* band = staged + column * tiling.padded + tiling.first_slot(group);
        Products::with_depth(tiling.depth, [&]<int Depth>() {
            T sums[Depth][4] = {};
            Products::multiply(task.table, group, band, tiling, sums);
            store(task, output, group, column, sums, scale);
        });
    }
}

template <class Visit>
void with_products(Arithmetic arithmetic, Visit visit) {
    if (arithmetic == Arithmetic::tensor) return visit(TensorProducts{});
    if (arithmetic == Arithmetic::plain_float) return visit(PlainProducts<float>{});
    visit(PlainProducts<double>{});
}

}  // namespace

bool load_periodic_kernels(int shared_bytes) {
    cudaFuncAttributes about{};
    for (const auto kind :
         {Arithmetic::tensor, Arithmetic::plain_float, Arithmetic::plain_double}) {
        with_products(kind, [&]<class Products>(Products) {
            check(cudaFuncGetAttributes(&about, make_tables<Products>), "loading the kernels");
            check(cudaFuncSetAttribute(resample_periodic<Products>,
                                       cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes),
                  "loading the kernels");
        });
    }
    // The code's own target counts: a newer card may be running an older one's.
    return about.ptxVersion >= 80;
}

void launch(TaskList<TableTask> list, Arithmetic arithmetic, Curve filter, cudaStream_t stream) {
    with_products(arithmetic, [&]<class Products>(Products) {
        make_tables<Products><<<list.tiles, 64, 0, stream>>>(list, filter);
    });
}

void launch(TaskList<PeriodicTask> list, Arithmetic arithmetic, int slots, cudaStream_t stream) {
    with_products(arithmetic, [&]<class Products>(Products) {
        const std::size_t bytes = slots * sizeof(typename Products::Sample);
        resample_periodic<Products><<<list.tiles, threads, bytes, stream>>>(list);
    });
}

}  // namespace sincline::detail::cuda
