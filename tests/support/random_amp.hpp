// Makes random amp models, each with the output that the format's formulas give it, in double.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <random>
#include <string>
#include <vector>

namespace sincline::test {

using Signals = std::vector<std::vector<double>>;  // [channel][frame]

struct RandomAmp {
    std::string json;
    Signals output;
};

/// Histories begin as zeros, so `input` should begin with enough silence to settle them.
class AmpMaker {
public:
    static constexpr int rate = 2000;  // an LSTM settles for half a second

    explicit AmpMaker(unsigned seed, int widest = 9) : random_{seed}, widest_{widest} {}

    RandomAmp wavenet(const Signals& input, bool may_nest = true) {
        std::string config = key("in_channels", size(input)) + key("head_scale", 9);
        Signals condition = input, x = input, sum;
        if (may_nest && widest_ <= 9 && pick(0, 2) == 0) {
            AmpMaker inner{static_cast<unsigned>(random_())};
            const auto nested = pick(0, 1) ? inner.wavenet(input, false) : inner.convnet(input);
            config += key("condition_dsp", nested.json);
            condition = nested.output;
        }
        std::string arrays;
        for (int left = pick(1, 2), width = pick(1, widest_); left > 0; --left) {
            const int head_size = left > 1 ? pick(1, widest_) : pick(1, 2);
            arrays += layer_array(x, sum, condition, width, head_size) + ",";
            width = head_size;
        }
        config += key("layers", list(arrays));
        std::vector<Stage> head;
        if (pick(0, 2) == 0) {
            const int inner = pick(1, 5), taps = pick(1, 3);
            const auto [json, f] = activation(0);
            head = {f, conv(size(sum), inner, taps), f, conv(inner, 2, 2)};
            config += key("head", object(key("channels", inner) + key("out_channels", 2) +
                                         key("kernel_sizes", list(text(taps) + ",2,")) +
                                         key("activation", json)));
        }
        const double scale = draw(1, 1)[0];
        sum = each(sum, [&](double v, int) { return scale * v; });
        for (const Stage& stage : head) sum = stage(sum);
        return {model("WaveNet", config), sum};
    }

    RandomAmp convnet(Signals x) {
        const int inputs = size(x), parts = divisor(inputs, 0), width = parts * pick(1, 7);
        const bool batchnorm = pick(0, 1);
        const auto [json, f] = activation(width);
        std::string dilations;
        for (int left = pick(1, 3); left > 0; --left) {
            const int dilation = pick(1, 70);
            dilations += text(dilation) + ",";
            x = conv(size(x), width, 2, dilation, parts, !batchnorm)(x);
            if (batchnorm) {
                const auto mean = draw(width, 0.2), variance = draw(width, 0.4, 1);
                const auto gain = draw(width, 0.5, 1), offset = draw(width, 0.2);
                const double epsilon = draw(1, 0.01, 0.1)[0];
                x = each(x, [&](double v, int c) {
                    return gain[c] * (v - mean[c]) / std::sqrt(variance[c] + epsilon) + offset[c];
                });
            }
            x = f(x);
        }
        const int outputs = pick(1, 4);
        x = conv(width, outputs)(x);
        return {model("ConvNet", key("in_channels", inputs) + key("out_channels", outputs) +
                                     key("channels", width) + key("groups", parts) +
                                     key("dilations", list(dilations)) + key("activation", json) +
                                     flag("batchnorm", batchnorm)),
                x};
    }

    RandomAmp lstm(const Signals& x) {
        const int cells = pick(1, 19);
        return lstm(x, pick(1, 2), cells);
    }

