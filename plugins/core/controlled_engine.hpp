// An engine whose parameters follow the plugin's.
//
// A restored state's gains belong to its own files, and could be deafening with those before. So
// it follows the parameters only while they are of its own generation.
#pragma once

#include "plugins/core/controlled_chain.hpp"

#include <sincline/engine.hpp>

#include <atomic>

namespace sincline::plugin {

class ControlledEngine {
public:
    /// [control] `start` makes the engine. The values are those that the chain was made with.
    /// Throws ConfigError.
    ControlledEngine(const ControlledChain& chain, std::int64_t rate, int channels,
                     const Values& values,
                     const std::function<Engine(const std::vector<Processor>&)>& start);

    /// [audio] Those of Role::momentary are followed in any generation.
    void follow(const Values& values, std::uint32_t their_generation, Frames glide_frames) noexcept;

    /// [audio] As they were last followed.
    [[nodiscard]] const Values& values() const noexcept { return values_; }

    [[nodiscard]] Engine& engine() noexcept { return *engine_; }
    [[nodiscard]] const Engine& engine() const noexcept { return *engine_; }

    /// [any] How long it sounds after its input, apart from its latency.
    [[nodiscard]] Frames ring_frames() const noexcept {
        return engine_->tail_frames() - engine_->latency_frames();
    }

    /// The latest generation of the parameters that it is meant for.
    std::atomic<std::uint32_t> generation{0};

private:
    struct Binding {
        ParameterChange last;
        Formula formula;
    };

    Values values_;
    std::vector<Binding> bindings_;
    std::unique_ptr<Engine> engine_;
};

/// On the CPU, it works inside process().
[[nodiscard]] EngineConfig direct_config(int channels, Frames block_frames, Backend backend);

}  // namespace sincline::plugin
