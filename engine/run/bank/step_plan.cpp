#include "engine/run/bank/step_plan.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace sincline::detail {
namespace {

// A launch costs as much as describing a thousand streams.
constexpr std::size_t least_part_slots = 16'384;

/// Returns the length of its row.
Frames measure_active(const StreamTable& streams, const StreamState& stream, StepPart& part) {
    const Advance advance = advance_of(streams, stream);
    ++part.active;
    part.streams_behind += advance.behind ? 1 : 0;
    part.most_frames = std::max(part.most_frames, advance.lead + advance.outputs);
    part.most_packets += stream.fresh ? 1 : 0;
    if (!stream.rest) return advance.length;

    const StreamState::Rest& rest = *stream.rest;
    const std::size_t size = stream.format.frame_bytes();
    part.most_packets += rest.short_ring != nullptr ? 2 : 0;
    part.left_bytes +=
        std::min(stream.waiting - advance.taken, StreamTable::most_waiting_frames) * size;
    part.unstaged_bytes += round_up(rest.history.size(), Staging::alignment) +
                           round_up(rest.chain_state.size(), Staging::alignment);
    Frames left = advance.taken - stream.first_frames;
    for (auto packet = rest.packets.begin(); left > 0; ++packet) {
        const Frames frames = std::min(left, packet->frames);
        if (packet->owner && !packet->on_device)
            part.unstaged_bytes += round_up(frames * size, Staging::alignment);
        ++part.most_packets;
        left -= frames;
    }
    return advance.length;
}

/// Calls note(slot, length) for each row.
template <class Note>
void measure_part(const StreamTable& streams, StepPart& part, Note note) {
    const std::uint32_t* const actions = streams.slots.actions.data();
    const std::int32_t* const usual = streams.slots.lengths.data();
    const bool never_empty = streams.rates.is_outward() && streams.config.steady;
    std::int32_t width = 0;
    for (std::size_t slot = part.first_slot, end = part.end_slot; slot < end; ++slot) {
        const std::uint32_t action = actions[slot];
        if (action == SlotTable::free) continue;
        std::int32_t length = action != BankOrder::idle || never_empty ? usual[slot] : 0;
        if (action == SlotTable::active) [[unlikely]] {
            length = static_cast<std::int32_t>(
                measure_active(streams, streams.slots.states[slot], part));
        }
        width = std::max(width, length);
        note(slot, length);
    }
    part.width = width;
}

}  // namespace

StepSizes measure_step(const StreamTable& streams, BankStep* step, ThreadPool& pool, int threads) {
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

    if (step != nullptr) {
        step->ids.resize(sizes.rows);
        step->lengths.resize(sizes.rows);
    }
    pool.for_each(std::ssize(sizes.parts), threads, [&](std::int64_t index) {
        StepPart part = sizes.parts[index];  // apart from its neighbours' cache lines
        if (step == nullptr) {
            measure_part(streams, part, [](std::size_t, std::int32_t) {});
        } else {
            const StreamId* const known = streams.slots.ids.data();
            StreamId* id = step->ids.data() + part.first_row;
            std::int32_t* length = step->lengths.data() + part.first_row;
            measure_part(streams, part, [&](std::size_t slot, std::int32_t frames) {
                *id++ = known[slot];
                *length++ = frames;
            });
        }
        sizes.parts[index] = part;
    });
    for (const StepPart& part : sizes.parts) {
        sizes.width = std::max(sizes.width, part.width);
        sizes.most_frames = std::max(sizes.most_frames, part.most_frames);
        if (step != nullptr) step->streams_behind += part.streams_behind;
    }
    if (const BankChain* chain = streams.rates.chain(); !streams.rates.is_outward())
        sizes.most_frames = std::max(sizes.most_frames, sizes.width * (chain ? chain->hop() : 1));
    return sizes;
}

StepNotes::StepNotes(const std::shared_ptr<Runtime>& runtime, PinnedPool& pool,
                     StreamTable& streams, const StepPart& part, StreamHandle stream)
    : streams_{streams}, notes_{runtime, pool}, part_{part} {
    const auto lay_out = [&](auto take) {
        take(counter_, 1);
        take(filters_, 2 * streams.rates.size());
        take(segments_, streams.staging.segments().size());
        take(orders_, part.rows);
        take(records_, part.active);
        take(samples_, part.unstaged_bytes);
        take(packets_, part.most_packets);
    };
    std::size_t bytes = 0;
    lay_out([&]<class T>(T*, std::size_t count) {
        bytes += round_up(count * sizeof(T), Staging::alignment);
    });
    std::byte* next = notes_.take(bytes);
    lay_out([&]<class T>(T*& list, std::size_t count) {
        list = reinterpret_cast<T*>(next);
        next += round_up(count * sizeof(T), Staging::alignment);
    });
    notes_.place(stream);
}

