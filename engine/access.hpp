// The way inside the public classes, for the library itself and its tests.
#pragma once

#include <sincline/engine.hpp>
#include <sincline/resampler.hpp>

#include <memory>
#include <vector>

#include "engine/backend/device.hpp"

namespace sincline::detail {

struct Access {
    static const std::shared_ptr<const Plan>& plan(const Processor& processor) {
        return processor.plan_;
    }

    // These run on `device`, whatever the configuration's back end says.
    static Engine engine_on(std::shared_ptr<Device> device, const std::vector<Processor>& chain,
                            const EngineConfig& config);
    static Resampler resampler_on(std::shared_ptr<Device> device, const ResampleSpec& spec,
                                  const ResamplerConfig& config);
};

}  // namespace sincline::detail
