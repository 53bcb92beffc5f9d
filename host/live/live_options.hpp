// What a live run is asked to do.
#pragma once

#include "host/audio_file/loaded_chain.hpp"

#include <sincline/audio_view.hpp>
#include <sincline/backend.hpp>
#include <sincline/resample_spec.hpp>

#include <optional>
#include <string>

namespace sincline::host {

/// Empty text and zero both stand for the default.
struct LiveOptions {
    std::string input{};
    std::string output{};
    std::int64_t in_rate = 0;
    std::int64_t out_rate = 0;
    std::int64_t via_rate = 0;
    ChainOptions chain{.normalize_response = true, .normalizes_steps = true};
    std::optional<RawFormat> raw_response{};
    Frames block_frames = 0;
    /// For each device's buffer, and for the bridge's margin. By default the least that holds.
    std::optional<double> slack_seconds{};
    Quality quality = Quality::high;
    Phase phase = Phase::linear;
    Backend backend = Backend::automatic;
    double seconds = 0;
    bool clip = false;
    std::string record{};
    bool overwrite = false;
    bool is_exclusive = false;
    bool has_controls = false;  ///< Without it, LiveControls do nothing, and cost nothing.
};

/// What can change while it plays.
struct LiveControls {
    float input_db = 0;  ///< Before the steps.
    float output_db = 0;
    bool is_bypassed = false;  ///< The steps are, and both gains.
};

}  // namespace sincline::host
