#include "engine/processors/resample/cpu_bank.hpp"

#include <algorithm>
#include <utility>

#include "engine/core/copy_samples.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/ratio.hpp"
#include "engine/processors/resample/bank_filter.hpp"
#include "engine/processors/resample/cpu_kernel.hpp"
#include "engine/run/clips/clip_io.hpp"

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

/// As BankPacket::store(), in vectors.
template <class T>
void store_packet(const BankPacket& packet, SampleType ring_type) {
    constexpr Frames chunk = 1024;
    alignas(64) T samples[chunk];
    const Ring ring{packet.ring, 0, packet.mask, 1, ring_type};
    const FrameRange heard{0, packet.samples ? packet.frames : 0};
    ClipJob job;
    job.in = {const_cast<void*>(packet.samples), heard, 0, 1, packet.type};
    for (Frames at = 0; at < packet.frames; at += chunk) {
        const Frames count = std::min(chunk, packet.frames - at);
        read_row(job, 0, {at, at + count}, samples);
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
          shape_{job.filters[tile.filter].shape},
          table_{table_of(job.filters[tile.filter])},
          step_{table_.down, table_.up},
          margin_{step_.ceil(FilterTable::group)} {}

    void run() {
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
        for (Frames done = 0; done < tile_.outputs; done += at_once) {
            const Frames count = std::min(at_once, tile_.outputs - done), index = tile_.row + done;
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
            for (int s = 0; s < streams; ++s)
                write(first + s, {done, done + count}, output.channel<T>(s));
        }
        std::fill_n(computed_, std::min<Frames>(job_.width - tile_.outputs, most_outputs), T{0});
        for (Frames at = tile_.outputs; at < job_.width; at += most_outputs) {
            for (int s = 0; s < streams; ++s)
                write(first + s, {at, std::min<Frames>(at + most_outputs, job_.width)}, computed_);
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

    void write(int stream, FrameRange frames, const T* samples) const {
        const ClipSpan rows{job_.result, {0, job_.width}, job_.width, 1, job_.result_type};
        write_row(samples, rows, tile_.result_rows[stream], frames);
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
        in_batches(job.packet_count, 512, threads,
                   [&](std::int64_t index) { store_packet<T>(job.packets[index], job.ring_type); });
        const std::int64_t tiles = std::max<std::int64_t>(2048 / (job.width + 1), 1);
        in_batches(job.tile_count, tiles, threads,
                   [&](std::int64_t index) { TileFilter<T>{job, job.tiles[index]}.run(); });
    });
}

}  // namespace sincline::detail