inline void StepNotes::put(const BankPacket& packet) {
    BankPacket& first = records_[record_count_].packet;
    (first.frames == 0 ? first : packets_[packet_count_++]) = packet;
}

inline void StepNotes::add_packet(StreamState& stream, const void* samples, Frames frames) {
    const auto count = static_cast<std::uint32_t>(frames);
    put({samples, stream.ring, streams_.ring_of(stream).mask,
         static_cast<std::uint32_t>(stream.position), count, stream.gain_now(), stream.format.type,
         stream.format.channels});
    stream.position += frames;
    if (stream.rest) stream.rest->glide_frames -= std::min(stream.rest->glide_frames, count);
}

void StepNotes::add_history(const StreamState& stream, const void* samples, FrameRange frames) {
    const Ring& shape = streams_.ring_of(stream);
    packets_[packet_count_++] = {.samples = samples,
                                 .ring = stream.ring,
                                 .mask = shape.mask,
                                 .position = static_cast<std::uint32_t>(frames.begin),
                                 .frames = static_cast<std::uint32_t>(frames.size()),
                                 .type = shape.type};
}

const std::byte* StepNotes::add_bytes(const std::byte* bytes, std::size_t size) {
    if (size == 0) return nullptr;
    std::memcpy(samples_, bytes, size);
    return notes_.on_device(std::exchange(samples_, samples_ + round_up(size, Staging::alignment)));
}

inline const std::byte* StepNotes::staged(const std::byte* samples, std::size_t bytes) {
    if (samples == nullptr) return nullptr;
    const StagingSegment found = streams_.staging.find(samples);
    staged_end_ = std::max(staged_end_, found.place + bytes);
    return found.data;
}

inline void StepNotes::take_history(StreamState& stream) {
    const RateTable::Rate& rate = streams_.rates[stream.rate];
    const FrameRange past{stream.position - rate.history, stream.position};
    StreamState::Rest* const rest = stream.rest.get();
    if (void* const old = rest ? std::exchange(rest->short_ring, nullptr) : nullptr) {
        short_rings_.emplace_back(stream.rate, old);
        const Ring& from = rate.filters[0].shape;
        for (Frames at = past.begin; at < past.end && !stream.fresh;) {
            const Frames slot = from.slot(at),
                         end = std::min(past.end, at + from.capacity() - slot);
            add_history(stream, static_cast<std::byte*>(old) + slot * sample_bytes(from.type),
                        {std::exchange(at, end), end});
        }
    }
    BankRecord& record = records_[record_count_];
    record.state_from = record.state = stream.chain_state;
    if (!stream.fresh) return;
    stream.fresh = false;
    const auto restored = [&](std::vector<std::byte> StreamState::Rest::* member) {
        const auto bytes = rest ? std::exchange(rest->*member, {}) : std::vector<std::byte>{};
        return add_bytes(bytes.data(), bytes.size());
    };
    add_history(stream, restored(&StreamState::Rest::history), past);
    record.state_from = restored(&StreamState::Rest::chain_state);
}

void StepNotes::take_rest(StreamState& stream, Frames frames) {
    const std::size_t size = stream.format.frame_bytes();
    std::deque<Packet>& packets = stream.rest->packets;
    const std::size_t recent = packets.size() - stream.rest->settled;
    while (frames > 0) {
        Packet& packet = packets.front();
        const Frames part = std::min(frames, packet.frames);
        add_packet(stream,
                   packet.on_device ? packet.samples
                   : packet.owner   ? add_bytes(packet.samples, part * size)
                                    : staged(packet.samples, part * size),
                   part);
        frames -= part;
        packet.frames -= part;
        if (packet.samples != nullptr) packet.samples += part * size;
        if (packet.frames > 0) break;
        if (packet.on_device) spent_.push_back(std::move(packet.owner));
        packets.pop_front();
    }
    for (std::size_t i = packets.size() - std::min(recent, packets.size()); i < packets.size();
         ++i) {
        Packet& packet = packets[i];
        if (packet.samples == nullptr || packet.owner) continue;
        const auto copy = std::make_shared<std::byte[]>(packet.frames * size);
        std::memcpy(copy.get(), packet.samples, packet.frames * size);
        packet = {copy.get(), packet.frames, copy};
    }
    stream.rest->settled = packets.size();
}

void StepNotes::end_utterance(std::uint32_t slot) {
    StreamState& stream = streams_.slots.states[slot];
    stream.rest->ends.erase(stream.rest->ends.begin());
    stream.rest->glide_frames = 0;
    stream.position = stream.produced = 0;
    stream.fresh = true;
    ended_.push_back(slot);
}

