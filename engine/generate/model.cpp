#include "engine/generate/model.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <string>
#include <system_error>

#include "engine/core/float_scope.hpp"
#include "engine/core/os/read_file.hpp"
#include "engine/generate/tensor_file.hpp"
#include "engine/processors/amp/field.hpp"
#include "engine/processors/mel/framing.hpp"

namespace sincline::detail::generate {
namespace {

constexpr int format_version = 1;

std::string setting(const TensorFile& file, const std::string& key) {
    const auto found = file.metadata().find(key);
    if (found == file.metadata().end()) throw FormatError{"the model's metadata has no " + key};
    return found->second;
}

[[noreturn]] void refuse(const TensorFile& file, const std::string& key, const std::string& kind) {
    throw FormatError{"the model's " + key + " is " + shown(setting(file, key)) + ", but must be " +
                      kind};
}

template <class T>
T number(const TensorFile& file, const std::string& key) {
    const std::string text = setting(file, key);
    T value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc{} || end != text.data() + text.size()) {
        refuse(file, key, std::is_integral_v<T> ? "a whole number" : "a number");
    }
    return value;
}

int count(const TensorFile& file, const std::string& key, int most) {
    const int value = number<int>(file, key);
    if (value < 1 || value > most) refuse(file, key, "from 1 to " + std::to_string(most));
    return value;
}

void check_format(const TensorFile& file) {
    if (setting(file, "format") != "sincline-wavenet") refuse(file, "format", "sincline-wavenet");
    if (const int version = count(file, "version", 1 << 30); version > format_version) {
        throw FormatError{"the model has version " + std::to_string(version) +
                          ", which needs a later release of Sincline"};
    }
}

MelRecipe read_recipe(const TensorFile& file, std::int64_t sample_rate) {
    const MelRecipe recipe{.sample_rate = sample_rate,
                           .bands = number<int>(file, "mel_bands"),
                           .hop = number<int>(file, "mel_hop"),
                           .offset = number<int>(file, "mel_offset"),
                           .window = number<int>(file, "mel_window"),
                           .fft_size = number<int>(file, "mel_fft"),
                           .low_hz = number<double>(file, "mel_low_hz"),
                           .high_hz = number<double>(file, "mel_high_hz"),
                           .floor = number<double>(file, "mel_floor")};
    try {
        mel::check(recipe);
    } catch (const ConfigError& error) {
        throw FormatError{std::string{"in the model's recipe, "} + error.what()};
    }
    return recipe;
}

Dense read_dense(TensorFile& file, const std::string& name, int outputs, int inputs) {
    return {outputs, inputs, file.take(name + ".weight", {outputs, inputs}),
            file.take(name + ".bias", {outputs})};
}

/// One matrix of every layer. `bias` is empty where there is none.
void read_stack(TensorFile& file, Model& model, Dense Layer::* part, const std::string& weight,
                const std::string& bias, int outputs) {
    const int layers = model.info.layers, inputs = model.info.residual_channels;
    const std::vector<float> weights = file.take(weight, {layers, outputs, inputs});
    const std::vector<float> biases =
        bias.empty() ? std::vector<float>(layers * outputs) : file.take(bias, {layers, outputs});
    const auto share = [&](const std::vector<float>& all, int layer) {
        const std::ptrdiff_t each = std::ssize(all) / layers;
        return std::vector(all.begin() + layer * each, all.begin() + (layer + 1) * each);
    };
    for (int l = 0; l < layers; ++l) {
        model.layers[l].*part = {outputs, inputs, share(weights, l), share(biases, l)};
    }
}

/// The file has PyTorch's order for a transposed convolution: [inputs][outputs][window].
void read_phases(TensorFile& file, Upsampler& upsampler, int width, int hop) {
    const int window = file.length("upsample.weight", 3, 2, limits::upsampler_frames * hop);
    if (window < hop) throw FormatError{"the tensor \"upsample.weight\" is shorter than a hop"};
    const std::vector<float> weight = file.take("upsample.weight", {width, width, window});
    upsampler.span = (window + hop - 1) / hop;
    const int inputs = upsampler.span * width;
    upsampler.phases.assign(hop, {width, inputs, std::vector<float>(width * inputs),
                                  file.take("upsample.bias", {width})});
    const float* next = weight.data();
    for (int i = 0; i < width; ++i) {
        for (int o = 0; o < width; ++o) {
            for (int w = 0; w < window; ++w) {
                upsampler.phases[w % hop].weight[o * inputs + w / hop * width + i] = *next++;
            }
        }
    }
}

Upsampler read_upsampler(TensorFile& file, const MelRecipe& recipe, int outputs) {
    Upsampler upsampler;
    int width = recipe.bands;
    for (int i = 0; i < limits::frame_layers; ++i) {
        const std::string name = "frame." + std::to_string(i);
        if (!file.has(name + ".weight")) break;
        const int next = file.length(name + ".weight", 2, 0, limits::channels);
        upsampler.frame_layers.push_back(read_dense(file, name, next, width));
        width = next;
    }
    if (file.has("upsample.weight")) read_phases(file, upsampler, width, recipe.hop);
    upsampler.projection = read_dense(file, "condition", outputs, width);
    return upsampler;
}

std::vector<float> mu_law_levels(int classes) {
    std::vector<float> levels(classes);
    const double top = classes - 1;
    for (int code = 0; code < classes; ++code) {
        const double f = 2 * code / top - 1;
        levels[code] = std::copysign((std::pow(1 + top, std::abs(f)) - 1) / top, f);
    }
    return levels;
}

}  // namespace

