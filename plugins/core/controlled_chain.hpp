// The steps of an engine's chain, each with how its parameters follow from the plugin's.
#pragma once

#include "plugins/core/parameters.hpp"

#include <sincline/chain.hpp>

#include <functional>
#include <string>
#include <vector>

namespace sincline::plugin {

/// [audio]
using Formula = std::function<float(const Values&)>;

struct ParameterFormula {
    std::string parameter;  ///< As Processor::parameters() names it.
    Formula formula;
};

struct ControlledStep {
    fx::Step step;
    std::vector<ParameterFormula> controls{};
};

using ControlledChain = std::vector<ControlledStep>;

[[nodiscard]] ChainSpec spec_of(const ControlledChain& chain);

/// Makes steps that begin with these values. All [control], and they throw ConfigError.
struct StepMaker {
    using Entry = std::function<float(const Values&, int output, int input)>;

    [[nodiscard]] ControlledStep gain(Formula db) const;
    [[nodiscard]] ControlledStep mix(int outputs, int inputs, const Entry& entry) const;
    [[nodiscard]] ControlledStep filter(FilterSpec spec, Formula db) const;
    [[nodiscard]] ControlledStep gate(Id threshold, Id release,
                                      const ControlledChain& around) const;

    Values values;
};

[[nodiscard]] ControlledStep parallel(const std::vector<ControlledChain>& branches);

/// It takes the place of that step's own chain.
[[nodiscard]] ControlledStep oversampled(fx::Oversample step, const ControlledChain& chain);

/// Puts `inputs` channels among `outputs`, from number `first` on. With a negative one, it picks.
[[nodiscard]] ControlledStep route(int outputs, int inputs, int first);

}  // namespace sincline::plugin
