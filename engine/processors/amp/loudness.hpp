// How loud a network plays a guitar.
#pragma once

#include <cstdint>
#include <optional>

#include "engine/processors/amp/cpu_network.hpp"

namespace sincline::detail::amp {

/// [control] The RMS level of its output for a second of picked notes, in dB and without any
/// offset. Nothing if that is silent or not finite. Projects are played with this measure, so it
/// must not change. Throws Interrupted.
[[nodiscard]] std::optional<double> measure_loudness(const CpuNetwork& network, std::int64_t rate);

}  // namespace sincline::detail::amp
