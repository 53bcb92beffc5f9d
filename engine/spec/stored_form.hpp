// What save() and load() agree on. docs/chains.md describes the stored form.
#pragma once

#include <bit>

namespace sincline::detail::spec {

inline constexpr int stored_version = 1;

static_assert(std::endian::native == std::endian::little, "taps are stored as they lie in memory");

}  // namespace sincline::detail::spec
