// Writes the stored form, with a line for each step so that people can read and edit it.
#include <sincline/chain.hpp>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <string>

#include "engine/core/float_scope.hpp"
#include "engine/spec/base64.hpp"
#include "engine/spec/step_types.hpp"
#include "engine/spec/stored_form.hpp"
#include "engine/spec/text.hpp"

namespace sincline::detail::spec {
namespace {

std::string list_text(const std::vector<std::string>& items, const std::string& indent) {
    if (items.empty()) return "[]";
    return "[\n  " + indent + joined(items, ",\n  " + indent) + "\n" + indent + "]";
}

std::string response_text(const fx::Taps& taps) {
    const ConstAudioView audio = taps.audio();
    std::vector<std::string> channels;
    channels.reserve(audio.channels());
    for (int c = 0; c < audio.channels(); ++c) {
        const std::string_view bytes{reinterpret_cast<const char*>(audio.channel<float>(c)),
                                     audio.frames() * sizeof(float)};
        channels.push_back('"' + to_base64(bytes) + '"');
    }
    return R"({"rate": )" + std::to_string(taps.rate()) + R"(, "float32": [)" +
           joined(channels, ", ") + "]}";
}

std::string model_text(const AmpModel& model) {
    using nlohmann::json;
    return json(model.text()).dump(-1, ' ', false, json::error_handler_t::replace);
}

/// Its place in the list, which gains it if it is new.
std::string place_of(std::string item, std::vector<std::string>& list) {
    const auto place = std::ranges::find(list, item) - list.begin();
    if (place == std::ssize(list)) list.push_back(std::move(item));
    return std::to_string(place);
}

class Writer {
public:
    std::string document(const ChainSpec& chain) {
        const std::string indent = "  ";
        std::string text = "{\n  \"version\": " + std::to_string(stored_version) +
                           ",\n  \"steps\": " + steps_text(chain, indent);
        if (!responses_.empty()) text += ",\n  \"responses\": " + list_text(responses_, indent);
        if (!models_.empty()) text += ",\n  \"models\": " + list_text(models_, indent);
        return text + "\n}\n";
    }

private:
    std::string steps_text(const ChainSpec& chain, const std::string& indent) {
        std::vector<std::string> items;
        items.reserve(chain.steps().size());
        for (const fx::Step& step : chain.steps()) items.push_back(step_text(step, indent + "  "));
        return list_text(items, indent);
    }

    std::string step_text(const fx::Step& step, const std::string& indent) {
        const StepType& type = type_of(step);
        std::string text = R"({"type": ")" + std::string{type.name} + '"';
        const auto add = [&](std::string_view key, const std::string& value) {
            text += ", \"" + std::string{key} + "\": " + value;
        };
        for (const Setting& setting : type.settings) {
            if (setting.get == nullptr) continue;
            const double value = setting.get(step);
            const bool is_word = setting.type == Setting::Type::choice || std::isinf(value);
            add(setting.name, is_word ? '"' + setting.text(value) + '"' : setting.text(value));
        }
        if (const auto* mix = std::get_if<fx::Mix>(&step)) {
            const auto row_text = [](const auto& row) {
                return joined(row, ", ", number_text<float>);
            };
            add("matrix", "[[" + joined(mix->matrix, "], [", row_text) + "]]");
        } else if (const fx::Taps* taps = taps_of(step)) {
            add("response", place_of(response_text(*taps), responses_));
        } else if (const auto* amp = std::get_if<fx::Amp>(&step)) {
            add("model", place_of(model_text(amp->model), models_));
        } else if (type.holds == Holds::steps) {
            add("steps", steps_text(chains_of(step).front(), indent));
        } else if (type.holds == Holds::branches) {
            std::vector<std::string> branches;
            for (const ChainSpec& branch : chains_of(step))
                branches.push_back(steps_text(branch, indent + "  "));
            add("branches", list_text(branches, indent));
        }
        return text + "}";
    }

    std::vector<std::string> responses_, models_;
};

}  // namespace
}  // namespace sincline::detail::spec

std::string sincline::ChainSpec::save() const {
    const detail::FloatScope float_scope;
    return detail::spec::Writer{}.document(*this);
}
