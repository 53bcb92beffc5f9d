// Random responses at 48 kHz, and the slow, obvious convolution that live kernels are held to.
#pragma once

#include <sincline/response.hpp>

#include "tests/support/audio.hpp"

namespace sincline::test {

/// Noise, with a path of length(input, output) taps wherever that is not 0.
template <class Length>
Response random_matrix(int inputs, int outputs, unsigned seed, Length length) {
    std::vector<Audio<float>> taps;
    std::vector<ResponsePath> paths;
    for (int i = 0; i < inputs * outputs; ++i) {
        const Frames frames = length(i / outputs, i % outputs);
        if (frames == 0) continue;
        taps.push_back(noise(1, frames, seed + i));
        paths.push_back({i / outputs, i % outputs, taps.back().samples});
    }
    return {inputs, outputs, paths, 48'000};
}

inline Response random_response(int inputs, int outputs, Frames frames, unsigned seed = 1) {
    return random_matrix(inputs, outputs, seed, [&](int, int) { return frames; });
}

/// Frames `first`, `first + step` and so on, of the direct convolution.
inline Audio<double> direct(const Response& response, const Audio<float>& input, Frames first = 0,
                            Frames step = 1) {
    Audio<double> output{response.outputs(), (input.frames() - first + step - 1) / step};
    for (const ResponsePath& path : response.paths()) {
        const std::vector<float> x = input.channel(path.input).samples;
        for (Frames k = 0; k < output.frames(); ++k) {
            const Frames newest = first + k * step + response.latency_frames();
            const Frames end = std::min<Frames>(std::ssize(path.taps), newest + 1);
            double sum = 0;
            for (Frames j = std::max<Frames>(newest + 1 - input.frames(), 0); j < end; ++j) {
                sum += double{path.taps[j]} * x[newest - j];
            }
            output.at(k, path.output) += sum;
        }
    }
    return output;
}

}  // namespace sincline::test
