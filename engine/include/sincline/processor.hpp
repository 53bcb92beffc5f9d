// One step of an Engine's chain.
#pragma once

#include <sincline/resample_spec.hpp>

#include <memory>
#include <utility>

namespace sincline {

namespace detail {
class Plan;
struct Access;
}  // namespace detail

/// Immutable and cheap to copy. Any number of engines and threads can share one.
class Processor {
public:
    /// [control] A sample-rate conversion. Only a chain's first may have a variable ratio.
    /// Throws ConfigError.
    [[nodiscard]] static Processor resampler(const ResampleSpec& spec);

private:
    friend struct detail::Access;
    explicit Processor(std::shared_ptr<const detail::Plan> plan) : plan_{std::move(plan)} {}

    std::shared_ptr<const detail::Plan> plan_;
};

}  // namespace sincline
