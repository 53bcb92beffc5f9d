// What the host keeps for one stream of a bank. Its history lies in a ring on the device.
#pragma once

#include <sincline/stream_bank.hpp>

#include <cstddef>
#include <deque>
#include <memory>
#include <vector>

namespace sincline::detail {

struct Packet {
    const std::byte* samples = nullptr;  ///< Null is silence.
    Frames frames = 0;
    /// Null if the samples lie in staging memory, which they must leave when a step ends.
    std::shared_ptr<std::byte[]> owner{};
};

/// A step walks over all of these, so each is one cache line, and the rare parts lie elsewhere.
struct alignas(64) StreamState {
    struct Rest {
        std::deque<Packet> packets;
        std::size_t settled = 0;  ///< Packets at the front that are known to have left staging.
        std::vector<std::byte> history;  ///< From a snapshot, until it is in the ring.
        void* short_ring = nullptr;  ///< Holds the history, until a step moves it to the long one.
        Frames pace = 0;             ///< As the last step found it.
    };

    StreamId id = 0;      ///< 0 in a free slot.
    Frames position = 0;  ///< Input that has reached the ring.
    Frames produced = 0;
    Frames waiting = 0;  ///< Input that has not: the first packet, and then the rest.
    void* ring = nullptr;
    std::unique_ptr<Rest> rest{};
    const std::byte* first_samples = nullptr;  ///< In staging memory, or null for silence.
    std::uint32_t first_frames : 30 = 0;       ///< Never more than one step takes.
    bool finished : 1 = false;
    bool fresh : 1 = true;  ///< The ring still holds another stream's past.
    SampleType type = SampleType::int16;
    std::uint32_t rate : 23 = 0;  ///< Its entry in the bank's RateTable.
    std::uint32_t long_ring : 1 = 0;

    Rest& need_rest() {
        if (!rest) rest = std::make_unique<Rest>();
        return *rest;
    }
};
static_assert(sizeof(StreamState) == 64);

}  // namespace sincline::detail
