// `sincline chain --save`.
#pragma once

#include "host/audio_file/loaded_chain.hpp"

namespace sincline::host {

/// Writes the stored form. "-" is standard output. Throws FileError.
void save_chain(const LoadedChain& chain, const std::string& path, bool overwrite);

}  // namespace sincline::host
