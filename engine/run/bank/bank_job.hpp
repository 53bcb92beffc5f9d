// One step of a bank, for every back end: packets go into rings, and then tiles are filtered.
// Plain data.
#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/core/codec.hpp"
#include "engine/core/ring.hpp"
#include "engine/core/samples.hpp"

namespace sincline::detail {

/// What the streams of one input rate share.
struct BankFilter {
    alignas(8) std::byte descriptor[48] = {};  ///< The kernel's own.
    Ring shape{};
    std::uint32_t period = 1;    ///< Outputs this far apart take the same arithmetic.
    std::uint32_t products = 0;  ///< For each output.
};

struct BankPacket {
    const void* samples = nullptr;  ///< Null is silence.
    void* ring = nullptr;
    std::uint32_t mask = 0;
    std::uint32_t position = 0;  ///< Its low bits.
    std::uint32_t frames = 0;
    SampleType type = SampleType::float32;

    /// Stores frames `first`, `first + step` and so on. A ring may hold only finite samples.
    template <class T>
    constexpr void store(std::uint32_t first, std::uint32_t step) const {
        T* const to = static_cast<T*>(ring);
        if (samples == nullptr) {
            for (std::uint32_t f = first; f < frames; f += step) to[(position + f) & mask] = 0;
            return;
        }
        with_codec(type, [&]<class Codec>(Codec) {
            const auto* from = static_cast<const Codec::Stored*>(samples);
            for (std::uint32_t f = first; f < frames; f += step) {
                const T sample = Codec::template decode<T>(from[f]);
                to[(position + f) & mask] = sanitized(sample);
            }
        });
    }
};

/// Streams that are owed the same outputs of the same filter, so that they can share its taps.
struct BankTile {
    static constexpr std::uint32_t most_streams = 4;

    void* rings[most_streams];
    /// Low bits of where the window begins for the start of the table's current period.
    std::uint32_t windows[most_streams];
    std::uint32_t result_rows[most_streams];
    std::uint32_t streams;
    std::uint32_t filter;
    std::uint32_t row;  ///< How far into the period the first output is.
    std::uint32_t outputs;
};

struct BankJob {
    const BankFilter* filters = nullptr;
    const BankPacket* packets = nullptr;
    const BankTile* tiles = nullptr;
    std::uint32_t packet_count = 0;
    std::uint32_t tile_count = 0;
    std::uint32_t most_products = 0;  ///< Of any of the filters.
    void* result = nullptr;
    std::uint32_t width = 0;  ///< Of the result's rows. Past its outputs, a row gets silence.
    SampleType result_type = SampleType::float32;
    SampleType ring_type = SampleType::float32;
    /// The same lists, for a back end whose kernels cannot follow an address.
    struct {
        const BankFilter* filters = nullptr;
        const BankPacket* packets = nullptr;
        const BankTile* tiles = nullptr;
    } on_host{};
};

}  // namespace sincline::detail
