// A processor's settings that can change while it plays.
//
//     Engine engine{{Processor::gain(48'000, -6)}, {}};
//     status = engine.set_parameter({.value = 0});                   // as soon as it can
//     status = engine.set_parameter({.value = -12, .frame = 4'800});  // at 0.1 s
#pragma once

#include <sincline/audio_view.hpp>

#include <limits>
#include <optional>
#include <string>

namespace sincline {

inline constexpr int max_parameters = 256;  ///< Of one processor.
/// Of one engine: the changes with a frame that have not begun yet.
inline constexpr int max_waiting_changes = 4096;

struct Parameter {
    std::string name{};
    float initial = 0;
    float least = std::numeric_limits<float>::lowest();
    float most = std::numeric_limits<float>::max();
    /// A change moves it in a straight line over this time. 0 suits a switch.
    double glide_seconds = 0.02;
};

/// Its frames are counted on the side that sets the engine's pace, as in Engine::seek().
struct ParameterChange {
    int processor = 0;  ///< Its place in the chain.
    int parameter = 0;  ///< Its place in Processor::parameters().
    float value = 0;
    /// Where the glide begins. By default, or if that has been computed already, it is the first
    /// frame that has not.
    std::optional<Frames> frame{};
    /// Up to 2^30, in place of Parameter::glide_seconds: for a DAW's own straight segments.
    std::optional<Frames> glide_frames{};
};

}  // namespace sincline
