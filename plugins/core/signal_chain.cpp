#include "plugins/core/signal_chain.hpp"

#include "plugins/core/sound.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace sincline::plugin {
namespace {

constexpr float mute_db = -std::numeric_limits<float>::infinity();

/// Most models put out an offset, which would thump whenever a gain or the gate moved.
constexpr FilterSpec dc_blocker{FilterKind::highpass1, 5};

constexpr std::pair<Id, FilterSpec> tone_controls[] = {{Id::bass, {FilterKind::lowshelf, 150}},
                                                       {Id::mid, {FilterKind::peak, 600}},
                                                       {Id::treble, {FilterKind::highshelf, 2500}}};

/// Rounded up, in frames of the lower rate.
double filter_frames(Quality quality) noexcept {
    return quality == Quality::fast ? 64 : quality == Quality::high ? 200 : 640;
}

/// A recurrent model's memory has no bound, so this is a choice.
constexpr double recurrent_seconds = 0.5;

/// A file may state any level.
float legal_gain(double db) noexcept {
    return static_cast<float>(std::clamp(db, -120.0, 120.0));
}

/// The share of a channel that goes to an output, when mono is heard in both.
float spread(int inputs, int output, int input) noexcept {
    return inputs == 1 || input == output ? 1 : 0;
}

bool has_cabinet(const LoadedFiles& files) noexcept {
    return files.has(Slot::cabinet_a) || files.has(Slot::cabinet_b);
}

class RigBuilder {
public:
    RigBuilder(const RendererSettings& settings, const Values& values)
        : settings_{settings},
          format_{settings.format},
          files_{settings.files},
          make_{values},
          rate_{format_.rate},
          channels_{format_.inputs} {}

    SignalChain build() && {
        if (const auto input = settings_.single_input)
            wet_.push_back(route(channels_ = 1, format_.inputs, -*input));
        chain_.rate = settings_.rate;
        if (const auto& model = files_.last_model()) {
            // A model is right only at its own rate, so it keeps that inside any other. A stop at
            // the processing rate is then left out unless it narrows the band.
            const bool narrows = settings_.rate < std::min(format_.rate, model->amp.rate());
            if (narrows) go_to(settings_.rate);
            if (settings_.oversampling == 1) go_to(model->amp.rate());
            if (!narrows && !has_cabinet(files_)) chain_.rate = rate_;
        }
        add_models();
        go_to(chain_.rate);
        add_tone();
        if (has_cabinet(files_)) add_cabinets();
        go_to(format_.rate);
        if (blocks_dc_last()) wet_.push_back({dc_blocker});

        const int all = format_.wet_and_dry(), outputs = format_.outputs, inputs = channels_;
        wet_.push_back(make_.mix(all, inputs, [=](const Values&, int output, int input) {
            return output < outputs ? spread(inputs, output, input) : 0;
        }));
        chain_.steps = {parallel({wet_, {route(all, format_.inputs, outputs)}})};
        return std::move(chain_);
    }

private:
    void note_conversion(std::int64_t lower_rate) {
        chain_.extra_tail_seconds += filter_frames(settings_.quality) / lower_rate;
        const double hz = lower_rate / 2.0;
        chain_.cut_off_hz = chain_.cut_off_hz > 0 ? std::min(chain_.cut_off_hz, hz) : hz;
    }

    void go_to(std::int64_t rate) {
        if (rate == rate_) return;
        note_conversion(std::min(std::exchange(rate_, rate), rate));
        wet_.push_back({fx::Resample{rate, settings_.quality, settings_.phase}});
    }

    /// Projects from before version 3 were mixed with it at the host's rate. At the model's, it
    /// differs by up to -84 dB.
    [[nodiscard]] bool blocks_dc_last() const {
        const auto& amp = files_.model(Slot::amp);
        return amp && !amp->is_measured && !settings_.has_gate && amp->amp.rate() != format_.rate;
    }

    /// Its bypass is a branch, so that switching is at once and leaves the latency alone.
    ControlledStep model_step(Slot slot) {
        const ModelFile& file = *files_.model(slot);
        const double size = settings_.model_sizes[index_of(slot)];
        const AmpModel model = file.amp.at_size(size);
        if (model.receptive_frames() == 0) chain_.extra_tail_seconds += recurrent_seconds;
        if (model.rate() != rate_ || settings_.oversampling > 1) {
            for (int end = 0; end < 2; ++end)
                note_conversion(std::min(rate_, model.rate() * settings_.oversampling));
        }

        const bool is_pedal = slot == Slot::pedal;
        const Id on = is_pedal ? Id::pedal : Id::amp;
        const auto input_db = [dbu = model.info().input_level_dbu](const Values& now) {
            return dbu && now.is_on(Id::calibrate) ? legal_gain(now[Id::interface_level] - *dbu)
                                                   : 0;
        };
        // An amp's real level is a loudspeaker's, which is of no use here.
        const auto output_db = [=, dbu = is_pedal ? model.info().output_level_dbu : std::nullopt,
                                normal_db = file.normal_gain_db(size)](const Values& now) {
            if (!now.is_on(on)) return mute_db;
            const double db = dbu && now.is_on(Id::calibrate) ? *dbu - now[Id::interface_level]
                              : now.is_on(Id::normalize)      ? normal_db
                                                              : 0;
            return legal_gain(db + (is_pedal ? now[Id::pedal_level] : 0));
        };
        ControlledChain played{make_.gain(input_db),
                               {fx::Amp{model, settings_.quality, settings_.phase}}};
        if (is_pedal || !blocks_dc_last()) played.push_back({dc_blocker});
        played.push_back(make_.gain(output_db));
        return parallel(
            {played, {make_.gain([=](const Values& now) { return now.is_on(on) ? mute_db : 0; })}});
    }

