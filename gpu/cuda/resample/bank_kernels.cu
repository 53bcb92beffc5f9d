// A warp takes one group of outputs for all of a tile's streams, and its lanes split the taps.
// A lane always gets the same columns of a table's row, so the bits do not depend on the packets.
#include <algorithm>

#include "engine/processors/resample/bank_filter.hpp"
#include "gpu/cuda/driver/context.hpp"
#include "gpu/cuda/driver/store_sample.cuh"
#include "gpu/cuda/resample/bank_kernels.hpp"

namespace sincline::detail::cuda {
namespace {

constexpr std::uint32_t warps = 4;
constexpr std::size_t staged_bytes = 20 << 10;
constexpr std::uint32_t streams = BankTile::most_streams;

/// A thread takes a row, and a warp makes tiles of those of its rows that have the same work.
__global__ void __launch_bounds__(32 * warps)
    make_tiles(const __grid_constant__ BankJob job, BankTile* tiles) {
    const std::uint32_t row = blockIdx.x * blockDim.x + threadIdx.x, lane = threadIdx.x % 32;
    const std::uint32_t present = __ballot_sync(~0U, row < job.rows);
    if (row >= job.rows) return;
    const BankRecord& record = job.update(row);
    const BankTile::Work work = BankTile::work_of(record, job.out);
    std::uint32_t same = present;
    for (const std::uint32_t part :
         {work.filter, work.row, work.outputs, work.lead, static_cast<std::uint32_t>(work.type)}) {
        same &= __match_any_sync(present, part);
    }
    const std::uint32_t lower = (1U << lane) - 1;
    const std::uint32_t rank = __popc(same & lower), stream = rank % streams;
    const std::uint32_t leaders = __ballot_sync(present, stream == 0);
    std::uint32_t first = lane == 0 ? atomicAdd(job.counter, __popc(leaders)) : 0;
    first = __shfl_sync(present, first, 0);
    const std::uint32_t leader = 31 - __clz(same & leaders & (lower | 1U << lane));
    BankTile& tile = tiles[first + __popc(leaders & ((1U << leader) - 1))];
    tile.set(stream, record, row);
    if (stream != 0) return;
    tile.streams = min(__popc(same) - rank, streams);
    tile.work = work;
}

template <class T>
__global__ void store_packets(const __grid_constant__ BankJob job) {
    const std::uint32_t index = blockIdx.x * warps + threadIdx.x / 32;
    const BankPacket* const found =
        index < job.rows + job.packet_count ? job.packet(index) : nullptr;
    if (found == nullptr) return;
    const BankPacket packet = *found;
    const auto store = [&](auto sample_at) {
        T* __restrict__ const ring = static_cast<T*>(packet.ring);
#pragma unroll 4
        for (std::uint32_t f = blockIdx.y * 32 + threadIdx.x % 32; f < packet.frames;
             f += gridDim.y * 32) {
            ring[(packet.position + f) & packet.mask] = packet.scaled<T>(sample_at(f), f);
        }
    };
    if (packet.samples == nullptr) return store([](std::uint32_t) { return T{0}; });
    with_codec(packet.type, [&]<class Codec>(Codec) {
        const auto sample = [from = static_cast<const Codec::Stored*>(packet.samples)](int i) {
            return Codec::template decode<T>(__ldg(from + i));
        };
        if (packet.channels == 1) return store(sample);
        store([&, share = T{1} / packet.channels](std::uint32_t frame) {
            T sum = 0;
#pragma unroll 1
            for (int c = 0; c < packet.channels; ++c) sum += sample(frame * packet.channels + c);
            return sum * share;
        });
    });
}

/// Sums each value over the warp. Each round halves the values that a lane keeps, and value i ends
/// in the lanes from i * 32 / Count on.
template <int By = 16, class T, int Count>
__device__ T sum_lanes(const T (&values)[Count]) {
    constexpr int half = Count / 2;
    T kept[half > 0 ? half : 1];
    const bool upper = (threadIdx.x & By) != 0;
#pragma unroll
    for (int i = 0; i < (half > 0 ? half : 1); ++i) {
        const T low = values[i], high = values[i + half];
        kept[i] = (upper ? high : low) + __shfl_xor_sync(~0U, upper ? low : high, By);
    }
    if constexpr (By > 1) {
        return sum_lanes<By / 2>(kept);
    } else {
        return kept[0];
    }
}

template <class T>
class TileFilter {
public:
    __device__ TileFilter(const BankJob& job, const BankTile& tile)
        : job_{job},
          tile_{tile},
          table_{table_of(job.filters[tile.work.filter])},
          mask_{job.filters[tile.work.filter].shape.mask} {
#pragma unroll
        for (std::uint32_t s = 0; s < streams; ++s) {
            // A missing stream repeats the first, and is not stored.
            rings_[s] = static_cast<const T*>(tile.rings[s < tile.streams ? s : 0]);
            windows_[s] = tile.windows[s < tile.streams ? s : 0];
        }
    }

