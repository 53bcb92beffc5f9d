// For loops that go through more than a core's cache.
#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/core/compiler.hpp"

namespace sincline::detail {

/// [audio] The hardware stops fetching ahead at each page's end.
inline void prefetch_ahead(const void* address, std::size_t bytes = 2048) noexcept {
    const std::uintptr_t ahead = reinterpret_cast<std::uintptr_t>(address) + bytes;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the end, which a pointer may not.
    prefetch(reinterpret_cast<const void*>(ahead));
}

/// [audio] All of a small object.
template <class T>
void prefetch_object(const T& object) noexcept {
    constexpr std::size_t line = 64;
    for (std::size_t at = 0; at < sizeof(T) + line - 1; at += line) prefetch_ahead(&object, at);
}

}  // namespace sincline::detail
