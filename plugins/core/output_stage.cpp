#include "plugins/core/output_stage.hpp"

#include <algorithm>
#include <utility>

namespace sincline::plugin {
namespace {

bool is_muted(const Values& now) noexcept {
    return now.is_on(Id::tuner) && now.is_on(Id::tuner_mute);
}

/// Of all but the bypassed sound.
float output_gain(const Values& now) noexcept {
    return is_muted(now) || now.is_on(Id::bypass) ? 0 : gain_of(now[Id::output_gain]);
}

/// With any pre-ring after time zero.
fx::Taps without_latency(const fx::Taps& taps, std::int64_t rate) {
    if (taps.rate() == rate) return taps;
    const Response resampled = Response::of_channels(taps.audio(), taps.rate(), 1).at_rate(rate);
    const Frames frames = std::min(resampled.frames(), max_response_seconds * rate);
    std::vector<float> planes(resampled.outputs() * frames);
    for (const ResponsePath& path : resampled.paths()) {
        std::copy_n(path.taps.begin(), std::min<Frames>(std::ssize(path.taps), frames),
                    planes.begin() + path.output * frames);
    }
    return {ConstAudioView::strided(planes.data(), resampled.outputs(), frames, frames, 1), rate};
}

ControlledChain output_chain(const OutputSettings& settings, const Values& values) {
    const StepMaker make{values};
    const Format format = settings.format;
    const int outputs = format.outputs, all = format.wet_and_dry();
    const auto direct = make.mix(
        outputs, all,
        [=, single = settings.single_input, has_room = settings.room != nullptr](const Values& now,
                                                                                 int out, int in) {
            const int own_input = std::min(out, format.inputs - 1);
            if (now.is_on(Id::bypass)) return in == outputs + own_input ? 1.0F : 0.0F;
            const float mix = now[Id::mix] / 100;
            if (in == outputs + single.value_or(own_input)) return output_gain(now) * (1 - mix);
            const float room = has_room && now.is_on(Id::room) ? now[Id::room_mix] / 100 : 0;
            return in == out ? output_gain(now) * mix * (1 - room) : 0;
        });
    if (!settings.room) return {direct};

    // The room's switch and its mix act before it, and so leave its tail alone.
    const auto send = make.mix(outputs, all, [](const Values& now, int out, int in) {
        return in == out && now.is_on(Id::room) && !is_muted(now) ? now[Id::room_mix] / 100 : 0;
    });
    const fx::Taps taps = settings.room->taps_for(outputs, outputs);
    const fx::Convolve room{settings.may_add_latency ? taps : without_latency(taps, format.rate)};
    const auto back =
        make.mix(outputs, outputs,
                 [normal = gain_of(-settings.room->gain_db)](const Values& now, int out, int in) {
                     return in == out ? normal * output_gain(now) * now[Id::mix] / 100 : 0;
                 });
    return {parallel({{direct}, {send, {room}, back}})};
}

}  // namespace

OutputStage::OutputStage(OutputSettings settings, const Values& values)
    : ControlledEngine{output_chain(settings, values), settings.format.rate,
                       settings.format.wet_and_dry(), values,
                       [&format = settings.format](const std::vector<Processor>& chain) {
                           return Engine{chain, direct_config(format.wet_and_dry(),
                                                              format.block_frames, Backend::cpu)};
                       }},
      settings_{std::move(settings)} {}

Values muted(Values values) noexcept {
    values[Id::bypass] = 0;
    values[Id::tuner] = values[Id::tuner_mute] = 1;
    return values;
}

}  // namespace sincline::plugin
