#include "host/audio_file/pcm.hpp"

#include <sincline/g711.hpp>

#include <bit>
#include <cstring>

namespace sincline::host {
namespace {

static_assert(std::endian::native == std::endian::little, "samples are copied as they lie");

/// A sample and its negative get the same level, as in libsndfile. G711 itself would give the
/// negative one the level of a sample that is smaller by 1.
template <bool MuLaw>
std::uint8_t encode_g711(int sample) {
    return G711<MuLaw>::encode(sample - (sample < 0 ? 1 : 0));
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
            return decode<std::uint8_t>(
                bytes, samples, [](std::uint8_t x) { return G711<true>::decode(x) * 0x1p-15; });
        case SampleFormat::alaw:
            return decode<std::uint8_t>(
                bytes, samples, [](std::uint8_t x) { return G711<false>::decode(x) * 0x1p-15; });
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
            return encode(samples, bytes, [](int x) { return encode_g711<true>(x >> 16); });
        case SampleFormat::alaw:
            return encode(samples, bytes, [](int x) { return encode_g711<false>(x >> 16); });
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
