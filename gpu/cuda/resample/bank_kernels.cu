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

template <class T>
__global__ void store_packets(const BankPacket* packets, std::uint32_t count) {
    const std::uint32_t index = blockIdx.x * warps + threadIdx.x / 32;
    if (index >= count) return;
    const BankPacket packet = packets[index];
    packet.store<T>(blockIdx.y * 32 + threadIdx.x % 32, gridDim.y * 32);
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
          table_{table_of(job.filters[tile.filter])},
          mask_{job.filters[tile.filter].shape.mask} {
#pragma unroll
        for (std::uint32_t s = 0; s < streams; ++s) {
            // A missing stream repeats the first, and is not stored.
            rings_[s] = static_cast<const T*>(tile.rings[s < tile.streams ? s : 0]);
            windows_[s] = tile.windows[s < tile.streams ? s : 0];
        }
    }

    __device__ void run() const {
        const std::uint32_t warp = blockIdx.y * warps + threadIdx.x / 32, all = gridDim.y * warps;
        const std::uint32_t outputs = tile_.outputs;
        const bool copies = table_.taps == 0;
        for (std::uint32_t s = 0; s < tile_.streams; ++s) {
            const T* ring = static_cast<const T*>(tile_.rings[s]);
            for (std::uint32_t o = (copies ? 0 : outputs) + warp * 32 + threadIdx.x % 32;
                 o < job_.width; o += all * 32) {
                store(s, o, o < outputs ? ring[(tile_.windows[s] + o) & mask_] : 0);
            }
        }
        if (copies || outputs == 0) return;
        if (table_.knots != 0) {
            for (std::uint32_t o = warp; o < outputs; o += all) blended(o);
            return;
        }
        const std::uint32_t groups = (table_.period + group - 1) / group;
        const std::uint32_t last = tile_.row + outputs - 1;
        const std::uint32_t end = last / table_.period * groups + last % table_.period / group + 1;
        const auto window_of = [&](std::uint32_t g) -> std::uint32_t {
            return g / groups * (table_.period / table_.up * table_.down) +
                   std::uint64_t{g % groups * group} * table_.down / table_.up;
        };

        // A usual step's input fits in shared memory, where one load serves every stream.
        __shared__ Frame staged[staged_bytes / sizeof(Frame)];
        const std::uint32_t first = window_of(tile_.row / group);
        const std::uint32_t frames = window_of(end - 1) + table_.row_stride - first;
        const bool fits = gridDim.y == 1 && frames <= staged_bytes / sizeof(Frame);
        if (fits) {
#pragma unroll 3
            for (std::uint32_t f = threadIdx.x; f < frames; f += 32 * warps)
                staged[f] = load(first + f);
            __syncthreads();
        }
        for (std::uint32_t g = tile_.row / group + warp; g < end; g += all) {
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

    __device__ void store(std::uint32_t stream, std::uint32_t output, T value) const {
        const auto row = static_cast<std::ptrdiff_t>(tile_.result_rows[stream]) * job_.width;
        store_sample(job_.result, row + output, job_.result_type, value);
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
        const std::uint32_t output = periods * table_.period + own_row - tile_.row;
        if (lane % 2 == 0 && stream < tile_.streams && own_row < table_.period &&
            output < tile_.outputs) {
            store(stream, output, total);
        }
    }

    __device__ void blended(std::uint32_t output) const {
        const std::uint64_t time = std::uint64_t{tile_.row + output} * table_.down;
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

template <class T>
__global__ void __launch_bounds__(32 * warps) filter_tiles(const BankJob job) {
    TileFilter<T>{job, job.tiles[blockIdx.x]}.run();
}

template <class T>
void launch_as(const BankJob& job, const LaunchBudget& budget, cudaStream_t stream) {
    // Long steps of few streams are spread over more blocks.
    const std::uint32_t parts = std::clamp(job.width / 256, 1U, 64U);
    if (job.packet_count > 0) {
        const dim3 grid{(job.packet_count + warps - 1) / warps, parts};
        store_packets<T><<<grid, 32 * warps, 0, stream>>>(job.packets, job.packet_count);
    }
    if (job.width == 0) return;
    const std::int64_t work = std::int64_t{streams} * job.width * job.most_products *
                              LaunchBudget::cost_of(job.ring_type);
    in_runs_of(budget.items(work), job.tile_count, [&](std::uint32_t first, std::uint32_t tiles) {
        BankJob run = job;
        run.tiles += first;
        filter_tiles<T><<<dim3{tiles, parts}, 32 * warps, 0, stream>>>(run);
    });
}

}  // namespace

void load_bank_kernels() {
    for (const auto kernel : {store_packets<float>, store_packets<double>}) {
        load_kernel(reinterpret_cast<const void*>(kernel));
    }
    for (const auto kernel : {filter_tiles<float>, filter_tiles<double>}) {
        load_kernel(reinterpret_cast<const void*>(kernel));
    }
}

void launch(const BankJob& job, const LaunchBudget& budget, cudaStream_t stream) {
    job.ring_type == SampleType::float32 ? launch_as<float>(job, budget, stream)
                                         : launch_as<double>(job, budget, stream);
    check(cudaGetLastError(), "launching a bank's step");
}

}  // namespace sincline::detail::cuda
