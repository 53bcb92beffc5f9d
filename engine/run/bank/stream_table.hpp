// The streams of a bank, and the input that waits for each.
#pragma once

#include <span>
#include <vector>

#include "engine/core/host_memory.hpp"
#include "engine/core/os/memory.hpp"
#include "engine/core/prefetch.hpp"
#include "engine/run/bank/bank_stream.hpp"
#include "engine/run/bank/rate_table.hpp"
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

    StreamTable(const std::shared_ptr<Runtime>& runtime, PinnedPool& pool, const BankConfig& config)
        : rates{*runtime, config}, staging{runtime, pool}, threads_{config.threads} {}

    StreamState& add(const BankStream& stream, const FencePointer& last_step);
    void remove(StreamState& stream) noexcept;

    [[nodiscard]] bool contains(StreamId id) const noexcept {
        const auto slot = static_cast<std::size_t>(id & (most_streams - 1));
        return id > 0 && slot < slots.size() && slots[slot].id == id;
    }

    /// Throws ConfigError.
    [[nodiscard]] StreamState& operator[](StreamId id) {
        if (!contains(id)) unknown(id);
        return walk(id & (most_streams - 1));
    }

    /// For loops that take the slots in order.
    [[nodiscard]] const StreamState& walk(std::size_t slot) const noexcept {
        prefetch_ahead(&slots[slot]);
        return slots[slot];
    }
    [[nodiscard]] StreamState& walk(std::size_t slot) noexcept {
        prefetch_ahead(&slots[slot]);
        return slots[slot];
    }

    [[nodiscard]] std::int64_t size() const noexcept { return slots.size() - free_.size(); }

    [[nodiscard]] std::span<const std::uint32_t> free_slots() const noexcept { return free_; }

    /// Returns memory for the caller to fill. Unless `filled` promises that, it holds silence.
    [[nodiscard]] std::byte* stage(StreamId id, Frames frames, bool filled);
    [[nodiscard]] std::byte* stage(std::span<const StreamId> ids, Frames frames);

    void add_silence(StreamId id, Frames frames);
    void finish(StreamId id);

    /// Drops the stream's last packet, which has so many frames and came since the last step.
    void take_back(StreamId id, Frames frames);

    /// Gives a stream a ring for all that a step may take when so much input waits.
    void fit_ring(StreamState& stream, Frames waiting);

    [[nodiscard]] const Ring& ring_of(const StreamState& stream) const noexcept {
        return rates[stream.rate].filters[stream.long_ring].shape;
    }

    std::vector<StreamState> slots;
    RateTable rates;
    Staging staging;
    std::shared_ptr<std::byte[]> burst;  ///< What the last stage() returned, if not in `staging`.
    std::size_t held_bytes = 0;          ///< About those of all the samples that wait.

private:
    [[noreturn]] static void unknown(StreamId id);
    StreamState& open_for(StreamId id, Frames frames);
    [[nodiscard]] std::size_t packet_bytes(SampleType type, Frames frames,
                                           std::size_t packets) const;
    void queue(StreamState& stream, Packet packet);

    std::vector<std::uint32_t> free_;
    StreamId serial_ = 0;
    int threads_;
    std::size_t most_bytes_ = os::physical_memory_bytes() / 4;
};

}  // namespace sincline::detail