    void add_models() {
        ControlledChain models;
        for (const Slot slot : model_slots) {
            if (files_.has(slot)) models.push_back(model_step(slot));
        }
        if (const int factor = settings_.oversampling; factor > 1)
            models = {oversampled({factor, {}, settings_.quality, settings_.phase}, models)};
        models.insert(models.begin(),
                      make_.gain([](const Values& now) { return now[Id::input_gain]; }));
        if (settings_.has_gate) models = {make_.gate(Id::gate_threshold, Id::gate_release, models)};
        wet_.insert(wet_.end(), models.begin(), models.end());
    }

    void add_tone() {
        for (const auto& [id, filter] : tone_controls) {
            if (2 * filter.hz >= static_cast<float>(rate_)) continue;
            wet_.push_back(make_.filter(
                filter, [id](const Values& now) { return now.is_on(Id::amp) ? now[id] : 0; }));
        }
    }

    /// Two that play are each halved, so that a blend is as loud as either.
    void add_cabinets() {
        const auto playing = [a = files_.has(Slot::cabinet_a),
                              b = files_.has(Slot::cabinet_b)](const Values& now) {
            return (a ? now[Id::cabinet_a] : 0) + (b ? now[Id::cabinet_b] : 0);
        };
        const int inputs = std::exchange(channels_, format_.outputs), outputs = channels_;
        std::vector<ControlledChain> branches;
        for (const CabinetIds& ids : cabinet_ids) {
            const auto& file = files_.response(ids.slot);
            if (!file) continue;
            const fx::Taps taps = file->taps_for(inputs, outputs);
            const int sides = std::clamp(taps.audio().channels(), inputs, outputs);
            const auto entry = [=, own_db = file->gain_db](const Values& now, int out, int in) {
                if (!now.is_on(ids.on)) return 0.0F;
                const double db = now[ids.level] - (now.is_on(Id::normalize_response) ? own_db : 0);
                const float away = outputs == 1 ? 0 : now[ids.pan] / (out == 0 ? 100 : -100);
                return spread(sides, out, in) * gain_of(db) * std::min(1 - away, 1.0F) *
                       (now.is_on(ids.invert) ? -1 : 1) / playing(now);
            };
            branches.push_back({{fx::Convolve{taps}}, make_.mix(outputs, sides, entry)});
        }
        branches.push_back({make_.mix(outputs, inputs, [=](const Values& now, int out, int in) {
            return playing(now) > 0 ? 0 : spread(inputs, out, in);
        })});
        wet_.push_back(parallel(branches));
    }

    const RendererSettings& settings_;
    const Format& format_;
    const LoadedFiles& files_;
    StepMaker make_;
    SignalChain chain_;
    ControlledChain wet_;
    std::int64_t rate_;  // at the end of wet_
    int channels_;       // likewise
};

}  // namespace

RendererSettings RendererSettings::of(const Format& format, const Values& values,
                                      LoadedFiles files) {
    const auto choice = [&](Id id) { return static_cast<int>(values[id]); };
    RendererSettings settings{.format = format,
                              .quality = static_cast<Quality>(choice(Id::quality)),
                              .phase = static_cast<Phase>(choice(Id::phase)),
                              .backend = backend_of_choice(choice(Id::backend)),
                              .files = std::move(files),
                              .has_gate = values.is_on(Id::gate)};
    for (const Slot slot : model_slots) {
        if (const auto& model = settings.files.model(slot))
            settings.model_sizes[index_of(slot)] =
                model->network_size(values[Id::model_size] / 100.0);
    }
    const auto& model = settings.files.last_model();
    if (model) settings.oversampling = 1 << choice(Id::oversampling);
    // Oversampling converts anyway, and a stop at the model's rate would only add latency.
    if (model && settings.oversampling == 1) settings.rate = model->amp.rate();
    if (const auto chosen = rate_of_choice(choice(Id::rate))) settings.rate = chosen;
    const auto input = static_cast<Input>(choice(Id::input));
    const bool is_single = input == Input::automatic ? model != nullptr : input != Input::stereo;
    if (is_single && format.inputs > 1) settings.single_input = input == Input::right ? 1 : 0;
    return settings;
}

SignalChain chain_of(const RendererSettings& settings, const Values& values) {
    return RigBuilder{settings, values}.build();
}

}  // namespace sincline::plugin
