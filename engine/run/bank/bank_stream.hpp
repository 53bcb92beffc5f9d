// What the host keeps for one stream of a bank. Its history lies in a ring on the device.
#pragma once

#include <sincline/stream_bank.hpp>

#include <cstddef>
#include <deque>
#include <memory>
#include <numeric>
#include <vector>

#include "engine/run/bank/bank_job.hpp"

namespace sincline::detail {

struct Packet {
    const std::byte* samples = nullptr;  ///< Null is silence.
    Frames frames = 0;
    /// Null if the samples lie in staging memory, which they must leave when a step ends.
    std::shared_ptr<const void> owner{};
    bool on_device = false;
};

struct PacketFormat {
    SampleType type = SampleType::int16;
    std::uint8_t channels = 1;

    [[nodiscard]] std::size_t frame_bytes() const noexcept { return sample_bytes(type) * channels; }

    friend bool operator==(PacketFormat, PacketFormat) = default;
};

/// Positions count from the start of its utterance. The rare parts lie elsewhere.
struct StreamState {
    struct Rest {
        std::deque<Packet> packets;
        std::size_t settled = 0;   ///< Packets at the front that are known to have left staging.
        std::vector<Frames> ends;  ///< What waits of each utterance that has been flushed.
        std::vector<std::byte> partial;  ///< The start of a frame, whose rest has not come.
        /// From a snapshot, until they are on the device.
        std::vector<std::byte> history, chain_state;
        void* short_ring = nullptr;  ///< Holds the history, until a step moves it to the long one.
        Frames pace = 0;             ///< As the last step found it.
        float slope = 0;             ///< As in BankGain.
        std::uint32_t glide_frames = 0;

        [[nodiscard]] bool is_needed() const noexcept {
            return !packets.empty() || !ends.empty() || !partial.empty() || glide_frames > 0;
        }
    };

    Frames position = 0;  ///< Input that has reached the ring.
    Frames produced = 0;
    Frames waiting = 0;  ///< Input that has not: the first packet, and then the rest.
    void* ring = nullptr;
    std::byte* chain_state = nullptr;
    std::unique_ptr<Rest> rest{};
    const std::byte* first_samples = nullptr;  ///< In staging memory, or null for silence.
    std::uint32_t first_frames : 29 = 0;       ///< Never more than one step takes.
    bool finished : 1 = false;
    bool fresh : 1 = true;  ///< Its memory on the device still holds another utterance's past.
    bool long_ring : 1 = false;
    std::uint32_t rate = 0;  ///< Its entry in the bank's RateTable.
    float gain = 1;
    PacketFormat format{};
    SampleType out_type = SampleType::float32;

    Rest& need_rest() {
        if (!rest) rest = std::make_unique<Rest>();
        return *rest;
    }

    [[nodiscard]] bool is_flushed() const noexcept { return rest && !rest->ends.empty(); }

    /// What waits of the utterance that has not been flushed.
    [[nodiscard]] Frames open_frames() const noexcept {
        return waiting - (rest ? std::reduce(rest->ends.begin(), rest->ends.end()) : 0);
    }

    [[nodiscard]] BankGain gain_now() const noexcept {
        return {gain, rest ? rest->slope : 0, rest ? rest->glide_frames : 0};
    }
};

}  // namespace sincline::detail
