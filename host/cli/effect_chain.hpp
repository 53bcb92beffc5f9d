// What `sincline convolve` and `sincline amp` share: their options, and a response's place in the
// chain.
#pragma once

#include "host/cli/pump/file_pump.hpp"

#include <sincline/response.hpp>

namespace sincline::host {

struct EffectOptions : FileOptions {
    std::optional<std::string> response{};  ///< `read.raw` is for this too.
    bool normalize_response = false;
};

void set_output_channels(FileChain& chain, int channels);

/// Reads the options' response at `rate`, to follow what the chain has so far, and adds its
/// channels, tail and warnings. Throws FileError.
[[nodiscard]] Response add_response(FileChain& chain, const EffectOptions& options,
                                    std::int64_t rate, int outputs);

/// `model` is the path of the amp's, if there is one. `largest_input` is as in CleanReader.
/// Throws Error.
void run_effect(const EffectOptions& options, const std::optional<std::string>& model,
                double largest_input, const MakeChain& make_chain);

}  // namespace sincline::host
