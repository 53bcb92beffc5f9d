// What the architectures are lowered with: a reader of weights, and a writer of operations.
//
// A file is lowered twice. The rehearsal covers all of it at full size, and only checks and counts,
// so no memory is spent on a config until its weights and the limits have agreed with it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/processors/amp/field.hpp"
#include "engine/processors/amp/program.hpp"

namespace sincline::detail::amp {

/// Channels in the file, and the leading ones that the size control keeps.
struct Width {
    Width(int all) : full{all}, kept{all} {}
    Width(int all, int leading) : full{all}, kept{leading} {}
    [[nodiscard]] Width times(int factor) const { return {full * factor, kept * factor}; }

    int full, kept;
};

/// A convolution's weights. A rehearsal has the shape alone.
struct Matrix {
    int inputs = 0, outputs = 0, taps = 1;
    std::vector<float> rows{};  ///< As OpKind::conv has them, beginning with the bias.

    [[nodiscard]] std::int64_t size() const { return (std::int64_t{taps} * inputs + 1) * outputs; }
    [[nodiscard]] float& at(int tap, int input, int output) {
        return rows[(1 + tap * inputs + input) * outputs + output];
    }
};

/// One model's weights, in the file's order.
class Weights {
public:
    Weights(const Field& field, bool rehearsal)
        : field_{field}, values_{field.numbers()}, rehearsal_{rehearsal} {}

    /// Empty in a rehearsal.
    [[nodiscard]] std::span<const float> take(std::int64_t count);

    /// `groups` may be missing, and must divide both widths.
    [[nodiscard]] Matrix conv(Width in, Width out, int taps, bool bias,
                              const Field& groups = Field{nullptr});

    [[nodiscard]] std::int64_t size() const noexcept { return std::ssize(values_); }

    /// Refuses unless exactly all were taken.
    void finish() const;

private:
    Field field_;
    std::vector<float> values_;
    std::int64_t taken_ = 0;
    bool rehearsal_;
};

/// An activation, with the slope of each channel if it is leaky.
struct Shaper {
    Shaper() = default;
    explicit Shaper(Curve curve) : activation{curve} {}
    Shaper(const Field& field, Width width);

    Activation activation;
    std::vector<float> slopes;
};

/// Each call adds an operation and returns its result. It refuses what would pass a limit.
class Builder {
public:
    explicit Builder(bool rehearsal) : rehearsal_{rehearsal} {}

    [[nodiscard]] bool rehearsal() const noexcept { return rehearsal_; }
    [[nodiscard]] int ops() const noexcept { return static_cast<int>(program_.ops.size()); }

    /// What a model hears: `given`, or else the program's input. `field` is its width.
    Slice input(const Field& field, Slice given);

    Slice conv(const Matrix& matrix, Slice in, int dilation = 1, Slice add = {});
    Slice conv_with_side(const Matrix& matrix, Slice in, int dilation, const Matrix& mix,
                         Slice side);
    /// Each channel alone, through the same taps. Outputs beyond the inputs are zero.
    Slice filter(Slice in, int outputs, int taps, std::span<const float> newest_first, float bias);
    /// Adds the result to `sum`, if one is given. An absent sum is begun.
    Slice activate(const Shaper& shaper, Slice in, Slice* sum = nullptr);
    Slice combine(OpKind kind, Slice in, Slice side, Slice add = {});
    /// `weights` are in the file's order.
    Slice lstm(Slice in, int hidden, std::span<const float> weights, double sample_rate);

    void mark_layer(int first_op, bool plain);
    [[nodiscard]] Program finish(Slice output) &&;

private:
    Slice signal(int channels, int reach);
    Slice emit(Op op, int outputs, std::int64_t weight_count, std::span<const float> weights);
    void spend_state(std::int64_t samples);

    Program program_;
    std::vector<int> reach_;  // for each signal, how far back into the input it depends
    std::int64_t weights_ = 0, state_ = 0;
    bool rehearsal_;
};

}  // namespace sincline::detail::amp
