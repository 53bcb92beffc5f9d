// The audio thread's side: the fade from one renderer to the next, and the tails of earlier rooms.
//
// It owns no renderer. It retires each one that it has finished with.
#pragma once

#include "plugins/core/planar_buffer.hpp"
#include "plugins/core/renderer.hpp"
#include "plugins/core/scope.hpp"

#include <array>
#include <atomic>

namespace sincline::plugin {

/// How the host wants a block played.
struct BlockMode {
    bool offline = false;
    bool bypassed = false;  ///< By a switch of its own, apart from the parameter.
};

class Player {
public:
    Player(const Parameters& parameters, Scope& scope) : parameters_{parameters}, scope_{scope} {}

    /// [control] Retires all other renderers, and starts afresh in this one's format. Not during
    /// process().
    void start(Renderer& renderer);

    /// [control] The renderer is warmed up and faded in, or used at once if nothing has played
    /// since a reset. One that has not begun by the next offer is skipped.
    void offer(Renderer& renderer) noexcept;

    /// [any] The next block starts a new stream.
    void reset() noexcept { fresh_ = true; }

    /// [audio] In place, with a plane for each output. It does nothing before start().
    void process(float* const* planes, Frames frames, BlockMode mode) noexcept;

    /// [any] The share of real time that process() has lately taken.
    [[nodiscard]] float load() const noexcept { return load_.load(std::memory_order_relaxed); }

    /// [any] Whether that input of the host's has had sound in the last seconds.
    [[nodiscard]] bool has_sound(int input) const noexcept { return sound_frames_[input] > 0; }

private:
    struct Output {
        OutputStage* stage = nullptr;
        Frames tail_frames = 0;  ///< That are left, once no renderer feeds it.
        bool is_ending = false;  ///< Early, to make room.
    };

    void take_offer() noexcept;
    void finish_fade() noexcept;
    void hold(OutputStage& stage) noexcept;
    void release_outputs(bool with_tails) noexcept;
    [[nodiscard]] PlanarBuffer* feed_of(const OutputStage* stage) noexcept;
    void follow(bool bypassed) noexcept;
    void take_input(float* const* planes, Frames first, Frames frames) noexcept;
    void fade(Frames frames) noexcept;
    void play(float* const* planes, Frames first, Frames frames, BlockMode mode) noexcept;

    const Parameters& parameters_;
    Scope& scope_;
    std::atomic<Renderer*> offered_{nullptr};
    std::atomic<bool> fresh_{true};
    std::atomic<float> load_{0};
    std::array<std::atomic<Frames>, most_channels> sound_frames_{};  // until has_sound() ends

    Format format_;
    PlanarBuffer in_, playing_out_, coming_out_, silence_, stage_out_;
    Renderer* playing_ = nullptr;
    Renderer* coming_ = nullptr;
    std::array<Output, 4> outputs_{};  // the oldest first
    std::size_t output_count_ = 0;
    Frames fade_position_ = 0;  ///< Negative while the coming renderer warms up.
    Frames fade_frames_ = 1;
};

}  // namespace sincline::plugin
