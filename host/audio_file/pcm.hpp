// Samples to and from the bytes of a WAV file. An integer of n bits is scaled by 2^(n-1), so
// every one of them comes back exactly.
#pragma once

#include "host/audio_file/sample_format.hpp"

#include <span>

namespace sincline::host {

/// Fills `samples` from little-endian `bytes`.
void decode_pcm(SampleFormat format, const char* bytes, std::span<double> samples);

/// For the integer formats. `samples` are scaled to 32 bits, as Quantiser leaves them.
void encode_pcm(SampleFormat format, std::span<const std::int32_t> samples, char* bytes);

/// For float32 and float64.
void encode_pcm(SampleFormat format, std::span<const double> samples, char* bytes);

}  // namespace sincline::host
