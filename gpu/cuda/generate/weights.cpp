#include "gpu/cuda/generate/weights.hpp"

#include <bit>
#include <cstring>
#include <span>

#include "engine/core/codec.hpp"
#include "engine/core/ratio.hpp"

namespace sincline::detail::cuda::wavenet {
namespace {

using generate::Dense;

float weight_of(const Dense& dense, int output, int input) {
    if (output >= dense.outputs || input >= dense.inputs || dense.weight.empty()) return 0;
    return dense.weight[std::size_t{1} * output * dense.inputs + input];
}

class Packer {
public:
    explicit Packer(const Layout& net) : net_{net} { words.reserve(net.weight_bytes() / 4); }

    /// A lane reads 16 bytes of a voice's values at a time, and those meet two fragments.
    template <class Weight>
    void add(int outputs, int inputs, Weight weight) {
        const bool half = net_.value_bytes == 2;
        for (int row = 0; row < outputs; row += tile_outputs) {
            for (int fragment = 0; fragment < inputs * net_.value_bytes / 32; ++fragment) {
                for (int word = 0; word < 128; ++word) {
                    const int lane = word / 4, output = row + lane / 4 + word % 2 * 8;
                    const int column =
                        fragment / 2 * 16 + lane % 4 * 4 + fragment % 2 * 2 + word % 4 / 2;
                    const auto rounded = [&](int input) -> std::uint32_t {
                        return Float16Codec::encode(weight(output, input));
                    };
                    words.push_back(half ? rounded(2 * column) | rounded(2 * column + 1) << 16U
                                         : std::bit_cast<std::uint32_t>(weight(output, column)));
                }
            }
        }
    }

    void add(int outputs, int inputs, const Dense& dense) {
        add(outputs, inputs,
            [&](int output, int input) { return weight_of(dense, output, input); });
    }

    void add_gates(const Dense& dense) {
        add(2 * net_.wide_residual, net_.wide_residual, [&](int output, int input) {
            const int channel = output / tile_outputs * 8 + output % 8;
            if (channel >= net_.residual) return 0.0F;
            return weight_of(dense, output / 8 % 2 * net_.residual + channel, input);
        });
    }

    void add_segment(std::span<const generate::Layer> layers) {
        const int width = net_.wide_residual;
        const auto add_curs = [&] {
            for (const generate::Layer& layer : layers) add_gates(layer.cur);
        };
        for (const generate::Layer& layer : layers) add(width, width, layer.res);
        if (!net_.teams) add_curs();
        add(net_.wide_skip, static_cast<int>(layers.size()) * width, [&](int output, int input) {
            return weight_of(layers[input / width].skip, output, input % width);
        });
        if (net_.teams) add_curs();
        for (const generate::Layer& layer : layers) add_gates(layer.prev);
    }

    std::vector<std::uint32_t> words;

private:
    const Layout& net_;
};

Layout sizes_of(const generate::Model& model, bool half) {
    const GeneratorInfo& info = model.info;
    const auto wide = [](int size) { return static_cast<int>(round_up(size, tile_inputs)); };
    return {.layers = info.layers,
            .residual = info.residual_channels,
            .classes = info.classes,
            .wide_residual = wide(info.residual_channels),
            .wide_skip = wide(info.skip_channels),
            .wide_classes = wide(info.classes),
            .value_bytes = half ? 2 : 4,
            .dilations = static_cast<int>(std::bit_width(static_cast<unsigned>(info.max_dilation))),
            .first_code = model.first_code,
            .embed_tanh = model.embed_tanh};
}

}  // namespace

DeviceModel::DeviceModel(const generate::Model& model, bool half, const Kernel& kernel,
                         Context& context)
    : net_{sizes_of(model, half)} {
    kernel.choose_segments(net_);
    require_memory(net_.weight_bytes(), "use a smaller model");
    Packer packer{net_};
    const int each = net_.segment_layers;
    for (int first = 0; first < net_.layers; first += each)
        packer.add_segment(
            std::span{model.layers}.subspan(first, std::min(each, net_.layers - first)));
    packer.add(net_.wide_classes, net_.wide_classes, model.out);
    packer.add(net_.wide_classes, net_.wide_skip, model.hidden);
    weights_ = context.allocate(net_.weight_bytes(), packer.words.data());
    net_.weights = static_cast<const std::byte*>(weights_.get());

    std::vector<float> floats;
    std::vector<std::pair<const float**, std::size_t>> starts;
    const auto begin = [&](const float*& pointer) { starts.emplace_back(&pointer, floats.size()); };
    const auto append = [&](std::span<const float> values, std::size_t width = 0) {
        floats.insert(floats.end(), values.begin(), values.end());
        floats.resize(floats.size() + std::max(width, values.size()) - values.size());
    };
    begin(net_.gate_bias);
    for (const generate::Layer& layer : model.layers) {
        append(std::span{layer.cur.bias}.first(net_.residual), net_.wide_residual);
        append(std::span{layer.cur.bias}.last(net_.residual), net_.wide_residual);
    }
    begin(net_.res_bias);
    for (const generate::Layer& layer : model.layers) append(layer.res.bias, net_.wide_residual);
    begin(net_.skip_bias);
    for (int layer = 0; layer < net_.layers; ++layer) {
        if (layer % each == 0) append({}, net_.wide_skip);
        float* sum = &floats.back() + 1 - net_.wide_skip;
        for (const float bias : model.layers[layer].skip.bias) *sum++ += bias;
    }
    for (const auto& [pointer, values] : {std::pair{&net_.hidden_bias, &model.hidden.bias},
                                          {&net_.out_bias, &model.out.bias},
                                          {&net_.embed_prev, &model.embed_prev},
                                          {&net_.embed_cur, &model.embed_cur},
                                          {&net_.levels, &model.levels}}) {
        begin(*pointer);
        append(*values, net_.wide_classes);
    }
    floats_ = context.allocate(std::span{floats}.size_bytes(), floats.data());
    for (const auto& [pointer, start] : starts)
        *pointer = static_cast<const float*>(floats_.get()) + start;
}

}  // namespace sincline::detail::cuda::wavenet
