#include "engine/spec/chain_builder.hpp"

#include <sincline/loudness.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <utility>

#include "engine/chain/effect_fields.hpp"
#include "engine/core/checks.hpp"
#include "engine/core/float_scope.hpp"
#include "engine/spec/step_types.hpp"
#include "engine/spec/text.hpp"

namespace sincline::detail {
namespace {

/// Its table takes longer to make than a short clip to run, and a chain may last for just one call.
Processor recent_resampler(std::int64_t from, std::int64_t to, Quality quality, Phase phase) {
    using Key = std::tuple<std::int64_t, std::int64_t, Quality, Phase>;
    static constinit RecentCache<Key, Processor, 8> recent;
    const auto make = [&] { return Processor::resampler({from, to, quality, phase}); };
    return from == to ? make() : *recent.get({from, to, quality, phase}, make);
}

Processor no_change(std::int64_t rate) {
    return Processor::resampler({rate, rate});
}

}  // namespace

template <>
Processor ChainBuilder::make(const fx::Gain& step) {
    return Processor::gain(rate_, step.db);
}

template <>
Processor ChainBuilder::make(const fx::Loudness& /*step*/) {
    require_range("the rate in Hz", rate_, min_loudness_rate, max_rate);
    require_range("the number of channels", channels_, 1, max_amp_channels);
    return Processor::gain(rate_);
}

template <>
Processor ChainBuilder::make(const fx::Mix& step) {
    if (const auto columns = std::ssize(step.matrix.front()); columns != channels_) {
        throw ConfigError{"the matrix needs a column for each channel, and so " +
                          std::to_string(channels_) + ", but has " + std::to_string(columns)};
    }
    channels_ = static_cast<int>(step.matrix.size());
    return Processor::mix(rate_, step.matrix);
}

template <>
Processor ChainBuilder::make(const fx::Filter& step) {
    return Processor::filter(rate_, step);
}

template <>
Processor ChainBuilder::make(const fx::Gate& step) {
    const ChainBuilder before = *this;
    const std::vector<Processor> around = add(step.around);
    return Processor::gate(before.rate_, before.channels_, step.spec, around);
}

template <>
Processor ChainBuilder::make(const fx::Compressor& step) {
    return Processor::compressor(rate_, channels_, step);
}

template <>
Processor ChainBuilder::make(const fx::Limiter& step) {
    return Processor::limiter(rate_, channels_, step);
}

template <>
Processor ChainBuilder::make(const fx::Parallel& step) {
    std::vector<std::vector<Processor>> branches;
    branches.reserve(step.branches.size());
    int widest = 1;
    for (const ChainSpec& branch : step.branches) {
        ChainBuilder inner = *this;
        branches.push_back(
            spec::within_item("branch", branches.size(), [&] { return inner.add(branch); }));
        widest = std::max(widest, inner.channels_);
    }
    return Processor::parallel(rate_, std::exchange(channels_, widest), branches);
}

template <>
Processor ChainBuilder::make(const fx::Oversample& step) {
    if (step.chain.steps().empty()) return no_change(rate_);
    ChainBuilder inner = *this;
    inner.rate_ *= step.factor;
    inner.oversampling_ *= step.factor;
    require_range("the oversampled rate in Hz", inner.rate_, 1, max_rate);
    const std::vector<Processor> chain = inner.add(step.chain);
    channels_ = inner.channels_;
    // The maker then finds these ready.
    (void)recent_resampler(rate_, inner.rate_, step.quality, step.phase);
    (void)recent_resampler(inner.rate_, rate_, step.quality, step.phase);
    return Processor::oversampled(rate_, chain, step.quality, step.phase);
}

template <>
Processor ChainBuilder::make(const fx::Resample& step) {
    return recent_resampler(rate_, step.rate, step.quality, step.phase);
}

template <>
Processor ChainBuilder::make(const fx::Mel& step) {
    return make(fx::Resample{step.recipe.sample_rate});
}

template <>
Processor ChainBuilder::make(const fx::Convolve& step) {
    return convolver(step.taps, step.outputs, false);
}

template <>
Processor ChainBuilder::make(const fx::Cabinet& step) {
    return convolver(step.taps, step.outputs, true);
}

template <>
Processor ChainBuilder::make(const fx::Amp& step) {
    constexpr AmpRoom least{.receptive_frames = 0};
    const Processor plain = Processor::amp(step.model, least);
    channels_ = plain.outputs(channels_);
    const Processor amp =
        oversampling_ == 1 ? plain : Processor::oversampled_amp(step.model, oversampling_, least);
    const std::int64_t its = amp.in_rate();
    if (its == rate_) return amp;
    return Processor::series(std::array{recent_resampler(rate_, its, step.quality, step.phase), amp,
                                        recent_resampler(its, rate_, step.quality, step.phase)});
}

Processor ChainBuilder::convolver(const fx::Taps& taps, int outputs, bool normalized) {
    const fx::Taps::Impl& held = *taps.impl_;
    const Processor made = *held.convolvers.get({rate_, channels_, outputs, normalized}, [&] {
        const Response wired =
            channels_ == 1 && outputs == 0
                ? held.response
                : Response::of_channels(taps.audio(), taps.rate(), channels_, outputs);
        return Processor::convolver((normalized ? wired.normalized() : wired).at_rate(rate_),
                                    {.frames = 1});
    });
    channels_ = made.outputs(channels_);
    return made;
}

std::vector<Processor> ChainBuilder::add(const ChainSpec& chain) {
    std::vector<Processor> processors;
    processors.reserve(chain.steps().size());
    for (const fx::Step& step : chain.steps()) {
        processors.push_back(spec::within_step(processors.size(), spec::type_of(step).name, [&] {
            return std::visit([&](const auto& held) { return make(held); }, step);
        }));
        rate_ = processors.back().out_rate();
    }
    return processors;
}

std::shared_ptr<const BuiltChain> ChainBuilder::build(const ChainSpec& chain, std::int64_t rate,
                                                      int channels) {
    require_range("the rate in Hz", rate, 1, max_rate);
    if (channels < 1) require_range("channels", channels, 1, max_amp_channels);
    if (chain.steps().empty())
        return std::make_shared<const BuiltChain>(BuiltChain{{no_change(rate)}, rate, channels});
    return chain.impl_->built.get({rate, channels}, [&] {
        const FloatScope float_scope;
        ChainBuilder builder;
        builder.rate_ = rate;
        builder.channels_ = channels;
        return BuiltChain{builder.add(chain), builder.rate_, builder.channels_};
    });
}

float gain_for(fx::Loudness wanted, double measured_lufs) noexcept {
    const FloatScope float_scope;
    if (!std::isfinite(measured_lufs)) return 0;
    return static_cast<float>(std::min(wanted.lufs - measured_lufs, double{max_gain_db}));
}

}  // namespace sincline::detail
