// Any conversion as the two whole rates that a stream needs.
#pragma once

#include "host/cli/resample_options.hpp"

namespace sincline::host {

/// Rates in exactly the ratio asked for, or nothing if they would pass max_rate.
[[nodiscard]] std::optional<ResampleSpec> stream_spec(const ResampleOptions& options,
                                                      const AudioInfo& input);

}  // namespace sincline::host
