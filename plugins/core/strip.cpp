#include "plugins/core/strip.hpp"

namespace sincline::plugin {

void Strip::take(Renderer* renderer) noexcept {
    renderer_ = renderer;
    if (renderer != nullptr) aim(renderer->first_values(), 0);
}

void Strip::follow(const Parameters& parameters, Frames ramp_frames) noexcept {
    if (renderer_ == nullptr) return;
    // In this order, since a new generation begins before any of its values is set.
    const Values values = parameters.all();
    if (parameters.generation() == renderer_->generation) aim(values, ramp_frames);
}

void Strip::aim(const Values& values, Frames ramp_frames) noexcept {
    const auto value = [&](Id id) { return values[Parameters::index(id)]; };
    input_gain_.aim(gain_of(value(Id::input_gain)), ramp_frames);
    output_gain_.aim(gain_of(value(Id::output_gain)), ramp_frames);
    mix_.aim(value(Id::mix) / 100, ramp_frames);
    normalize_.aim(value(Id::normalize), ramp_frames);
    normalize_response_.aim(value(Id::normalize_response), ramp_frames);
}

void Strip::render(const PlanarBuffer& plain, Frames frames, bool offline, PlanarBuffer& driven,
                   PlanarBuffer& out) noexcept {
    const RendererSettings& settings = renderer_->settings();
    const Format& format = settings.format;
    for (Frames f = 0; f < frames; ++f) {
        const float gain = input_gain_.next();
        for (int c = 0; c < format.inputs; ++c) driven[c][f] = plain[c][f] * gain;
    }
    renderer_->render(plain, driven.view(settings.inputs(), frames, settings.first_input()),
                      offline);
    const float* const dry[most_channels] = {renderer_->dry(0), renderer_->dry(1)};
    const float* const wet[most_channels] = {renderer_->wet(0), renderer_->wet(1)};
    for (Frames f = 0; f < frames; ++f) {
        const float normal = renderer_->normal_gain(normalize_.next(), normalize_response_.next());
        const float share = mix_.next(), gain = output_gain_.next();
        for (int c = 0; c < format.outputs; ++c)
            out[c][f] = blend(dry[c][f], wet[c][f] * normal, share) * gain;
    }
}

}  // namespace sincline::plugin
