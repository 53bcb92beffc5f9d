// The packets of one push, which a bank takes for all of their streams, or for none.
#pragma once

#include <span>

#include "engine/run/bank/stream_table.hpp"

namespace sincline::detail {

struct Arrivals {
    std::span<const StreamId> ids;
    std::span<const Frames> frames;
    std::span<const void* const> samples;  ///< Null for a packet that is lost.
    StreamTable::Filling filling = StreamTable::Filling::whole;

    /// [control] Queues one, and returns where its samples are to go.
    [[nodiscard]] std::span<std::byte> queue(StreamTable& streams, std::size_t index) const {
        if (samples[index] == nullptr) {
            streams.add_packet(ids[index], {nullptr, frames[index]});
            return {};
        }
        const std::size_t held = streams.held_bytes;
        std::byte* const place = streams.stage(ids[index], frames[index], filling);
        return {place, streams.held_bytes - held};
    }
};

/// [control] Calls add(index) for each of `indices`, to queue that packet, and then last(). If one
/// throws, the packets are taken back.
template <class Indices, class Add, class Last = void (*)()>
void all_or_none(
    StreamTable& streams, const Arrivals& packets, const Indices& indices, Add add,
    Last last = [] {}) {
    const std::size_t held_bytes = streams.held_bytes;
    std::size_t done = 0;
    try {
        for (; done < indices.size(); ++done) add(indices[done]);
        last();
    } catch (...) {
        while (done-- > 0)
            streams.take_back(packets.ids[indices[done]], packets.frames[indices[done]]);
        streams.held_bytes = held_bytes;
        throw;
    }
}

}  // namespace sincline::detail
