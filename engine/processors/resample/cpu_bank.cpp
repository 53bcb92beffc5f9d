#include "engine/processors/resample/cpu_bank.hpp"

#include <algorithm>
#include <utility>

#include "engine/core/copy_samples.hpp"
#include "engine/core/ratio.hpp"
#include "engine/processors/resample/bank_filter.hpp"
#include "engine/processors/resample/cpu_kernel.hpp"
#include "engine/run/bank/bank_kernel.hpp"
#include "engine/run/bank/cpu_rows.hpp"

namespace sincline::detail {
namespace {

template <class T>
void store_packet(const BankPacket& packet, SampleType ring_type) {
    constexpr Frames chunk = 1024;
    alignas(64) T samples[chunk];
    const Ring ring{packet.ring, 0, packet.mask, 1, ring_type};
    const FrameRange heard{0, packet.samples ? packet.frames : 0};
    ClipJob job;
    job.in = {const_cast<void*>(packet.samples), heard, 1, packet.channels, packet.type};
    job.mixed_rows = packet.channels;
    const bool scales = packet.gain.factor != 1 || packet.gain.glide_frames > 0;
    for (Frames at = 0; at < packet.frames; at += chunk) {
        const Frames count = std::min(chunk, packet.frames - at);
        read_row(job, 0, {at, at + count}, samples);
        for (Frames i = 0; scales && i < count; ++i) samples[i] = packet.scaled(samples[i], at + i);
        write(ring, packet.position + at, AudioView::interleaved(samples, 1, count));
    }
}

/// A tile's streams become the channels of one job, so that they share each load of taps. Their
/// input is copied side by side for that, unless the filter is too long or the stream is alone.
template <class T>
class TileFilter {
public:
    TileFilter(const BankJob& job, const BankTile& tile)
        : job_{job},
          tile_{tile},
          shape_{job.filters[tile.work.filter].shape},
          table_{table_of(job.filters[tile.work.filter])},
          step_{table_.down, table_.up},
          margin_{step_.ceil(FilterTable::group)} {}

    void run() {
        const auto [filter, row, outputs, lead, type] = tile_.work;
        for (const std::uint32_t result : std::span{tile_.result_rows, tile_.streams}) {
            write_silence(job_.out, result, type, {0, lead});
            write_silence(job_.out, result, type, {lead + outputs, job_.out.width(type, 0)});
        }
        const Frames room = capacity - margin_ - table_.row_stride;
        const Frames fitting = std::min(step_.inverse().floor(room), most_outputs);
        if (tile_.streams > 1 && table_.taps > 0 && fitting >= least_outputs) {
            return run(0, static_cast<int>(tile_.streams), fitting);
        }
        for (int stream = 0; std::cmp_less(stream, tile_.streams); ++stream)
            run(stream, 1, most_outputs);
    }

private:
    static constexpr Frames capacity = 2048, most_outputs = 512, least_outputs = 16;
    static constexpr Frames in_stride = capacity + max_lanes, out_stride = most_outputs + max_lanes;

    void run(int first, int streams, Frames at_once) {
        const Ring output{computed_, out_stride, most_outputs - 1, streams, job_.ring_type};
        for (Frames done = 0; done < tile_.work.outputs; done += at_once) {
            const Frames count = std::min(at_once, tile_.work.outputs - done),
                         index = tile_.work.row + done;
            const Division time = step_.scale(index);
            if (table_.taps == 0) {
                copy_input(first, time.quotient, count, computed_);
            } else {
                const bool alone = streams == 1;
                resample_on_cpu(
                    {.io = {{},
                            {},
                            alone ? shape_.at(tile_.rings[first])
                                  : side_by_side(time.quotient, count),
                            output,
                            {0, count}},
                     .filter = table_,
                     .window_begin = alone ? tile_.windows[first] + time.quotient : margin_,
                     .phase = static_cast<std::uint32_t>(time.remainder),
                     .row = static_cast<std::uint32_t>(index % table_.period)});
            }
            const FrameRange frames = shifted({done, done + count}, tile_.work.lead);
            for (int s = 0; s < streams; ++s) {
                write_frames(job_.out, tile_.result_rows[first + s], tile_.work.type, frames,
                             output.channel<T>(s));
            }
        }
    }

    /// The window that begins `from` on then begins at `margin_`.
    [[nodiscard]] Ring side_by_side(Frames from, Frames outputs) {
        const auto streams = static_cast<int>(tile_.streams);
        const Frames frames = margin_ + step_.ceil(outputs) + table_.row_stride;
        for (int s = 0; s < streams; ++s)
            copy_input(s, from - margin_, frames, input_ + s * in_stride);
        return {input_, in_stride, capacity - 1, streams, job_.ring_type};
    }

    void copy_input(int stream, Frames from, Frames frames, T* to) const {
        read(shape_.at(tile_.rings[stream]), tile_.windows[stream] + from,
             AudioView::interleaved(to, 1, frames));
    }

    alignas(64) T input_[BankTile::most_streams * in_stride];
    alignas(64) T computed_[BankTile::most_streams * out_stride];
    const BankJob& job_;
    const BankTile& tile_;
    const Ring& shape_;
    const FilterTable& table_;
    Ratio step_;     // input frames for each output
    Frames margin_;  // that a group of rows reads before a window
};

}  // namespace

void advance_bank_on_cpu(const BankJob& job, int threads) {
    with_type(job.ring_type, [&]<class T>(T) {
        const std::vector<BankTile> tiles =
            tiles_of(job, [&](std::uint32_t row) -> const auto& { return job.update(row); });
        in_batches(job.rows + job.packet_count, 512, threads, [&](std::uint32_t index) {
            if (const BankPacket* packet = job.packet(index))
                store_packet<T>(*packet, job.ring_type);
        });
        in_batches(std::ssize(tiles), 2048 / (job.most_frames + 1) + 1, threads,
                   [&](std::int64_t index) { TileFilter<T>{job, tiles[index]}.run(); });
    });
}

}  // namespace sincline::detail
