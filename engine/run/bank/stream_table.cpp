#include "engine/run/bank/stream_table.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "engine/core/checks.hpp"
#include "engine/core/fraction.hpp"

namespace sincline::detail {
namespace {

[[noreturn]] void refuse_backlog(StreamId id, const std::string& what) {
    throw ConfigError{"stream " + std::to_string(id) + " would have over " + what +
                      " waiting; step the bank, or send no faster than it steps"};
}

}  // namespace

void StreamTable::unknown(StreamId id) {
    throw ConfigError{"this bank has no stream " + std::to_string(id) +
                      "; it was removed, has ended, or belongs to another bank"};
}

StreamState& StreamTable::add(const BankStream& stream, const FencePointer& last_step) {
    using enum SampleType;
    const SampleType type = stream.type;
    if (type != int16 && type != mulaw && type != alaw && type != float32) {
        throw ConfigError{std::string{"a stream's type is "} + name(type) +
                          ", but must be int16, mulaw, alaw or float32"};
    }
    const std::uint32_t rate = rates.find(stream.in_rate, last_step);
    if (free_.empty()) {
        require_range("the number of streams", std::ssize(slots) + 1, 1, most_streams);
        if (free_.capacity() <= slots.size()) free_.reserve(2 * slots.size() + 1);
        slots.emplace_back();
        free_.push_back(slots.size() - 1);
    }
    StreamState& state = slots[free_.back()];
    state.ring = rates.take_ring(rate, false);
    state.id = ++serial_ * most_streams + free_.back();
    state.rate = rate;
    state.type = type;
    free_.pop_back();
    return state;
}

void StreamTable::remove(StreamState& stream) noexcept {
    rates.return_ring(stream.rate, stream.long_ring, stream.ring);
    if (stream.rest && stream.rest->short_ring != nullptr)
        rates.return_ring(stream.rate, false, stream.rest->short_ring);
    free_.push_back(stream.id & (most_streams - 1));
    stream = {};
}

inline StreamState& StreamTable::open_for(StreamId id, Frames frames) {
    StreamState& stream = (*this)[id];
    if (stream.finished) {
        throw ConfigError{"stream " + std::to_string(id) + " is finished, and takes no more input"};
    }
    const Frames room = max_position - stream.position - stream.waiting;
    if (frames < 0 || frames > room) require_range("the packet's length", frames, 0, room);
    if (frames > 0 && stream.waiting + frames > most_waiting_frames)
        refuse_backlog(id, std::to_string(most_waiting_frames) + " frames");
    if (frames > 0 && stream.rest && stream.rest->packets.size() >= most_waiting_packets)
        refuse_backlog(id, std::to_string(most_waiting_packets) + " packets");
    return stream;
}

inline std::size_t StreamTable::packet_bytes(SampleType type, Frames frames,
                                             std::size_t packets) const {
    const Wide bytes = Wide{frames} * sample_bytes(type) * packets;
    if (bytes > 0 && held_bytes + bytes > most_bytes_) {
        throw ConfigError{"the bank would have over " + std::to_string(most_bytes_ >> 20U) +
                          " MB of input waiting, a quarter of this machine's memory; step it, or "
                          "bring smaller packets"};
    }
    return static_cast<std::size_t>(bytes);
}

void StreamTable::fit_ring(StreamState& stream, Frames waiting) {
    const RateTable::Rate& rate = rates[stream.rate];
    if (stream.long_ring || waiting <= rate.step_frames || rate.packet_frames == rate.step_frames)
        return;
    StreamState::Rest& rest = stream.need_rest();
    rest.short_ring = std::exchange(stream.ring, rates.take_ring(stream.rate, true));
    stream.long_ring = 1;
}

inline void StreamTable::queue(StreamState& stream, Packet packet) {
    const Frames frames = packet.frames;
    if (frames == 0) return;
    const RateTable::Rate& rate = rates[stream.rate];
    if (stream.waiting + frames > rate.step_frames) fit_ring(stream, stream.waiting + frames);
    if (stream.waiting == 0 && frames <= rate.packet_frames) {
        stream.first_samples = packet.samples;
        stream.first_frames = frames;
    } else {
        stream.need_rest().packets.push_back(std::move(packet));
    }
    stream.waiting += frames;
}

std::byte* StreamTable::stage(StreamId id, Frames frames, bool filled) {
    StreamState& stream = open_for(id, frames);
    const std::size_t bytes = packet_bytes(stream.type, frames, 1);
    std::byte* samples = nullptr;
    if (frames == 0 || stream.waiting + frames <= rates[stream.rate].packet_frames) {
        burst = nullptr;
        samples = filled ? staging.take(bytes)
                         : staging.take_silent(bytes, silence_in(stream.type), threads_);
    } else {
        // A burst outlasts the step, and should not leave its size in pinned memory.
        burst = std::make_shared<std::byte[]>(bytes, silence_in(stream.type));
        samples = burst.get();
    }
    queue(stream, {samples, frames, burst});
    held_bytes += bytes;
    return samples;
}

std::byte* StreamTable::stage(std::span<const StreamId> ids, Frames frames) {
    burst = nullptr;
    if (ids.empty()) return staging.take(0);
    const SampleType type = open_for(ids[0], frames).type;
    const std::size_t bytes = packet_bytes(type, frames, ids.size());
    std::byte* samples = staging.take_silent(bytes, silence_in(type), threads_);
    held_bytes += bytes;
    const std::size_t each = frames * sample_bytes(type);
    std::size_t done = 0;
    try {
        for (; done < ids.size(); ++done) {
            StreamState& stream = open_for(ids[done], frames);
            if (stream.type != type) {
                throw ConfigError{"stream " + std::to_string(stream.id) + " takes " +
                                  name(stream.type) + ", but stream " + std::to_string(ids[0]) +
                                  " takes " + name(type) + "; stage each type by itself"};
            }
            queue(stream, {samples + done * each, frames});
        }
    } catch (...) {
        while (done > 0) take_back(ids[--done], frames);
        throw;
    }
    return samples;
}

void StreamTable::add_silence(StreamId id, Frames frames) {
    queue(open_for(id, frames), {nullptr, frames});
}

void StreamTable::take_back(StreamId id, Frames frames) {
    if (frames == 0) return;
    StreamState& stream = (*this)[id];
    if (stream.waiting == stream.first_frames) {
        stream.first_frames = 0;
    } else {
        stream.rest->packets.pop_back();
    }
    stream.waiting -= frames;
}

void StreamTable::finish(StreamId id) {
    StreamState& stream = (*this)[id];
    if (stream.finished) return;
    // With this much silence, the outputs come to exactly ceil(n * out / in).
    const Frames silence = rates[stream.rate].timing.lookahead;
    require_range("the stream's length", stream.position + stream.waiting, 0,
                  max_position - silence);
    queue(stream, {nullptr, silence});
    stream.finished = true;
}

}  // namespace sincline::detail