void StepNotes::describe(std::uint32_t slot) {
    SlotTable& slots = streams_.slots;
    StreamState& stream = slots.states[slot];
    const RateTable::Rate& rate = streams_.rates[stream.rate];
    const Advance advance = advance_of(streams_, stream);
    const bool one_packet = stream.first_frames == advance.taken && !stream.rest;

    const BankFilter& filter = rate.filters[0];
    const Division periods = divide(stream.produced, filter.period);
    records_[record_count_] = {
        .packet = {.ring = stream.ring},
        .produced = stream.produced,
        .filter = 2 * stream.rate + stream.long_ring,
        .window = static_cast<std::uint32_t>(periods.quotient * filter.period_input +
                                             rate.timing.input_begin(0)),
        .row = static_cast<std::uint32_t>(periods.remainder),
        .outputs = static_cast<std::uint32_t>(advance.outputs),
        .lead = static_cast<std::uint32_t>(advance.lead),
        .type = stream.out_type,
        .ends = advance.ends};
    take_history(stream);
    const Frames first = stream.first_frames;
    const std::size_t first_bytes = first * stream.format.frame_bytes();
    stream.first_frames = 0;
    if (first > 0) add_packet(stream, staged(stream.first_samples, first_bytes), first);
    stream.waiting -= advance.taken;
    stream.produced += advance.outputs;
    if (stream.rest) {
        stream.rest->pace = advance.pace;
        take_rest(stream, advance.taken - first);
        if (stream.is_flushed()) stream.rest->ends.front() -= advance.taken;
        if (advance.ends) end_utterance(slot);
        if (!stream.rest->is_needed()) stream.rest = nullptr;
    }
    ++record_count_;

    if (advance.behind || !streams_.rates.kernel().keeps_records()) {
        ++still_active_;
        return;
    }
    slots.actions[slot] = BankOrder::idle;
    slots.lengths[slot] = static_cast<std::int32_t>(advance.length);
    if (!one_packet || !can_repeat(streams_, stream, advance)) return;
    slots.usual[slot] = {stream.format, first};
    most_usual_bytes_ = std::max(most_usual_bytes_, first_bytes);
}

void StepNotes::write() {
    *counter_ = 0;
    for (std::uint32_t rate = 0; rate < streams_.rates.size(); ++rate) {
        std::ranges::copy(streams_.rates[rate].filters, filters_ + 2 * rate);
        most_products_ = std::max(most_products_, filters_[2 * rate].products);
    }
    std::ranges::copy(streams_.staging.segments(), segments_);

    std::uint32_t* const actions = streams_.slots.actions.data();
    std::uint32_t* const repeats = streams_.slots.repeats.data();
    BankOrder* order = orders_;
    std::uint32_t last_staged = 0;
    for (std::uint32_t slot = part_.first_slot, end = part_.end_slot; slot < end; ++slot) {
        const std::uint32_t action = actions[slot];
        if (action == SlotTable::free) continue;
        if (action == SlotTable::active) [[unlikely]] {
            *order++ = {slot, BankOrder::described + record_count_};
            describe(slot);
            continue;
        }
        *order++ = {slot, action};
        actions[slot] = BankOrder::idle;
        last_staged = std::max(last_staged, action);
        repeats[slot] += action != BankOrder::idle ? 1 : 0;
        if (repeats[slot] == SlotTable::most_repeats) [[unlikely]]
            streams_.catch_up(slot);
    }
    if (last_staged > 0)
        staged_end_ = std::max(staged_end_, last_staged + streams_.most_usual_bytes);
}

BankJob StepNotes::finish(BankStep& step, StreamHandle copies) {
    for (const std::uint32_t slot : ended_) {
        step.ended.push_back(streams_.slots.ids[slot]);
        const StreamState& stream = streams_.slots.states[slot];
        if (stream.finished && !stream.is_flushed()) streams_.remove(slot);
    }
    for (const auto& [rate, ring] : short_rings_) streams_.rates.return_ring(rate, false, ring);
    streams_.active_streams += still_active_;
    streams_.most_usual_bytes = std::max(streams_.most_usual_bytes, most_usual_bytes_);
    notes_.give_back(reinterpret_cast<std::byte*>(packets_ + packet_count_));
    notes_.upload(notes_.size(), copies);
    return {.filters = notes_.on_device(filters_),
            .orders = notes_.on_device(orders_),
            .described = notes_.on_device(records_),
            .packets = notes_.on_device(packets_),
            .segments = notes_.on_device(segments_),
            .counter = notes_.on_device(counter_),
            .rows = static_cast<std::uint32_t>(part_.rows),
            .packet_count = packet_count_,
            .segment_count = static_cast<std::uint32_t>(streams_.staging.segments().size()),
            .most_products = most_products_,
            .ring_type = streams_.rates.ring_type(),
            .on_host = {filters_, records_, packets_}};
}

}  // namespace sincline::detail
