// A command on a folder: converts its whole tree on all cores, and can be resumed.
#pragma once

#include "host/cli/file_converter.hpp"

namespace sincline::host {

/// Reports what it did, and returns whether nothing failed. Throws Error if it cannot begin.
[[nodiscard]] bool mirror_folder(const FileConverter& converter);

}  // namespace sincline::host
