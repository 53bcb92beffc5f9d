// Room for a block, with a plane for each channel.
#pragma once

#include <sincline/audio_view.hpp>

#include <vector>

namespace sincline::plugin {

class PlanarBuffer {
public:
    PlanarBuffer() = default;
    PlanarBuffer(int channels, Frames frames)
        : channels_{channels}, frames_{frames}, samples_(channels * frames) {}

    [[nodiscard]] int channels() const noexcept { return channels_; }
    [[nodiscard]] float* operator[](int channel) noexcept { return &samples_[channel * frames_]; }
    [[nodiscard]] AudioView view(Frames frames) noexcept {
        return AudioView::strided(samples_.data(), channels_, frames, frames_, 1);
    }

private:
    int channels_ = 0;
    Frames frames_ = 0;
    std::vector<float> samples_;
};

}  // namespace sincline::plugin
