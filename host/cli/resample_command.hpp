// `sincline resample`: converts a file, a pipe or a folder.
#pragma once

#include "host/cli/resample_options.hpp"

namespace sincline::host {

/// Returns the exit status. Throws Error.
[[nodiscard]] int run_resample(const ResampleOptions& options);

}  // namespace sincline::host
