#include "engine/run/live/fader.hpp"

#include <algorithm>

#include "engine/core/copy_samples.hpp"
#include "engine/core/samples.hpp"

namespace sincline::detail {

// 2 ms: long enough not to click, and short enough to pass for a dropped packet.
Fader::Fader(int channels, std::int64_t rate)
    : last_(channels),
      held_(channels),
      length_{std::max<Frames>(rate / 500, 8)},
      since_loss_{length_},
      since_return_{length_} {}

void Fader::reset() noexcept {
    std::ranges::fill(last_, 0.0);
    since_loss_ = since_return_ = length_;
}

void Fader::play(AudioView out) noexcept {
    mix(out, true);
}

void Fader::cover(AudioView out) noexcept {
    if (since_return_ > 0) {
        std::ranges::copy(last_, held_.begin());
        since_loss_ = since_return_ = 0;
    }
    fill_silence(out);
    mix(out, false);
}

void Fader::mix(AudioView out, bool audible) noexcept {
    if (out.frames() == 0) return;
    const auto rise = [&](Frames frames) {
        const double t = std::min(1.0, static_cast<double>(frames) / static_cast<double>(length_));
        return smoothstep(t);
    };
    const Frames fading = std::min(out.frames(), length_ - (audible ? since_return_ : since_loss_));
    with_type(out.type(), [&]<class T>(T) {
        for (int c = 0; c < out.channels(); ++c) {
            T* samples = out.channel<T>(c);
            for (Frames f = 0; f < fading; ++f) {
                T& sample = samples[f * out.frame_stride()];
                sample = static_cast<T>(sample * rise(since_return_ + f + 1) +
                                        held_[c] * (1 - rise(since_loss_ + f + 1)));
            }
            last_[c] = samples[(out.frames() - 1) * out.frame_stride()];
        }
    });
    since_loss_ = std::min(length_, since_loss_ + out.frames());
    if (audible) since_return_ = std::min(length_, since_return_ + out.frames());
}

}  // namespace sincline::detail
