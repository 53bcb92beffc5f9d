#include "engine/processors/amp/builder.hpp"

#include <algorithm>

#include "engine/processors/amp/model.hpp"

namespace sincline::detail::amp {

std::span<const float> Weights::take(std::int64_t count) {
    const std::int64_t first = std::exchange(taken_, taken_ + count);
    if (rehearsal_) return {};
    return std::span{values_}.subspan(first, count);
}

Matrix Weights::conv(Width in, Width out, int taps, bool bias, const Field& groups) {
    const int parts = groups.count_or(1, 2 * limits::width);
    if (in.full % parts != 0 || out.full % parts != 0) {
        groups.refuse("is " + groups.shown() + ", which does not divide " +
                      std::to_string(in.full) + " inputs and " + std::to_string(out.full) +
                      " outputs");
    }
    const int heard = in.full / parts;
    const auto values = take(std::int64_t{out.full} * heard * taps);
    const auto biases = take(bias ? out.full : 0);
    Matrix matrix{in.kept, out.kept, taps};
    if (rehearsal_) return matrix;

    matrix.rows.resize(matrix.size());
    for (int o = 0; o < out.kept; ++o) {
        if (bias) matrix.rows[o] = biases[o];
        const int first = o / (out.full / parts) * heard;
        for (int i = 0; i < std::min(heard, in.kept - first); ++i) {
            for (int k = 0; k < taps; ++k) {
                matrix.at(k, first + i, o) = values[(o * heard + i) * taps + k];
            }
        }
    }
    return matrix;
}

void Weights::finish() const {
    if (taken_ == std::ssize(values_)) return;
    field_.refuse(std::string{"are too "} + (taken_ > std::ssize(values_) ? "few" : "many") +
                  ": there are " + std::to_string(values_.size()) + ", and the config needs " +
                  std::to_string(taken_));
}

Shaper::Shaper(const Field& field, Width width) {
    const Field type = field.is_object() ? field["type"] : field;
    const std::string& name = type.text();
    const auto parameter = [&](const char* key) {
        return field.is_object() ? field[key] : Field{nullptr};
    };
    constexpr std::pair<std::string_view, Curve> fixed[] = {
        {"Tanh", Curve::tanh},           {"Hardtanh", Curve::leaky_clamp},
        {"Sigmoid", Curve::sigmoid},     {"SiLU", Curve::silu},
        {"Hardswish", Curve::hardswish}, {"Softsign", Curve::softsign},
        {"Fasttanh", Curve::rough_tanh}};
    for (const auto& [known, curve] : fixed) {
        if (name != known) continue;
        activation.curve = curve;
        return;
    }
    constexpr float usual_slope = 0.01F;
    if (name == "LeakyHardtanh" || name == "LeakyHardTanh") {
        activation = {Curve::leaky_clamp, parameter("min_val").number_or(-1),
                      parameter("max_val").number_or(1),
                      parameter("min_slope").number_or(usual_slope),
                      parameter("max_slope").number_or(usual_slope)};
        return;
    }
    if (name != "ReLU" && name != "LeakyReLU" && name != "PReLU") {
        type.refuse("is an unknown activation: " + type.shown());
    }
    activation.curve = Curve::leaky;
    const Field one = parameter("negative_slope"), each = parameter("negative_slopes");
    if (name == "PReLU" && !one && each) {
        slopes = each.numbers();
        if (slopes.size() != 1 && std::ssize(slopes) != width.full) {
            each.refuse("has " + std::to_string(slopes.size()) + " entries for " +
                        std::to_string(width.full) + " channels");
        }
    } else {
        slopes.assign(1, name == "ReLU" ? 0 : one.number_or(usual_slope));
    }
    slopes.resize(width.kept, float{slopes.front()});
}

Slice Builder::input(const Field& field, Slice given) {
    const int channels = field.count_or(1, limits::width);
    if (given) {
        if (given.channels == channels) return given;
        field.refuse("must be " + std::to_string(given.channels) +
                     ", to chain with the model before");
    }
    if (!program_.input) program_.input = signal(channels, 0);
    if (program_.input.channels != channels) {
        field.refuse("must be " + std::to_string(program_.input.channels) +
                     ", as in the other models of the file");
    }
    return program_.input;
}

Slice Builder::conv(const Matrix& matrix, Slice in, int dilation, Slice add) {
    return emit({.in = in, .add = add, .taps = matrix.taps, .dilation = dilation}, matrix.outputs,
                matrix.size(), matrix.rows);
}

Slice Builder::conv_with_side(const Matrix& matrix, Slice in, int dilation, const Matrix& mix,
                              Slice side) {
    const Slice out = emit({.in = in, .side = side, .taps = matrix.taps, .dilation = dilation},
                           matrix.outputs, matrix.size() + mix.size() - mix.outputs, matrix.rows);
    if (!rehearsal_) {
        program_.weights.insert(program_.weights.end(), mix.rows.begin() + mix.outputs,
                                mix.rows.end());
    }
    return out;
}

Slice Builder::filter(Slice in, int outputs, int taps, std::span<const float> newest_first,
                      float bias) {
    Matrix matrix{in.channels, outputs, taps};
    if (!rehearsal_) {
        matrix.rows.resize(matrix.size());
        for (int c = 0; c < std::min(in.channels, outputs); ++c) {
            matrix.rows[c] = bias;
            for (int k = 0; k < taps; ++k) matrix.at(k, c, c) = newest_first[taps - 1 - k];
        }
    }
    return conv(matrix, in);
}

Slice Builder::activate(const Shaper& shaper, Slice in, Slice* sum) {
    const Slice out = emit({.kind = OpKind::activate,
                            .in = in,
                            .add = sum ? *sum : Slice{},
                            .activation = shaper.activation},
                           in.channels, std::ssize(shaper.slopes), shaper.slopes);
    if (sum) *sum = program_.ops.back().sum = signal(in.channels, reach_[out.signal]);
    return out;
}

Slice Builder::combine(OpKind kind, Slice in, Slice side, Slice add) {
    return emit({.kind = kind, .in = in, .side = side, .add = add}, in.channels, 0, {});
}

Slice Builder::lstm(Slice in, int hidden, std::span<const float> weights, double sample_rate) {
    const int gates = 4 * hidden, columns = in.channels + hidden;
    std::vector<float> rows(weights.begin(), weights.end());
    for (int g = 0; g < gates && !rehearsal_; ++g) {
        rows[g] = weights[gates * columns + g];
        for (int c = 0; c < columns; ++c) rows[(1 + c) * gates + g] = weights[g * columns + c];
    }
    program_.warm_up_frames = std::max(static_cast<int>(sample_rate / 2), 1);
    return emit({.kind = OpKind::lstm, .in = in}, hidden, gates * (columns + 1) + 2 * hidden, rows);
}

void Builder::mark_layer(int first_op, bool plain) {
    program_.layers.push_back({first_op, ops() - first_op, plain});
}

Program Builder::finish(Slice output) && {
    program_.output = output;
    program_.receptive_field = reach_[output.signal] + 1;
    if (program_.warm_up_frames != 0) program_.warm_up_frames += reach_[output.signal];
    require_within(program_.warm_up_frames * program_.multiply_adds(), limits::settling_work,
                   "multiply-adds to settle it");
    return std::move(program_);
}

Slice Builder::signal(int channels, int reach) {
    // About what a back end keeps of each channel, besides its history.
    constexpr int working_frames = 256;
    spend_state(channels * working_frames);
    program_.signals.push_back({channels, 0});
    reach_.push_back(reach);
    return {static_cast<int>(reach_.size()) - 1, 0, channels};
}

Slice Builder::emit(Op op, int outputs, std::int64_t weight_count, std::span<const float> weights) {
    const std::int64_t history = std::int64_t{op.taps - 1} * op.dilation;
    std::int64_t reach = reach_[op.in.signal] + history;
    for (const Slice& other : {op.side, op.add}) {
        if (other) reach = std::max<std::int64_t>(reach, reach_[other.signal]);
    }
    require_within(reach + 1, limits::receptive_field, "frames of receptive field");
    require_within(ops() + 1, limits::operations, "operations");
    require_within(weights_ += weight_count, limits::dense_weights, "weights");

    if (Signal& source = program_.signals[op.in.signal]; history > source.history) {
        spend_state((history - source.history) * source.channels);
        source.history = static_cast<int>(history);
    }
    op.out = signal(outputs, static_cast<int>(reach));
    op.weights = static_cast<int>(program_.weights.size());
    if (!rehearsal_) {
        program_.weights.insert(program_.weights.end(), weights.begin(), weights.end());
    }
    program_.ops.push_back(op);
    return op.out;
}

void Builder::spend_state(std::int64_t samples) {
    require_within(state_ += samples, limits::state_samples, "samples of state");
}

}  // namespace sincline::detail::amp
