// A saved stream, and its stored form. docs/banks.md describes the bytes.
#pragma once

#include <sincline/stream_bank.hpp>

#include <span>
#include <vector>

#include "engine/run/bank/bank_stream.hpp"

namespace sincline::detail {

struct Snapshot {
    ResampleSpec spec;
    SampleType type = SampleType::int16;
    bool finished = false;
    Frames position = 0;
    /// The filter's window of input up to `position`: doubles at `best`, and else floats.
    std::vector<std::byte> history;
    std::vector<Packet> waiting;

    /// [control]
    [[nodiscard]] std::vector<std::byte> encode() const;

    /// [control] Throws FormatError. Its packets own their samples.
    [[nodiscard]] static Snapshot decode(std::span<const std::byte> bytes);
};

}  // namespace sincline::detail