    RandomAmp lstm(Signals x, int layers, int n) {
        const int inputs = size(x);
        for (int layer = 0; layer < layers; ++layer) {
            const int columns = size(x) + n;
            const auto w = draw(4 * n * columns, 1.5 / std::sqrt(columns)), bias = draw(4 * n, 1);
            auto h = draw(n, 1), c = draw(n, 1);
            Signals out(n);
            for (std::size_t t = 0; t < x[0].size(); ++t) {
                auto z = bias;
                for (int g = 0; g < 4 * n; ++g) {
                    for (int i = 0; i < columns; ++i) {
                        z[g] += w[g * columns + i] * (i < size(x) ? x[i][t] : h[i - size(x)]);
                    }
                }
                for (int i = 0; i < n; ++i) {
                    c[i] = sigmoid(z[n + i]) * c[i] + sigmoid(z[i]) * std::tanh(z[2 * n + i]);
                    out[i].push_back(h[i] = sigmoid(z[3 * n + i]) * std::tanh(c[i]));
                }
            }
            x = out;
        }
        x = conv(n, 2)(x);
        return {model("LSTM", key("in_channels", inputs) + key("input_size", inputs) +
                                  key("out_channels", 2) + key("hidden_size", n) +
                                  key("num_layers", layers)),
                x};
    }

    RandomAmp linear(const Signals& x) {
        const int taps = pick(1, 300), outputs = pick(1, 3);
        const auto w = draw(taps, 0.1);
        const bool has_bias = pick(0, 1);
        const double bias = has_bias ? draw(1, 0.1)[0] : 0;
        Signals y(outputs, std::vector<double>(x[0].size()));
        for (int c = 0; c < std::min(outputs, size(x)); ++c) {
            for (int t = 0; t < size(x[c]); ++t) {
                y[c][t] = bias;
                for (int j = 0; j < taps && j <= t; ++j) y[c][t] += w[j] * x[c][t - j];
            }
        }
        return {model("Linear", key("in_channels", size(x)) + key("out_channels", outputs) +
                                    key("receptive_field", taps) + flag("bias", has_bias)),
                y};
    }

private:
    using Stage = std::function<Signals(const Signals&)>;
    using Text = std::string;

    template <class T>
    static int size(const std::vector<T>& items) {
        return static_cast<int>(items.size());
    }
    static Text text(int value) { return std::to_string(value); }
    static Text key(const Text& name, const Text& json) { return '"' + name + "\":" + json + ","; }
    static Text key(const Text& name, int value) { return key(name, text(value)); }
    static Text flag(const Text& name, bool value) { return key(name, value ? "true" : "false"); }
    static Text list(const Text& items) { return '[' + items.substr(0, items.size() - 1) + ']'; }
    static Text object(const Text& keys) { return '{' + keys.substr(0, keys.size() - 1) + '}'; }
    static double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

    Text model(const Text& name, const Text& config) const {
        return object(key("version", R"("0.7.0")") + key("architecture", '"' + name + '"') +
                      key("config", object(config)) + key("weights", list(weights_)) +
                      key("sample_rate", rate));
    }

    int pick(int least, int most) {
        return least + static_cast<int>(random_() % (most - least + 1));
    }

    int divisor(int a, int b) {
        const int parts = pick(1, 3);
        return a % parts == 0 && b % parts == 0 ? parts : 1;
    }

    std::vector<double> draw(int count, double spread, double middle = 0) {
        std::vector<double> values(count);
        for (double& value : values) {
            const Text digits = std::to_string(middle + spread * pick(-1000, 1000) / 1000);
            weights_ += digits + ",";
            value = std::stof(digits);
        }
        return values;
    }

    static Signals each(Signals x, const std::function<double(double, int)>& f) {
        for (int c = 0; c < size(x); ++c) {
            for (double& v : x[c]) v = f(v, c);
        }
        return x;
    }

    /// Pairs `a` with the channels of `b` from `first` on.
    static Signals zip(Signals a, const Signals& b, bool multiply, int first = 0) {
        for (int c = 0; c < size(a); ++c) {
            for (int t = 0; t < size(a[c]); ++t) {
                a[c][t] = multiply ? a[c][t] * b[first + c][t] : a[c][t] + b[first + c][t];
            }
        }
        return a;
    }
    static Signals plus(const Signals& a, const Signals& b) { return zip(a, b, false); }
    static Signals times(const Signals& a, const Signals& b) { return zip(a, b, true); }

