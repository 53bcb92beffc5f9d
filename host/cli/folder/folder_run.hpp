// `sincline resample` on a folder: converts its whole tree on all cores, and can be resumed.
#pragma once

#include "host/cli/resample_options.hpp"

namespace sincline::host {

/// Reports what it did, and returns whether nothing failed. Throws Error if it cannot begin.
[[nodiscard]] bool mirror_folder(const ResampleOptions& options);

}  // namespace sincline::host
