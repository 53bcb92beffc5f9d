#include "engine/processors/amp/wavenet.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "engine/processors/amp/model.hpp"

namespace sincline::detail::amp {
namespace {

enum class Gating : std::uint8_t { none, gated, blended };

Gating gating_of(const Field& mode) {
    if (mode.text() == "none") return Gating::none;
    if (mode.text() == "gated") return Gating::gated;
    if (mode.text() == "blended") return Gating::blended;
    mode.refuse("is an unknown gating mode: " + mode.shown());
}

void require_chained(const Field& field, int channels, const char* source) {
    if (field.count(limits::width) == channels) return;
    field.refuse("is " + field.shown() + ", which does not chain with the " +
                 std::to_string(channels) + " channels of " + source);
}

/// The channels that an array keeps at this size.
int slimmed(const Field& slimmable, int channels, double size, std::vector<double>& steps) {
    if (const Field method = slimmable["method"]; method.text() != "slice_channels_uniform") {
        method.refuse("is an unknown slimming method: " + method.shown());
    }
    const Field options = slimmable["kwargs"];
    std::vector<int> allowed;
    if (const Field list = options ? options["allowed_channels"] : options) {
        for (const Field& item : list.items()) allowed.push_back(item.count(limits::width));
        if (std::ranges::adjacent_find(allowed, std::greater_equal{}) != allowed.end() ||
            allowed.back() != channels) {
            list.refuse("must rise, and end with the array's channels");
        }
    } else {
        for (int c = 1; c <= channels; ++c) allowed.push_back(c);
    }
    const auto count = static_cast<int>(allowed.size());
    for (int i = 1; i < count; ++i) {
        // The quotient may round to a size that still selects the entry before.
        const double step = static_cast<double>(i) / count;
        steps.push_back(step * count < i ? std::nextafter(step, 1.0) : step);
    }
    return allowed[std::min(static_cast<int>(size * count), count - 1)];
}

/// What the layers of an array have in common.
struct LayerArray {
    LayerArray(const Field& array, double size, std::vector<double>& steps)
        : field{array},
          channels{array["channels"].count(limits::width)},
          bottleneck{array["bottleneck"].count_or(channels.full, limits::width)} {
        if (const Field slimmable = array["slimmable"]) {
            channels.kept = slimmed(slimmable, channels.full, size, steps);
            bottleneck.kept = std::max(1, bottleneck.full * channels.kept / channels.full);
        }
        if (const Field mix = array["layer1x1"]) {
            has_layer_mix = mix["active"].flag_or(true);
            layer_groups = mix["groups"];
        }
        if (!has_layer_mix && bottleneck.full != channels.full) {
            array["bottleneck"].refuse("must equal the channels where layer1x1 is inactive");
        }
        sum = bottleneck;
        if (const Field mix = array["head1x1"]; mix && mix["active"].flag_or(false)) {
            has_head_mix = true;
            sum = mix["out_channels"].count(limits::width);
            head_groups = mix["groups"];
        }
    }

    Field field;
    Width channels, bottleneck, sum{0};
    bool has_layer_mix = true, has_head_mix = false;
    Field layer_groups{nullptr}, head_groups{nullptr};
};

struct LayerShape {
    int taps, dilation;
    Gating gating;
    Shaper activation, gate;
    bool feeds_another;
};

class WaveNet {
public:
    WaveNet(Builder& builder, Weights& weights, Slice input, Slice condition, bool slimmable)
        : builder_{builder},
          weights_{weights},
          x_{input},
          condition_{condition},
          slimmable_{slimmable} {}

