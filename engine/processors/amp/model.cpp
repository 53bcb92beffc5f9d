#include "engine/processors/amp/model.hpp"

#include <sincline/error.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "engine/core/float_scope.hpp"
#include "engine/processors/amp/builder.hpp"
#include "engine/processors/amp/wavenet.hpp"

namespace sincline::detail::amp {
namespace {

constexpr double usual_rate = 48'000;

/// Returns whether it is later than any that we know.
bool check_version(const Field& field) {
    std::array<unsigned, 3> version{};
    const char* at = field.text().c_str();
    const char* const end = at + field.text().size();
    for (unsigned& part : version) {
        const auto [next, error] = std::from_chars(at, end, part);
        const bool last = &part == &version.back();
        if (error != std::errc{} || (last ? next != end : *next != '.')) {
            field.refuse("must be three numbers with dots between, not " + field.shown());
        }
        at = next + 1;
    }
    if (version[0] != 0 || version[1] < 5 || version[1] > 7) {
        field.refuse("is " + field.shown() + ", and only 0.5 to 0.7 are supported");
    }
    return version[1] == 7 && version[2] > 0;
}

struct Levels {
    std::optional<double> loudness_db, input_dbu, output_dbu;
};

/// Fills in those that `levels` lacks. A part's odd metadata does not refuse the whole file.
void add_levels(const Field& metadata, Levels& levels, bool outermost) {
    if (!metadata || !(outermost || metadata.is_object())) return;
    const auto read = [&](const char* key, std::optional<double>& level) {
        const Field field = metadata[key];
        if (outermost ? static_cast<bool>(field) : field.is_finite())
            level = level.value_or(field.number());
    };
    read("loudness", levels.loudness_db);
    read("input_level_dbu", levels.input_dbu);
    read("output_level_dbu", levels.output_dbu);
}

/// A fault in what is only for display is no reason to refuse a model.
AmpInfo read_metadata(const Field& field) {
    AmpInfo metadata;
    if (!field) return metadata;
    if (field["gain"].is_finite()) metadata.compression = field["gain"].number();
    for (const char* key :
         {"name", "modeled_by", "gear_make", "gear_model", "gear_type", "tone_type"}) {
        if (field[key].is_text()) metadata.text[key] = field[key].text();
    }
    if (const Field date = field["date"]; date.is_object()) {
        std::string text;
        for (const char* key : {"year", "month", "day"}) {
            if (!date[key].is_integer()) return metadata;
            const std::string part = date[key].shown();
            text += (part.size() == 1 ? "-0" : "-") + part;
        }
        metadata.text["date"] = text.substr(1);
    }
    return metadata;
}

Slice lower_linear(Builder& builder, const Field& config, Weights& weights, Slice input) {
    const int taps = config["receptive_field"].count(limits::receptive_field);
    const int outputs = config["out_channels"].count_or(1, limits::width);
    if (outputs != input.channels && weights.size() > taps + 1) {
        config.refuse(
            "is of a Linear model with a response for each input or output, which is not "
            "supported");
    }
    const auto values = weights.take(taps);
    const auto bias = weights.take(config["bias"].flag() ? 1 : 0);
    return builder.filter(input, outputs, taps, values, bias.empty() ? 0 : bias.front());
}

Slice lower_output_mix(Builder& builder, const Field& config, Weights& weights, Slice x) {
    const int outputs = config["out_channels"].count_or(1, limits::width);
    return builder.conv(weights.conv(x.channels, outputs, 1, true), x);
}

Slice lower_lstm(Builder& builder, const Field& config, Weights& weights, Slice x, double rate) {
    if (config["input_size"].count(limits::width) != x.channels) {
        config["input_size"].refuse("does not chain with in_channels");
    }
    const int hidden = config["hidden_size"].count(limits::width);
    for (int left = config["num_layers"].count(limits::list_length); left > 0; --left) {
        const int count = 4 * hidden * (x.channels + hidden + 1) + 2 * hidden;
        x = builder.lstm(x, hidden, weights.take(count), rate);
    }
    return lower_output_mix(builder, config, weights, x);
}

/// `norm` holds the means, variances, gains and offsets, and then epsilon.
void fold_batchnorm(Matrix& matrix, std::span<const float> norm, const Field& field) {
    const int n = matrix.outputs;
    for (std::size_t i = 0; i < matrix.rows.size(); ++i) {
        const std::size_t c = i % n;
        const double gain = norm[2 * n + c] / std::sqrt(double{norm[n + c]} + norm.back());
        const double value = i == c ? norm[3 * n + c] - gain * norm[c] : gain * matrix.rows[i];
        if (!(std::abs(value) <= std::numeric_limits<float>::max())) {
            field.refuse("gives weights that are not finite");
        }
        matrix.rows[i] = static_cast<float>(value);
    }
}

Slice lower_convnet(Builder& builder, const Field& config, Weights& weights, Slice x) {
    const int channels = config["channels"].count(limits::width);
    const Field batchnorm = config["batchnorm"];
    const Shaper shaper{config["activation"], channels};
    for (const Field& dilation : config["dilations"].items()) {
        Matrix matrix = weights.conv(x.channels, channels, 2, !batchnorm.flag(), config["groups"]);
        if (batchnorm.flag()) fold_batchnorm(matrix, weights.take(4 * channels + 1), batchnorm);
        x = builder.conv(matrix, x, dilation.count(limits::receptive_field));
        x = builder.activate(shaper, x);
    }
    return lower_output_mix(builder, config, weights, x);
}

/// One pass over a file and the models in it.
struct Lowering {
    /// Only the outermost model follows the size control. With no `given` it hears the file's
    /// input.
    Slice lower(const Field& model, double size, int depth, Slice given = {}) {
        require_within(depth, limits::model_depth, "levels of model nesting");
        if (check_version(model["version"])) later_version = true;
        if (const Field field = model["sample_rate"]) note_rate(field);
        const Field architecture = model["architecture"], config = model["config"];
        const std::string& name = architecture.text();
        Weights weights{model["weights"], builder.rehearsal()};
        std::vector<double> steps;
        const auto input = [&] { return builder.input(config["in_channels"], given); };
        Levels found;
        Slice out;
        if (name == "SlimmableContainer") {
            out = lower_container(config["submodels"], size, depth, given, steps);
            found = levels;
        } else if (name == "Sequential") {
            out = lower_sequence(config["models"], weights, depth, given, found);
        } else if (name == "WaveNet") {
            const Slice in = input();
            const Field nested = config["condition_dsp"];
            const Slice condition = nested ? lower(nested, 1, depth + 1, given) : in;
            out = lower_wavenet(builder, config, weights, in, condition, size, steps);
        } else if (name == "LSTM") {
            out = lower_lstm(builder, config, weights, input(), rate.value_or(usual_rate));
        } else if (name == "ConvNet") {
            out = lower_convnet(builder, config, weights, input());
        } else if (name == "Linear") {
            out = lower_linear(builder, config, weights, input());
        } else {
            architecture.refuse("is unknown: " + architecture.shown());
        }
        weights.finish();
        size_steps = std::move(steps);
        // A sequence's own levels come before its models', and a container's after.
        levels = name == "Sequential" ? Levels{} : found;
        add_levels(model["metadata"], levels, depth == 1);
        if (!levels.input_dbu) levels.input_dbu = found.input_dbu;
        if (!levels.output_dbu) levels.output_dbu = found.output_dbu;
        return out;
    }

