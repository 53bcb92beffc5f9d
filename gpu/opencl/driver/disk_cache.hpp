// Keeps compiled programs and measurements from one run to the next. It is only ever a help:
// whatever is missing, damaged or cannot be written is simply made again.
#pragma once

#include <optional>
#include <string>

namespace sincline::detail::opencl {

// Both [control]. The key holds all that the contents depend on.
[[nodiscard]] std::optional<std::string> read_cached(const std::string& key);
void write_cached(const std::string& key, const std::string& contents);

}  // namespace sincline::detail::opencl
