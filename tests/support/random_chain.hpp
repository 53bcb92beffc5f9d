// Random chains with branches and automation, each with a slow reference in double precision.
#pragma once

#include <sincline/processor.hpp>

#include <string>
#include <vector>

#include "tests/support/audio.hpp"

namespace sincline::test {

struct RandomChain {
    static constexpr std::int64_t rate = 48'000;

    std::string text;  ///< For a failure's message.
    std::vector<Processor> processors;
    std::vector<ParameterChange> changes;
    Audio<float> input;
    /// As long as the input: with the initial values, and with the changes.
    Audio<double> steady, automated;
};

/// One that is `portable` keeps to what OpenCL runs. It lives until the tests end.
[[nodiscard]] const RandomChain& random_chain(unsigned seed, bool portable);

}  // namespace sincline::test
