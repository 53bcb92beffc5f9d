#include "engine/run/bank/stream_table.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <unordered_map>
#include <utility>

#include "engine/core/checks.hpp"
#include "engine/core/float_scope.hpp"
#include "engine/core/fraction.hpp"

namespace sincline::detail {
namespace {

using Usual = SlotTable::Usual;

[[noreturn]] void refuse_backlog(StreamId id, const std::string& what) {
    throw ConfigError{"stream " + std::to_string(id) + " would have over " + what +
                      " waiting; step the bank, or send no faster than it steps"};
}

void require_packet_type(const char* what, SampleType type) {
    using enum SampleType;
    if (type == int16 || type == mulaw || type == alaw || type == float32) return;
    throw ConfigError{std::string{what} + " is " + name(type) +
                      ", but must be int16, mulaw, alaw or float32"};
}

std::string text_of(PacketFormat format) {
    return name(format.type) +
           (format.channels > 1 ? " in " + std::to_string(format.channels) + " channels" : "");
}

}  // namespace

float gain_factor(float db) {
    const FloatScope float_scope;
    if (!(db <= 120)) throw ConfigError{"the gain must be a number of at most 120 dB"};
    return static_cast<float>(std::pow(10.0, db / 20.0));
}

void StreamTable::unknown(StreamId id) {
    throw ConfigError{"this bank has no stream " + std::to_string(id) +
                      "; it was removed, has ended, or belongs to another bank"};
}

StreamId StreamTable::add(const BankStream& stream, const FencePointer& last_step) {
    require_packet_type("a stream's type", stream.type);
    require_range("a stream's channels", stream.channels, 1, max_packet_channels);
    const float gain = gain_factor(stream.gain_db);
    const std::int64_t out_rate = stream.out_rate == 0 ? config.out_rate : stream.out_rate;
    const SampleType out_type = stream.out_type.value_or(config.type);
    if (rates.is_outward()) {
        require_packet_type("a stream's output type", out_type);
    } else if (out_rate != config.out_rate || out_type != config.type) {
        throw ConfigError{"only a bank that works outward gives a stream its own rate and type"};
    }
    const std::uint32_t rate = rates.find(stream.in_rate, out_rate, last_step);
    if (free_.empty()) {
        require_range("the number of streams", std::ssize(slots) + 1, 1, most_streams);
        if (free_.capacity() <= slots.size()) free_.reserve(2 * slots.size() + 1);
        slots.grow();
        free_.push_back(slots.size() - 1);
    }
    const std::uint32_t slot = free_.back();
    void* const ring = rates.take_ring(rate, false);
    std::byte* chain_state = nullptr;
    try {
        chain_state = rates.take_chain_state();
    } catch (...) {
        rates.return_ring(rate, false, ring);
        throw;
    }
    const PacketFormat format{stream.type, static_cast<std::uint8_t>(stream.channels)};
    slots.states[slot] = {.ring = ring,
                          .chain_state = chain_state,
                          .rate = rate,
                          .gain = gain,
                          .format = format,
                          .out_type = out_type};
    slots.actions[slot] = SlotTable::active;
    slots.usual[slot] = {format, 0};
    slots.repeats[slot] = 0;
    ++active_streams;
    free_.pop_back();
    return slots.ids[slot] = ++serial_ * most_streams + slot;
}

void StreamTable::remove(std::size_t slot) noexcept {
    StreamState& stream = slots.states[slot];
    rates.return_ring(stream.rate, stream.long_ring, stream.ring);
    if (stream.rest && stream.rest->short_ring != nullptr)
        rates.return_ring(stream.rate, false, stream.rest->short_ring);
    rates.return_chain_state(stream.chain_state);
    stream = {};
    slots.ids[slot] = 0;
    slots.actions[slot] = SlotTable::free;
    free_.push_back(slot);
}

void StreamTable::catch_up(std::size_t slot) noexcept {
    StreamState& stream = slots.states[slot];
    const Frames input = std::exchange(slots.repeats[slot], 0) * slots.usual[slot].frames();
    if (input == 0) return;
    const Ratio ratio = rates[stream.rate].timing.ratio;
    stream.position += input;
    stream.produced += input / ratio.down * ratio.up;
}

StreamState& StreamTable::activate(StreamId id) {
    const std::size_t slot = slot_of(id);
    StreamState& stream = slots.states[slot];
    const std::uint32_t action = std::exchange(slots.actions[slot], SlotTable::active);
    if (action == SlotTable::active) return stream;
    ++active_streams;
    catch_up(slot);
    const Frames usual = std::exchange(slots.usual[slot], {stream.format, 0}).frames();
    if (action != BankOrder::idle) {
        stream.first_samples = staging.on_host(action - 1);
        stream.waiting = stream.first_frames = usual;
    }
    return stream;
}

Frames StreamTable::waiting_frames(StreamId id) const {
    const std::size_t slot = slot_of(id);
    const std::uint32_t action = slots.actions[slot];
    const bool repeats = action != SlotTable::active && action != BankOrder::idle;
    return repeats ? slots.usual[slot].frames() : slots.states[slot].waiting;
}

const std::vector<std::byte>* StreamTable::partial_frame(StreamId id) const {
    const std::size_t slot = slot_of(id);
    if (slots.usual[slot].frames() > 0) return nullptr;
    const auto& rest = slots.states[slot].rest;
    return rest && !rest->partial.empty() ? &rest->partial : nullptr;
}

inline StreamState& StreamTable::unfinished(StreamId id) {
    StreamState& stream = activate(id);
    if (!stream.finished) return stream;
    throw ConfigError{"stream " + std::to_string(id) + " is finished, and takes no more input"};
}

inline StreamState& StreamTable::open_for(StreamId id, Frames frames, bool whole_frames) {
    StreamState& stream = unfinished(id);
    const Frames room = max_position - stream.position - stream.waiting;
    if (frames < 0 || frames > room) require_range("the packet's length", frames, 0, room);
    if (frames == 0) return stream;
    if (stream.waiting + frames > most_waiting_frames)
        refuse_backlog(id, std::to_string(most_waiting_frames) + " frames");
    if (!stream.rest) return stream;
    if (stream.rest->packets.size() >= most_waiting_packets)
        refuse_backlog(id, std::to_string(most_waiting_packets) + " packets");
    if (whole_frames && !stream.rest->partial.empty()) {
        throw ConfigError{"the last bytes of stream " + std::to_string(id) +
                          " ended within a sample; push the rest as bytes, or clear the stream"};
    }
    return stream;
}

void StreamTable::require_room(Wide bytes) const {
    if (bytes <= most_bytes_) return;
    throw ConfigError{"the bank would have over " + std::to_string(most_bytes_ >> 20U) +
                      " MB of input waiting, a quarter of this machine's memory; step it, or "
                      "bring smaller packets"};
}

inline std::size_t StreamTable::packet_bytes(PacketFormat format, Frames frames,
                                             std::size_t packets) const {
    const Wide bytes = Wide{frames} * format.frame_bytes() * packets;
    if (bytes > 0 && held_bytes + bytes > most_bytes_) require_room(held_bytes + bytes);
    return static_cast<std::size_t>(bytes);
}

void StreamTable::fit_ring(StreamState& stream, Frames waiting) {
    const RateTable::Rate& rate = rates[stream.rate];
    if (stream.long_ring || waiting <= rate.step_frames || rate.packet_frames == rate.step_frames)
        return;
    StreamState::Rest& rest = stream.need_rest();
    rest.short_ring = std::exchange(stream.ring, rates.take_ring(stream.rate, true));
    stream.long_ring = true;
}

inline void StreamTable::queue(StreamState& stream, Packet packet) {
    const Frames frames = packet.frames;
    if (frames == 0) return;
    const RateTable::Rate& rate = rates[stream.rate];
    if (stream.waiting + frames > rate.step_frames) fit_ring(stream, stream.waiting + frames);
    if (stream.waiting == 0 && frames <= rate.packet_frames && !packet.owner &&
        !rates.is_outward() && !stream.is_flushed()) {
        stream.first_samples = packet.samples;
        stream.first_frames = frames;
    } else {
        stream.need_rest().packets.push_back(std::move(packet));
    }
    stream.waiting += frames;
}

std::byte* StreamTable::stage(StreamId id, Frames frames, Filling filling) {
    const std::size_t slot = slot_of(id);
    const PacketFormat format = slots.usual[slot].format();
    const auto take = [&](std::size_t bytes) {
        burst = nullptr;
        return filling != Filling::maybe
                   ? staging.take(bytes)
                   : staging.take_silent(bytes, silence_in(format.type), config.threads);
    };
    if (const std::size_t place = staging.size();
        repeats_with(slot, frames) && place + 1 < BankOrder::described) {
        const std::size_t bytes = packet_bytes(format, frames);
        std::byte* const samples = take(bytes);
        slots.actions[slot] = place + 1;
        held_bytes += bytes;
        return samples;
    }

    StreamState& stream = open_for(id, frames, filling != Filling::bytes);
    const std::size_t bytes = packet_bytes(format, frames);
    const bool for_this_step =
        frames == 0 || stream.waiting + frames <= rates[stream.rate].packet_frames;
    // A burst outlasts the step, and should not leave its size in pinned memory.
    if (!for_this_step) burst = std::make_shared<std::byte[]>(bytes, silence_in(format.type));
    std::byte* const samples = for_this_step ? take(bytes) : burst.get();
    queue(stream, {samples, frames, burst});
    held_bytes += bytes;
    return samples;
}

std::byte* StreamTable::stage(std::span<const StreamId> ids, Frames frames) {
    burst = nullptr;
    if (ids.empty()) return staging.take(0);
    const PacketFormat format = format_of(ids[0]);
    if (frames < 0 || frames > most_waiting_frames) (void)open_for(ids[0], frames, true);
    const std::size_t bytes = packet_bytes(format, frames, ids.size());
    const std::size_t place = staging.size(), each = frames * format.frame_bytes();
    std::byte* samples = staging.take_silent(bytes, silence_in(format.type), config.threads);
    held_bytes += bytes;
    const bool may_repeat =
        frames > 0 && frames <= Usual::most_frames && place + bytes < BankOrder::described;
    const Usual packet{format, frames};
    std::size_t done = 0;
    try {
        for (; done < ids.size(); ++done) {
            if (const std::size_t slot = slot_of(ids[done]);
                may_repeat && slots.usual[slot] == packet &&
                slots.actions[slot] == BankOrder::idle) {
                slots.actions[slot] = place + done * each + 1;
                continue;
            }
            StreamState& stream = open_for(ids[done], frames, true);
            if (stream.format != format) {
                throw ConfigError{"stream " + std::to_string(ids[done]) + " takes " +
                                  text_of(stream.format) + ", but stream " +
                                  std::to_string(ids[0]) + " takes " + text_of(format) +
                                  "; stage each type by itself"};
            }
            queue(stream, {samples + done * each, frames});
        }
    } catch (...) {
        while (done > 0) take_back(ids[--done], frames);
        throw;
    }
    return samples;
}

void StreamTable::add_packet(StreamId id, const Packet& packet) {
    queue(open_for(id, packet.frames, packet.samples != nullptr), packet);
}

void StreamTable::take_back(StreamId id, Frames frames) {
    if (frames == 0) return;
    StreamState& stream = activate(id);
    if (stream.waiting == stream.first_frames) {
        stream.first_frames = 0;
    } else {
        stream.rest->packets.pop_back();
    }
    stream.waiting -= frames;
}

void StreamTable::end_utterance(StreamState& stream) {
    const Frames open = stream.open_frames();
    // With this much silence, the outputs come to exactly ceil(n * out / in).
    const bool is_empty = open == 0 && (stream.is_flushed() || stream.position == 0);
    const Frames silence = is_empty ? 0 : rates[stream.rate].timing.lookahead;
    require_range("the stream's length", stream.position + stream.waiting, 0,
                  max_position - silence);
    StreamState::Rest& rest = stream.need_rest();
    rest.ends.reserve(rest.ends.size() + 1);
    queue(stream, {nullptr, silence});
    rest.ends.push_back(open + silence);
    rest.partial.clear();
}

void StreamTable::flush(std::span<const StreamId> ids) {
    std::unordered_map<StreamId, std::size_t> named;
    for (const StreamId id : ids) {
        const StreamState& stream = unfinished(id);
        if ((stream.rest ? stream.rest->ends.size() : 0) + ++named[id] > most_waiting_utterances)
            refuse_backlog(id, std::to_string(most_waiting_utterances) + " utterances");
    }
    for (const StreamId id : ids) end_utterance(activate(id));
}

void StreamTable::finish(StreamId id) {
    StreamState& stream = activate(id);
    if (!stream.is_flushed() || stream.open_frames() > 0) end_utterance(stream);
    stream.finished = true;
}

void StreamTable::clear(StreamId id) {
    StreamState& stream = unfinished(id);
    const std::size_t bytes = stream.waiting * stream.format.frame_bytes();
    // What is staged still takes its room until the step.
    if (stream.waiting > rates[stream.rate].packet_frames)
        held_bytes -= std::min(held_bytes, bytes);
    if (stream.rest && stream.rest->short_ring != nullptr)
        rates.return_ring(stream.rate, false, stream.rest->short_ring);
    stream.rest = nullptr;
    stream.position = stream.produced = stream.waiting = stream.first_frames = 0;
    stream.fresh = true;
}

void StreamTable::set_gain(StreamId id, float db) {
    const FloatScope float_scope;
    const float gain = gain_factor(db);
    if (gain == settings_of(id).gain) return;
    StreamState& stream = activate(id);
    if (stream.position > 0) {
        const float now = stream.gain_now().at(0);
        StreamState::Rest& rest = stream.need_rest();
        rest.glide_frames = crossfade(0, rates[stream.rate].timing.in_rate).size();
        rest.slope = (now - gain) / static_cast<float>(rest.glide_frames);
    }
    stream.gain = gain;
}

}  // namespace sincline::detail
