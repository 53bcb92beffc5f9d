// Letter case for ASCII alone, so that the locale of a plugin's host changes nothing.
#pragma once

#include <string>
#include <string_view>

namespace sincline::host {

[[nodiscard]] inline std::string lower_case(std::string_view text) {
    std::string lower{text};
    for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    return lower;
}

}  // namespace sincline::host
