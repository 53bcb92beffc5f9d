// What standard C++ has no words for.
#pragma once

#ifndef __GNUC__
#include <xmmintrin.h>
#endif
#ifndef __SIZEOF_INT128__
#include <__msvc_int128.hpp>
#endif

namespace sincline::detail {

#ifdef __SIZEOF_INT128__
using Wide = __int128;
#else
using Wide = std::_Signed128;
#endif

enum class Prefetch {  // NOLINT(performance-enum-size)
    read,
    write,
    read_later,  ///< Into the second cache alone.
};

/// [audio] The address need not be valid.
template <Prefetch Purpose = Prefetch::read>
inline void prefetch(const void* address) noexcept {
#ifdef __GNUC__
    __builtin_prefetch(address, Purpose == Prefetch::write,
                       Purpose == Prefetch::read_later ? 2 : 3);
#else
    _mm_prefetch(static_cast<const char*>(address),
                 Purpose == Prefetch::read_later ? _MM_HINT_T1 : _MM_HINT_T0);
#endif
}

}  // namespace sincline::detail
