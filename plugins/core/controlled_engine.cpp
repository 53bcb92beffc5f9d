#include "plugins/core/controlled_engine.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

namespace sincline::plugin {

ControlledEngine::ControlledEngine(
    const ControlledChain& chain, std::int64_t rate, int channels, const Values& values,
    const std::function<Engine(const std::vector<Processor>&)>& start)
    : values_{values} {
    const BuiltChain built = spec_of(chain).build(rate, channels);
    for (int step = 0; step < std::ssize(chain); ++step) {
        const std::span<const Parameter> parameters = built.processors[step].parameters();
        for (const auto& [name, formula] : chain[step].controls) {
            const auto found = std::ranges::find(parameters, name, &Parameter::name);
            if (found == parameters.end()) throw ConfigError{"the chain has no parameter " + name};
            bindings_.push_back(
                {{step, static_cast<int>(found - parameters.begin()), found->initial}, formula});
        }
    }
    engine_ = std::make_unique<Engine>(start(built.processors));
}

void ControlledEngine::follow(const Values& values, std::uint32_t their_generation,
                              Frames glide_frames) noexcept {
    if (values == values_) return;
    Values wanted = their_generation == generation ? values : values_;
    wanted.take(Role::momentary, values);
    if (std::exchange(values_, wanted) == wanted) return;
    for (auto& [last, formula] : bindings_) {
        const float value = formula(values_);
        if (std::exchange(last.value, value) == value) continue;
        last.glide_frames = glide_frames;
        // Each formula keeps to its parameter's range, and a change with no frame always fits.
        std::ignore = engine_->set_parameter(last);
    }
}

EngineConfig direct_config(int channels, Frames block_frames, Backend backend) {
    EngineConfig config{.channels = channels,
                        .block_frames = block_frames,
                        .backend = backend,
                        .direct_on_cpu = true};
    // Nothing can be late there, so the engine need not time itself.
    if (backend == Backend::cpu) config.rescue_budget = HUGE_VAL;
    return config;
}

}  // namespace sincline::plugin
