// A saved stream, and its stored form. docs/banks.md describes the bytes.
#pragma once

#include <sincline/stream_bank.hpp>

#include <span>
#include <string>
#include <vector>

#include "engine/run/bank/bank_stream.hpp"

namespace sincline::detail {

struct Snapshot {
    ResampleSpec spec;
    PacketFormat format{};
    bool finished = false;
    Frames position = 0;
    /// The input up to `position` that later outputs read: doubles at `best`, and else floats.
    std::vector<std::byte> history{};
    Frames produced = 0;  ///< Inward, it follows from the position.
    bool steady = false;
    Frames out_packet = 0;  ///< 0 unless it is outward.
    SampleType out_type = SampleType::float32;
    BankGain gain{};
    std::string chain{};  ///< Its stored form, or nothing if it has no steps.
    std::vector<std::byte> chain_state{}, partial{};
    std::vector<Frames> ends{};
    std::vector<Packet> waiting{};

    /// [control]
    [[nodiscard]] std::vector<std::byte> encode() const;

    /// [control] Of any version. Throws FormatError. Its packets own their samples.
    [[nodiscard]] static Snapshot decode(std::span<const std::byte> bytes);
};

}  // namespace sincline::detail
