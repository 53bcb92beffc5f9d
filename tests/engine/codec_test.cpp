// Each sample type's way to and from floating point.
#include "engine/core/codec.hpp"

#include <gtest/gtest.h>

#include <array>
#include <cmath>

namespace sincline::test {
namespace {

using MuLaw = detail::G711Codec<true>;
using ALaw = detail::G711Codec<false>;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

template <class Integer, class T>
void check_integers() {
    using Codec = detail::IntegerCodec<Integer>;
    constexpr std::int64_t most = std::numeric_limits<Integer>::max();
    constexpr std::int64_t least = std::is_signed_v<Integer> ? -most - 1 : 0;
    constexpr std::int64_t silence = (least + most + 1) / 2;
    const auto unit = static_cast<T>(1.0 / (silence - least));
    EXPECT_EQ(Codec::template decode<T>(least), -1);
    EXPECT_EQ(Codec::template decode<T>(silence + 3), 3 * unit);
    for (const auto& [steps, rounded] :
         {std::pair{0.5, 0}, {0.51, 1}, {1.5, 2}, {2.5, 2}, {-0.5, 0}, {-1.5, -2}, {-1.49, -1}}) {
        EXPECT_EQ(Codec::encode(static_cast<T>(steps) * unit), silence + rounded) << steps;
    }
    for (const double loud : {1.0, 1.5, 1e30, infinity}) {
        EXPECT_EQ(Codec::encode(static_cast<T>(loud)), most);
        EXPECT_EQ(Codec::encode(static_cast<T>(-loud)), least);
    }
    EXPECT_EQ(Codec::encode(static_cast<T>(not_a_number)), silence);
    if (sizeof(Integer) >= sizeof(T)) return;
    for (std::int64_t sample = least; sample <= most; sample += 1 + (most - least) / 65'537) {
        ASSERT_EQ(Codec::encode(Codec::template decode<T>(sample)), sample);
    }
}

template <class... Integers>
void check_each() {
    (check_integers<Integers, float>(), ...);
    (check_integers<Integers, double>(), ...);
}

TEST(Codec, IntegersRoundToEvenAndSaturate) {
    check_each<std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t,
               std::uint32_t>();
}

/// Every finite value of a 16-bit float, and both sides of the tie above it.
template <class Codec>
void check_halves(int mantissa_bits) {
    const int one = 1 << mantissa_bits, infinite = 0x8000 - one, bias = infinite / one / 2;
    const auto size_of = [&](int code) {
        const int exponent = code / one, mantissa = code % one + (exponent > 0 ? one : 0);
        return std::ldexp(mantissa, std::max(exponent, 1) - bias - mantissa_bits);
    };
    for (const int sign : {0, 0x8000}) {
        const double unit = sign == 0 ? 1 : -1;
        for (int code = 0; code < infinite; ++code) {
            const double value = unit * size_of(code), tie = (value + unit * size_of(code + 1)) / 2;
            ASSERT_EQ(Codec::template decode<double>(sign | code), value);
            ASSERT_EQ(Codec::encode(static_cast<float>(value)), sign | code);
            if (code + 1 == infinite) break;
            const auto check_tie = [&]<class T>(T middle) {
                return Codec::encode(middle) == (sign | (code + code % 2)) &&
                       Codec::encode(std::nextafter(middle, T{0})) == (sign | code) &&
                       Codec::encode(std::nextafter(middle, T(unit * infinity))) ==
                           (sign | (code + 1));
            };
            ASSERT_TRUE(check_tie(tie) && check_tie(static_cast<float>(tie))) << tie;
        }
        EXPECT_EQ(Codec::template decode<float>(sign | infinite), unit * infinity);
        EXPECT_TRUE(std::isnan(Codec::template decode<float>(sign | infinite | 1)));
        EXPECT_EQ(Codec::encode(unit * 1e-300), sign);
    }
    EXPECT_TRUE(std::isnan(Codec::template decode<float>(Codec::encode(not_a_number))));
}

TEST(Codec, Float16RoundsOnceAndSaturates) {
    check_halves<detail::Float16Codec>(10);
    for (const double loud : {65'519.0, 65'520.0, 1e300, infinity}) {
        EXPECT_EQ(detail::Float16Codec::encode(loud), 0x7BFF);
        EXPECT_EQ(detail::Float16Codec::encode(-loud), 0xFBFF);
    }
}

TEST(Codec, Bfloat16RoundsOnce) {
    check_halves<detail::Bfloat16Codec>(7);
    EXPECT_EQ(detail::Bfloat16Codec::encode(-1e300), 0xFF80);
}

/// G.711's tables 1 and 2, for positive values: each segment has 16 intervals of one size, and
/// the decoder gives the middle of each.
struct Law {
    int full_scale;
    std::array<int, 8> starts, interval_sizes;
    int flipped_on_the_line;
};

template <class Codec>
void check_law(const Law& law) {
    const int unit = 32'768 / law.full_scale;
    for (int number = 0; number < 128; ++number) {
        const int size = law.interval_sizes.at(number / 16) * unit;
        const int low = law.starts.at(number / 16) * unit + number % 16 * size;
        const int positive = (0x80 | number) ^ law.flipped_on_the_line, negative = positive ^ 0x80;
        const double middle = (low + size / 2.0) / 32'768;
        ASSERT_EQ(Codec::template decode<float>(positive), middle);
        ASSERT_EQ(Codec::template decode<double>(negative), -middle);
        for (int sample = std::max(low, 0); sample < (number < 127 ? low + size : 32'768);
             ++sample) {
            ASSERT_EQ(Codec::encode(sample / 32'768.0), positive) << sample;
            ASSERT_EQ(Codec::encode((-1 - sample) / 32'768.0F), negative) << sample;
        }
    }
    EXPECT_EQ(Codec::encode(infinity), 0xFF ^ law.flipped_on_the_line);
    EXPECT_EQ(Codec::encode(not_a_number), Codec::encode(0.0));
}

TEST(Codec, MuLawFollowsTheStandard) {
    check_law<MuLaw>(
        {8192, {-1, 31, 95, 223, 479, 991, 2015, 4063}, {2, 4, 8, 16, 32, 64, 128, 256}, 0x7F});
    EXPECT_EQ(MuLaw::encode(0.0), 0xFF);
    EXPECT_EQ(MuLaw::decode<double>(0x00) * 8192, -8031);
}

TEST(Codec, ALawFollowsTheStandard) {
    check_law<ALaw>(
        {4096, {0, 32, 64, 128, 256, 512, 1024, 2048}, {2, 2, 4, 8, 16, 32, 64, 128}, 0x55});
    EXPECT_EQ(ALaw::encode(0.0), 0xD5);
    EXPECT_EQ(ALaw::decode<double>(0xAA) * 4096, 4032);
}

TEST(Codec, EachTypeHasACodecOfItsSize) {
    for (int number = 0; number <= static_cast<int>(SampleType::alaw); ++number) {
        const auto type = static_cast<SampleType>(number);
        std::size_t size = 0;
        detail::with_codec(type,
                           [&]<class Codec>(Codec) { size = sizeof(typename Codec::Stored); });
        EXPECT_EQ(size, sample_bytes(type));
    }
}

}  // namespace
}  // namespace sincline::test
