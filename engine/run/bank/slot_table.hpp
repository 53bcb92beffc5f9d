// The little that the host touches of each stream in every step.
//
// A stream that brings the same packet step after step, and gets the same output for it, is
// *repeating*: the device moves its record on, and its StreamState falls behind until someone
// looks. Any other with work to do is *active*, and a step describes it in full.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/run/bank/bank_stream.hpp"

namespace sincline::detail {

/// An array for each member, by slot, since a large bank is bound by the bytes that it walks over.
struct SlotTable {
    /// Any other action is a BankOrder's.
    static constexpr std::uint32_t active = ~0U, free = ~0U - 1;
    static constexpr std::uint32_t most_repeats = 1U << 31U;

    /// The packet with which a stream repeats. Its frames are 0 if it does not.
    class Usual {
    public:
        static constexpr Frames most_frames = (1 << 24) - 1;

        Usual() = default;
        Usual(PacketFormat format, Frames frames) noexcept
            : bits_{static_cast<std::uint32_t>(frames << 8U) | format.channels << 4U |
                    static_cast<std::uint32_t>(format.type)} {}

        [[nodiscard]] Frames frames() const noexcept { return bits_ >> 8U; }
        [[nodiscard]] PacketFormat format() const noexcept {
            return {static_cast<SampleType>(bits_ & 15U),
                    static_cast<std::uint8_t>(bits_ >> 4U & 15U)};
        }

        friend bool operator==(Usual, Usual) = default;

    private:
        std::uint32_t bits_ = 0;
    };

    std::vector<StreamId> ids;  ///< 0 in a free slot.
    std::vector<std::uint32_t> actions;
    std::vector<Usual> usual;
    std::vector<std::int32_t> lengths;   ///< Of its row, when it repeats.
    std::vector<std::uint32_t> repeats;  ///< That its StreamState lacks.
    std::vector<StreamState> states;

    [[nodiscard]] std::size_t size() const noexcept { return ids.size(); }

    /// Adds a free slot, or throws and adds nothing.
    void grow() {
        const auto for_each = [&](auto visit) {
            visit(ids), visit(actions), visit(usual), visit(lengths), visit(repeats), visit(states);
        };
        for_each([](auto& column) {
            if (column.size() == column.capacity()) column.reserve(2 * column.size() + 1);
        });
        for_each([](auto& column) { column.emplace_back(); });
        actions.back() = free;
    }
};

}  // namespace sincline::detail
