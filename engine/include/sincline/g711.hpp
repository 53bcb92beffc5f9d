// G.711's bytes to and from 16-bit samples. A byte is a sign, three bits of segment and four of
// level. Both calls are [any].
#pragma once

#include <bit>
#include <cstdint>

namespace sincline {

/// µ-law, or else A-law.
template <bool MuLaw>
class G711 {
public:
    [[nodiscard]] static constexpr int decode(std::uint8_t byte) noexcept {
        const int code = byte ^ inverted, segment = code >> 4 & 7, level = code & 15;
        const int size = MuLaw          ? ((level * 8 + bias) << segment) - bias
                         : segment == 0 ? level * 16 + 8
                                        : (level * 8 + bias) << segment;
        return code >= 0x80 ? size : -size;
    }

    /// From -32,769 to 32,768. A negative sample's size is its ones' complement.
    [[nodiscard]] static constexpr std::uint8_t encode(int sample) noexcept {
        // Masks, since a branch on a sample's sign or size is mispredicted half the time.
        const int negative = sample >> 31;
        const int unbounded = (sample ^ negative) + (MuLaw ? bias : 0);
        const int size = (unbounded | (0x7FFF - unbounded) >> 31) & 0x7FFF;
        // Segment and level are a float's exponent and the top of its mantissa, but that A-law's
        // lowest segment is linear.
        const int floating = (std::bit_cast<int>(static_cast<float>(size)) >> 19) - (134 << 4);
        const int linear = MuLaw || size >= 0x100 ? 0 : -1;
        const int code = (floating & ~linear) | (size >> 4 & linear);
        return static_cast<std::uint8_t>(((0x80 & ~negative) | code) ^ inverted);
    }

private:
    static constexpr int inverted = MuLaw ? 0x7F : 0x55;
    static constexpr int bias = 0x84;
};

}  // namespace sincline
