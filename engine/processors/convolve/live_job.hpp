// One stream's share of a step, as rounds of tasks. It is the same for every back end.
//
// Which work falls on which tick depends on the position alone. So the bits depend on neither the
// blocks nor on whether the state was rebuilt from the history.
#pragma once

#include "engine/device/stage_io.hpp"
#include "engine/device/stage_state.hpp"
#include "engine/processors/convolve/live_tasks.hpp"

namespace sincline::detail::live {

struct Layout;
class ConvolvePlan;

/// All [worker], and [audio] on the CPU.
class Job {
public:
    Job(const StageIo& io, const StageState& state) noexcept;

    /// Adds the next round's tasks, which need all earlier rounds to be done, and io().fresh to
    /// have been brought over. Returns false if there is no round left.
    bool next_round(Tasks& tasks);

    [[nodiscard]] const StageIo& io() const noexcept { return io_; }
    [[nodiscard]] const Layout& layout() const noexcept;
    [[nodiscard]] float* memory() const noexcept { return static_cast<float*>(state_.now.memory); }

private:
    enum class Start : std::uint8_t { cold, rebuilt, warm };

    [[nodiscard]] static const ConvolvePlan& plan_of(const LoadedPlan& loaded) noexcept;
    template <class Visit>
    void for_each_response(Frames time, Visit visit) const;
    void add_block(Tasks& tasks, std::size_t level, Frames block, Frames first_block,
                   int first_tick, int end_tick) const;
    void add_output(Tasks& tasks, Frames end) const;

    StageIo io_;
    StageState state_;
    // Times are those of the newest input that an output needs.
    Frames latency_;
    Frames time_;
    FrameRange fade_;
    Start start_;
};

}  // namespace sincline::detail::live
