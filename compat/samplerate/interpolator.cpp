// The zero-order hold and the linear converter. As in libsamplerate they run one frame late, and
// take the first frame to have come before the stream as well.
#include <algorithm>
#include <vector>

#include "compat/samplerate/converter.hpp"
#include "engine/core/host_memory.hpp"

namespace sincline::samplerate {
namespace {

template <bool Linear>
class Interpolator final : public Converter {
public:
    explicit Interpolator(int channels) : previous_(channels) {}

    double process(Data& data, Ramp ramp) noexcept override {
        if (data.in_frames == 0) return ramp.ratio();
        const Frames channels = std::ssize(previous_), frames = data.in_frames;
        if (!started_) std::copy_n(data.in, channels, previous_.begin());
        started_ = true;

        Position at = at_;
        // A hold needs no later frame, so it also gives an output that falls on the very end.
        const auto in_reach = [&] {
            const double time = static_cast<double>(at.frame) + at.part;
            return Linear ? time < static_cast<double>(frames)
                          : time <= static_cast<double>(frames);
        };
        Frames made = 0;
        for (; made < data.out_frames && in_reach(); ++made) {
            const float* after = data.in + at.frame * channels;
            const float* before = at.frame == 0 ? previous_.data() : after - channels;
            float* out = data.out + made * channels;
            for (Frames c = 0; c < channels; ++c) {
                const double base = before[c];
                out[c] =
                    Linear ? static_cast<float>(base + at.part * (after[c] - base)) : before[c];
            }
            ramp.move_to(made);
            at.advance(ramp.step());
        }

        data.made = made;
        data.used = std::min(at.frame, frames);
        if (data.used > 0) {
            std::copy_n(data.in + (data.used - 1) * channels, channels, previous_.begin());
        }
        at_ = {at.frame - data.used, at.part};
        return ramp.ratio();
    }

    void reset() noexcept override {
        at_ = {};
        started_ = false;
    }

    std::unique_ptr<Converter> clone() const override {
        return std::make_unique<Interpolator>(*this);
    }

private:
    std::vector<float> previous_;  // the last frame used
    Position at_;                  // from that frame
    bool started_ = false;
};

}  // namespace

std::unique_ptr<Converter> make_interpolator(int type, int channels) {
    detail::require_memory(sizeof(float) * channels);
    if (type == type::linear) return std::make_unique<Interpolator<true>>(channels);
    return std::make_unique<Interpolator<false>>(channels);
}

}  // namespace sincline::samplerate