    __device__ void run() const {
        const std::uint32_t warp = blockIdx.y * warps + threadIdx.x / 32, all = gridDim.y * warps;
        const std::uint32_t outputs = tile_.work.outputs;
        const bool copies = table_.taps == 0;
        const int lead = tile_.work.lead,
                  end_of_row = job_.out.width(tile_.work.type, lead + outputs) - lead;
        for (std::uint32_t s = 0; s < tile_.streams; ++s) {
            const T* ring = static_cast<const T*>(tile_.rings[s]);
            const int own = warp * 32 + threadIdx.x % 32;
            for (int o = own - lead; o < 0; o += all * 32) store(s, o, 0);
            for (int o = (copies ? 0 : outputs) + own; o < end_of_row; o += all * 32)
                store(s, o, o < outputs ? ring[(tile_.windows[s] + o) & mask_] : 0);
        }
        if (copies || outputs == 0) return;
        if (table_.knots != 0) {
            for (std::uint32_t o = warp; o < outputs; o += all) blended(o);
            return;
        }
        const std::uint32_t groups = (table_.period + group - 1) / group;
        const std::uint32_t last = tile_.work.row + outputs - 1;
        const std::uint32_t end = last / table_.period * groups + last % table_.period / group + 1;
        const auto window_of = [&](std::uint32_t g) -> std::uint32_t {
            return g / groups * (table_.period / table_.up * table_.down) +
                   std::uint64_t{g % groups * group} * table_.down / table_.up;
        };

        // A usual step's input fits in shared memory, where one load serves every stream.
        __shared__ Frame staged[staged_bytes / sizeof(Frame)];
        const std::uint32_t first = window_of(tile_.work.row / group);
        const std::uint32_t frames = window_of(end - 1) + table_.row_stride - first;
        const bool fits = gridDim.y == 1 && frames <= staged_bytes / sizeof(Frame);
        if (fits) {
#pragma unroll 3
            for (std::uint32_t f = threadIdx.x; f < frames; f += 32 * warps)
                staged[f] = load(first + f);
            __syncthreads();
        }
        for (std::uint32_t g = tile_.work.row / group + warp; g < end; g += all) {
            const std::uint32_t window = window_of(g), periods = g / groups,
                                row = g % groups * group;
            if (fits) {
                exact(periods, row,
                      [from = staged + (window - first)](int tap) { return from[tap]; });
            } else {
                exact(periods, row, [&](int tap) { return load(window + tap); });
            }
        }
    }

private:
    static constexpr std::uint32_t group = FilterTable::group;

    struct alignas(16) Frame {
        T at[streams];
    };

    __device__ Frame load(std::uint32_t position) const {
        Frame frame;
#pragma unroll
        for (std::uint32_t s = 0; s < streams; ++s) {
            frame.at[s] = __ldg(rings_[s] + ((windows_[s] + position) & mask_));
        }
        return frame;
    }

    /// The silence before the outputs has negative numbers.
    __device__ void store(std::uint32_t stream, int output, T value) const {
        store_sample(job_.out.data + tile_.result_rows[stream] * job_.out.stride,
                     static_cast<int>(tile_.work.lead) + output, tile_.work.type, value);
    }

    /// Lane (o * streams + s) * 32 / (Outputs * streams) gets output o of stream s.
    template <int Outputs, class Input, class Tap>
    __device__ T filter(int taps, Input input, Tap tap_of) const {
        constexpr int run = 1024;  // one long sum in float would miss `high`
        T total = 0;
        for (int first = 0; first < taps; first += run) {
            T sums[Outputs * streams] = {};
            const int end = min(taps, first + run);
#pragma unroll 6
            for (int tap = first + static_cast<int>(threadIdx.x % 32); tap < end; tap += 32) {
                const Frame x = input(tap);
#pragma unroll
                for (int o = 0; o < Outputs; ++o) {
                    const T h = tap_of(o, tap);
#pragma unroll
                    for (std::uint32_t s = 0; s < streams; ++s) {
                        sums[o * streams + s] = fma(h, x.at[s], sums[o * streams + s]);
                    }
                }
            }
            total += sum_lanes(sums);
        }
        return total;
    }

