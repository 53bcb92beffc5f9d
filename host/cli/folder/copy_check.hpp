// Whether a file that no record vouches for holds anything that a new output does not.
#pragma once

#include "host/io/descriptor.hpp"

namespace sincline::host {

/// Whether the file at `path` is `made`, or its start, or that with other dither. `cut_db` is by
/// how much `made` was turned down. Throws FileError.
[[nodiscard]] bool is_copy_of(const std::string& path, const Descriptor& made, double cut_db);

}  // namespace sincline::host
