#include "plugins/core/controlled_chain.hpp"

#include <utility>

namespace sincline::plugin {
namespace {

using Matrix = std::vector<std::vector<float>>;

void add_controls(ControlledStep& outer, const std::string& prefix, const ControlledChain& inner) {
    for (std::size_t place = 0; place < inner.size(); ++place) {
        for (const auto& [parameter, formula] : inner[place].controls) {
            std::string name = prefix + std::to_string(place);
            outer.controls.push_back({name.append(".").append(parameter), formula});
        }
    }
}

}  // namespace

ChainSpec spec_of(const ControlledChain& chain) {
    std::vector<fx::Step> steps;
    steps.reserve(chain.size());
    for (const ControlledStep& each : chain) steps.push_back(each.step);
    return steps;
}

ControlledStep StepMaker::gain(Formula db) const {
    return {fx::Gain{db(values)}, {{"db", std::move(db)}}};
}

ControlledStep StepMaker::mix(int outputs, int inputs, const Entry& entry) const {
    Matrix matrix(outputs);
    std::vector<ParameterFormula> controls;
    for (int out = 0; out < outputs; ++out) {
        for (int in = 0; in < inputs; ++in) {
            matrix[out].push_back(entry(values, out, in));
            controls.push_back({"out" + std::to_string(out) + "_in" + std::to_string(in),
                                [=](const Values& now) { return entry(now, out, in); }});
        }
    }
    return {fx::Mix{matrix}, controls};
}

ControlledStep StepMaker::filter(FilterSpec spec, Formula db) const {
    spec.db = db(values);
    return {spec, {{"db", std::move(db)}}};
}

ControlledStep StepMaker::gate(Id threshold, Id release, const ControlledChain& around) const {
    ControlledStep made{fx::Gate{{.threshold_db = values[threshold], .release_ms = values[release]},
                                 spec_of(around)},
                        {{"threshold_db", [=](const Values& now) { return now[threshold]; }},
                         {"release_ms", [=](const Values& now) { return now[release]; }}}};
    add_controls(made, "around.", around);
    return made;
}

ControlledStep parallel(const std::vector<ControlledChain>& branches) {
    ControlledStep made{fx::Parallel{}};
    for (std::size_t place = 0; place < branches.size(); ++place) {
        std::get<fx::Parallel>(made.step).branches.push_back(spec_of(branches[place]));
        add_controls(made, std::to_string(place) + ".", branches[place]);
    }
    return made;
}

ControlledStep oversampled(fx::Oversample step, const ControlledChain& chain) {
    step.chain = spec_of(chain);
    ControlledStep made{std::move(step)};
    add_controls(made, "", chain);
    return made;
}

ControlledStep route(int outputs, int inputs, int first) {
    Matrix matrix(outputs, std::vector<float>(inputs));
    for (int out = 0; out < outputs; ++out) {
        if (const int in = out - first; in >= 0 && in < inputs) matrix[out][in] = 1;
    }
    return {fx::Mix{matrix}};
}

}  // namespace sincline::plugin
