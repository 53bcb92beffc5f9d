// Plays one set of files and settings, up to the cabinets, into an output stage.
#pragma once

#include "plugins/core/output_stage.hpp"
#include "plugins/core/signal_chain.hpp"

#include <atomic>
#include <string>

namespace sincline::plugin {

class Renderer {
public:
    /// [control] It keeps the stage `before`, if that is the one that it needs. A back end that
    /// cannot be had gives way to the CPU, and notice() says why. Throws ConfigError.
    Renderer(RendererSettings settings, const Values& values, std::shared_ptr<OutputStage> before);

    /// [control] Appends the engine's counts to the file that SINCLINE_PLUGIN_LOG names, if any.
    ~Renderer();
    Renderer(const Renderer&) = delete;
    Renderer& operator=(const Renderer&) = delete;

    /// [audio] From the host's inputs to Format::wet_and_dry().
    void render(ConstAudioView in, AudioView out, bool offline) noexcept;

    // The rest is [any].

    [[nodiscard]] ControlledEngine& rig() noexcept { return rig_; }
    [[nodiscard]] const Engine& engine() const noexcept { return rig_.engine(); }
    [[nodiscard]] const std::shared_ptr<OutputStage>& output() const noexcept { return output_; }
    [[nodiscard]] const RendererSettings& settings() const noexcept { return settings_; }
    [[nodiscard]] const std::string& notice() const noexcept { return notice_; }
    [[nodiscard]] const SignalChain& chain() const noexcept { return chain_; }

    /// With those of the output stage.
    [[nodiscard]] Frames latency_frames() const noexcept;
    [[nodiscard]] double tail_seconds() const noexcept;

    /// How long it must play unheard to sound as if it had always been playing.
    [[nodiscard]] Frames warm_up_frames() const noexcept;

    /// The audio thread's last touch, after which the renderer may be destroyed.
    void retire() noexcept { retired_.store(true, std::memory_order_release); }
    [[nodiscard]] bool retired() const noexcept { return retired_.load(std::memory_order_acquire); }

private:
    [[nodiscard]] double own_tail_seconds() const noexcept;

    RendererSettings settings_;
    SignalChain chain_;
    std::string notice_;
    ControlledEngine rig_;
    std::shared_ptr<OutputStage> output_;
    std::atomic<bool> retired_{false};
};

}  // namespace sincline::plugin
