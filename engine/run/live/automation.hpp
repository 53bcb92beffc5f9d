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

    struct Stage {
        std::vector<Curve> curves;
        std::vector<TimedChange> waiting;  ///< A heap, with the next to begin at its front.
    };

    void take_changes() noexcept;
    void commit_stage(std::size_t stage, const BlockRanges& block, Frames end) noexcept;
    void write(std::size_t stage, int parameter, Frames end) noexcept;
    [[nodiscard]] Ratio from_pace(std::size_t stage) const noexcept;

    const Chain& chain_;
    const HostRings& history_;
    const Timeline& timeline_;
    Pace pace_;
    std::vector<Stage> stages_;
    ChangeQueue queue_;
    bool started_ = false;
};

}  // namespace sincline::detail
