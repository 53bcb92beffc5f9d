// Turns parameter changes into a value for each frame. Those go into rings beside the history, and
// travel with the audio, so kernels know nothing of glides and a rescue computes the same samples.
#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "engine/chain/host_rings.hpp"
#include "engine/run/live/change_queue.hpp"
#include "engine/run/live/pacer.hpp"

namespace sincline::detail {

class Automation {
public:
    /// [control] All three must outlive it.
    Automation(const Chain& chain, const HostRings& history, const Timeline& timeline, Pace pace);

    /// [any] As in Engine.
    [[nodiscard]] Status set(const ParameterChange& change) noexcept;

    // The rest is [audio], inside a FloatScope.

    /// After the timeline has been restarted.
    void restart() noexcept;

    /// Writes all values that this block lets be computed.
    void commit(const BlockRanges& block) noexcept;

    /// Whether every ring is full of one value, so that blocks change nothing.
    [[nodiscard]] bool resting() const noexcept { return resting_; }

private:
    /// A straight line, which then stays at its end.
    struct Curve {
        double from = 0, to = 0;
        FrameRange glide{long_ago, long_ago};
        Frames written = 0;  ///< The end of what its ring holds.
        /// The latest change with no frame, or 0: its glide plus 1, above its value's bits.
        std::atomic<std::uint64_t> untimed{0};

        [[nodiscard]] double at(Frames frame) const noexcept;
    };

    void take_changes() noexcept;
    void begin_glide(std::size_t stage, Curve& curve, float value, Frames frames) noexcept;
    void begin_untimed() noexcept;
    void begin_timed(const BlockRanges& block, const Chain::Positions& ends) noexcept;
    /// Returns whether each value then fills its ring.
    bool write_all(const Chain::Positions& ends) noexcept;
    void write(std::size_t stage, int parameter, Frames end) noexcept;
    [[nodiscard]] Ratio from_pace(std::size_t stage) const noexcept;

    const Chain& chain_;
    const HostRings& history_;
    const Timeline& timeline_;
    Pace pace_;
    std::vector<std::vector<Curve>> curves_;  // of each stage
    std::vector<TimedChange> waiting_;        // a heap, with the next to begin at its front
    std::atomic<bool> changed_{false};
    Frames ahead_ = 0;  // of the last block
    bool started_ = false, resting_ = false;
    ChangeQueue queue_;
};

}  // namespace sincline::detail
