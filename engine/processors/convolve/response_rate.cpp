#include "engine/processors/convolve/response_rate.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>
#include <vector>

#include "engine/core/checks.hpp"
#include "engine/core/ratio.hpp"
#include "engine/processors/resample/prototype.hpp"

namespace sincline::detail {

TapResampler::TapResampler(std::int64_t from_rate, std::int64_t to_rate)
    : rates_{static_cast<double>(from_rate), static_cast<double>(to_rate)} {
    require_range("the rate", to_rate, 1, max_rate);
    (void)output_frames(rates_, 0);  // Checks the ratio.
    const double seconds =
        Prototype::of(Quality::high, Phase::linear).curve().lead / std::min(rates_.in, rates_.out);
    ring_ = static_cast<Frames>(std::ceil(seconds * rates_.in));
    pre_ring_ = static_cast<Frames>(seconds * rates_.out);
    lead_ = round_up(ring_, from_rate / std::gcd(from_rate, to_rate));
}

Frames TapResampler::frames_for(Frames taps) const {
    return pre_ring_ + output_frames(rates_, taps + ring_);
}

void TapResampler::run(std::span<const float> taps, std::span<float> out) const {
    const Frames whole = lead_ + std::ssize(taps) + ring_;
    Clip clip{.input = {.frames = whole},
              .conversion = rates_,
              .range = Range{output_frames(rates_, lead_) - pre_ring_, std::ssize(out)}};
    // With coprime rates the lead is a whole second, which need not be held.
    const Frames first = std::min(resampler_.input_needed(clip).first, lead_);
    std::vector<float> padded(whole - first);
    // More taps a second would be more gain.
    const double scale = rates_.in / rates_.out;
    std::ranges::transform(taps, padded.begin() + (lead_ - first),
                           [&](float tap) { return static_cast<float>(tap * scale); });
    clip.input = {.data = padded.data(), .frames = std::ssize(padded)};
    clip.excerpt = Excerpt{first, whole};
    (void)resampler_.run({&clip, 1}, {.buffer = Buffer{out.data(), out.size_bytes()}});
}

bool TapResampler::needs_pre_ring(std::span<const float> out) const {
    // What is cut must stay this far under the mean gain, so that even 60 dB down it moves the
    // response by less than 0.1 dB.
    constexpr double tolerance = 1e-5;
    constexpr double passband = 0.9;  // The ring itself lies above.
    constexpr int points = 128;       // More than the pre-ring can resolve.

    const double band = std::min(rates_.in / rates_.out, 1.0);
    double energy = 0;
    for (const double tap : out) energy += tap * tap;
    const double limit = tolerance * tolerance * energy / band;
    for (int point = 0; point <= points; ++point) {
        const auto turn = std::polar(1.0, std::numbers::pi * band * passband * point / points);
        std::complex<double> cut;
        for (const double tap : out.first(pre_ring_)) cut = cut * turn + tap;
        if (std::norm(cut) > limit) return true;
    }
    return false;
}

}  // namespace sincline::detail
