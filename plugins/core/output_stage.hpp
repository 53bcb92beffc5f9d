// The end of the rig. It outlasts the renderers that feed it, so that the room's tail rings on.
//
//     wet ─┬─ room ─┬─ Room Mix ─┬─ Mix ─ Output Gain ─┬─ Bypass ─ out
//          └────────┘            │                     │
//     dry ───────────────────────┴─────────────────────┘
//
// It always runs on the CPU, since a second trip to a GPU would add to the latency.
#pragma once

#include "plugins/core/controlled_engine.hpp"
#include "plugins/core/format.hpp"
#include "plugins/core/loaded_files.hpp"

#include <optional>

namespace sincline::plugin {

struct OutputSettings {
    Format format{};
    std::optional<int> single_input{};
    LoadedFiles::Response room{};
    /// Otherwise a room that keeps its pre-ring comes that much late, in place of delaying the
    /// rest.
    bool may_add_latency = false;

    bool operator==(const OutputSettings&) const = default;
};

class OutputStage final : public ControlledEngine {
public:
    /// [control] It takes Format::wet_and_dry(), and gives the host's outputs. Throws ConfigError.
    OutputStage(OutputSettings settings, const Values& values);

    [[nodiscard]] const OutputSettings& settings() const noexcept { return settings_; }

    /// While the audio thread has it. It is set while a renderer still keeps the stage alive.
    std::atomic<bool> is_playing{false};

private:
    OutputSettings settings_;
};

/// With these, a stage gives silence.
[[nodiscard]] Values muted(Values values) noexcept;

}  // namespace sincline::plugin
