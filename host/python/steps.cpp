// Makes chains from their steps' settings, and reads those back. Settings go in the order of the
// fields in fx.py.
#include <nanobind/stl/function.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <type_traits>

#include "host/python/blocks.hpp"
#include "host/python/chains.hpp"

namespace sincline::python {
namespace {

using Matrix = std::vector<std::vector<float>>;
using ReadTaps = decltype(ChainFiles::taps);
using ReadModel = decltype(ChainFiles::model);

template <class Setting>
using Column = std::conditional_t<std::is_same_v<Setting, ChainSpec>, Chains, std::vector<Setting>>;

/// `steps_of(clip)` gives a clip's steps.
template <class Steps>
Chains make_each(std::size_t clips, Steps steps_of) {
    Chains made;
    made.each.reserve(clips);
    try {
        while (made.size() < clips) made.each.emplace_back(steps_of(made.size()));
    } catch (const ConfigError& error) {
        if (clips == 1) throw;
        throw ConfigError{"clip " + std::to_string(made.size()) + ": " + error.what()};
    }
    return made;
}

std::size_t clips_in(const std::vector<const Chains*>& parts) {
    std::size_t clips = 1;
    for (const Chains* part : parts) clips = std::max(clips, part->size());
    return clips;
}

Chains in_series(const std::vector<const Chains*>& parts) {
    return make_each(clips_in(parts), [&](std::size_t clip) {
        std::vector<fx::Step> steps;
        steps.reserve(parts.size());
        for (const Chains* part : parts) {
            const auto own = for_clip(*part, clip).steps();
            steps.insert(steps.end(), own.begin(), own.end());
        }
        return steps;
    });
}

Chains in_parallel(const std::vector<const Chains*>& branches) {
    return make_each(clips_in(branches), [&](std::size_t clip) {
        fx::Parallel step;
        for (const Chains* branch : branches) step.branches.push_back(for_clip(*branch, clip));
        return std::vector<fx::Step>{std::move(step)};
    });
}

template <class Step, class... Settings>
Step step_of(Settings... settings) {
    return {std::move(settings)...};
}

fx::Gate gate_of(float threshold, float hysteresis, float attack, float hold, float release,
                 ChainSpec around) {
    return {{threshold, hysteresis, attack, hold, release}, std::move(around)};
}

template <class Step, class... Settings>
void bind_step(nb::class_<Chains>& chains, const char* name, Step (*make)(Settings...)) {
    chains.def_static(name, [make](const Column<Settings>&... columns) {
        return make_each(std::max({columns.size()...}), [&](std::size_t clip) {
            return std::vector<fx::Step>{make(for_clip(columns, clip)...)};
        });
    });
}

/// A step's name in Python, and then its settings.
struct SettingsOf {
    nb::tuple operator()(const fx::Gain& step) const { return nb::make_tuple("Gain", step.db); }
    nb::tuple operator()(const fx::Mix& step) const { return nb::make_tuple("Mix", step.matrix); }
    nb::tuple operator()(const fx::Filter& step) const {
        return nb::make_tuple("Filter", step.kind, step.hz, step.q, step.db);
    }
    nb::tuple operator()(const fx::Gate& step) const {
        const GateSpec& spec = step.spec;
        return nb::make_tuple("Gate", spec.threshold_db, spec.hysteresis_db, spec.attack_ms,
                              spec.hold_ms, spec.release_ms, Chains{{step.around}});
    }
    nb::tuple operator()(const fx::Compressor& step) const {
        return nb::make_tuple("Compressor", step.threshold_db, step.ratio, step.knee_db,
                              step.attack_ms, step.release_ms);
    }
    nb::tuple operator()(const fx::Limiter& step) const {
        return nb::make_tuple("Limiter", step.ceiling_db, step.release_ms);
    }
    nb::tuple operator()(const fx::Parallel& step) const {
        nb::list branches;
        for (const ChainSpec& branch : step.branches) branches.append(Chains{{branch}});
        return nb::make_tuple("Parallel", branches);
    }
    nb::tuple operator()(const fx::Oversample& step) const {
        return nb::make_tuple("Oversample", step.factor, Chains{{step.chain}}, step.quality,
                              step.phase);
    }
    nb::tuple operator()(const fx::Loudness& step) const {
        return nb::make_tuple("Loudness", step.lufs);
    }
    nb::tuple operator()(const fx::Resample& step) const {
        return nb::make_tuple("Resample", step.rate, step.quality, step.phase);
    }
    nb::tuple operator()(const fx::Convolve& step) const { return with_taps("Convolve", step); }
    nb::tuple operator()(const fx::Cabinet& step) const { return with_taps("Cabinet", step); }
    nb::tuple operator()(const fx::Amp& step) const {
        return nb::make_tuple("Amp", step.model, step.quality, step.phase);
    }
    nb::tuple operator()(const fx::Mel& step) const {
        return nb::make_tuple("Mel", MelRecipe{step.recipe});
    }

