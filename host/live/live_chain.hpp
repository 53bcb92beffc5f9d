// The one place that decides what happens to the audio between the two devices.
#pragma once

#include "host/live/device_stream.hpp"
#include "host/live/live_options.hpp"

#include <sincline/processor.hpp>

#include <vector>

namespace sincline::host {

/// As ClockBridge takes it.
struct LiveChain {
    ResampleSpec first{};
    std::vector<Processor> then{};
    int inputs = 1;  ///< Those of the device with fewer channels.
    int outputs = 1;
    int controlled = -1;  ///< The one of `then` that LiveControls reach, if any.

    [[nodiscard]] std::vector<ParameterChange> changes_for(const LiveControls& controls) const;
};

/// Throws Error.
[[nodiscard]] LiveChain make_live_chain(const LiveOptions& options, const LoadedChain& steps,
                                        const StreamSetup& in, const StreamSetup& out);

}  // namespace sincline::host