    Stage conv(int in, int out, int taps = 1, int dilation = 1, int parts = 1, bool bias = true) {
        const int heard = in / parts;
        const auto w = draw(out * heard * taps, 1.5 / std::sqrt(heard * taps));
        const auto b = bias ? draw(out, 0.3) : std::vector<double>(out);
        return [=](const Signals& x) {
            Signals y;
            for (int o = 0; o < out; ++o) {
                y.emplace_back(x[0].size(), b[o]);
                for (int j = 0; j < heard * taps; ++j) {
                    const auto& source = x[o / (out / parts) * heard + j / taps];
                    const int delay = (taps - 1 - j % taps) * dilation;
                    for (int t = delay; t < size(source); ++t) {
                        y[o][t] += w[o * heard * taps + j] * source[t - delay];
                    }
                }
            }
            return y;
        };
    }

    /// With no `channels`, it has no slope for each.
    std::pair<Text, Stage> activation(int channels) {
        Text slopes;
        for (int c = 0; c < channels; ++c) slopes += std::to_string(c / 16.0) + ",";
        const std::pair<Text, double (*)(double, int)> all[] = {
            {R"("Tanh")", [](double x, int) { return std::tanh(x); }},
            {R"("Hardtanh")", [](double x, int) { return std::clamp(x, -1.0, 1.0); }},
            {R"("ReLU")", [](double x, int) { return std::max(x, 0.0); }},
            {R"("LeakyReLU")", [](double x, int) { return x > 0 ? x : 0.01 * x; }},
            {R"({"type":"Sigmoid"})", [](double x, int) { return sigmoid(x); }},
            {R"("SiLU")", [](double x, int) { return x * sigmoid(x); }},
            {R"("Hardswish")", [](double x, int) { return x * std::clamp(x + 3, 0.0, 6.0) / 6; }},
            {R"("Softsign")", [](double x, int) { return x / (1 + std::abs(x)); }},
            {R"({"type":"LeakyHardTanh","min_val":-0.25,"max_val":0.5,"max_slope":0.2})",
             [](double x, int) {
                 return x < -0.25 ? -0.25 + 0.01 * (x + 0.25) : std::min(x, 0.5 + 0.2 * (x - 0.5));
             }},
            {R"("Fasttanh")",
             [](double x, int) {
                 const double a = std::abs(x), p = 2.45550750702956, s = 2.44506634652299;
                 return x * (p + p * a + (0.893229853513558 + 0.821226666969744 * a) * a * a) /
                        (s + (s + a * a) * a * (1 + 0.814642734961073 * a));
             }},
            {R"({"type":"PReLU","negative_slope":0.25,"negative_slopes":[0.5]})",
             [](double x, int) { return x > 0 ? x : 0.25 * x; }},
            {R"({"type":"PReLU","negative_slopes":)" + list(slopes) + "}",
             [](double x, int c) { return x > 0 ? x : x * c / 16; }}};
        const auto& chosen = all[pick(0, channels > 0 ? 11 : 10)];
        return {chosen.first, [f = chosen.second](const Signals& x) { return each(x, f); }};
    }

