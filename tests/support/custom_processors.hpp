// Users' processors at 48 kHz, with CUDA kernels where the tests are built with CUDA.
#pragma once

#include <sincline/processor.hpp>

#include "host/examples/ducker/ducker.hpp"

namespace sincline::test {

/// Each output is the sum of these times the input from `lookahead` frames ahead, going back.
[[nodiscard]] Processor make_fir(const std::vector<float>& taps, Frames lookahead);

/// It forgets nothing: an integer phase starts at 2^30 and gains its parameter at each frame. An
/// instance gives its input times that sawtooth, and the sawtooth alone.
[[nodiscard]] Processor make_oscillator(Frames tail_frames = 0);

}  // namespace sincline::test
