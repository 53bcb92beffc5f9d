// Runs a mixer through a script: by the clock, as a sound card would, or as fast as it can.
#pragma once

#include "host/daw/mixer.hpp"

#include <functional>
#include <variant>

namespace sincline::host::daw {

struct SpeedChange {
    double speed = 1;
    Frames ramp_frames = 0;
};

/// What someone does at the transport. It takes effect with the first block from `at` on.
struct Event {
    Frames at = 0;  ///< Frames since playback began.
    std::variant<Cue, SpeedChange> action;
};

/// A track's parameter begins to glide, at exactly that frame.
struct Automation {
    Frames at = 0;  ///< As in Event.
    std::size_t track = 0;
    ParameterChange change{};  ///< With no frame of its own.
};

struct Script {
    Frames frames = 0;
    Cue start{};
    double speed = 1;
    std::vector<Event> events{};           ///< In order.
    std::vector<Automation> automation{};  ///< In order.
};

enum class Mode : std::uint8_t { real_time, bounce };

struct Timing {
    double seconds = 0;               ///< For the whole script.
    std::vector<float> callbacks_us;  ///< In real time, how long each took. Sorted.
    std::int64_t late_callbacks = 0;  ///< Those that ended after the next was due.
};

/// Takes the next of the mix, in interleaved stereo. In real time it must not block.
using Sink = std::function<void(std::span<const float>)>;

/// [control] Gives `sink` exactly script.frames, with the latency left out. Throws Error if the
/// mixer refuses a part of the script.
Timing run_script(Mixer& mixer, const Script& script, Mode mode, const Sink& sink);

}  // namespace sincline::host::daw
