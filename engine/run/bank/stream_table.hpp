// The streams of a bank, and the input that waits for each.
#pragma once

#include <span>
#include <vector>

#include "engine/core/fraction.hpp"
#include "engine/core/os/memory.hpp"
#include "engine/core/prefetch.hpp"
#include "engine/run/bank/rate_table.hpp"
#include "engine/run/bank/slot_table.hpp"
#include "engine/run/bank/staging.hpp"

namespace sincline::detail {

/// All [control]. A call that throws has changed no stream.
class StreamTable {
public:
    /// An id is a serial number above its slot, so that finding a stream takes no search.
    static constexpr StreamId most_streams = StreamId{1} << 24;
    // Of one stream. That is over 11 minutes at 48 kHz.
    static constexpr Frames most_waiting_frames = Frames{1} << 25;
    static constexpr std::size_t most_waiting_packets = std::size_t{1} << 20;
    static constexpr std::size_t most_waiting_utterances = 1024;

    /// The configuration must outlive it.
    StreamTable(const std::shared_ptr<Runtime>& runtime, PinnedPool& pool, const BankConfig& given)
        : config{given}, rates{*runtime, given}, staging{runtime, pool} {}

    [[nodiscard]] StreamId add(const BankStream& stream, const FencePointer& last_step);
    void remove(std::size_t slot) noexcept;

    /// The id need not be valid.
    [[nodiscard]] static std::size_t slot_in(StreamId id) noexcept {
        return id & (most_streams - 1);
    }

    [[nodiscard]] bool contains(StreamId id) const noexcept {
        const std::size_t slot = slot_in(id);
        return id > 0 && slot < slots.size() && slots.ids[slot] == id;
    }

    /// Throws ConfigError.
    [[nodiscard]] std::size_t slot_of(StreamId id) const {
        if (!contains(id)) unknown(id);
        return slot_in(id);
    }

    /// Whether a packet of so many frames would leave the stream repeating.
    [[nodiscard]] bool repeats_with(std::size_t slot, Frames frames) const noexcept {
        return frames > 0 && frames == slots.usual[slot].frames() &&
               slots.actions[slot] == BankOrder::idle;
    }

    /// For a loop over many ids, which need not be valid: it will come to `soon` and then `later`.
    void prefetch(StreamId later, StreamId soon) const noexcept {
        if (const std::size_t slot = slot_in(later); slot < slots.size()) {
            prefetch_ahead(&slots.ids[slot], 0);
            prefetch_ahead(&slots.actions[slot], 0);
            prefetch_ahead(&slots.usual[slot], 0);
        }
        const std::size_t slot = slot_in(soon);
        if (slot < slots.size() &&
            (slots.actions[slot] != BankOrder::idle || slots.usual[slot].frames() == 0)) {
            prefetch_object(slots.states[slot]);
            prefetch_ahead(&slots.repeats[slot], 0);
        }
    }

    /// Brings its state up to date, and makes it active. Throws ConfigError.
    [[nodiscard]] StreamState& activate(StreamId id);

    /// Counts a repeating stream's steps into its state.
    void catch_up(std::size_t slot) noexcept;

    /// Its rate, gain and types are up to date, but it may not be changed. Throws ConfigError.
    [[nodiscard]] const StreamState& settings_of(StreamId id) const {
        return slots.states[slot_of(id)];
    }
    [[nodiscard]] PacketFormat format_of(StreamId id) const {
        return slots.usual[slot_of(id)].format();
    }
    [[nodiscard]] Frames waiting_frames(StreamId id) const;

    /// Null unless it holds the start of a frame.
    [[nodiscard]] const std::vector<std::byte>* partial_frame(StreamId id) const;

    [[nodiscard]] std::int64_t size() const noexcept { return slots.size() - free_.size(); }
    [[nodiscard]] std::span<const std::uint32_t> free_slots() const noexcept { return free_; }

    /// How a packet's memory comes to hold its samples.
    enum class Filling : std::uint8_t {
        maybe,  ///< By the user, so it holds silence until then.
        whole,
        bytes,  ///< Likewise, and they begin with any partial frame.
    };

    /// Returns memory for the caller to fill.
    [[nodiscard]] std::byte* stage(StreamId id, Frames frames, Filling filling);
    [[nodiscard]] std::byte* stage(std::span<const StreamId> ids, Frames frames);

    /// One that is silent, or has an owner.
    void add_packet(StreamId id, const Packet& packet);

    /// Drops the stream's last packet, which has so many frames and came since the last step.
    void take_back(StreamId id, Frames frames);

    void flush(std::span<const StreamId> ids);
    void finish(StreamId id);
    void clear(StreamId id);
    void set_gain(StreamId id, float db);

    /// Gives a stream a ring for all that a step may take when so much input waits.
    void fit_ring(StreamState& stream, Frames waiting);

    /// Throws ConfigError if so many bytes of input may not wait.
    void require_room(Wide bytes) const;

    [[nodiscard]] const Ring& ring_of(const StreamState& stream) const noexcept {
        return rates[stream.rate].filters[stream.long_ring].shape;
    }

    const BankConfig& config;
    SlotTable slots;
    RateTable rates;
    Staging staging;
    std::shared_ptr<std::byte[]> burst;  ///< What the last stage() returned, if not in `staging`.
    std::size_t held_bytes = 0;          ///< About those of all the samples that wait.
    std::int64_t active_streams = 0;     ///< About.
    std::size_t most_usual_bytes = 0;    ///< Of any packet that a stream has repeated with.

private:
    [[noreturn]] static void unknown(StreamId id);
    [[nodiscard]] std::size_t packet_bytes(PacketFormat format, Frames frames,
                                           std::size_t packets = 1) const;
    StreamState& unfinished(StreamId id);
    StreamState& open_for(StreamId id, Frames frames, bool whole_frames);
    void end_utterance(StreamState& stream);
    void queue(StreamState& stream, Packet packet);

    std::vector<std::uint32_t> free_;
    StreamId serial_ = 0;
    std::size_t most_bytes_ = os::physical_memory_bytes() / 4;
};

/// The factor of a gain. Throws ConfigError.
[[nodiscard]] float gain_factor(float db);

}  // namespace sincline::detail