    void add_array(const LayerArray& array, Width in, const LayerArray* next) {
        const Field& field = array.field;
        require_chained(field["input_size"], in.full, "its input");
        require_chained(field["condition_size"], condition_.channels, "the condition");
        x_ = builder_.conv(weights_.conv(in, array.channels, 1, false), x_);

        const auto dilations = field["dilations"].items();
        const std::size_t layers = dilations.size();
        const Field one = field["kernel_size"], each = field["kernel_sizes"];
        if (one && each) each.refuse("cannot stand beside kernel_size");
        if (one.is_list()) one.refuse("must be a whole number, not a list");
        if (each && !each.is_list()) each.refuse("must be a list, not " + each.shown());
        const auto taps = (each ? each : one).per_layer(layers);
        const auto activations = field["activation"].per_layer(layers);
        const Field mode = field["gating_mode"];
        const auto modes = mode.per_layer(layers);
        const auto gates = (mode ? field["secondary_activation"] : mode).per_layer(layers);
        const Gating older = !mode && field["gated"].flag_or(false) ? Gating::gated : Gating::none;
        for (std::size_t i = 0; i < layers; ++i) {
            const Gating gating = mode ? gating_of(modes[i]) : older;
            const bool own_gate = gating != Gating::none && gates[i];
            add_layer(array,
                      {taps[i].count(limits::receptive_field),
                       dilations[i].count(limits::receptive_field), gating,
                       Shaper{activations[i], array.bottleneck},
                       own_gate ? Shaper{gates[i], array.bottleneck} : Shaper{Curve::sigmoid},
                       next != nullptr || i + 1 < layers});
        }
        add_array_head(array, next);
    }

    /// The scale comes before the top-level head, although its weight comes after.
    Slice finish(const Field& head) {
        std::vector<std::pair<Shaper, Matrix>> stages;
        if (head) {
            if (slimmable_) head.refuse("is not allowed in a slimmable WaveNet");
            int in = sum_.channels;
            if (head["in_channels"]) require_chained(head["in_channels"], in, "the last array");
            const auto sizes = head["kernel_sizes"].items();
            const int inner = head["channels"].count(limits::width);
            const int last = head["out_channels"].count(limits::width);
            for (const Field& taps : sizes) {
                const int out = &taps == &sizes.back() ? last : inner;
                stages.emplace_back(
                    Shaper{head["activation"], in},
                    weights_.conv(in, out, taps.count(limits::receptive_field), true));
                in = out;
            }
        }
        Slice y = builder_.filter(sum_, sum_.channels, 1, weights_.take(1), 0);
        for (const auto& [shaper, matrix] : stages) {
            y = builder_.conv(matrix, builder_.activate(shaper, y));
        }
        return y;
    }

private:
    using Film = std::optional<Matrix>;

    Matrix read(Width in, Width out, int taps, bool bias, const Field& groups) {
        if (slimmable_ && groups.count_or(1, 2 * limits::width) != 1) {
            groups.refuse("must be 1 in a slimmable WaveNet");
        }
        return weights_.conv(in, out, taps, bias, groups);
    }

    Film read_film(const Field& film, Width width, bool allowed = true) {
        if (!film || (film.is_flag() && !film.flag()) || !film["active"].flag_or(true)) return {};
        if (!allowed) film.refuse("is active, but its 1x1 is not");
        const int parts = film["shift"].flag_or(true) ? 2 : 1;
        return read(condition_.channels, width.times(parts), 1, true, film["groups"]);
    }

    Slice apply(const Film& film, Slice v) {
        if (!film) return v;
        const Slice m = builder_.conv(*film, condition_);
        const int n = v.channels;
        return builder_.combine(OpKind::scale, v, m.part(0, n),
                                m.channels > n ? m.part(n, n) : Slice{});
    }

    Slice plus(Slice a, Slice b) {
        builder_.activate({}, b, &a);
        return a;
    }

    Slice gate(const LayerShape& shape, Slice z) {
        if (shape.gating == Gating::none) return builder_.activate(shape.activation, z);
        const int n = z.channels / 2;
        const Slice f = builder_.activate(shape.activation, z.part(0, n));
        const Slice g = builder_.activate(shape.gate, z.part(n, n));
        return shape.gating == Gating::gated ? builder_.combine(OpKind::scale, f, g)
                                             : builder_.combine(OpKind::blend, f, g, z.part(0, n));
    }

