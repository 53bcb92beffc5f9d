// Plans in series, and the exact positions that follow from them.
#pragma once

#include <memory>
#include <vector>

#include "engine/chain/plan.hpp"

namespace sincline::detail {

class Chain {
public:
    static constexpr int max_stages = 16;

    /// [control] Throws ConfigError if the rates do not meet. It may end up with no stages.
    explicit Chain(const std::vector<std::shared_ptr<const Plan>>& plans);

    [[nodiscard]] std::size_t size() const noexcept { return plans_.size(); }
    [[nodiscard]] bool empty() const noexcept { return plans_.empty(); }
    [[nodiscard]] const Plan& plan(std::size_t stage) const noexcept { return *plans_[stage]; }
    [[nodiscard]] const Timing& timing(std::size_t stage) const noexcept { return timings_[stage]; }
    [[nodiscard]] std::int64_t in_rate() const noexcept { return in_rate_; }
    [[nodiscard]] Ratio ratio() const noexcept { return ratio_; }

    // As in Timing, through all stages.
    [[nodiscard]] Frames output_end(Frames input_end) const noexcept;
    [[nodiscard]] Frames input_end(Frames output_end) const noexcept;
    [[nodiscard]] Frames input_begin(Frames output) const noexcept;

    /// How far output must trail, in output frames, so that it never needs the last
    /// `buffered_input` frames.
    [[nodiscard]] Frames latency(Frames buffered_input) const noexcept;

    /// The most by which output_end() can run ahead of its average: it moves in jumps.
    [[nodiscard]] Frames output_jitter() const noexcept;

    /// The rings that let `output_frames` be computed from cold: the input of each stage, and
    /// then the output. They have no memory yet.
    [[nodiscard]] std::vector<Ring> ring_shapes(int channels, Frames output_frames) const;

private:
    std::vector<std::shared_ptr<const Plan>> plans_;
    std::vector<Timing> timings_;
    std::int64_t in_rate_ = 1;
    std::int64_t out_rate_ = 1;
    Ratio ratio_;
};

}  // namespace sincline::detail
