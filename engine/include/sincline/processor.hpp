// One step of an Engine's chain.
#pragma once

#include <sincline/resample_spec.hpp>
#include <sincline/response.hpp>

#include <memory>
#include <utility>

namespace sincline {

namespace detail {
class Plan;
struct Access;
}  // namespace detail

/// What a convolver keeps room for, so that other responses can be swapped in. Neither is ever less
/// than its first response needs.
struct ConvolverRoom {
    Frames frames = 0;  ///< As in Response.
    Frames latency_frames = 0;
};

/// Immutable and cheap to copy. Any number of engines and threads can share one.
class Processor {
public:
    /// [control] A sample-rate conversion. Only a chain's first may have a variable ratio.
    /// Throws ConfigError.
    [[nodiscard]] static Processor resampler(const ResampleSpec& spec);

    /// [control] Runs at the response's rate, and turns its inputs into its outputs. It adds no
    /// latency but the response's. Throws ConfigError, with the size, if it would not fit in
    /// memory.
    [[nodiscard]] static Processor convolver(const Response& response, ConvolverRoom room = {});

private:
    friend struct detail::Access;
    explicit Processor(std::shared_ptr<const detail::Plan> plan) : plan_{std::move(plan)} {}

    std::shared_ptr<const detail::Plan> plan_;
};

}  // namespace sincline