    template <class Input>
    __device__ void exact(std::uint32_t periods, std::uint32_t row, Input input) const {
        const std::size_t stride = table_.row_stride;
        const T* rows = static_cast<const T*>(table_.rows) + std::size_t{row} * stride;
        const T total = filter<group>(static_cast<int>(stride), input, [&](int o, int tap) {
            return __ldg(rows + o * stride + tap);
        });
        const std::uint32_t lane = threadIdx.x % 32, stream = lane / 2 % streams;
        const std::uint32_t own_row = row + lane / 2 / streams;
        // Outputs before the first wrap round, and fail the test too.
        const std::uint32_t output = periods * table_.period + own_row - tile_.work.row;
        if (lane % 2 == 0 && stream < tile_.streams && own_row < table_.period &&
            output < tile_.work.outputs) {
            store(stream, output, total);
        }
    }

    __device__ void blended(std::uint32_t output) const {
        const std::uint64_t time = std::uint64_t{tile_.work.row + output} * table_.down;
        const Blend<T> blend{static_cast<std::uint32_t>(time % table_.up),
                             static_cast<double>(table_.knots) / table_.up};
        const std::uint32_t stride = table_.row_stride;
        const T* rows = static_cast<const T*>(table_.rows) + std::size_t{blend.row} * stride;
        const auto input = [&, window = static_cast<std::uint32_t>(time / table_.up)](int tap) {
            return load(window + tap);
        };
        const T total = filter<1>(static_cast<int>(table_.taps), input, [&](int, int tap) {
            T h = blend.weight[0] * __ldg(rows + tap);
#pragma unroll
            for (int i = 1; i < Blend<T>::rows; ++i) {
                h = fma(blend.weight[i], __ldg(rows + (i * stride + tap)), h);
            }
            return h;
        });
        const std::uint32_t lane = threadIdx.x % 32;
        if (lane % 8 == 0 && lane / 8 < tile_.streams) store(lane / 8, output, total);
    }

    const BankJob& job_;
    const BankTile& tile_;
    const FilterTable table_;
    const std::uint32_t mask_;
    const T* rings_[streams];
    std::uint32_t windows_[streams];
};

/// Only the device knows how many tiles there are. Most are full, so there is a block for each
/// full one that there could be, and it goes on to others if need be.
template <class T>
__global__ void __launch_bounds__(32 * warps)
    filter_tiles(const __grid_constant__ BankJob job, const BankTile* tiles, std::uint32_t first,
                 std::uint32_t count) {
    const std::uint32_t end = min(first + count, *job.counter);
    for (std::uint32_t index = first + blockIdx.x; index < end; index += gridDim.x) {
        TileFilter<T>{job, tiles[index]}.run();
        __syncthreads();
    }
}

template <class T>
void launch_as(const BankJob& job, BankTile* tiles, const LaunchBudget& budget,
               cudaStream_t stream) {
    constexpr std::uint32_t threads = 32 * warps;
    make_tiles<<<(job.rows + threads - 1) / threads, threads, 0, stream>>>(job, tiles);
    // Long steps of few streams are spread over more blocks.
    const std::uint32_t parts = std::clamp(job.most_frames / 256, 1U, 64U);
    const dim3 grid{(job.rows + job.packet_count + warps - 1) / warps, parts};
    store_packets<T><<<grid, threads, 0, stream>>>(job);
    if (job.out.stride == 0) return;
    const std::int64_t work = std::int64_t{streams} * job.most_frames * job.most_products *
                              LaunchBudget::cost_of(job.ring_type);
    in_runs_of(budget.items(work), job.rows, [&](std::uint32_t first, std::uint32_t count) {
        const auto fills_device = static_cast<std::uint32_t>(8 * budget.units);
        const std::uint32_t blocks = std::min(count, std::max(count / streams + 1, fills_device));
        filter_tiles<T><<<dim3{blocks, parts}, threads, 0, stream>>>(job, tiles, first, count);
    });
}

}  // namespace

void load_bank_kernels() {
    load_kernel(reinterpret_cast<const void*>(make_tiles));
    for (const auto kernel : {store_packets<float>, store_packets<double>}) {
        load_kernel(reinterpret_cast<const void*>(kernel));
    }
    for (const auto kernel : {filter_tiles<float>, filter_tiles<double>}) {
        load_kernel(reinterpret_cast<const void*>(kernel));
    }
}

void launch(const BankJob& job, BankTile* tiles, const LaunchBudget& budget, cudaStream_t stream) {
    job.ring_type == SampleType::float32 ? launch_as<float>(job, tiles, budget, stream)
                                         : launch_as<double>(job, tiles, budget, stream);
    check(cudaGetLastError(), "launching a bank's step");
}

}  // namespace sincline::detail::cuda
