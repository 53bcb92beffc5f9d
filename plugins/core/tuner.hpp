// Finds the pitch of one note. It works on the editor's thread: all of it is [control].
#pragma once

#include "plugins/core/scope.hpp"

#include <optional>
#include <string>

namespace sincline::plugin {

class Tuner {
public:
    static constexpr double lowest_hz = 27, highest_hz = 4'400;

    /// Of the last quarter of a second in that channel, or in the louder one. Nothing for silence,
    /// for noise, or if no audio has come since the last call.
    [[nodiscard]] std::optional<double> pitch_hz(const Tap& tap, std::optional<int> channel,
                                                 double rate);

private:
    [[nodiscard]] double read(const Tap& tap, int channel, double rate, int decimation);
    [[nodiscard]] std::optional<double> rough_period(double rate);
    [[nodiscard]] double refined(double period);

    std::vector<float> raw_, samples_, window_, likeness_;
    std::vector<std::complex<float>> bins_;
    Fourier fourier_;
    Frames position_ = 0;
};

struct Note {
    [[nodiscard]] static Note nearest(double hz, double reference_hz) noexcept;

    [[nodiscard]] std::string letter() const;  ///< Such as "F#".
    [[nodiscard]] int octave() const noexcept { return number / 12 - 1; }

    int number = 0;    ///< As in MIDI, where A4 is 69.
    double cents = 0;  ///< How sharp it is played.
};

}  // namespace sincline::plugin
