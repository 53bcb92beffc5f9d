#include "host/options/option_values.hpp"

#include <sincline/error.hpp>
#include <sincline/resample_spec.hpp>

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <sstream>

namespace sincline::host {
namespace {

/// Not by std::from_chars(), which reads no fractions before macOS 26.
template <class Number>
std::optional<Number> number(const std::string& text) {
    std::istringstream digits{text};
    Number value{};
    if (text.starts_with('+') || !(digits >> std::noskipws >> value) || !digits.eof())
        return std::nullopt;
    return value;
}

}  // namespace

std::int64_t parse_count(const std::string& text, std::int64_t most, const std::string& unit) {
    const std::int64_t count = number<std::int64_t>(text).value_or(0);
    if (count >= 1 && count <= most) return count;
    throw ConfigError{"'" + text + "' is not a number of " + unit + " from 1 to " +
                      std::to_string(most)};
}

double parse_amount(const std::string& text, double least, double most, const std::string& unit) {
    const std::optional<double> amount = number<double>(text);
    if (amount && *amount >= least && *amount <= most) return *amount;
    std::ostringstream range;
    range << std::setprecision(12) << " from " << least << " to " << most;
    throw ConfigError{"'" + text + "' is not a number" + (unit.empty() ? "" : " of " + unit) +
                      range.str()};
}

double parse_gain(const std::string& text) {
    const bool has_plus = text.starts_with('+') && !text.starts_with("+-");
    return parse_amount(text.substr(has_plus ? 1 : 0), -1000, 120, "dB");
}

double parse_scale(const std::string& text) {
    const std::size_t slash = text.find('/');
    const double above = number<double>(text.substr(0, slash)).value_or(0);
    const double below =
        slash == std::string::npos ? 1 : number<double>(text.substr(slash + 1)).value_or(0);
    const double scale = below > 0 ? above / below : 0;
    if (scale >= 1.0 / max_ratio && scale <= max_ratio) return scale;
    const std::string limit = std::to_string(max_ratio);
    throw ConfigError{"'" + text + "' is not a factor from 1/" + limit + " to " + limit +
                      "; write it like 1.1 or 1/3"};
}

std::int64_t parse_bitrate(const std::string& text) {
    const bool has_unit = text.ends_with('k') || text.ends_with('K');
    const double number =
        parse_amount(text.substr(0, text.size() - (has_unit ? 1 : 0)), 1, 1e7, "kb/s");
    // No codec takes less than 6,000 bits a second, and hardly any as many kilobits.
    return std::llround(has_unit || number < 6000 ? 1000 * number : number);
}

std::vector<int> parse_channels(const std::string& text) {
    std::vector<int> channels;
    for (std::size_t start = 0; start <= text.size();) {
        const std::size_t end = std::min(text.find(',', start), text.size());
        channels.push_back(static_cast<int>(parse_count(text.substr(start, end - start),
                                                        max_channels, "channels")) -
                           1);
        start = end + 1;
    }
    if (std::ssize(channels) > max_channels)
        throw ConfigError{"it lists over " + std::to_string(max_channels) + " channels"};
    return channels;
}

NamedDevice parse_device(const std::string& text) {
    NamedDevice device;
    std::string index = text;
    for (const Backend backend :
         {Backend::automatic, Backend::cpu, Backend::cuda, Backend::opencl}) {
        const std::string prefix = name(backend) + std::string{":"};
        if (text == name(backend)) return {backend, 0};
        if (!text.starts_with(prefix)) continue;
        device.backend = backend;
        index = text.substr(prefix.size());
    }
    device.index = number<int>(index).value_or(-1);
    if (device.index == 0 || (device.index > 0 && device.backend != Backend::cpu)) return device;
    throw ConfigError{"'" + text +
                      "' is not a device; write it like 1, cuda:1, opencl:1, cuda or cpu"};
}

}  // namespace sincline::host
