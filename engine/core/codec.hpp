// One sample of any type to and from floating point. It is constexpr, so kernels use it too.
#pragma once

#include <sincline/audio_view.hpp>
#include <sincline/g711.hpp>

#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace sincline::detail {

/// Each codec has `Stored`, `decode<T>(Stored)` and `encode(T)`, for T float or double.
/// Encoding rounds to nearest, ties to even. Integers saturate, and NaN becomes their silence.
template <class Float>
struct FloatCodec {
    using Stored = Float;
    template <class T>
    static constexpr T decode(Stored sample) {
        return static_cast<T>(sample);
    }
    template <class T>
    static constexpr Stored encode(T value) {
        return static_cast<Stored>(value);
    }
};

template <class Integer>
struct IntegerCodec {
    using Stored = Integer;
    using Signed = std::make_signed_t<Integer>;
    static constexpr std::int64_t scale = -std::int64_t{std::numeric_limits<Signed>::min()};
    static constexpr auto offset = static_cast<Integer>(std::is_signed_v<Integer> ? 0 : scale);

    template <class T>
    static constexpr T decode(Stored sample) {
        return static_cast<T>(static_cast<Signed>(sample ^ offset)) * (T{1} / T{scale});
    }
    template <class T>
    static constexpr Stored encode(T value) {
        // Float cannot hold the largest int32.
        using Exact = std::conditional_t<sizeof(Integer) == 4, double, T>;
        constexpr Exact rounder = sizeof(Exact) == 4 ? 0x1.8p23 : 0x1.8p52;
        constexpr Exact least = -scale, most = scale - 1;
        const Exact scaled = static_cast<Exact>(value) * Exact{scale};
        const Exact held = scaled > most     ? most
                           : scaled >= least ? scaled
                           : scaled < least  ? least
                                             : 0;
        return static_cast<Stored>(static_cast<Signed>((held + rounder) - rounder) ^ offset);
    }
};

/// The bits of a float that rounds to fewer bits as `value` itself would. Rounding a double to
/// nearest could make a false tie, so an inexact result is given an odd last bit instead.
template <class T>
constexpr std::uint32_t bits_to_round(T value) {
    const auto narrow = static_cast<float>(value);
    const auto bits = std::bit_cast<std::uint32_t>(narrow);
    if constexpr (sizeof(T) > sizeof(float)) {
        if (narrow < value) return (value < 0 ? bits - 1 : bits) | 1U;
        if (narrow > value) return (value > 0 ? bits - 1 : bits) | 1U;
    }
    return bits;
}

struct Bfloat16Codec {
    using Stored = std::uint16_t;
    template <class T>
    static constexpr T decode(Stored sample) {
        return std::bit_cast<float>(std::uint32_t{sample} << 16U);
    }
    template <class T>
    static constexpr Stored encode(T value) {
        const std::uint32_t bits = bits_to_round(value);
        if ((bits & 0x7FFFFFFFU) > 0x7F800000U) return 0x7FC0;
        return static_cast<Stored>((bits + 0x7FFFU + (bits >> 16U & 1U)) >> 16U);
    }
};

/// It saturates at 65504, as integers do.
struct Float16Codec {
    using Stored = std::uint16_t;
    template <class T>
    static constexpr T decode(Stored sample) {
        const std::uint32_t size = sample & 0x7FFFU;
        const std::uint32_t bias = size >= 0x7C00U ? 0x70000000U : 0x38000000U;
        const float value = size < 0x400U ? static_cast<float>(size) * 0x1p-24F
                                          : std::bit_cast<float>((size << 13U) + bias);
        return sample == size ? value : -value;
    }
    template <class T>
    static constexpr Stored encode(T value) {
        const std::uint32_t bits = bits_to_round(value);
        const std::uint32_t size = bits & 0x7FFFFFFFU;
        if (size > 0x7F800000U) return 0x7E00;
        // Adding a half leaves a subnormal's bits, rounded, at the end of the float.
        const std::uint32_t half =
            size >= 0x477FE000U ? 0x7BFFU
            : size < 0x38800000U
                ? std::bit_cast<std::uint32_t>(std::bit_cast<float>(size) + 0.5F) - 0x3F000000U
                : (size - 0x38000000U + 0xFFFU + (size >> 13U & 1U)) >> 13U;
        return static_cast<Stored>((bits >> 16U & 0x8000U) | half);
    }
};

/// By way of 16-bit samples.
template <bool MuLaw>
struct G711Codec {
    using Stored = std::uint8_t;
    template <class T>
    static constexpr T decode(Stored sample) {
        return static_cast<T>(G711<MuLaw>::decode(sample)) * (T{1} / 32768);
    }
    template <class T>
    static constexpr Stored encode(T value) {
        return G711<MuLaw>::encode(IntegerCodec<std::int16_t>::encode(value));
    }
};

/// Calls visit(Codec{}) for a type. Put loops inside it.
template <class Visit>
constexpr void with_codec(SampleType type, Visit visit) {
    switch (type) {
        case SampleType::float32:
            return visit(FloatCodec<float>{});
        case SampleType::float64:
            return visit(FloatCodec<double>{});
        case SampleType::float16:
            return visit(Float16Codec{});
        case SampleType::bfloat16:
            return visit(Bfloat16Codec{});
        case SampleType::int8:
            return visit(IntegerCodec<std::int8_t>{});
        case SampleType::uint8:
            return visit(IntegerCodec<std::uint8_t>{});
        case SampleType::int16:
            return visit(IntegerCodec<std::int16_t>{});
        case SampleType::uint16:
            return visit(IntegerCodec<std::uint16_t>{});
        case SampleType::int32:
            return visit(IntegerCodec<std::int32_t>{});
        case SampleType::uint32:
            return visit(IntegerCodec<std::uint32_t>{});
        case SampleType::mulaw:
            return visit(G711Codec<true>{});
        case SampleType::alaw:
            return visit(G711Codec<false>{});
    }
}

}  // namespace sincline::detail
