// Writes one sample of a type that is known only at run time.
#pragma once

#include "engine/core/codec.hpp"

namespace sincline::detail::cuda {

/// Not inlined, or each unrolled store would carry a dozen codecs.
template <class T>
__device__ __noinline__ void encode_sample(void* data, std::ptrdiff_t index, SampleType type,
                                           T value) {
    with_codec(type, [&]<class Codec>(Codec) {
        static_cast<Codec::Stored*>(data)[index] = Codec::encode(value);
    });
}

template <class T>
inline constexpr SampleType type_of = sizeof(T) == 4 ? SampleType::float32 : SampleType::float64;

template <class T>
__device__ void store_sample(void* data, std::ptrdiff_t index, SampleType type, T value) {
    if (type == type_of<T>) {
        static_cast<T*>(data)[index] = value;
    } else {
        encode_sample(data, index, type, value);
    }
}

}  // namespace sincline::detail::cuda
