// Checking a chain, describing it, and its loudness steps.
#include <sincline/chain.hpp>

#include <algorithm>
#include <string>
#include <utility>

#include "engine/core/access.hpp"
#include "engine/core/checks.hpp"
#include "engine/core/float_scope.hpp"
#include "engine/processors/mel/framing.hpp"
#include "engine/spec/chain_builder.hpp"
#include "engine/spec/step_types.hpp"
#include "engine/spec/text.hpp"

namespace sincline::detail::spec {
namespace {

/// What lies around a step.
struct Nesting {
    int depth = 0;
    int oversampling = 1;
    bool is_last = false;
};

void check_steps(std::span<const fx::Step> steps, Nesting nesting, int& count);

void check_step(const fx::Step& step, const StepType& type, Nesting nesting, int& count) {
    if (++count > max_chain_steps) refuse_steps();
    if (const auto* amp = std::get_if<fx::Amp>(&step)) (void)Access::amp(amp->model);
    if (const fx::Taps* taps = taps_of(step); taps && taps->rate() == 0)
        throw ConfigError{"its taps were moved from"};
    for (const Setting& setting : type.settings) {
        if (setting.get != nullptr) setting.check(setting.get(step));
    }
    if (const auto* mix = std::get_if<fx::Mix>(&step)) (void)Processor::mix(48'000, mix->matrix);
    if (std::holds_alternative<fx::Loudness>(step) && nesting.depth > 0)
        throw ConfigError{"it measures a whole recording, so it cannot lie within another step"};
    if (const auto* features = std::get_if<fx::Mel>(&step)) {
        mel::check(features->recipe);
        if (nesting.depth > 0 || !nesting.is_last)
            throw ConfigError{"it gives features, not audio, so it must end the chain"};
    }
    if (std::holds_alternative<fx::Resample>(step) && nesting.oversampling > 1)
        throw ConfigError{"the rate cannot change where it is oversampled"};
    if (const auto* oversample = std::get_if<fx::Oversample>(&step)) {
        require_range("the factor, with those around it,",
                      nesting.oversampling *= oversample->factor, 2, max_oversampling);
    }

    const std::span<const ChainSpec> chains = chains_of(step);
    if (type.holds == Holds::branches)
        require_range("the number of branches", std::ssize(chains), 1, max_branches);
    ++nesting.depth;
    for (std::size_t i = 0; i < chains.size(); ++i) {
        const auto check = [&] { check_steps(chains[i].steps(), nesting, count); };
        type.holds == Holds::branches ? within_item("branch", i, check) : check();
    }
}

void check_steps(std::span<const fx::Step> steps, Nesting nesting, int& count) {
    if (nesting.depth > max_chain_depth && !steps.empty()) refuse_depth();
    for (std::size_t i = 0; i < steps.size(); ++i) {
        const StepType& type = *within_item("step", i, [&] { return &type_of(steps[i]); });
        nesting.is_last = i + 1 == steps.size();
        within_step(i, type.name, [&] { check_step(steps[i], type, nesting, count); });
    }
}

std::string described_contents(const fx::Step& step) {
    if (const auto* mix = std::get_if<fx::Mix>(&step)) return ' ' + matrix_text(mix->matrix);
    if (const fx::Taps* taps = taps_of(step)) {
        return " (" + std::to_string(taps->audio().channels()) + " x " +
               std::to_string(taps->audio().frames()) + " taps at " + std::to_string(taps->rate()) +
               " Hz)";
    }
    const auto* amp = std::get_if<fx::Amp>(&step);
    if (amp == nullptr) return {};
    const AmpInfo& info = amp->model.info();
    const auto name = info.text.find("name");
    return " (" + (name == info.text.end() ? "" : in_quotes(name->second) + ", ") +
           info.architecture + " at " + std::to_string(amp->model.rate()) + " Hz)";
}

void describe_steps(const ChainSpec& chain, const std::string& indent, std::string& text) {
    int index = 0;
    for (const fx::Step& step : chain.steps()) {
        const StepType& type = type_of(step);
        text += indent + std::to_string(index++) + " " + std::string{type.name} +
                described_contents(step);
        for (const Setting& setting : type.used()) {
            if (setting.get != nullptr)
                text += ' ' + std::string{setting.name} + "=" + setting.text(setting.get(step));
        }
        text += "\n";
        const bool branches = type.holds == Holds::branches;
        int branch = 0;
        for (const ChainSpec& inner : chains_of(step)) {
            if (branches) {
                text += indent + "  branch " + std::to_string(branch++) +
                        (inner.steps().empty() ? " (dry)\n" : "\n");
            }
            describe_steps(inner, indent + (branches ? "    " : "  "), text);
        }
    }
}

/// Or else the number of steps.
std::size_t first_loudness(std::span<const fx::Step> steps) {
    const auto measures = [](const auto& step) {
        return std::holds_alternative<fx::Loudness>(step);
    };
    return std::ranges::find_if(steps, measures) - steps.begin();
}

}  // namespace
}  // namespace sincline::detail::spec

namespace sincline {

using namespace detail;

fx::Taps::Impl::Impl(Response taps) : response{std::move(taps)} {
    planes.reserve(response.paths().size());
    for (const ResponsePath& path : response.paths()) planes.push_back(path.taps.data());
}

fx::Taps::Taps(ConstAudioView audio, std::int64_t rate) {
    const FloatScope float_scope;
    impl_ = std::make_shared<const Impl>(Response::of_channels(audio, rate, 1));
}

ConstAudioView fx::Taps::audio() const noexcept {
    if (!impl_) return {};
    return ConstAudioView::planar(impl_->planes.data(), impl_->response.outputs(),
                                  impl_->response.frames());
}

std::int64_t fx::Taps::rate() const noexcept {
    return impl_ ? impl_->response.rate() : 0;
}

ChainSpec::ChainSpec(std::vector<fx::Step> steps) {
    const FloatScope float_scope;
    int count = 0;
    spec::check_steps(steps, {}, count);
    impl_ = std::make_shared<const Impl>(std::move(steps));
}

std::span<const fx::Step> ChainSpec::steps() const noexcept {
    if (!impl_) return {};
    return impl_->steps;
}

std::optional<MelRecipe> ChainSpec::features() const noexcept {
    const auto* last = steps().empty() ? nullptr : std::get_if<fx::Mel>(&steps().back());
    return last ? std::optional{last->recipe} : std::nullopt;
}

std::string ChainSpec::describe() const {
    if (steps().empty()) return "no steps";
    const FloatScope float_scope;
    std::string text;
    spec::describe_steps(*this, {}, text);
    text.pop_back();
    return text;
}

bool ChainSpec::operator==(const ChainSpec& other) const {
    return impl_ == other.impl_ ||
           (steps().size() == other.steps().size() && save() == other.save());
}

BuiltChain ChainSpec::build(std::int64_t rate, int channels) const {
    if (const std::size_t index = spec::first_loudness(steps()); index < steps().size()) {
        spec::within_step(index, spec::type_of(steps()[index]).name, [] {
            throw ConfigError{"it needs the whole recording, so it cannot run on a stream"};
        });
    }
    if (features()) {
        spec::within_step(steps().size() - 1, spec::type_of(steps().back()).name, [] {
            throw ConfigError{"it gives features, not audio, so only a batch or a bank can run it"};
        });
    }
    return *ChainBuilder::build(*this, rate, channels);
}

std::optional<ChainSpec> ChainSpec::before_loudness() const {
    const std::span<const fx::Step> before = steps().first(spec::first_loudness(steps()));
    if (before.size() == steps().size()) return std::nullopt;
    return ChainSpec{std::vector(before.begin(), before.end())};
}

ChainSpec ChainSpec::with_loudness(double measured_lufs) const {
    const std::size_t index = spec::first_loudness(steps());
    if (index == steps().size()) return *this;
    std::vector<fx::Step> changed = impl_->steps;
    changed[index] = fx::Gain{gain_for(std::get<fx::Loudness>(changed[index]), measured_lufs)};
    return changed;
}

}  // namespace sincline
