// The exact arithmetic behind a batch's ratios.
#include "engine/core/fraction.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <vector>

namespace sincline::test {
namespace {

using detail::Fraction;
using detail::Wide;

/// Exact for terms below 2^53, since a division is correctly rounded.
double value_of(const Fraction& fraction) {
    return static_cast<double>(fraction.up) / static_cast<double>(fraction.down);
}

TEST(Fraction, IsReducedToLowestTerms) {
    EXPECT_EQ(Fraction::reduced(48'000, 44'100), (Fraction{160, 147}));
    EXPECT_EQ(Fraction::reduced(7, 7), Fraction{});
    EXPECT_EQ(Fraction::reduced(Wide{3} << 100, Wide{9} << 98), (Fraction{4, 3}));
}

TEST(Fraction, ARoundedQuotientGivesBackItsTerms) {
    EXPECT_EQ(Fraction::simplest(1.1), (Fraction{11, 10}));
    EXPECT_EQ(Fraction::simplest(0.5), (Fraction{1, 2}));
    EXPECT_EQ(Fraction::simplest(0x1p-11), (Fraction{1, 2048}));
    EXPECT_EQ(Fraction::simplest(0x1p24), (Fraction{1 << 24, 1}));
    std::mt19937 random{1};
    for (int i = 0; i < 5'000; ++i) {
        const int down = std::uniform_int_distribution{1, 1 << (1 + i % 22)}(random);
        const int up = std::uniform_int_distribution{down / 2048 + 1, 1 << 22}(random);
        const Fraction exact = Fraction::reduced(up, down);
        ASSERT_EQ(Fraction::simplest(value_of(exact)), exact) << up << " / " << down;
    }
}

TEST(Fraction, TheSimplestRoundsToItsValue) {
    std::mt19937_64 random{2};
    std::vector<double> values;
    for (int power = -10; power < 24; ++power) {
        values.push_back(std::nextafter(std::ldexp(1.0, power), 0));
        values.push_back(std::nextafter(std::ldexp(1.0, power), 1e9));
    }
    while (values.size() < 3'000) {
        values.push_back(std::exp2(std::uniform_real_distribution{-11.0, 24.0}(random)));
    }
    for (const double value : values) {
        const Fraction fraction = Fraction::simplest(value);
        ASSERT_EQ(Fraction::reduced(fraction.up, fraction.down), fraction) << value;
        // Within half of the last place, in exact integers.
        const int shift = 52 - std::ilogb(value);
        const auto mantissa = static_cast<Wide>(std::ldexp(value, shift));
        const Wide error = (fraction.up << shift) - mantissa * fraction.down;
        ASSERT_TRUE(2 * error < fraction.down && -2 * error < fraction.down) << value;
    }
}

TEST(Fraction, LengthsRoundUpExactly) {
    EXPECT_EQ(Fraction::simplest(1.1).scale_up(100), 110);
    EXPECT_EQ(Fraction::simplest(1.0 / 3).scale_up(48'000), 16'000);
    EXPECT_EQ((Fraction{1, 3}.scale_up(48'001)), 16'001);
    EXPECT_EQ((Fraction{1, 1024}.scale_up(0)), 0);
    // The products here need 149 bits.
    const Wide large = (Wide{1} << 109) + 12'345;
    const Frames most = detail::max_clip_frames;
    EXPECT_EQ((Fraction{large + 1, large}.scale_up(most)), most + 1);
    EXPECT_EQ((Fraction{large - 1, large}.scale_up(most)), most);
}

TEST(Fraction, LongDivisionAgreesWithShort) {
    std::mt19937_64 random{3};
    std::uniform_int_distribution<std::int64_t> term{1 << 20, 1 << 30};
    for (int i = 0; i < 2'000; ++i) {
        const Wide up = term(random), down = term(random), factor = Wide{random()} << 15 | 1;
        const auto frames = static_cast<Frames>(random() >> 24U);
        const Fraction unreduced{up * factor, down * factor};
        ASSERT_EQ(unreduced.scale_up(frames), (up * frames + down - 1) / down);
        ASSERT_EQ(unreduced.step().value, (down << 64) / up);
    }
}

TEST(Fraction, AStepBarelyDriftsOverTheLongestClip) {
    const detail::Fixed end = Fraction{3, 1}.step().times(detail::max_clip_frames - 1);
    EXPECT_EQ(end.whole() + 1, (detail::max_clip_frames - 1) / 3);
    EXPECT_GT(static_cast<double>(end.part()) * 0x1p-64, 1 - 0x1p-24);
    EXPECT_EQ((Fraction{4, 9}.step().to_double()), 2.25);
}

}  // namespace
}  // namespace sincline::test
