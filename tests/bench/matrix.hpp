// Loads for the convolver's benchmarks.
#pragma once

#include <sincline/response.hpp>

#include "tests/support/audio.hpp"

namespace sincline::bench {

/// Every path has taps of its own, at 48 kHz. They are overlapping runs of one noise, which is
/// quick to make.
inline Response full_matrix(int channels, Frames taps) {
    const auto noise = test::noise(1, taps + channels * channels);
    std::vector<ResponsePath> paths;
    paths.reserve(channels * channels);
    for (int i = 0; i < channels * channels; ++i) {
        paths.push_back({i % channels, i / channels, std::span{noise.samples}.subspan(i, taps)});
    }
    return {channels, channels, paths, 48'000};
}

/// The same memory, taken as one channel after another.
inline AudioView planes(test::Audio<float>& audio) {
    return AudioView::strided(audio.samples.data(), audio.channels, audio.frames(), audio.frames(),
                              1);
}

}  // namespace sincline::bench
