// The audio thread's side: gains, mix and bypass, and the fade from one voice to the next.
//
//     in ─┬─ Input Gain ─ voice ─ Normalize ─┬─ Mix ─ Output Gain ─┬─ Bypass ─ out
//         └─ delay ──────────────────────────┴─────────────────────┘
//
// It owns no voice. It retires each one that it has finished with.
#pragma once

#include "plugins/core/parameters.hpp"
#include "plugins/core/scope.hpp"
#include "plugins/core/voice.hpp"

#include <atomic>

namespace sincline::plugin {

class Player {
public:
    Player(const Parameters& parameters, Scope& scope) : parameters_{parameters}, scope_{scope} {}

    /// [control] Retires all other voices, and starts afresh in this one's format. Not during
    /// process().
    void start(Voice& voice);

    /// [control] The voice is warmed up and faded in, or used at once if nothing has played since
    /// a reset. One that has not begun by the next offer is skipped.
    void offer(Voice& voice) noexcept;

    /// [any] The next block starts a new stream.
    void reset() noexcept { fresh_ = true; }

    /// [audio] In place, with a plane for each output. It does nothing before start().
    void process(float* const* planes, Frames frames, bool offline) noexcept;

    /// [any] The share of real time that process() has lately taken.
    [[nodiscard]] float load() const noexcept { return load_.load(std::memory_order_relaxed); }

private:
    /// Goes to its target in a straight line, and arrives exactly.
    class Ramp {
    public:
        void aim(float target, Frames frames) noexcept;
        [[nodiscard]] float next() noexcept {
            if (left_ > 0) --left_;
            return now();
        }

    private:
        [[nodiscard]] float now() const noexcept { return target_ - step_ * left_; }

        float target_ = 0;
        float step_ = 0;
        Frames left_ = 0;
    };

    void take_offer() noexcept;
    void finish_fade() noexcept;
    void aim(Frames ramp_frames) noexcept;
    void play(float* const* planes, Frames first, Frames frames, bool offline) noexcept;
    void mix(float* const* planes, Frames first, Frames frames) noexcept;

    const Parameters& parameters_;
    Scope& scope_;
    std::atomic<Voice*> offered_{nullptr};
    std::atomic<bool> fresh_{true};
    std::atomic<float> load_{0};

    Format format_;
    Planes plain_, driven_;
    Voice* playing_ = nullptr;
    Voice* coming_ = nullptr;
    Frames fade_position_ = 0;  ///< Negative while the coming voice warms up.
    Frames fade_frames_ = 1;
    Ramp input_gain_, output_gain_, mix_, bypass_, normalize_, normalize_response_;
};

}  // namespace sincline::plugin