    /// Adds its output to `sum`, which has `h` channels and then `head_size`.
    Text layer_array(Signals& x, Signals& sum, const Signals& condition, int h, int head_size) {
        const bool broad = widest_ > 9, plain = broad || pick(0, 2) == 0;
        const bool head_mix = !plain && pick(0, 1), layer_mix = plain || pick(0, 3);
        const int n = head_mix ? pick(1, 6) : h, c = layer_mix && !broad ? pick(1, 9) : n;
        const int heard = size(condition), conv_parts = divisor(c, n), layer_parts = divisor(c, n);
        const int mixin_parts = divisor(heard, n), head_parts = divisor(n, h);
        Text json =
            key("input_size", size(x)) + key("condition_size", heard) + key("channels", c) +
            key("bottleneck", n) + key("groups_input", conv_parts) +
            key("groups_input_mixin", mixin_parts) +
            key("layer1x1", object(flag("active", layer_mix) + key("groups", layer_parts))) +
            key("head1x1", object(flag("active", head_mix) + key("groups", head_parts) +
                                  key("out_channels", h)));
        const Text names[] = {"conv_pre",         "conv_post",      "input_mixin_pre",
                              "input_mixin_post", "activation_pre", "activation_post",
                              "layer1x1_post",    "head1x1_post"};
        const int least_widths[] = {c, n, heard, n, n, n, c, h};
        int halves[8] = {}, film_parts[8] = {};  // no halves: inactive; 2: with a shift
        for (int i = 0; i < 8; ++i) {
            const bool allowed = !plain && (i != 6 || layer_mix) && (i != 7 || head_mix);
            halves[i] = allowed ? std::max(0, pick(-1, 2)) : 0;
            film_parts[i] = divisor(heard, least_widths[i]);
            json += key(names[i] + "_film", halves[i] == 0 ? "false"
                                                           : object(flag("shift", halves[i] == 2) +
                                                                    key("groups", film_parts[i])));
        }

        x = conv(size(x), c, 1, 1, 1, false)(x);
        if (sum.empty()) sum.assign(h, std::vector<double>(x[0].size()));
        std::map<Text, Text> lists;
        for (int left = pick(1, 3); left > 0; --left) {
            const int taps = pick(1, 3), dilation = pick(0, 1) ? pick(1, 9) : pick(28, 70);
            const int mode = plain ? 0 : pick(0, 2), wide = mode == 0 ? n : 2 * n;
            const auto [f_json, f] = activation(n);
            const auto [g_json, g] = activation(n);
            lists["kernel_sizes"] += text(taps) + ",";
            lists["dilations"] += text(dilation) + ",";
            lists["activation"] += f_json + ",";
            lists["secondary_activation"] += mode == 0 ? "null," : g_json + ",";
            lists["gating_mode"] += std::vector{R"("none",)", R"("gated",)", R"("blended",)"}[mode];

            const Stage dilated = conv(c, wide, taps, dilation, conv_parts);
            const Stage mixin = conv(heard, wide, 1, 1, mixin_parts, false);
            const Stage to_layer = layer_mix ? conv(n, c, 1, 1, layer_parts) : Stage{};
            const Stage to_head = head_mix ? conv(n, h, 1, 1, head_parts) : Stage{};
            const int widths[] = {c, wide, heard, wide, wide, n, c, h};
            Signals m[8];
            for (int i = 0; i < 8; ++i) {
                if (halves[i])
                    m[i] = conv(heard, halves[i] * widths[i], 1, 1, film_parts[i])(condition);
            }
            const auto film = [&](int i, const Signals& v) {
                if (halves[i] == 0) return v;
                return halves[i] == 1 ? times(v, m[i]) : zip(times(v, m[i]), m[i], false, size(v));
            };
            const Signals z =
                film(4, plus(film(1, dilated(film(0, x))), film(3, mixin(film(2, condition)))));
            const Signals top(z.begin(), z.begin() + n);
            Signals a = f(top);
            if (mode != 0) {
                const Signals w = g(Signals(z.begin() + n, z.end()));
                a = times(a, w);
                if (mode == 2)
                    a = plus(a, times(top, each(w, [](double v, int) { return 1 - v; })));
            }
            a = film(5, a);
            sum = plus(sum, head_mix ? film(7, to_head(a)) : a);
            if (layer_mix) x = plus(x, film(6, to_layer(a)));
        }
        for (const auto& [name, items] : lists) json += key(name, list(items));

        const int taps = pick(1, 3), dilation = pick(1, 4);
        const bool bias = pick(0, 1);
        sum = conv(h, head_size, taps, dilation, 1, bias)(sum);
        return object(
            json + key("head", object(key("out_channels", head_size) + flag("bias", bias) +
                                      key("kernel_size", taps) + key("head_dilation", dilation))));
    }

    std::mt19937 random_;
    int widest_;
    Text weights_;
};

}  // namespace sincline::test
