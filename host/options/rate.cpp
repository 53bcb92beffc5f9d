#include "host/options/rate.hpp"

#include "host/io/letter_case.hpp"

#include <sincline/error.hpp>
#include <sincline/resample_spec.hpp>

#include <algorithm>
#include <optional>
#include <string>

namespace sincline::host {
namespace {

/// The power of ten that a unit stands for.
std::optional<std::size_t> unit_digits(std::string_view text) {
    const std::string unit = lower_case(text.substr(text.starts_with(' ') ? 1 : 0));
    if (unit.empty() || unit == "hz") return 0;
    if (unit == "k" || unit == "khz") return 3;
    if (unit == "m" || unit == "mhz") return 6;
    return std::nullopt;
}

std::string take_digits(std::string_view& text) {
    const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
    text.remove_prefix(digits.size());
    return std::string{digits};
}

}  // namespace

std::int64_t parse_rate(std::string_view text) {
    const std::string quoted = '\'' + std::string{text} + '\'';
    const std::string whole = take_digits(text);
    std::string fraction;
    if (text.starts_with('.')) {
        text.remove_prefix(1);
        fraction = take_digits(text);
    }
    const std::optional<std::size_t> places = unit_digits(text);
    if ((whole.empty() && fraction.empty()) || !places) {
        throw ConfigError{quoted + " is not a rate; write it like 48000, 48k or 44.1kHz"};
    }
    if (fraction.find_first_not_of('0', *places) != std::string::npos) {
        throw ConfigError{quoted + " is not a whole number of Hz" +
                          (*places == 0 ? "; for kHz, add a k" : "")};
    }

    // The point moves by whole digits, so nothing is rounded.
    fraction.resize(*places, '0');
    std::int64_t rate = 0;
    for (const char digit : whole + fraction) {
        rate = std::min(rate * 10 + (digit - '0'), max_rate + 1);
    }
    if (rate < 1 || rate > max_rate) {
        throw ConfigError{quoted + " is not between 1 and " + std::to_string(max_rate) + " Hz"};
    }
    return rate;
}

}  // namespace sincline::host
