// Checks and names of places and types, which batches and banks share. All [control].
#pragma once

#include <sincline/array.hpp>

#include <string>

namespace sincline::detail {

/// The host has no device number. Throws ConfigError for a place that cannot be.
[[nodiscard]] Location checked(Location location);

/// Such as "the host" or "cuda:1".
[[nodiscard]] std::string describe(Location location);

/// Where to work on data that lies in `input` and is to lie in `result`. Throws ConfigError.
[[nodiscard]] Location choose_worker(Backend backend, int device, Location input, Location result);

/// Throws ConfigError unless it is one of the enumerators.
void require_known(SampleType type);

}  // namespace sincline::detail
