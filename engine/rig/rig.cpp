#include <sincline/rig.hpp>

#include <utility>

namespace sincline {

Rig make_rig(const RigSettings& settings) {
    Rig rig;
    std::int64_t rate = settings.in_rate;
    const auto add = [&](Processor processor) {
        rig.chain.push_back(std::move(processor));
        return static_cast<int>(rig.chain.size()) - 1;
    };
    const auto go_to = [&](std::int64_t next) {
        if (next == rate) return;
        const ResampleSpec spec{std::exchange(rate, next), next, settings.quality, settings.phase};
        add(Processor::resampler(spec));
        rig.rate_changes.push_back(spec);
    };
    const std::int64_t out_rate = settings.out_rate != 0 ? settings.out_rate : settings.in_rate;

    if (settings.via_rate != 0) go_to(settings.via_rate);
    if (settings.model) {
        const Processor amp = settings.oversampling == 1
                                  ? Processor::amp(*settings.model, settings.amp_room)
                                  : Processor::oversampled_amp(
                                        *settings.model, settings.oversampling, settings.amp_room);
        go_to(amp.in_rate());
        rig.amp = add(amp);
    }
    const std::int64_t usual_cabinet_rate = settings.model ? settings.model->rate() : out_rate;
    go_to(settings.cabinet_rate != 0 ? settings.cabinet_rate : usual_cabinet_rate);
    if (settings.cabinet) {
        rig.cabinet =
            add(Processor::convolver(settings.cabinet->at_rate(rate), settings.cabinet_room));
    }
    go_to(out_rate);
    if (rig.chain.empty()) add(Processor::resampler({rate, rate}));
    return rig;
}

}  // namespace sincline
