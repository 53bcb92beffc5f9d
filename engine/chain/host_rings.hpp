// The host's two ends of a pipeline, and what travels beside the audio. One mapping covers them
// all.
#pragma once

#include <atomic>
#include <vector>

#include "engine/chain/chain.hpp"

namespace sincline::detail {

class HostRings {
public:
    /// [control] With room to compute `span` output frames at once, from cold.
    HostRings(const Chain& chain, int channels, Frames span);

    [[nodiscard]] const Ring& input() const noexcept { return input_; }
    [[nodiscard]] const Ring& output() const noexcept { return output_; }
    [[nodiscard]] const TickRing& ticks() const noexcept { return ticks_; }
    /// A row for each of a stage's parameters, indexed by its output. At first, their initial
    /// values.
    [[nodiscard]] const Ring& parameters(std::size_t stage) const noexcept {
        return parameters_[stage];
    }
    /// From this output on, a stage's parameters have had the values that were last written. It
    /// only rises within a stream, so a worker may read a newer one than its chunk's.
    [[nodiscard]] std::atomic<Frames>& steady_from(std::size_t stage) const noexcept {
        return steady_from_[stage];
    }
    [[nodiscard]] bool has_parameters() const noexcept { return has_parameters_; }
    [[nodiscard]] const HostMemory& memory() const noexcept { return memory_; }
    [[nodiscard]] Frames span() const noexcept { return span_; }

    /// [audio] The past becomes silence.
    void clear_input() const noexcept { silence(input_, {0, input_.capacity()}); }

private:
    HostMemory memory_;
    Ring input_;
    Ring output_;
    TickRing ticks_;
    std::vector<Ring> parameters_;
    mutable std::vector<std::atomic<Frames>> steady_from_;
    bool has_parameters_ = false;
    Frames span_;
};

}  // namespace sincline::detail
