#include "engine/run/bank/step_plan.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "engine/core/parallel.hpp"

namespace sincline::detail {
namespace {

constexpr std::size_t sample_alignment = sizeof(double);
// A launch costs as much as describing a thousand streams.
constexpr std::size_t least_part_slots = 16'384;

struct Intake {
    Frames frames;  ///< What the step takes.
    Frames pace;    ///< What the stream is thought to bring for each step.
};

/// A stream gets the usual step, or more if that is its pace. Packets need not divide a step, so
/// it may bring a long packet's worth and one of its own. More at once is a burst, and counts only
/// as its longest packet that is not one itself.
inline Intake intake_of(const StreamState& stream, const RateTable::Rate& rate) {
    if (!stream.rest) return {stream.waiting, stream.waiting};
    if (!stream.long_ring) return {std::min(stream.waiting, rate.step_frames), 0};
    const auto& packets = stream.rest->packets;
    Frames arrived = stream.first_frames, longest = arrived;
    for (std::size_t i = stream.rest->settled; i < packets.size(); ++i) {
        arrived += packets[i].frames;
        if (packets[i].frames <= rate.packet_frames) longest = std::max(longest, packets[i].frames);
    }
    const bool burst = arrived > rate.packet_frames + longest;
    const Frames pace =
        std::max(stream.rest->pace, burst ? longest : std::min(arrived, rate.packet_frames));
    return {std::min(stream.waiting, std::max(rate.step_frames, RateTable::with_spare(pace))),
            pace};
}

void measure_part(const StreamTable& streams, StepPart& whole, BankStep& step) {
    StepPart part = whole;  // a copy stays in registers
    StreamId* const ids = step.ids.data() + part.first_row;
    std::int32_t* const lengths = step.lengths.data() + part.first_row;
    std::int64_t row = 0;
    for (std::size_t slot = part.first_slot; slot < part.end_slot; ++slot) {
        const StreamState& stream = streams.walk(slot);
        if (stream.id == 0) continue;
        const RateTable::Rate& rate = streams.rates[stream.rate];
        const Frames taken = intake_of(stream, rate).frames;
        const Frames end = rate.timing.output_end(stream.position + taken);
        const Frames length = std::max<Frames>(end - stream.produced, 0);
        ids[row] = stream.id;
        lengths[row++] = static_cast<std::int32_t>(length);
        part.streams_behind += stream.waiting > taken ? 1 : 0;
        part.width = std::max(part.width, length);
        part.most_packets += stream.fresh ? 2 : 1;
        if (!stream.rest) continue;

        part.most_packets += stream.rest->short_ring != nullptr ? 2 : 0;
        part.left_bytes += std::min(stream.waiting - taken, StreamTable::most_waiting_frames) *
                           sample_bytes(stream.type);
        part.unstaged_bytes += round_up(stream.rest->history.size(), sample_alignment);
        Frames left = taken - stream.first_frames;
        for (auto packet = stream.rest->packets.begin(); left > 0; ++packet) {
            const Frames frames = std::min(left, packet->frames);
            const std::size_t bytes = packet->owner ? frames * sample_bytes(stream.type) : 0;
            part.unstaged_bytes += round_up(bytes, sample_alignment);
            ++part.most_packets;
            left -= frames;
        }
    }
    whole = part;
}

}  // namespace

StepSizes measure_step(const StreamTable& streams, BankStep& step, int threads) {
    StepSizes sizes;
    const std::size_t slots = streams.slots.size(),
                      each = std::max(least_part_slots, slots / 8 + 1);
    for (std::size_t first = 0; first < slots; first += each) {
        const std::size_t end = std::min(first + each, slots);
        sizes.parts.push_back({first, end, 0, static_cast<std::int64_t>(end - first)});
    }
    for (const std::uint32_t slot : streams.free_slots()) --sizes.parts[slot / each].rows;
    std::erase_if(sizes.parts, [](const StepPart& part) { return part.rows == 0; });
    for (StepPart& part : sizes.parts)
        part.first_row = std::exchange(sizes.rows, sizes.rows + part.rows);

    step.ids.resize(sizes.rows);
    step.lengths.resize(sizes.rows);
    parallel_for(std::ssize(sizes.parts), threads,
                 [&](std::int64_t index, int) { measure_part(streams, sizes.parts[index], step); });
    for (const StepPart& part : sizes.parts) {
        sizes.width = std::max(sizes.width, part.width);
        step.streams_behind += part.streams_behind;
    }
    return sizes;
}

StepNotes::StepNotes(const std::shared_ptr<Runtime>& runtime, PinnedPool& pool,
                     const StreamTable& streams, const StepPart& part, StreamHandle stream)
    : notes_{runtime, pool}, part_{part}, stream_{stream} {
    const std::size_t filters = 2 * streams.rates.size() * sizeof(BankFilter);
    const std::size_t packets = part.most_packets * sizeof(BankPacket);
    const std::size_t tiles = part.rows * sizeof(BankTile);
    std::byte* next = notes_.take(filters + packets + part.unstaged_bytes + tiles);
    filters_ = reinterpret_cast<BankFilter*>(std::exchange(next, next + filters));
    packets_ = reinterpret_cast<BankPacket*>(std::exchange(next, next + packets));
    samples_ = std::exchange(next, next + part.unstaged_bytes);
    tiles_ = reinterpret_cast<BankTile*>(next);
    notes_.place(stream);
}

inline void StepNotes::add_packet(const StreamState& stream, const Ring& shape, const void* samples,
                                  Frames frames, SampleType type) {
    packets_[packet_count_++] = {samples,
                                 stream.ring,
                                 shape.mask,
                                 static_cast<std::uint32_t>(stream.position),
                                 static_cast<std::uint32_t>(frames),
                                 type};
}

const void* StepNotes::add_samples(const std::byte* samples, std::size_t bytes) {
    std::memcpy(samples_, samples, bytes);
    return notes_.on_device(std::exchange(samples_, samples_ + round_up(bytes, sample_alignment)));
}

void StepNotes::take_rest(StreamTable& streams, StreamState& stream, Frames frames) {
    const Ring& shape = streams.ring_of(stream);
    const std::size_t size = sample_bytes(stream.type);
    std::deque<Packet>& packets = stream.rest->packets;
    const std::size_t recent = packets.size() - stream.rest->settled;
    while (frames > 0) {
        Packet& packet = packets.front();
        const Frames part = std::min(frames, packet.frames);
        add_packet(stream, shape,
                   packet.owner ? add_samples(packet.samples, part * size)
                                : streams.staging.on_device(packet.samples),
                   part, stream.type);
        stream.position += part;
        frames -= part;
        packet.frames -= part;
        if (packet.samples != nullptr) packet.samples += part * size;
        if (packet.frames == 0) packets.pop_front();
    }
    for (std::size_t i = packets.size() - std::min(recent, packets.size()); i < packets.size();
         ++i) {
        Packet& packet = packets[i];
        if (packet.samples == nullptr || packet.owner) continue;
        packet.owner = std::make_shared<std::byte[]>(packet.frames * size);
        std::memcpy(packet.owner.get(), packet.samples, packet.frames * size);
        packet.samples = packet.owner.get();
    }
    stream.rest->settled = packets.size();
    if (packets.empty()) stream.rest = nullptr;
}

void StepNotes::move_history(const RateTable::Rate& rate, StreamState& stream,
                             const void* short_ring) {
    const Ring& from = rate.filters[0].shape;
    const Frames end = stream.position;
    for (stream.position -= rate.timing.window; stream.position < end;) {
        const Frames slot = from.slot(stream.position);
        const Frames frames = std::min<Frames>(end - stream.position, from.capacity() - slot);
        add_packet(stream, rate.filters[1].shape,
                   static_cast<const std::byte*>(short_ring) + slot * sample_bytes(from.type),
                   frames, from.type);
        stream.position += frames;
    }
}

inline void StepNotes::take_input(StreamTable& streams, StreamState& stream) {
    const RateTable::Rate& rate = streams.rates[stream.rate];
    const Ring& shape = streams.ring_of(stream);
    const auto [taken, pace] = intake_of(stream, rate);
    if (stream.rest) {
        stream.rest->pace = pace;
        if (void* short_ring = stream.rest->short_ring) {
            short_rings_.emplace_back(std::uint32_t{stream.rate}, short_ring);
            stream.rest->short_ring = nullptr;
            if (!stream.fresh) move_history(rate, stream, short_ring);
        }
    }
    if (stream.fresh) {
        stream.fresh = false;
        const auto history =
            stream.rest ? std::exchange(stream.rest->history, {}) : std::vector<std::byte>{};
        stream.position -= rate.timing.window;
        add_packet(stream, shape,
                   history.empty() ? nullptr : add_samples(history.data(), history.size()),
                   rate.timing.window, shape.type);
        stream.position += rate.timing.window;
    }
    const Frames first = stream.first_frames;
    stream.first_frames = 0;
    if (first > 0) {
        add_packet(stream, shape, streams.staging.on_device(stream.first_samples), first,
                   stream.type);
        stream.position += first;
    }
    if (stream.rest) take_rest(streams, stream, taken - first);
    stream.waiting -= taken;
}

inline void StepNotes::add_to_tile(const StreamState& stream, const RateTable::Rate& rate,
                                   std::uint32_t row, std::uint32_t outputs) {
    const std::uint32_t period = rate.filters[0].period;
    const Ratio ratio = rate.timing.ratio;
    const std::uint32_t filter = 2 * stream.rate + stream.long_ring;
    const Division periods = divide(stream.produced, period);
    const auto table_row = static_cast<std::uint32_t>(periods.remainder);
    BankTile*& tile = open_tiles_[(filter * 59 + table_row * 7 + outputs) % open_tiles_.size()];
    if (tile == nullptr || tile->streams == BankTile::most_streams || tile->filter != filter ||
        tile->row != table_row || tile->outputs != outputs) {
        tile = &tiles_[tile_count_++];
        *tile = {{}, {}, {}, 0, filter, table_row, outputs};
    }
    const Frames window =
        periods.quotient * (period / static_cast<std::uint32_t>(ratio.up)) * ratio.down +
        rate.timing.lookahead + 1 - rate.timing.window;
    tile->rings[tile->streams] = stream.ring;
    tile->windows[tile->streams] = static_cast<std::uint32_t>(window);
    tile->result_rows[tile->streams++] = row;
}

void StepNotes::write(StreamTable& streams, const BankStep& step) {
    for (std::uint32_t rate = 0; rate < streams.rates.size(); ++rate) {
        std::ranges::copy(streams.rates[rate].filters, filters_ + 2 * rate);
        most_products_ = std::max(most_products_, filters_[2 * rate].products);
    }
    auto row = static_cast<std::uint32_t>(part_.first_row);
    for (std::size_t slot = part_.first_slot; slot < part_.end_slot; ++slot) {
        StreamState& stream = streams.walk(slot);
        if (stream.id == 0) continue;
        prefetch_ahead(packets_ + packet_count_);
        prefetch_ahead(tiles_ + tile_count_);
        take_input(streams, stream);
        add_to_tile(stream, streams.rates[stream.rate], row, step.lengths[row]);
        stream.produced += step.lengths[row++];
        if (stream.finished && stream.waiting == 0) ended_.push_back(slot);
    }
}

BankJob StepNotes::finish(StreamTable& streams) {
    for (const std::size_t slot : ended_) streams.remove(streams.slots[slot]);
    for (const auto& [rate, ring] : short_rings_) streams.rates.return_ring(rate, false, ring);
    notes_.give_back(reinterpret_cast<std::byte*>(tiles_ + tile_count_));
    notes_.upload(stream_);
    return {.filters = notes_.on_device(filters_),
            .packets = notes_.on_device(packets_),
            .tiles = notes_.on_device(tiles_),
            .packet_count = packet_count_,
            .tile_count = tile_count_,
            .most_products = most_products_,
            .on_host = {filters_, packets_, tiles_}};
}

}  // namespace sincline::detail
