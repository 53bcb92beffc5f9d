// The step that turns each phase of a signal into a channel, or back.
#pragma once

#include <memory>

#include "engine/chain/plan.hpp"

namespace sincline::detail {

/// [control] Between `rate` and `factor` times that, at which an instance has so many channels.
[[nodiscard]] std::shared_ptr<const Plan> make_phases_plan(std::int64_t rate, int factor,
                                                           int channels, bool splits);

}  // namespace sincline::detail
