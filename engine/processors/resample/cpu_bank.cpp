#include "engine/processors/resample/cpu_bank.hpp"

#include <algorithm>
#include <array>

#include "engine/core/copy_samples.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/ratio.hpp"
#include "engine/processors/resample/bank_filter.hpp"
#include "engine/processors/resample/cpu_kernel.hpp"

namespace sincline::detail {
namespace {

/// Each call covers `batch` items: enough work to be worth a thread's start.
template <class Work>
void in_batches(std::int64_t count, std::int64_t batch, int threads, Work work) {
    parallel_for((count + batch - 1) / batch, threads, [&](std::int64_t index, int) {
        const std::int64_t end = std::min(count, (index + 1) * batch);
        for (std::int64_t item = index * batch; item < end; ++item) work(item);
    });
}

template <class T>
void filter_stream(const BankJob& job, const BankTile& tile, std::uint32_t stream) {
    constexpr std::uint32_t chunk = 1024;
    alignas(64) std::array<T, chunk + max_lanes> computed;
    const BankFilter& filter = job.filters[tile.filter];
    const FilterTable& table = table_of(filter);
    const Ring history = filter.shape.at(tile.rings[stream]);
    const Ring output{computed.data(), chunk + max_lanes, chunk - 1, 1, job.ring_type};

    with_codec(job.result_type, [&]<class Codec>(Codec) {
        auto* row = static_cast<Codec::Stored*>(job.result) +
                    std::size_t{tile.result_rows[stream]} * job.width;
        for (std::uint32_t done = 0; done < tile.outputs; done += chunk) {
            const std::uint32_t count = std::min(chunk, tile.outputs - done);
            const Frames index = Frames{tile.row} + done;
            const Division time = Ratio{table.down, table.up}.scale(index);
            const Frames window = tile.windows[stream] + time.quotient;
            if (table.taps == 0) {
                for (std::uint32_t o = 0; o < count; ++o) {
                    computed[o] = history.channel<T>(0)[history.slot(window + o)];
                }
            } else {
                resample_on_cpu({.io = {{}, {}, history, output, {0, count}},
                                 .filter = table,
                                 .window_begin = window,
                                 .phase = static_cast<std::uint32_t>(time.remainder),
                                 .row = static_cast<std::uint32_t>(index % table.period)});
            }
            for (std::uint32_t o = 0; o < count; ++o) row[done + o] = Codec::encode(computed[o]);
        }
        std::fill(row + tile.outputs, row + job.width, Codec::encode(T{0}));
    });
}

}  // namespace

void advance_bank_on_cpu(const BankJob& job, int threads) {
    with_type(job.ring_type, [&]<class T>(T) {
        in_batches(job.packet_count, 512, threads, [&](std::int64_t index) {
            const BankPacket packet = job.packets[index];
            packet.store<T>(0, 1);
        });
        const std::int64_t tiles = std::max<std::int64_t>(2048 / (job.width + 1), 1);
        in_batches(job.tile_count, tiles, threads, [&](std::int64_t index) {
            const BankTile& tile = job.tiles[index];
            for (std::uint32_t s = 0; s < tile.streams; ++s) filter_stream<T>(job, tile, s);
        });
    });
}

}  // namespace sincline::detail
