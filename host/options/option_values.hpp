// Numbers and devices as people type them. Each call throws ConfigError that says what is allowed.
#pragma once

#include <sincline/backend.hpp>

#include <optional>
#include <string>
#include <vector>

namespace sincline::host {

/// A whole number from 1 to `most`. `unit` is plural.
[[nodiscard]] std::int64_t parse_count(const std::string& text, std::int64_t most,
                                       const std::string& unit);

/// A number from `least` to `most`, which may have a fraction. `unit` is plural, or empty.
[[nodiscard]] double parse_amount(const std::string& text, double least, double most,
                                  const std::string& unit);

/// In dB, such as "-3.5" or "+6".
[[nodiscard]] double parse_gain(const std::string& text);

/// "1.1" or "1/3", within max_ratio either way.
[[nodiscard]] double parse_scale(const std::string& text);

/// In bits a second, from "192", "192k" or "192000".
[[nodiscard]] std::int64_t parse_bitrate(const std::string& text);

/// "1" or "2,1", as channels counted from 0.
[[nodiscard]] std::vector<int> parse_channels(const std::string& text);

struct NamedDevice {
    std::optional<Backend> backend{};  ///< Nothing for a bare number.
    int index = 0;
};

/// "1", or as in PyTorch, "cuda:1", "cuda" or "cpu".
[[nodiscard]] NamedDevice parse_device(const std::string& text);

}  // namespace sincline::host
