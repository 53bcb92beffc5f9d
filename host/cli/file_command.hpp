// Runs a command that turns audio into audio, on a file, a pipe or a folder.
#pragma once

#include "host/cli/file_converter.hpp"

namespace sincline::host {

/// Returns the exit status. Throws Error.
[[nodiscard]] int run_on_files(const FileConverter& converter);

}  // namespace sincline::host
