// The audio thread's side of a channel: what it has sent to the worker, and what has come back.
//
// It never overwrites what the worker may still read. When the worker falls too far behind, the
// client stops sending, lets it finish, and then starts it afresh from the host's history.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engine/core/os/wait.hpp"
#include "engine/run/live/contention_count.hpp"
#include "engine/run/live/pacer.hpp"
#include "engine/run/live/round_trip_log.hpp"
#include "engine/run/live/worker.hpp"

namespace sincline::detail {

class WorkerClient {
public:
    struct Config {
        ContentionCount contention;
        Frames least_chunk = 1;  ///< Fewer frames than this, by BlockRanges::clock, wait for more.
        bool resident = false;
        std::shared_ptr<const Swaps> swaps{};
    };

    /// The audio thread's own record of a stream. All must outlive the client.
    struct History {
        const Chain& chain;
        const HostRings& rings;
        const Timeline& timeline;
        const Pipeline& rescue;  ///< For its checkpoints.
    };

    /// [control] Joins the device's worker, and runs a chunk through it.
    WorkerClient(const History& history, const std::shared_ptr<Device>& device,
                 const Config& config);
    ~WorkerClient();
    WorkerClient(const WorkerClient&) = delete;
    WorkerClient& operator=(const WorkerClient&) = delete;

    // The rest is [audio], except wait_for().

    /// Warms what this block will touch.
    void prefetch(const BlockRanges& block) const noexcept;

    /// Takes in the worker's answers.
    void collect(RoundTripLog* log) noexcept;

    /// Writes a block's input to the history, and if it can, to the worker's ring in the same
    /// pass. Returns how many samples were bad.
    [[nodiscard]] std::int64_t take_input(const BlockRanges& block, Frames wanted,
                                          const ConstAudioView& in) noexcept;

    /// Passes on all up to the end of `block`. Output before `wanted` will not be asked for.
    void send(const BlockRanges& block, Frames wanted, bool now) noexcept;

    /// Brings the checkpoints that came with this output, which it holds(), into the history.
    void fetch_checkpoints(FrameRange output, const PlanSet* set) noexcept;

    /// Tells the worker of what has been sent, if it does not know yet.
    void wake() noexcept;

    /// Blocks until the worker is idle or has reached `output_end`, unless it seems to be gone.
    void wait_for(Frames output_end, RoundTripLog* log) noexcept;

    /// Spins until the worker has reached `output_end`, if it has been asked to, or time is up.
    void poll_for(Frames output_end, Seconds limit, RoundTripLog* log) noexcept;

    /// A chunk was not there when it was due.
    void note_late() noexcept { contention_.chunk_was_late(); }

    /// What has been sent no longer counts, as a new stream begins.
    void reset() noexcept;

    [[nodiscard]] bool holds(FrameRange range) const noexcept {
        return range.begin >= ready_.begin && range.end <= ready_.end;
    }
    [[nodiscard]] const Ring& output() const noexcept { return channel_->rings.output(); }
    [[nodiscard]] Backend backend() const noexcept { return backend_; }

    /// Why this worker should be given up, or null, as of the last collect().
    [[nodiscard]] const char* failure(Clock::duration longest_stall) const noexcept;

private:
    void forget() noexcept;
    /// Whether the worker is done with all that this block would overwrite.
    [[nodiscard]] bool has_room(const BlockRanges& block, Frames wanted) const noexcept;
    /// Returns whether each of the worker's rings is then full of one value.
    [[nodiscard]] bool send_parameters(FrameRange output, bool restart) noexcept;
    void send_checkpoints(Frames output, const PlanSet* set) const noexcept;

    History history_;
    Backend backend_;
    Frames least_chunk_;
    ContentionCount contention_;
    std::shared_ptr<Worker> worker_;
    std::shared_ptr<WorkerChannel> channel_;

    bool in_step_ = false;  // the worker's history matches ours
    int in_flight_ = 0;
    FrameRange sent_input_;                    // of this stream, without a gap
    std::vector<FrameRange> sent_parameters_;  // likewise
    bool parameters_rest_ = false;             // ours and the worker's, so that none need be sent
    Frames sent_output_ = 0;
    Frames sent_clock_ = 0;
    std::optional<Frames> untold_from_;  // the first output that the worker has not been woken for
    FrameRange ready_;
    std::optional<Frames> fetched_;  // the end of the output whose checkpoints the history has
    Clock::time_point last_look_;
    Clock::duration stall_{};  // how long we have watched chunks in flight get no answer
    const char* failure_ = nullptr;
};

}  // namespace sincline::detail
