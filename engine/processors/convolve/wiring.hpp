// The rules by which a response's channels join inputs to outputs.
#pragma once

#include <cstddef>
#include <vector>

namespace sincline::detail {

/// A path whose taps are one of a response's distinct rows.
struct Wire {
    int input = 0;
    int output = 0;
    std::size_t row = 0;
};

/// [control] As in Response::of_channels(), in order of output and then of input.
/// Throws a ConfigError that explains the rules.
[[nodiscard]] std::vector<Wire> wires_for(int channels, int inputs, int outputs);

}  // namespace sincline::detail
