// What the five converters have in common: an interface, and the rule that places their outputs.
#pragma once

#include <sincline/audio_view.hpp>

#include <memory>

#include "compat/samplerate/abi.hpp"

namespace sincline::samplerate {

/// The ratio through one call: a line from the last one used to the one asked for, which it would
/// reach just after the last output that there is room for.
class Ramp {
public:
    Ramp(double from, const Data& data) noexcept
        : from_{from},
          rise_{data.ratio - from},
          room_{static_cast<double>(data.out_frames)},
          ratio_{from},
          step_{1 / from} {}

    /// Sets the ratio for this output of the call.
    void move_to(Frames output) noexcept {
        if (rise_ == 0) return;
        ratio_ = from_ + static_cast<double>(output) * rise_ / room_;
        step_ = 1 / ratio_;
    }

    [[nodiscard]] double ratio() const noexcept { return ratio_; }
    /// Input frames from this output to the next.
    [[nodiscard]] double step() const noexcept { return step_; }

private:
    double from_, rise_, room_, ratio_, step_;
};

/// A time in input frames. Unlike the engine's it is a running sum of doubles, since only the same
/// rounding gives every call the same number of frames that libsamplerate gives.
struct Position {
    Frames frame = 0;
    double part = 0;

    void advance(double step) noexcept {
        // Comparing keeps the slow conversions off the chain from one output to the next.
        const auto whole = static_cast<Frames>(step);
        const auto floor = static_cast<double>(whole);
        const double sum = part + step;
        if (sum < floor + 1) {
            frame += whole;
            part = sum - floor;
        } else {
            frame += whole + 1;
            part = sum - (floor + 1);
        }
    }
};

class Converter {
public:
    Converter() = default;
    Converter& operator=(const Converter&) = delete;
    virtual ~Converter() = default;

    /// [audio] Sets data.used and data.made, and returns the last ratio that it used. The caller
    /// has checked `data`, and holds a FloatScope.
    [[nodiscard]] virtual double process(Data& data, Ramp ramp) noexcept = 0;

    /// [audio]
    virtual void reset() noexcept = 0;

    /// [control]
    [[nodiscard]] virtual std::unique_ptr<Converter> clone() const = 0;

protected:
    Converter(const Converter&) = default;
};

// Both [control]. They throw if memory runs out.

/// type::hold or type::linear.
[[nodiscard]] std::unique_ptr<Converter> make_interpolator(int type, int channels);

/// The other types. No ratio may be below `least`, which sets the length of the history.
[[nodiscard]] std::unique_ptr<Converter> make_sinc_converter(int type, int channels, double least);

}  // namespace sincline::samplerate
