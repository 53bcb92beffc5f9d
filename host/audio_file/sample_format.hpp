// How a file stores one sample.
#pragma once

#include <array>
#include <cstdint>

namespace sincline::host {

enum class SampleFormat : std::uint8_t {
    pcm8,
    pcm16,
    pcm24,
    pcm32,
    float32,
    float64,
    ulaw,
    alaw,
    lossy,  ///< Vorbis, Opus or MP3, which have no sample format of their own.
};

struct SampleTraits {
    const char* name;
    int stored_bytes;  ///< In an uncompressed file.
    int integer_bits;  ///< Of the integers that it decodes to; 0 for floating point.
};

[[nodiscard]] constexpr SampleTraits traits(SampleFormat format) {
    constexpr std::array<SampleTraits, 9> table{{
        {"pcm8", 1, 8},
        {"pcm16", 2, 16},
        {"pcm24", 3, 24},
        {"pcm32", 4, 32},
        {"float32", 4, 0},
        {"float64", 8, 0},
        {"u-law", 1, 16},
        {"A-law", 1, 16},
        {"lossy", 0, 0},
    }};
    return table[static_cast<std::size_t>(format)];
}

}  // namespace sincline::host
