// A stand-in for a GPU, on the CPU. It puts all work off until somebody waits for it, and spoils
// memory that is new or freed, so that a missing fence shows on any machine.
#pragma once

#include <memory>

#include "engine/device/runtime.hpp"

namespace sincline::test {

/// It claims to be CUDA device 0.
[[nodiscard]] std::shared_ptr<detail::Runtime> make_deferred_runtime();

}  // namespace sincline::test