    void add_layer(const LayerArray& array, const LayerShape& shape) {
        const Field& field = array.field;
        const Width c = array.channels, n = array.bottleneck, heard = condition_.channels;
        const Width wide = n.times(shape.gating == Gating::none ? 1 : 2);
        const Matrix conv = read(c, wide, shape.taps, true, field["groups_input"]);
        const Matrix mixin = read(heard, wide, 1, false, field["groups_input_mixin"]);
        Matrix layer_mix, head_mix;
        if (array.has_layer_mix) layer_mix = read(n, c, 1, true, array.layer_groups);
        if (array.has_head_mix) head_mix = read(n, array.sum, 1, true, array.head_groups);
        const Film conv_pre = read_film(field["conv_pre_film"], c);
        const Film conv_post = read_film(field["conv_post_film"], wide);
        const Film mixin_pre = read_film(field["input_mixin_pre_film"], heard);
        const Film mixin_post = read_film(field["input_mixin_post_film"], wide);
        const Film activation_pre = read_film(field["activation_pre_film"], wide);
        const Film activation_post = read_film(field["activation_post_film"], n);
        const Film layer_post = read_film(field["layer1x1_post_film"], c, array.has_layer_mix);
        const Film head_post = read_film(field["head1x1_post_film"], array.sum, array.has_head_mix);

        const int first_op = builder_.ops();
        const Slice in = apply(conv_pre, x_), side = apply(mixin_pre, condition_);
        Slice z;
        if (conv_post || mixin_post) {
            z = apply(conv_post, builder_.conv(conv, in, shape.dilation));
            z = plus(z, apply(mixin_post, builder_.conv(mixin, side)));
        } else {
            z = builder_.conv_with_side(conv, in, shape.dilation, mixin, side);
        }
        z = apply(activation_pre, z);

        Slice a;
        if (shape.gating == Gating::none && !activation_post && !array.has_head_mix) {
            a = builder_.activate(shape.activation, z, &sum_);
        } else {
            a = apply(activation_post, gate(shape, z));
            sum_ =
                plus(sum_, array.has_head_mix ? apply(head_post, builder_.conv(head_mix, a)) : a);
        }
        const bool plain = builder_.ops() == first_op + 2;

        if (array.has_layer_mix && shape.feeds_another) {
            x_ = layer_post ? plus(x_, apply(layer_post, builder_.conv(layer_mix, a)))
                            : builder_.conv(layer_mix, a, 1, x_);
        }
        builder_.mark_layer(first_op, plain);
    }

    void add_array_head(const LayerArray& array, const LayerArray* next) {
        const Field head = array.field["head"];
        const Field size = head ? head["out_channels"] : array.field["head_size"];
        if (next) require_chained(size, next->sum.full, "the next array's sum");
        const Width out = next ? next->sum : Width{size.count(limits::width)};
        const bool bias = (head ? head["bias"] : array.field["head_bias"]).flag();
        const int taps = head ? head["kernel_size"].count(limits::receptive_field) : 1;
        const int dilation = head ? head["head_dilation"].count_or(1, limits::receptive_field) : 1;
        if (slimmable_ && taps > 1) head["kernel_size"].refuse("must be 1 in a slimmable WaveNet");
        sum_ = builder_.conv(weights_.conv(array.sum, out, taps, bias), sum_, dilation);
    }

    Builder& builder_;
    Weights& weights_;
    Slice x_, condition_, sum_;
    bool slimmable_;
};

}  // namespace

Slice lower_wavenet(Builder& builder, const Field& config, Weights& weights, Slice input,
                    Slice condition, double size, std::vector<double>& size_steps) {
    // The last weight overrides it, but the format still requires it.
    static_cast<void>(config["head_scale"].number());
    std::vector<LayerArray> arrays;
    bool slimmable = false;
    for (const Field& array : config["layers"].items()) {
        arrays.emplace_back(array, size, size_steps);
        slimmable = slimmable || array["slimmable"];
    }
    WaveNet net{builder, weights, input, condition, slimmable};
    for (std::size_t i = 0; i < arrays.size(); ++i) {
        net.add_array(arrays[i], i == 0 ? Width{input.channels} : arrays[i - 1].channels,
                      i + 1 < arrays.size() ? &arrays[i + 1] : nullptr);
    }
    return net.finish(config["head"]);
}

}  // namespace sincline::detail::amp
