#include "host/audio_file/pcm.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace sincline::host {
namespace {

static_assert(std::endian::native == std::endian::little, "samples are copied as they lie");

// G.711 is a small floating-point format: a sign, three bits of exponent and four of mantissa.

int decode_ulaw(std::uint8_t byte) {
    const int code = byte ^ 0xFF;
    const int size = (((code & 15) * 8 + 0x84) << (code >> 4 & 7)) - 0x84;
    return (code & 0x80) != 0 ? -size : size;
}

int decode_alaw(std::uint8_t byte) {
    const int code = byte ^ 0x55;
    const int exponent = code >> 4 & 7;
    const int mantissa = (code & 15) * 16 + 8;
    const int size = exponent == 0 ? mantissa : (mantissa + 0x100) << (exponent - 1);
    return (code & 0x80) != 0 ? size : -size;
}

std::uint8_t encode_ulaw(int sample) {
    const auto size = static_cast<unsigned>(std::min(std::abs(sample) + 0x84, 0x7FFF));
    const auto exponent = static_cast<unsigned>(std::bit_width(size >> 8));
    const unsigned sign = sample < 0 ? 0x80 : 0;
    return static_cast<std::uint8_t>((sign | exponent << 4 | (size >> (exponent + 3) & 15)) ^ 0xFF);
}

std::uint8_t encode_alaw(int sample) {
    const auto size = static_cast<unsigned>(std::min(std::abs(sample), 0x7FFF));
    const auto exponent = static_cast<unsigned>(std::bit_width(size >> 8));
    const unsigned mantissa = size >> (std::max(exponent, 1U) + 3) & 15;
    const unsigned sign = sample < 0 ? 0 : 0x80;
    return static_cast<std::uint8_t>((sign | exponent << 4 | mantissa) ^ 0x55);
}

struct Int24 {
    std::uint8_t low;
    std::uint8_t middle;
    std::int8_t high;
};

template <class Stored, class Convert>
void decode(const char* bytes, std::span<double> samples, Convert convert) {
    for (std::size_t i = 0; i < samples.size(); ++i) {
        Stored stored{};
        std::memcpy(&stored, bytes + i * sizeof stored, sizeof stored);
        samples[i] = convert(stored);
    }
}

template <class Sample, class Convert>
void encode(std::span<const Sample> samples, char* bytes, Convert convert) {
    for (std::size_t i = 0; i < samples.size(); ++i) {
        const auto stored = convert(samples[i]);
        std::memcpy(bytes + i * sizeof stored, &stored, sizeof stored);
    }
}

}  // namespace

void decode_pcm(SampleFormat format, const char* bytes, std::span<double> samples) {
    switch (format) {
        case SampleFormat::pcm8:
            return decode<std::uint8_t>(bytes, samples, [](int x) { return (x - 128) * 0x1p-7; });
        case SampleFormat::pcm16:
            return decode<std::int16_t>(bytes, samples, [](int x) { return x * 0x1p-15; });
        case SampleFormat::pcm24:
            return decode<Int24>(bytes, samples, [](Int24 x) {
                return (x.high * 0x10000 + x.middle * 0x100 + x.low) * 0x1p-23;
            });
        case SampleFormat::pcm32:
            return decode<std::int32_t>(bytes, samples, [](int x) { return x * 0x1p-31; });
        case SampleFormat::ulaw:
            return decode<std::uint8_t>(bytes, samples,
                                        [](std::uint8_t x) { return decode_ulaw(x) * 0x1p-15; });
        case SampleFormat::alaw:
            return decode<std::uint8_t>(bytes, samples,
                                        [](std::uint8_t x) { return decode_alaw(x) * 0x1p-15; });
        case SampleFormat::float32:
            return decode<float>(bytes, samples, [](float x) { return double{x}; });
        default:
            return decode<double>(bytes, samples, [](double x) { return x; });
    }
}

void encode_pcm(SampleFormat format, std::span<const std::int32_t> samples, char* bytes) {
    switch (format) {
        case SampleFormat::pcm8:
            return encode(samples, bytes,
                          [](int x) { return static_cast<std::uint8_t>((x >> 24) + 128); });
        case SampleFormat::pcm16:
            return encode(samples, bytes, [](int x) { return static_cast<std::int16_t>(x >> 16); });
        case SampleFormat::pcm24:
            for (const std::int32_t sample : samples) {
                const std::int32_t shifted = sample >> 8;
                std::memcpy(bytes, &shifted, 3);
                bytes += 3;
            }
            return;
        case SampleFormat::ulaw:
            return encode(samples, bytes, [](int x) { return encode_ulaw(x >> 16); });
        case SampleFormat::alaw:
            return encode(samples, bytes, [](int x) { return encode_alaw(x >> 16); });
        default:
            return encode(samples, bytes, [](std::int32_t x) { return x; });
    }
}

void encode_pcm(SampleFormat format, std::span<const double> samples, char* bytes) {
    if (format == SampleFormat::float32) {
        encode(samples, bytes, [](double x) { return static_cast<float>(x); });
    } else {
        encode(samples, bytes, [](double x) { return x; });
    }
}

}  // namespace sincline::host