Model parse_model(std::span<const std::byte> bytes) {
    const FloatScope float_scope;
    TensorFile file{bytes};
    check_format(file);
    Model model;
    GeneratorInfo& info = model.info;
    info.sample_rate = count(file, "sample_rate", limits::sample_rate);
    info.max_dilation = count(file, "max_dilation", limits::dilation);
    if (file.metadata().contains("credit")) info.credit = setting(file, "credit");
    const std::string embed_tanh = setting(file, "embed_tanh");
    if (embed_tanh != "true" && embed_tanh != "false") refuse(file, "embed_tanh", "true or false");
    model.embed_tanh = embed_tanh == "true";

    const int classes = info.classes = file.length("embed_cur", 2, 0, limits::classes);
    const int channels = info.residual_channels = file.length("embed_cur", 2, 1, limits::channels);
    info.layers = file.length("cur.weight", 3, 0, limits::layers);
    info.skip_channels = file.length("skip.weight", 3, 1, limits::channels);
    if (classes < 2) throw FormatError{"the tensor \"embed_cur\" needs at least 2 classes"};
    if (classes <= model.first_code) model.first_code = classes / 2;

    model.layers.resize(info.layers);
    const auto cycle = static_cast<int>(std::bit_width(static_cast<unsigned>(info.max_dilation)));
    std::int64_t history = 0;
    for (int l = 0; l < info.layers; ++l) history += model.layers[l].dilation = 1 << (l % cycle);
    amp::require_within(history * channels, limits::history_values, "values in a stream's history");

    model.embed_cur = file.take("embed_cur", {classes, channels});
    model.embed_prev = file.take("embed_prev", {classes, channels});
    read_stack(file, model, &Layer::cur, "cur.weight", "gate.bias", 2 * channels);
    read_stack(file, model, &Layer::prev, "prev.weight", "", 2 * channels);
    read_stack(file, model, &Layer::res, "res.weight", "res.bias", channels);
    read_stack(file, model, &Layer::skip, "skip.weight", "skip.bias", info.skip_channels);
    model.hidden = read_dense(file, "hidden", classes, info.skip_channels);
    model.out = read_dense(file, "out", classes, classes);
    model.levels = mu_law_levels(classes);
    if (file.has("condition.weight") || file.metadata().contains("mel_bands")) {
        info.mel = read_recipe(file, info.sample_rate);
        model.upsampler = read_upsampler(file, *info.mel, model.conditioning_width());
    }
    file.require_all_taken();
    model.largest_weight = file.largest();
    return model;
}

}  // namespace sincline::detail::generate

namespace sincline {

using detail::generate::Model;

GeneratorModel::GeneratorModel(std::shared_ptr<const Model> model) noexcept
    : model_{std::move(model)} {}

GeneratorModel GeneratorModel::parse(std::span<const std::byte> file) {
    return GeneratorModel{std::make_shared<const Model>(detail::generate::parse_model(file))};
}

GeneratorModel GeneratorModel::load(const std::filesystem::path& path) {
    try {
        const std::string file =
            detail::read_model_file(path, detail::generate::limits::file_bytes);
        return parse(std::as_bytes(std::span{file}));
    } catch (const FormatError& error) {
        throw FormatError{path.string() + ": " + error.what()};
    }
}

const GeneratorInfo& GeneratorModel::info() const noexcept {
    return model_->info;
}

}  // namespace sincline