    template <class Step>
    static nb::tuple with_taps(const char* name, const Step& step) {
        const auto outputs = step.outputs == 0 ? nb::none() : nb::cast(step.outputs);
        return nb::make_tuple(name, step.taps, step.taps.rate(), outputs, -1);
    }
};

void bind_taps(nb::module_& module) {
    nb::class_<fx::Taps>(module, "Taps")
        .def("__init__", [](fx::Taps* self, const ConstBlock& rows,
                            std::int64_t rate) { new (self) fx::Taps{view_of(rows), rate}; })
        .def("channels", [](const fx::Taps& self) {
            const ConstAudioView audio = self.audio();
            const auto frames = static_cast<std::size_t>(audio.frames());
            std::vector<nb::ndarray<nb::numpy, const float>> views;
            views.reserve(audio.channels());
            for (int c = 0; c < audio.channels(); ++c)
                views.push_back({audio.channel<float>(c), {frames}, nb::find(self)});
            return views;
        });
}

}  // namespace

void bind_steps(nb::module_& module) {
    using enum FilterKind;
    nb::enum_<FilterKind>(module, "FilterKind")
        .value("lowpass", lowpass)
        .value("highpass", highpass)
        .value("bandpass", bandpass)
        .value("notch", notch)
        .value("peak", peak)
        .value("lowshelf", lowshelf)
        .value("highshelf", highshelf)
        .value("lowpass1", lowpass1)
        .value("highpass1", highpass1);
    bind_taps(module);

    const nb::call_guard<Interruptible> released;
    nb::class_<Chains> chains{module, "Chains"};
    bind_step(chains, "Gain", &step_of<fx::Gain, float>);
    bind_step(chains, "Mix", &step_of<fx::Mix, Matrix>);
    bind_step(chains, "Filter", &step_of<fx::Filter, FilterKind, float, float, float>);
    bind_step(chains, "Gate", &gate_of);
    bind_step(chains, "Compressor", &step_of<fx::Compressor, float, float, float, float, float>);
    bind_step(chains, "Limiter", &step_of<fx::Limiter, float, float>);
    bind_step(chains, "Oversample", &step_of<fx::Oversample, int, ChainSpec, Quality, Phase>);
    bind_step(chains, "Loudness", &step_of<fx::Loudness, float>);
    bind_step(chains, "Resample", &step_of<fx::Resample, std::int64_t, Quality, Phase>);
    bind_step(chains, "Convolve", &step_of<fx::Convolve, fx::Taps, int>);
    bind_step(chains, "Cabinet", &step_of<fx::Cabinet, fx::Taps, int>);
    bind_step(chains, "Amp", &step_of<fx::Amp, AmpModel, Quality, Phase>);
    bind_step(chains, "Mel", &step_of<fx::Mel, MelRecipe>);
    chains.def_static("Parallel", &in_parallel)
        .def_static("in_series", &in_series)
        .def_static(
            "parse",
            [](const std::vector<std::string>& words, ReadTaps taps, ReadModel model) {
                return Chains{{ChainSpec::parse(words, {std::move(taps), std::move(model)})}};
            })
        .def_static("load",
                    [](const nb::bytes& text, ReadTaps taps, ReadModel model) {
                        return Chains{{ChainSpec::load({text.c_str(), text.size()},
                                                       {std::move(taps), std::move(model)})}};
                    })
        .def("save",
             [](const Chains& self) {
                 const std::string text = self.at(0).save();
                 return nb::bytes{text.data(), text.size()};
             })
        .def("equals",
             [](const Chains& self, const Chains& other) { return self.each == other.each; })
        .def("gives_features", [](const Chains& self) { return self.at(0).features().has_value(); })
        .def("settings",
             [](const Chains& self) {
                 nb::list steps;
                 for (const fx::Step& step : self.at(0).steps())
                     steps.append(std::visit(SettingsOf{}, step));
                 return steps;
             })
        .def(
            "build",
            [](const Chains& self, std::int64_t rate, int channels) {
                return self.at(0).build(rate, channels).processors;
            },
            released);
}

}  // namespace sincline::python
