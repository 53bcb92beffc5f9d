// Sample rates as people type them.
#pragma once

#include <cstdint>
#include <string_view>

namespace sincline::host {

/// "48000", "48k", "44.1kHz" or "2.8224 MHz", in any case, as an exact number of hertz.
/// Throws ConfigError if that is not a whole number from 1 to max_rate.
[[nodiscard]] std::int64_t parse_rate(std::string_view text);

}  // namespace sincline::host
