// The one place that decides what happens to the audio between the two devices.
#pragma once

#include "host/live/live_options.hpp"

#include <sincline/processor.hpp>

#include <vector>

namespace sincline::host {

/// As ClockBridge takes it.
struct LiveChain {
    ResampleSpec first{};
    std::vector<Processor> then{};
};

/// Throws ConfigError.
[[nodiscard]] LiveChain make_live_chain(const LiveOptions& options, std::int64_t in_rate,
                                        std::int64_t out_rate);

}  // namespace sincline::host
