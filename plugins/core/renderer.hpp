// Plays one set of files and settings: an engine, and a dry path with the same delay.
#pragma once

#include "plugins/core/signal_chain.hpp"

#include <sincline/engine.hpp>

#include <array>
#include <atomic>
#include <cmath>
#include <string>
#include <vector>

namespace sincline::plugin {

[[nodiscard]] inline float gain_of(double decibels) noexcept {
    return static_cast<float>(std::pow(10, decibels / 20));
}

/// Planar room for a block.
class PlanarBuffer {
public:
    explicit PlanarBuffer(Frames frames = 0) : frames_{frames}, samples_(most_channels * frames) {}

    [[nodiscard]] float* operator[](int channel) noexcept { return &samples_[channel * frames_]; }
    [[nodiscard]] const float* operator[](int channel) const noexcept {
        return &samples_[channel * frames_];
    }
    [[nodiscard]] AudioView view(int channels, Frames frames, int first = 0) noexcept {
        return AudioView::strided(samples_.data() + first * frames_, channels, frames, frames_, 1);
    }

private:
    Frames frames_;
    std::vector<float> samples_;
};

class Renderer {
public:
    /// [control] A back end that cannot be had gives way to the CPU, and notice() says why.
    /// Throws ConfigError.
    Renderer(RendererSettings settings, const Values& values);

    /// [control] Appends the engine's counts to the file that SINCLINE_PLUGIN_LOG names, if any.
    ~Renderer();
    Renderer(const Renderer&) = delete;
    Renderer& operator=(const Renderer&) = delete;

    /// [audio] Takes up to a block of the host's inputs, and of those that are played after the
    /// input gain. It fills bypassed(), dry() and wet().
    void render(const PlanarBuffer& plain, ConstAudioView driven, bool offline) noexcept;

    /// [audio]
    void reset() noexcept;

    /// [audio] For any of the format's outputs.
    [[nodiscard]] const float* bypassed(int channel) const noexcept;
    [[nodiscard]] const float* dry(int channel) const noexcept;
    [[nodiscard]] const float* wet(int channel) const noexcept;

    // The rest is [any].

    [[nodiscard]] const RendererSettings& settings() const noexcept { return settings_; }
    [[nodiscard]] const Values& first_values() const noexcept { return first_values_; }
    [[nodiscard]] const Engine& engine() const noexcept { return engine_; }
    [[nodiscard]] const std::string& notice() const noexcept { return notice_; }
    [[nodiscard]] const SignalChain& chain() const noexcept { return chain_; }
    [[nodiscard]] double tail_seconds() const noexcept;

    /// How long it must play unheard to sound as if it had always been playing.
    [[nodiscard]] Frames warm_up_frames() const noexcept;

    /// What to multiply wet() by, to normalize the model and the response each by a share.
    [[nodiscard]] float normal_gain(float model, float response) const noexcept {
        return (1 - model + model * model_gain_) * (1 - response + response * response_gain_);
    }

    /// The audio thread's last touch, after which the renderer may be destroyed.
    void retire() noexcept { retired_.store(true, std::memory_order_release); }
    [[nodiscard]] bool retired() const noexcept { return retired_.load(std::memory_order_acquire); }

    /// The latest generation of the parameters that it is meant for.
    std::atomic<std::uint32_t> generation{0};

private:
    struct DcState {
        double in = 0;
        double out = 0;
    };

    void find_idle_offset() noexcept;
    void delay(const PlanarBuffer& plain, Frames frames) noexcept;
    void block_dc(Frames frames) noexcept;

    RendererSettings settings_;
    Values first_values_;
    SignalChain chain_;
    std::string notice_;
    Engine engine_;
    float model_gain_, response_gain_ = 1;
    PlanarBuffer dry_, wet_, line_;
    Frames line_position_ = 0;
    std::array<DcState, most_channels> dc_{}, idle_dc_{};
    std::atomic<bool> retired_{false};
};

}  // namespace sincline::plugin
