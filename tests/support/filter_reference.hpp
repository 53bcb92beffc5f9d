// A filter, slowly and in double: a state-variable filter, solved afresh for each frame.
#pragma once

#include <sincline/effect_specs.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace sincline::test {

/// `hz`, `q` and `db` have a value for each frame, and one that ends early keeps its last. In an
/// engine, the logarithm of `hz` glides in a straight line, and so do `q` and `db` themselves.
/// It starts as if the first frame had been heard for ever, so begin with a zero for silence.
inline std::vector<double> filter_reference(FilterKind kind, double rate,
                                            const std::vector<double>& input,
                                            const std::vector<double>& hz,
                                            const std::vector<double>& q,
                                            const std::vector<double>& db) {
    using enum FilterKind;
    std::vector<double> output;
    double band_state = 0, low_state = input.empty() ? 0 : input.front();
    for (const double x : input) {
        const auto now = [&](const std::vector<double>& values) {
            return values[std::min(output.size(), values.size() - 1)];
        };
        const double a = std::pow(10, now(db) / 40), k = 1 / (now(q) * (kind == peak ? a : 1));
        double g = std::tan(std::numbers::pi * now(hz) / rate);
        if (kind == lowshelf) g /= std::sqrt(a);
        if (kind == highshelf) g *= std::sqrt(a);
        const auto integrate = [g](double& state, double value) {
            const double result = state + g * value;
            state = result + g * value;
            return result;
        };
        if (kind == lowpass1 || kind == highpass1) {
            const double high = (x - low_state) / (1 + g), low = integrate(low_state, high);
            output.push_back(kind == lowpass1 ? low : high);
            continue;
        }
        const double high = (x - (g + k) * band_state - low_state) / (1 + g * (g + k));
        const double band = integrate(band_state, high), low = integrate(low_state, band);
        const double of_kind[] = {low,
                                  high,
                                  k * band,
                                  low + high,
                                  low + a * a * k * band + high,
                                  a * a * low + a * k * band + high,
                                  low + a * k * band + a * a * high};
        output.push_back(of_kind[static_cast<int>(kind)]);
    }
    return output;
}

/// With steady values.
inline std::vector<double> filter_reference(const FilterSpec& spec, double rate,
                                            const std::vector<double>& input) {
    return filter_reference(spec.kind, rate, input, {spec.hz}, {spec.q}, {spec.db});
}

}  // namespace sincline::test
