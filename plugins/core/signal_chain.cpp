#include "plugins/core/signal_chain.hpp"

#include <sincline/rig.hpp>

#include <algorithm>
#include <utility>

namespace sincline::plugin {
namespace {

/// The middle of the sizes that give the same network, so that a move among them prepares nothing.
double network_size(const AmpModel& amp, double size) {
    const std::vector<double>& steps = amp.info().size_steps;
    const auto above = std::ranges::upper_bound(steps, size);
    if (above == steps.end()) return 1;
    const double below = above == steps.begin() ? 0 : above[-1];
    return std::clamp((below + *above) / 2, 0.0, 1.0);
}

/// Rounded up, in frames of the lower rate.
double filter_frames(Quality quality) noexcept {
    return quality == Quality::fast ? 64 : quality == Quality::high ? 200 : 640;
}

/// A recurrent model's memory has no bound, so this is a choice.
constexpr double recurrent_seconds = 0.5;

}  // namespace

RendererSettings RendererSettings::of(const Format& format, const Parameters& parameters,
                                      LoadedFiles files) {
    RendererSettings settings{.format = format,
                              .quality = static_cast<Quality>(parameters.choice(Id::quality)),
                              .phase = static_cast<Phase>(parameters.choice(Id::phase)),
                              .backend = backend_of_choice(parameters.choice(Id::backend)),
                              .files = std::move(files)};
    if (const auto& model = settings.files.model) {
        settings.rate = model->amp.rate();
        settings.model_size = network_size(model->amp, parameters.get(Id::model_size) / 100.0);
        settings.oversampling = 1 << parameters.choice(Id::oversampling);
    }
    const auto input = static_cast<Input>(parameters.choice(Id::input));
    const bool is_single =
        input == Input::automatic ? settings.files.model != nullptr : input != Input::stereo;
    if (is_single && format.inputs > 1) settings.single_input = input == Input::right ? 1 : 0;
    if (const auto chosen = rate_of_choice(parameters.choice(Id::rate))) settings.rate = chosen;
    return settings;
}

SignalChain chain_of(const RendererSettings& settings) {
    const Format& format = settings.format;
    const auto& [model, response] = settings.files;
    SignalChain chain{.rate = settings.rate};
    RigSettings wanted{.in_rate = format.rate,
                       .quality = settings.quality,
                       .phase = settings.phase,
                       .oversampling = settings.oversampling};
    if (response) wanted.cabinet = response->wired(settings.inputs(), format.outputs);
    if (model) {
        // A model is right only at its own rate, so it keeps that inside any other. A stop at the
        // processing rate is then left out unless it narrows the band.
        const AmpModel& amp = wanted.model.emplace(model->amp.at_size(settings.model_size));
        if (model->is_measured || amp.info().loudness_db) {
            const auto loudness = model->is_measured ? AmpLoudness::measured : AmpLoudness::stated;
            chain.normal_gain_db = amp.normalized(loudness).output_gain_db();
        }
        if (amp.receptive_frames() == 0) chain.extra_tail_seconds = recurrent_seconds;
        if (settings.rate < std::min(format.rate, amp.rate())) {
            wanted.via_rate = settings.rate;
        } else if (!response) {
            chain.rate = amp.rate();
        }
    }
    wanted.cabinet_rate = chain.rate;

    Rig rig = make_rig(wanted);
    chain.processors = std::move(rig.chain);
    std::int64_t lowest = format.rate;
    for (const ResampleSpec& change : rig.rate_changes) {
        const std::int64_t lower = std::min(change.in_rate, change.out_rate);
        chain.extra_tail_seconds += filter_frames(settings.quality) / lower;
        lowest = std::min(lowest, lower);
        chain.cut_off_hz = lowest / 2.0;
    }
    return chain;
}

}  // namespace sincline::plugin
