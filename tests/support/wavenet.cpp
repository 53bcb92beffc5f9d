#include "tests/support/wavenet.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <random>

namespace sincline::test {
namespace {

using Values = std::vector<double>;

/// Matrix `index` of a stack times x, added to `sum`.
void add_product(Values& sum, const Wavenet::Tensor& stack, std::size_t index, const Values& x) {
    const float* row = stack.values.data() + index * sum.size() * x.size();
    for (double& output : sum) {
        output += std::transform_reduce(x.data(), x.data() + x.size(), row, 0.0);
        row += x.size();
    }
}

void add_row(Values& sum, const Wavenet::Tensor& table, std::size_t row) {
    for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += table.values[row * sum.size() + i];
}

Values dense(const Wavenet& net, const std::string& name, const Values& x) {
    const std::vector<float>& bias = net.tensors.at(name + ".bias").values;
    Values sum(bias.begin(), bias.end());
    add_product(sum, net.tensors.at(name + ".weight"), 0, x);
    return sum;
}

Values relu(Values values) {
    for (double& value : values) value = std::max(value, 0.0);
    return values;
}

void append(Values& all, const Values& more) {
    all.insert(all.end(), more.begin(), more.end());
}

}  // namespace

std::vector<float> uniform(std::size_t count, float low, float high, unsigned seed) {
    std::minstd_rand random{seed * 7919 + 1};
    std::vector<float> values(count);
    for (float& value : values) {
        value = low + (high - low) * static_cast<float>(random() >> 7U) * 0x1p-24F;
    }
    return values;
}

Wavenet::Wavenet(WavenetSize wanted, unsigned seed)
    : size{std::move(wanted)},
      metadata{{"format", "sincline-wavenet"},
               {"version", "1"},
               {"sample_rate", "16000"},
               {"max_dilation", std::to_string(size.max_dilation)},
               {"embed_tanh", size.embed_tanh ? "true" : "false"}} {
    const auto add = [&](const std::string& name, const std::vector<std::int64_t>& shape,
                         int inputs) {
        const auto count = std::reduce(shape.begin(), shape.end(), 1L, std::multiplies{});
        const float most = 1.5F / std::sqrt(static_cast<float>(inputs));
        tensors[name] = {shape, uniform(count, -most, most, seed * 100 + tensors.size())};
    };
    const auto add_dense = [&](const std::string& name, int outputs, int inputs) {
        add(name + ".weight", {outputs, inputs}, inputs);
        add(name + ".bias", {outputs}, 25);
    };
    const int layers = size.layers, channels = size.residual;
    add("embed_prev", {size.classes, channels}, 4);
    add("embed_cur", {size.classes, channels}, 4);
    add("prev.weight", {layers, 2L * channels, channels}, channels);
    add("cur.weight", {layers, 2L * channels, channels}, channels);
    add("gate.bias", {layers, 2L * channels}, 25);
    add("res.weight", {layers, channels, channels}, channels);
    add("res.bias", {layers, channels}, 100);
    add("skip.weight", {layers, size.skip, channels}, channels);
    add("skip.bias", {layers, size.skip}, 100);
    add_dense("hidden", size.classes, size.skip);
    add_dense("out", size.classes, size.classes);
    if (size.bands == 0) return;

    metadata.insert({{"mel_bands", std::to_string(size.bands)},
                     {"mel_hop", std::to_string(size.hop)},
                     {"mel_offset", "0"},
                     {"mel_window", "64"},
                     {"mel_fft", "64"},
                     {"mel_low_hz", "0"},
                     {"mel_high_hz", "8000"},
                     {"mel_floor", "1e-05"}});
    int inputs = size.bands, index = 0;
    for (const int outputs : size.frame_layers) {
        add_dense("frame." + std::to_string(index++), outputs, inputs);
        inputs = outputs;
    }
    if (size.window > 0) {
        add("upsample.weight", {inputs, inputs, size.window}, inputs);
        add("upsample.bias", {inputs}, 25);
    }
    add_dense("condition", width(), inputs);
}

std::vector<std::byte> Wavenet::file() const {
    std::string header = R"({"__metadata__":{)", data;
    for (const auto& [key, value] : metadata) header += '"' + key + "\":\"" + value + "\",";
    header.back() = '}';
    for (const auto& [name, tensor] : tensors) {
        header += ",\"" + name + R"(":{"dtype":"F32","shape":[)";
        for (const std::int64_t length : tensor.shape) header += std::to_string(length) + ',';
        header.back() = ']';
        header += R"(,"data_offsets":[)" + std::to_string(data.size()) + ',';
        data.append(reinterpret_cast<const char*>(tensor.values.data()), 4 * tensor.values.size());
        header += std::to_string(data.size()) + "]}";
    }
    header += '}';
    const std::uint64_t length = header.size();
    const std::string all = std::string(reinterpret_cast<const char*>(&length), 8) + header + data;
    const auto bytes = std::as_bytes(std::span{all});
    return {bytes.begin(), bytes.end()};
}

std::vector<double> Wavenet::conditioning(std::span<const float> mel) const {
    std::vector<Values> frames;
    for (; !mel.empty(); mel = mel.subspan(size.bands)) {
        Values& frame = frames.emplace_back(mel.begin(), mel.begin() + size.bands);
        for (std::size_t i = 0; i < size.frame_layers.size(); ++i) {
            frame = relu(dense(*this, "frame." + std::to_string(i), frame));
        }
    }
    const std::size_t channels = frames[0].size();
    std::vector<Values> raised(frames.size() * size.hop, Values(channels));
    const std::size_t window = size.window > 0 ? size.window : 2 * size.hop;
    const float* weight = size.window > 0 ? tensors.at("upsample.weight").values.data() : nullptr;
    for (std::size_t f = 0; f < frames.size(); ++f) {
        for (std::size_t w = 0; w < window && f * size.hop + w < raised.size(); ++w) {
            Values& step = raised[f * size.hop + w];
            const double triangle = 1 - std::abs(static_cast<double>(w) / size.hop - 1);
            for (std::size_t i = 0; i < channels; ++i) {
                if (weight == nullptr) step[i] += triangle * frames[f][i];
                for (std::size_t o = 0; weight != nullptr && o < channels; ++o) {
                    step[o] += weight[(i * channels + o) * window + w] * frames[f][i];
                }
            }
        }
    }
    Values all;
    for (Values& step : raised) {
        if (weight != nullptr) add_row(step, tensors.at("upsample.bias"), 0);
        append(all, dense(*this, "condition", step));
    }
    return all;
}

Wavenet::Trace Wavenet::trace(std::span<const double> conditioning,
                              std::span<const std::int32_t> codes) const {
    const int channels = size.residual;
    const auto code = [&](int t) {
        return t >= 0 ? codes[t] : size.classes > 128 ? 128 : size.classes / 2;
    };
    Trace trace;
    std::vector<std::vector<Values>> inputs(size.layers);
    const double* given = conditioning.data();
    for (int t = 0; t < std::ssize(codes); ++t) {
        Values x(channels), skips(size.skip);
        add_row(x, tensors.at("embed_prev"), code(t - 2));
        add_row(x, tensors.at("embed_cur"), code(t - 1));
        for (double& value : x) value = size.embed_tanh ? std::tanh(value) : value;
        for (int l = 0, dilation = 1; l < size.layers; ++l, given += 2 * channels) {
            inputs[l].push_back(x);
            append(trace.activations, x);
            Values a(given, given + 2 * channels), h(channels);
            add_row(a, tensors.at("gate.bias"), l);
            add_product(a, tensors.at("cur.weight"), l, x);
            if (t >= dilation)
                add_product(a, tensors.at("prev.weight"), l, inputs[l][t - dilation]);
            for (int r = 0; r < channels; ++r) {
                h[r] = std::tanh(a[r]) / (1 + std::exp(-a[channels + r]));
            }
            add_product(x, tensors.at("res.weight"), l, h);
            add_row(x, tensors.at("res.bias"), l);
            add_product(skips, tensors.at("skip.weight"), l, h);
            add_row(skips, tensors.at("skip.bias"), l);
            dilation = 2 * dilation > size.max_dilation ? 1 : 2 * dilation;
        }
        append(trace.logits, dense(*this, "out", relu(dense(*this, "hidden", relu(skips)))));
    }
    return trace;
}

}  // namespace sincline::test