    /// Its ends give it their levels in dBu. A loudness holds only for a model on its own.
    Slice lower_sequence(const Field& models, const Weights& weights, int depth, Slice signal,
                         Levels& ends) {
        if (weights.size() > 0) {
            models.refuse(
                "is of an older Sequential export, whose weights cannot be told apart; "
                "export the model again");
        }
        const auto stages = models.items();
        for (const Field& stage : stages) {
            signal = lower(stage, 1, depth + 1, signal);
            if (&stage == &stages.front()) ends.input_dbu = levels.input_dbu;
        }
        ends.output_dbu = levels.output_dbu;
        return signal;
    }

    Slice lower_container(const Field& submodels, double size, int depth, Slice given,
                          std::vector<double>& steps) {
        const auto entries = submodels.items();
        double below = -std::numeric_limits<double>::infinity();
        Slice out;
        for (const Field& entry : entries) {
            const Field limit = entry["max_value"];
            const double value = limit.number();
            const bool last = &entry == &entries.back();
            if (value <= below) limit.refuse("must be more than the one before");
            if (last && value < 1) limit.refuse("must be at least 1 in the last submodel");
            if (!last && value > 0 && value <= 1) steps.push_back(value);
            if (builder.rehearsal() || (size >= below && (size < value || last))) {
                const Slice result = lower(entry["model"], 1, depth + 1, given);
                if (out && out.channels != result.channels) {
                    entry["model"].refuse("does not have the outputs of the submodel before");
                }
                out = result;
            }
            below = value;
        }
        return out;
    }

    void note_rate(const Field& field) {
        const double value = field.number();
        if (value == -1) return;  // The trainer did not know.
        if (value <= 0) field.refuse("must be positive, not " + field.shown());
        if (value > limits::sample_rate) {
            field.refuse("is past the limit of " + std::to_string(limits::sample_rate));
        }
        if (rate && *rate != value) field.refuse("differs from another sample rate in the file");
        rate = value;
    }

    Builder builder;
    std::optional<double> rate{};
    std::vector<double> size_steps{};  // of the last model to be finished
    Levels levels{};                   // likewise
    bool later_version = false;
};

}  // namespace

void require_size(double size) {
    if (!(size >= 0 && size <= 1)) {
        throw ConfigError{"size is " + std::to_string(size) + ", but must be from 0 to 1"};
    }
}

Model parse_model(std::string_view text, double size) {
    const FloatScope scope;
    require_size(size);
    const auto document = parse_json(text);
    const Field root{document.get()};
    Lowering rehearsal{Builder{true}};
    rehearsal.lower(root, 1, 1);

    Model model;
    model.info = read_metadata(root["metadata"]);
    model.info.architecture = root["architecture"].text();
    model.sample_rate = rehearsal.rate.value_or(usual_rate);
    std::ranges::sort(rehearsal.size_steps);
    std::ranges::unique_copy(rehearsal.size_steps, std::back_inserter(model.info.size_steps));
    if (rehearsal.later_version) {
        model.info.warnings.emplace_back(
            "the model's version is later than 0.7.0, and anything new in "
            "it is ignored");
    }
    Lowering lowering{Builder{false}, model.sample_rate};
    const Slice output = lowering.lower(root, size, 1);
    model.info.loudness_db = lowering.levels.loudness_db;
    Levels outermost;
    add_levels(root["metadata"], outermost, true);
    model.info.file_loudness_db = outermost.loudness_db;
    model.info.input_level_dbu = lowering.levels.input_dbu;
    model.info.output_level_dbu = lowering.levels.output_dbu;
    model.program = std::move(lowering.builder).finish(output);
    return model;
}

}  // namespace sincline::detail::amp
