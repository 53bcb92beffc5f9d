#include "host/audio_file/chain_steps.hpp"

namespace sincline::host {
namespace {

/// `Step` is fx::Step, which may be const.
template <class Step>
auto chains_in(Step& step) {
    using Chains = std::span<std::conditional_t<std::is_const_v<Step>, const ChainSpec, ChainSpec>>;
    if (auto* gate = std::get_if<fx::Gate>(&step)) return Chains{&gate->around, 1};
    if (auto* oversample = std::get_if<fx::Oversample>(&step)) return Chains{&oversample->chain, 1};
    if (auto* parallel = std::get_if<fx::Parallel>(&step)) return Chains{parallel->branches};
    return Chains{};
}

}  // namespace

void for_each_step(std::span<const fx::Step> steps,
                   const std::function<void(const fx::Step&)>& visit) {
    for (const fx::Step& step : steps) {
        visit(step);
        for (const ChainSpec& inner : chains_in(step)) for_each_step(inner.steps(), visit);
    }
}

const fx::Taps* taps_of(const fx::Step& step) noexcept {
    if (const auto* convolve = std::get_if<fx::Convolve>(&step)) return &convolve->taps;
    const auto* cabinet = std::get_if<fx::Cabinet>(&step);
    return cabinet ? &cabinet->taps : nullptr;
}

ChainSpec level_matched(const ChainSpec& spec) {
    std::vector<fx::Step> steps{spec.steps().begin(), spec.steps().end()};
    for (fx::Step& step : steps) {
        for (ChainSpec& inner : chains_in(step)) inner = level_matched(inner);
        if (const auto* convolve = std::get_if<fx::Convolve>(&step)) {
            step = fx::Cabinet{convolve->taps, convolve->outputs};
        }
    }
    return steps;
}

}  // namespace sincline::host
