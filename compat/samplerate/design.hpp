// A sinc converter's filter, in each form that computing needs. Immutable, shared, and the same
// for every ratio, so that a change of ratio has nothing to build.
#pragma once

#include <cmath>
#include <vector>

#include "engine/fft/fft.hpp"
#include "engine/processors/resample/tables.hpp"

namespace sincline::samplerate {

struct Shape {
    /// Half the length of libsamplerate's filter, in frames of the lower rate.
    double lookahead;
    /// Half the length of ours, up to a frame more. Input that has not come counts as silence
    /// there, where the taps are about as small as the stopband.
    double reach;
    double beta;    ///< Of the Kaiser window.
    double cutoff;  ///< Of the lower Nyquist frequency.
    /// The share by which the cutoff may stray, and still leave it as wide and clean as theirs.
    double slack;
    int bridge_taps;
    double bridge_beta;
};

template <class T>
class Design {
public:
    static constexpr SampleType type =
        sizeof(T) == sizeof(float) ? SampleType::float32 : SampleType::float64;
    static constexpr int largest_fft = 16'384;

    /// [control]
    explicit Design(const Shape& shape);

    /// The input frames that an output needs after its own. It is what libsamplerate waits for.
    [[nodiscard]] Frames lookahead(double scale) const noexcept {
        return std::lrint(lookahead_ / scale) + 1;
    }

    /// The input frames on either side of an output that its filter can touch.
    [[nodiscard]] Frames reach(double scale) const noexcept {
        return static_cast<Frames>(reach_ / scale) + 2;
    }

    [[nodiscard]] double slack() const noexcept { return slack_; }

    // Frequencies are shares of the lower Nyquist frequency. Outside these two the gain is 1 or 0.
    [[nodiscard]] double pass_edge() const noexcept { return pass_edge_; }
    [[nodiscard]] double stop_edge() const noexcept { return stop_edge_; }
    [[nodiscard]] double gain(double frequency) const noexcept {
        return response_(frequency * response_unit);
    }

    /// The smallest of at least `size`, which is at most largest_fft.
    [[nodiscard]] const detail::RealFft<T>& fft(Frames size) const noexcept;

    /// The whole filter, for any scale.
    [[nodiscard]] const detail::Table& stretching() const noexcept { return stretching_; }
    /// Interpolates a signal that fills no more than half of its band.
    [[nodiscard]] const detail::Table& bridge() const noexcept { return bridge_; }

private:
    // The response comes from the largest transform, of two points for each frame.
    static constexpr double response_unit = largest_fft / 4.0 / detail::Curve::density;

    double lookahead_, reach_, slack_, pass_edge_, stop_edge_;
    std::vector<detail::RealFft<T>> ffts_;
    std::vector<double> response_points_;
    detail::Curve response_;
    detail::Table stretching_, bridge_;
};

// All [control]. Each is designed on first use.
[[nodiscard]] const Design<double>& best_design();
[[nodiscard]] const Design<float>& medium_design();
[[nodiscard]] const Design<float>& fastest_design();

}  // namespace sincline::samplerate
