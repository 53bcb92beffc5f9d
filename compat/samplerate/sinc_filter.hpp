// Computes outputs at any times, from a history of input.
//
// A run of outputs takes two stages. An FFT filters just the input that the run needs, and returns
// it at twice the lower rate or more. A short filter then finds each output there. Nothing waits
// for a block to fill, so the delay is that of a direct sum. The direct sum remains for what a
// transform would not repay, and for filters too long for one.
#pragma once

#include <span>

#include "compat/samplerate/design.hpp"
#include "engine/core/ring.hpp"
#include "engine/core/ticks.hpp"

namespace sincline::samplerate {

struct Instant {
    double time;   ///< In input frames from Source::origin.
    double scale;  ///< Frames of the lower rate for each of the input.
};

struct Source {
    detail::Ring history;
    Frames origin;
    Frames end;  ///< Of what has been written. Each output's lookahead lies before it.
};

template <class T>
class SincFilter {
public:
    static constexpr int most_outputs = 4096;
    /// It may silence this many frames of the history after Source::end.
    static constexpr Frames overhang = 512;

    /// [control]
    SincFilter(const Design<T>& design, int channels);

    /// [audio] One frame of `out` for each instant. They are in order, and their scales only rise
    /// or only fall. `width` is the scale that the last run ended with, or 0.
    void compute(const Source& source, std::span<const Instant> instants, AudioView out,
                 double& width) noexcept;

private:
    /// Outputs that share their transforms.
    struct Run {
        std::span<const Instant> instants;
        detail::FrameRange input;
        double from, to;  // the filter's scale at the first output and at the last
        const detail::RealFft<T>* forward = nullptr;  // null for a direct sum
        const detail::RealFft<T>* inverse = nullptr;
    };

    [[nodiscard]] Run plan(const Source& source, std::span<const Instant> instants,
                           double width) const noexcept;
    void sum_directly(const Source& source, const Run& run, AudioView out) noexcept;
    void transform(const Source& source, const Run& run, AudioView out) noexcept;
    void low_pass(const Run& run, double scale, T* result) noexcept;
    void apply(const detail::Table& table, const detail::Ring& history, AudioView out) noexcept;

    const Design<T>& design_;
    int channels_;
    std::vector<detail::Tick> ticks_;
    detail::Ring oversampled_, output_;  // for a group of channels
    detail::HostMemory memory_;
    T *samples_, *scratch_;
    detail::Split<T> spectrum_, filtered_;
};

}  // namespace sincline::samplerate
