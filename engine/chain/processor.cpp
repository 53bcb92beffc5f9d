// What is the same for every kind of processor. Each kind's maker lies beside its plan.
#include <sincline/processor.hpp>

#include "engine/chain/plan.hpp"

namespace sincline {

std::vector<Processor> Processor::at_rate(std::int64_t rate, std::vector<Processor> chain,
                                          Quality quality, Phase phase) {
    if (chain.empty()) throw ConfigError{"the chain has no processors"};
    if (!chain.front().plan_ || !chain.back().plan_)
        throw ConfigError{"a processor was moved from"};
    const std::int64_t first = chain.front().plan_->timing().in_rate;
    const std::int64_t last = chain.back().plan_->timing().out_rate;
    chain.insert(chain.begin(), resampler({rate, first, quality, phase}));
    chain.push_back(resampler({last, rate, quality, phase}));
    return chain;
}

std::span<const Parameter> Processor::parameters() const noexcept {
    return plan_ ? plan_->parameters() : std::span<const Parameter>{};
}

}  // namespace sincline
