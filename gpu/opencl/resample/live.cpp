#include "gpu/opencl/resample/live.hpp"

#include <algorithm>
#include <cmath>

#include "engine/processors/resample/bank_filter.hpp"
#include "engine/run/bank/bank_kernel.hpp"
#include "gpu/opencl/driver/move.hpp"
#include "gpu/opencl/resample/programs.hpp"

namespace sincline::detail::opencl {
namespace {

FilterTask with_table(const FilterTable& table) {
    return {.rows = {0, 1, 2, 3},
            .row_stride = table.row_stride,
            .taps = table.taps,
            .knots = table.knots,
            .up = table.up,
            .down = table.down,
            .period = table.period,
            .pieces = table.pieces,
            .trail = std::llround(std::ldexp(table.trail, piece_bits)),
            .ticks = -1};
}

/// One stream's ring in a bank, which has no neighbours to share texels with.
Located lone_ring(void* address, u32 mask, SampleType type) {
    Located ring = locate({address, {0, i64{mask} + 1}, 0, 1, type}, 1);
    ring.audio.mask = mask;
    return ring;
}

/// The frames of a tile's rings that its outputs read, counted from its `windows`.
FrameRange reach(const BankTile& tile, const FilterTable& table) {
    if (tile.work.outputs == 0) return {};
    const Ratio step{table.down, table.up};
    // The kernel takes taps four at a time, and so reads a little past each end.
    return {step.floor(tile.work.row) - 3,
            step.floor(i64{tile.work.row} + tile.work.outputs - 1) + table.taps + 4};
}

void store_packets(const Stream& stream, const BankJob& job) {
    TaskList moves{move_kernel};
    const auto add = [&](const BankPacket& packet) {
        if (packet.frames == 0) return;
        const FrameRange frames{packet.position, i64{packet.position} + packet.frames};
        const FrameRange heard = packet.samples != nullptr ? frames : FrameRange{};
        const ClipSpan from{const_cast<void*>(packet.samples), heard, 1, packet.channels,
                            packet.type};
        Move move{locate(from, packet.channels), heard,
                  lone_ring(packet.ring, packet.mask, job.ring_type), frames, 1};
        move.task.mixed_rows = packet.channels;
        move.task.sanitized = 1;
        move.task.gain = packet.gain.factor;
        move.task.gain_slope = packet.gain.slope;
        move.task.glide_frames = packet.gain.glide_frames;
        move.add_to(moves);
    };
    for (const BankRecord& record : std::span{job.on_host.described, job.rows}) add(record.packet);
    std::for_each_n(job.on_host.packets, job.packet_count, add);
    moves.launch(stream, precision_of(job.ring_type));
}

/// Each tile's streams are gathered into the lanes of texels, and filtered from there.
void filter_tiles(const Stream& stream, const BankJob& job, std::span<const BankTile> tiles,
                  i64 texels) {
    const auto scratch = stream.scratch(4 * texels * sample_bytes(job.ring_type));
    TaskList moves{move_kernel};
    TaskList filters{filter_kernel};
    i64 next = 0;
    for (const BankTile& tile : tiles) {
        const FilterTable& table = table_of(job.on_host.filters[tile.work.filter]);
        const Ring& shape = job.on_host.filters[tile.work.filter].shape;
        const FrameRange frames = reach(tile, table);
        const Division time = Ratio{table.down, table.up}.scale(tile.work.row);
        const i64 lead = tile.work.lead, width = job.out.width(tile.work.type, 0);
        const ClipSpan rows{job.out.data, {-lead, width - lead}, width, 1, tile.work.type};
        const Located result = locate(rows, job.rows);
        FilterTask task = with_table(table);
        for (u32 lane = 0; lane < tile.streams; ++lane) {
            Located ring = lone_ring(tile.rings[lane], shape.mask, job.ring_type);
            ring.audio.origin = -i64{tile.windows[lane]};
            const Audio to{4 * next + lane, 0, 4, frames.begin, -1, ring.audio.type};
            Move{ring, frames, {to, scratch.get()}, frames, 1}.add_to(moves);
            task.rows[lane] = tile.result_rows[lane];
            if (lead == 0) continue;
            const FrameRange silent{-lead, 0};
            Move{{}, {}, locate(rows.part(task.rows[lane], silent), 1), silent, 1}.add_to(moves);
        }
        task.channels = tile.streams;
        task.outputs = tile.work.outputs;
        task.width = width - lead;
        task.out = result.audio;
        task.window = time.quotient - frames.begin;
        task.ring = next;
        task.ring_mask = ~0U;
        task.phase = time.remainder;
        task.row = tile.work.row;
        filters.add(task, divide_up(task.width, tile_items),
                    work_to_sum(16 * (i64{table.taps} + 1), job.ring_type),
                    {.a = scratch.get(), .b = find(table.rows).buffer, .w = result.buffer});
        next += frames.size();
    }
    moves.launch(stream, precision_of(job.ring_type));
    filters.launch(stream, precision_of(job.ring_type));
}

}  // namespace

void resample(Context& context, cl_command_queue queue, const ResampleJob& job) {
    const StageIo& io = job.io;
    const Located out = locate(io.output);
    const Place ticks = find(io.ticks.data);
    FilterTask task = with_table(job.filter);
    task.channels = io.history.channels;
    task.outputs = task.width = io.output_range.size();
    task.out = out.audio;
    task.first_output = io.output_range.begin;
    task.window = job.window_begin;
    task.ring_stride = io.history.stride;
    task.ring_mask = io.history.mask;
    task.phase = job.phase;
    task.row = job.row;
    if (io.ticks) task.ticks = ticks.in_units_of<Tick>();
    task.tick_mask = io.ticks.mask;
    context.run(queue, filter_kernel, task,
                divide_up(divide_up(task.channels, 4) * task.width, tile_items),
                {.a = find(io.history.data).buffer,
                 .b = find(job.filter.rows).buffer,
                 .w = out.buffer,
                 .x = ticks.buffer},
                precision_of(io.history.type));
}

void advance(const Stream& stream, const BankJob& job) {
    store_packets(stream, job);
    if (job.out.stride == 0) return;
    const i64 most = std::min<i64>(stream.context.pool().tile_bytes(), 1 << 27) / 4 /
                     sample_bytes(job.ring_type);
    const std::vector<BankTile> all =
        tiles_of(job, [&](u32 row) -> const auto& { return job.on_host.described[row]; });
    for (std::span tiles{all}; !tiles.empty();) {
        std::size_t count = 0;
        i64 texels = 0;
        for (const BankTile& tile : tiles) {
            const i64 more = reach(tile, table_of(job.on_host.filters[tile.work.filter])).size();
            if (count > 0 && texels + more > most) break;
            texels += more;
            ++count;
        }
        filter_tiles(stream, job, tiles.first(count), texels);
        tiles = tiles.subspan(count);
    }
}

}  // namespace sincline::detail::opencl
