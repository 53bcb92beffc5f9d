// Polynomials for filters that are evaluated between their points.
#pragma once

#include <array>
#include <cmath>
#include <numbers>

namespace sincline::detail {

/// The powers of the polynomial that meets `function` at the Chebyshev nodes from -1/2 to 1/2.
template <int Terms, class Function>
std::array<double, Terms> fit(Function function) {
    std::array<double, Terms> nodes{}, terms{};
    for (int i = 0; i < Terms; ++i) {
        nodes[i] = std::cos(std::numbers::pi * (i + 0.5) / Terms) / 2;
        terms[i] = function(nodes[i]);
    }
    // Newton's divided differences, which are then multiplied out.
    for (int order = 1; order < Terms; ++order) {
        for (int i = Terms - 1; i >= order; --i) {
            terms[i] = (terms[i] - terms[i - 1]) / (nodes[i] - nodes[i - order]);
        }
    }
    for (int node = Terms - 2; node >= 0; --node) {
        for (int i = node; i < Terms - 1; ++i) terms[i] -= nodes[node] * terms[i + 1];
    }
    return terms;
}

}  // namespace sincline::detail
