// The generator's arithmetic on the CPU. Each result's bits depend on its own row alone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "engine/fft/aligned.hpp"
#include "engine/generate/model.hpp"

namespace sincline::detail::generate {

/// Kernels work on whole panels of outputs, so a row needs room up to the next multiple of this.
inline constexpr int panel = 64;

[[nodiscard]] constexpr int padded(int count) noexcept {
    return (count + panel - 1) / panel * panel;
}

/// A Dense in the order in which it is read: [panel][input][output in the panel].
struct Matrix {
    Matrix() = default;
    /// One stream is bound by how fast weights arrive, so they are kept as halves if that loses
    /// nothing, and also if `round`.
    Matrix(const Dense& dense, bool round);

    int outputs = 0;
    int inputs = 0;
    Aligned<float> floats;
    Aligned<std::uint16_t> halves;
    std::vector<float> bias;
};

struct Rows {
    float* data = nullptr;
    std::ptrdiff_t stride = 0;

    [[nodiscard]] float* operator[](std::ptrdiff_t row) const noexcept {
        return data + row * stride;
    }
    [[nodiscard]] Rows from(std::ptrdiff_t column) const noexcept {
        return {data + column, stride};
    }
};

enum class Store : std::uint8_t { replace, add, relu };

/// The matrix times each of `count` rows.
void multiply(const Matrix& matrix, Rows in, Rows out, int count, Store store) noexcept;

// These read and write whole vectors, and so up to 15 values too many.

/// out = tanh(in[0, channels)) * sigmoid(in[channels, 2 * channels))
void gate(const float* in, float* out, int channels) noexcept;
void apply_tanh(float* values, int count) noexcept;

/// The least code at which the sum of the softmax passes `selector`. It spoils the logits.
[[nodiscard]] int choose(float* logits, int classes, float selector) noexcept;

/// out = from + (to - from) * share + bias, for exactly `count` values.
void blend(const float* from, const float* to, float share, const float* bias, float* out,
           int count) noexcept;

}  // namespace sincline::detail::generate
