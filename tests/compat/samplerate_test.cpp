// The drop-in, through libsamplerate's own header and beside libsamplerate itself.
#include <gtest/gtest.h>

#include <cfenv>
#include <climits>

#include "tests/compat/libraries.hpp"
#include "tests/support/play.hpp"

namespace sincline::test::compat {
namespace {

constexpr double up = 48'000 / 44'100.0, down = 44'100 / 48'000.0;

class EveryConverter : public testing::TestWithParam<int> {};
class EverySinc : public testing::TestWithParam<int> {};

std::string type_name(const testing::TestParamInfo<int>& info) {
    return std::array{"best", "medium", "fastest", "hold", "linear"}[info.param];
}

INSTANTIATE_TEST_SUITE_P(DropIn, EveryConverter, testing::Range(0, 5), type_name);
INSTANTIATE_TEST_SUITE_P(DropIn, EverySinc, testing::Range(0, 3), type_name);

/// What libsamplerate states for each sinc type, and float's rounding for the others.
double junk_limit(int type) {
    return std::array{-144.0, -121.0, -97.0, -140.0, -140.0}[type];
}

/// Tones that every filter passes at this ratio. They fade in and out, so that they have no edge
/// for two filters to differ on.
Audio<float> smooth_tones(int channels, Frames frames, double ratio) {
    std::vector<double> frequencies(channels);
    for (int c = 0; c < channels; ++c) frequencies[c] = std::min(ratio, 1.0) * 0.2 / (c + 1);
    Audio<float> audio = tones<float>(frequencies, frames);
    for (Frames f = 0; f < frames; ++f) {
        const auto fade = static_cast<float>(std::pow(std::sin(std::numbers::pi * f / frames), 6));
        for (int c = 0; c < channels; ++c) audio.at(f, c) *= fade;
    }
    return audio;
}

/// Converts all of `input` in one call, which a real-time sanitizer watches.
Audio<float> push(SRC_STATE* state, const Audio<float>& input, double ratio, Frames room) {
    Audio<float> output{input.channels, room};
    SRC_DATA data{
        input.samples.data(), output.samples.data(), input.frames(), room, 0, 0, 0, ratio};
    const auto process = drop_in().src_process;
    EXPECT_EQ(on_audio_thread([&] { return process(state, &data); }), 0);
    return output.cut(0, data.output_frames_gen);
}

TEST_P(EverySinc, IsAsCleanAndAsWideAsTheOriginalAndOnTime) {
    const auto check = [&](const Schedule& schedule, double least, double most) {
        SCOPED_TRACE(testing::Message{} << "ratios from " << least << " to " << most << ", offered "
                                        << schedule(0).frames << " frames");
        const Frames length = least < 0.05 || most > 20 ? 150 : 1'200;
        const Response ours = respond(drop_in(), GetParam(), schedule, least, most, length);
        const Response theirs = respond(original(), GetParam(), schedule, least, most, length);
        // Where theirs is down to the rounding of the input and output, so is ours.
        EXPECT_LE(ours.junk_db, std::max(theirs.junk_db, junk_limit(GetParam()) - 4));
        EXPECT_LE(ours.junk_db, junk_limit(GetParam()));
        EXPECT_GE(ours.edge_db, theirs.edge_db);
        EXPECT_LT(ours.offset, 1e-4);
    };
    for (const double ratio : {1.0, up, down, 2.0, 0.5, 1 / 3.0, 6.0, 0.1, std::numbers::pi,
                               std::numbers::inv_pi, 0.99991, 1.00013, 0.0237, 1 / 256.0, 256.0}) {
        check(steady(ratio, 1024), ratio, ratio);
    }
    for (const double ratio : {up, down}) {
        for (const Frames block : {1, 7, 64}) check(steady(ratio, block), ratio, ratio);
    }
    for (const double ratio : {1.0, up, down}) {
        check(drifting(ratio, 64), ratio * 0.9999, ratio * 1.0001);
    }
    check(sweeping(1, 2, 4, 256), 1, 2);
    check(sweeping(0.91, 0.9, 4, 256), 0.9, 0.91);
    check(sweeping(1.3, 0.6, 3, 256), 0.6, 1.3);
    check(sweeping(1, 0.2, 1, 1024), 0.2, 1);
}

TEST_P(EverySinc, AFilterThatMovesDoesNotClickOnWhatLiesAtItsEdge) {
    // Only a tone in the transition hears the cutoff move. Its level then changes smoothly, and so
    // does its difference from libsamplerate's, whose cutoff is slightly lower.
    const double frequency = 0.9 * std::array{0.966, 0.919, 0.832}[GetParam()] / 2;
    const Played played =
        play(drop_in(), GetParam(), tones<float>({frequency}, 6'000), sweeping(0.91, 0.89, 8, 512));
    const auto& y = played.output;
    // Three samples of one tone cancel, and twice over so do those of one that changes slowly.
    const auto rest = [&](Frames k) {
        const double turn = 2 * std::numbers::pi * frequency;
        const double before = turn * (played.times[k] - played.times[k - 1]);
        const double after = turn * (played.times[k + 1] - played.times[k]);
        return y.at(k - 1) * std::sin(after) + y.at(k + 1) * std::sin(before) -
               y.at(k) * std::sin(before + after);
    };
    double worst = 0;
    for (Frames k = 300; k < y.frames() - 300; ++k) worst = std::max(worst, std::abs(rest(k)));
    EXPECT_LT(decibels(worst), -70);
}

TEST_P(EveryConverter, EachCallUsesAndMakesWhatTheOriginalDoes) {
    for (unsigned seed = 0; seed < 40; ++seed) {
        SCOPED_TRACE(seed);
        const double centre = std::array{up, down, 1.0, 2.0, 0.5, 0.137, 3.0, 7.31}[seed % 8];
        const Schedule schedule = [&](int call) {
            std::minstd_rand random{seed * 100'003 + call + 1};
            random.discard(3);
            const double bend = seed < 16 ? 1 : 1 + static_cast<double>(random() % 100) / 500;
            // The original's hold and linear types misread a call with one frame.
            return Call{centre * bend, static_cast<Frames>(2 + random() % 300),
                        static_cast<Frames>(1 + random() % 400), random() % 4 == 0};
        };
        const auto input = smooth_tones(std::array{1, 2, 3, 1, 7}[seed % 5], 2'205, centre);
        Played ours = play(drop_in(), GetParam(), input, schedule);
        Played theirs = play(original(), GetParam(), input, schedule);
        if (seed >= 16) {
            // The original may stutter as it drains at a falling ratio, so the end is left out.
            std::size_t calls = 0;
            Frames used = 0, made = 0;
            for (; (used += theirs.counts[calls].first) < input.frames(); ++calls) {
                made += theirs.counts[calls].second;
            }
            for (Played* played : {&ours, &theirs}) {
                played->counts.resize(calls);
                played->output = played->output.cut(0, made);
            }
        }
        ASSERT_EQ(ours.counts, theirs.counts);
        // The original's own error is most of this.
        EXPECT_LT(error_db(ours.output, theirs.output), junk_limit(GetParam()) + 14);
    }
}

TEST_P(EveryConverter, SimpleGivesTheOriginalsLengthAndSamples) {
    for (const double ratio : {0.1, down, 1.0, up, 256.0}) {
        for (const int channels : {1, 2}) {
            SCOPED_TRACE(testing::Message{} << ratio << " with " << channels);
            const auto input =
                smooth_tones(channels, std::lrint(441 / std::min(ratio, 1.0)), ratio);
            const auto convert = [&](const Library& library) {
                Audio<float> output{channels, std::lrint(input.frames() * ratio) + 9};
                SRC_DATA data{input.samples.data(),
                              output.samples.data(),
                              input.frames(),
                              output.frames(),
                              0,
                              0,
                              0,
                              ratio};
                EXPECT_EQ(library.src_simple(&data, GetParam(), channels), 0);
                EXPECT_NEAR(data.input_frames_used, input.frames(), 1);
                return output.cut(0, data.output_frames_gen);
            };
            EXPECT_LT(error_db(convert(drop_in()), convert(original())),
                      junk_limit(GetParam()) + 26);
        }
    }
}

TEST_P(EveryConverter, SimpleConvertsAllOfAClipAtTheLeastRatio) {
    // The original's sinc types stop early.
    const Audio<float> input{2, 256 * 400, 0.5F};
    Audio<float> output{2, 500};
    SRC_DATA data{
        input.samples.data(), output.samples.data(), input.frames(), 500, 0, 0, 0, 1 / 256.0};
    EXPECT_EQ(drop_in().src_simple(&data, GetParam(), 2), 0);
    EXPECT_NEAR(data.output_frames_gen, 400, 1);
    EXPECT_NEAR(output.at(200, 1), 0.5, 1e-5);
}

TEST_P(EveryConverter, ALongStreamInAnyBlocksIsTheSameStream) {
    // Longer than the history, and in one case offered all at once.
    const auto input = noise(1, 140'000);
    const Played whole = play(drop_in(), GetParam(), input, steady(0.3, 140'000));
    const Played cut = play(drop_in(), GetParam(), input, steady(0.3, 1'001));
    EXPECT_LT(error_db(cut.output, whole.output), junk_limit(GetParam()));
}

TEST_P(EveryConverter, OneFrameAtATimeIsTheSameStream) {
    const auto input = smooth_tones(2, 500, 1);
    EXPECT_LT(error_db(play(drop_in(), GetParam(), input, steady(up, 1)).output,
                       play(drop_in(), GetParam(), input, steady(up, 500)).output),
              junk_limit(GetParam()));
}

TEST_P(EveryConverter, EachOfManyChannelsIsAsIfAlone) {
    // More than the original's sinc types take.
    const auto input = noise(131, 600);
    const Played all = play(drop_in(), GetParam(), input, steady(0.8, 600));
    for (const int c : {0, 3, 4, 130}) {
        const auto alone = play(drop_in(), GetParam(), input.channel(c), steady(0.8, 600)).output;
        EXPECT_LT(error_db(all.output.channel(c).cut(0, alone.frames()), alone),
                  junk_limit(GetParam()));
    }
}

TEST_P(EveryConverter, ASteepRampStaysInBounds) {
    for (const auto& [from, to] : {std::pair{1.0, 0.2}, {256.0, 1 / 256.0}, {1 / 256.0, 256.0}}) {
        const Schedule schedule = [from, to](int call) {
            return Call{call < 2 ? from : to, 1024, 1024};
        };
        const auto input = tones<float>({0.001}, to > 1 ? 300 : 6'000, 0.5);
        const Played played = play(drop_in(), GetParam(), input, schedule);
        ASSERT_GT(played.output.frames(), 0);
        for (const float sample : played.output.samples) ASSERT_LT(std::abs(sample), 0.6);
    }
}

TEST_P(EveryConverter, SettingTheSameRatioLeavesDcUntouched) {
    for (const double ratio : {up, down}) {
        const auto state = drop_in().open(GetParam(), 1);
        for (int call = 0; call < 50; ++call) {
            ASSERT_EQ(drop_in().src_set_ratio(state.get(), ratio), 0);
            const auto output = push(state.get(), {1, 882, 0.5F}, ratio, 1'000);
            ASSERT_GT(output.frames(), 600);
            if (call == 0) continue;
            // Two types compute in float, and may stray by less than their junk.
            const double stray = std::array{0.0, 4e-7, 2e-6, 0.0, 0.0}[GetParam()];
            for (const float sample : output.samples) ASSERT_NEAR(sample, 0.5, stray);
        }
    }
}

TEST_P(EveryConverter, AfterAChangeFrom1To2AThousandFramesGiveTwoThousand) {
    const auto stepped = drop_in().open(GetParam(), 1), ramped = drop_in().open(GetParam(), 1);
    const auto input = noise(1, 1'000);
    for (SRC_STATE* state : {stepped.get(), ramped.get()}) push(state, input, 1, 2'100);
    drop_in().src_set_ratio(stepped.get(), 2);
    EXPECT_NEAR(push(stepped.get(), input, 2, 2'100).frames(), 2'000, 2);
    // Without src_set_ratio each call ramps, as far as its output goes into its room.
    for (int call = 0; call < 3; ++call) push(ramped.get(), input, 2, 2'100);
    EXPECT_NEAR(push(ramped.get(), input, 2, 2'100).frames(), 2'000, 10);
}

TEST_P(EveryConverter, ACloneGoesOnAndAResetStartsAfreshToTheBit) {
    const auto input = noise(2, 1'500);
    const auto state = drop_in().open(GetParam(), 2);
    const auto first = push(state.get(), input, down, 2'000);
    int error = -1;
    const auto clone = drop_in().own(drop_in().src_clone(state.get(), &error));
    EXPECT_EQ(error, 0);
    EXPECT_EQ(drop_in().src_get_channels(clone.get()), 2);
    const auto rest = play(drop_in(), state.get(), input, drifting(0.9, 100)).output;
    EXPECT_GT(rest.frames(), 1'300);
    EXPECT_TRUE(same_bits(play(drop_in(), clone.get(), input, drifting(0.9, 100)).output, rest));
    EXPECT_EQ(drop_in().src_reset(state.get()), 0);
    EXPECT_TRUE(same_bits(push(state.get(), input, down, 2'000), first));
}

/// Hands out `audio` in blocks, but for one call that finds nothing.
struct Feed {
    static long next(void* self, float** block) {
        auto& feed = *static_cast<Feed*>(self);
        if (feed.calls++ == feed.dry_call) return 0;
        const Frames frames = std::min<Frames>(100, feed.audio.frames() - feed.at);
        *block = feed.audio.samples.data() + feed.at * feed.audio.channels;
        feed.at += frames;
        return frames;
    }

    Audio<float> read_all(const Library& library, int type, double ratio, double bend) {
        const auto state =
            library.own(library.src_callback_new(next, type, audio.channels, nullptr, this));
        Audio<float> output{audio.channels, 4 * audio.frames()};
        Frames made = 0;
        while (const long frames =
                   library.src_callback_read(state.get(), ratio *= bend, 150, &output.at(made))) {
            made += frames;
        }
        EXPECT_EQ(library.src_error(state.get()), 0);
        return output.cut(0, made);
    }

    Audio<float> audio;
    int dry_call = -1, calls = 0;
    Frames at = 0;
};

TEST_P(EveryConverter, ACallbackIsReadAsTheOriginalReadsIt) {
    for (const double bend : {1.0, 0.99}) {
        Feed ours{smooth_tones(2, 2'000, 0.8)}, theirs = ours;
        EXPECT_LT(error_db(ours.read_all(drop_in(), GetParam(), up, bend),
                           theirs.read_all(original(), GetParam(), up, bend)),
                  junk_limit(GetParam()) + 14);
        EXPECT_EQ(ours.calls, theirs.calls);
    }
}

TEST_P(EverySinc, ACallbackThatRanDryMayGoOn) {
    Feed feed{noise(1, 2'000), 9};
    EXPECT_EQ(feed.read_all(drop_in(), GetParam(), 2, 1).frames(), 4'000);
}

TEST_P(EverySinc, ItDrainsWithNullInputAndThenTakesNoMore) {
    const auto state = drop_in().open(GetParam(), 1);
    const auto input = noise(1, 500);
    const Frames made = push(state.get(), input, 2, 1'000).frames();
    std::vector<float> out(1'000);
    SRC_DATA data{nullptr, out.data(), 0, 1'000, 0, 0, 1, 2};
    EXPECT_EQ(drop_in().src_process(state.get(), &data), 0);
    EXPECT_EQ(made + data.output_frames_gen, 1'000);
    EXPECT_EQ(push(state.get(), input, 2, 1'000).frames(), 0);
}

TEST_P(EverySinc, BadSamplesAreSilenceAndTheFloatingPointStateIsKept) {
    Audio<float> bad = noise(1, 1'000), good = bad;
    bad.at(400) = std::nanf("");
    bad.at(500) = HUGE_VALF;
    good.at(400) = good.at(500) = 0;
    const auto expected = push(drop_in().open(GetParam(), 1).get(), good, up, 2'000);
    std::fesetround(FE_UPWARD);
    std::feclearexcept(FE_ALL_EXCEPT);
    const auto output = push(drop_in().open(GetParam(), 1).get(), bad, up, 2'000);
    const int flags = std::fetestexcept(FE_ALL_EXCEPT);
    std::fesetround(FE_TONEAREST);
    EXPECT_EQ(flags, 0);
    EXPECT_TRUE(same_bits(output, expected));
}

TEST_P(EveryConverter, MistakesGetTheOriginalsErrors) {
    const auto mistakes = [type = GetParam()](const Library& library) {
        std::vector<long> seen;
        float audio[200] = {};
        float* const out = audio + 100;
        const auto state = library.open(type, 2);
        for (SRC_DATA data : {SRC_DATA{nullptr, out, 9, 9, -1, -1, 0, 1},
                              {audio, nullptr, 9, 9, -1, -1, 0, 1},
                              {nullptr, nullptr, 0, 0, -1, -1, 0, 1},
                              {nullptr, out, 9, 9, -1, -1, 0, 300},
                              {audio, out, 9, 9, -1, -1, 0, 256.001},
                              {audio, out, 9, 9, -1, -1, 0, 0.0039},
                              {audio, out, -3, -3, -1, -1, 0, 1},
                              {audio, audio, 9, 9, -1, -1, 0, 1},
                              {audio, audio + 17, 9, 9, -1, -1, 0, 1},
                              {audio + 17, audio, 9, 9, -1, -1, 0, 1},
                              {audio, audio + 18, 9, 9, -1, -1, 0, 1},
                              {audio + 18, audio, 9, 9, -1, -1, 0, 1}}) {
            seen.push_back(library.src_process(state.get(), &data));
            seen.insert(seen.end(), {data.input_frames_used, data.output_frames_gen});
        }
        Feed feed{noise(1, 1'000)};
        const auto pulled =
            library.own(library.src_callback_new(Feed::next, type, 1, nullptr, &feed));
        SRC_DATA data{audio, out, 9, 9, 0, 0, 0, 1};
        int errors[3] = {};
        seen.insert(seen.end(), {library.src_process(nullptr, &data),
                                 library.src_process(state.get(), nullptr),
                                 library.src_process(pulled.get(), &data),
                                 library.src_set_ratio(nullptr, 1),
                                 library.src_set_ratio(state.get(), -1),
                                 library.src_reset(nullptr),
                                 library.src_get_channels(nullptr),
                                 library.src_error(nullptr),
                                 library.src_error(state.get()),
                                 library.src_simple(&data, 5, 1),
                                 library.src_callback_read(nullptr, 1, 9, out),
                                 library.src_callback_read(state.get(), 1, 9, out),
                                 library.src_error(state.get()),
                                 library.src_callback_read(pulled.get(), 1, -1, out),
                                 library.src_error(pulled.get()),
                                 library.src_callback_read(pulled.get(), 0, 9, out),
                                 library.src_error(pulled.get()),
                                 library.src_callback_read(pulled.get(), 1, 9, nullptr),
                                 library.src_error(pulled.get()),
                                 library.src_reset(pulled.get()),
                                 library.src_error(pulled.get()),
                                 !library.src_new(5, 1, &errors[0]),
                                 !library.src_new(-1, 1, &errors[1]),
                                 !library.src_callback_new(nullptr, type, 1, &errors[2], nullptr),
                                 errors[0],
                                 errors[1],
                                 errors[2],
                                 !library.src_delete(nullptr)});
        return seen;
    };
    EXPECT_EQ(mistakes(drop_in()), mistakes(original()));
}

TEST_P(EveryConverter, WhatTheOriginalDoesNotSurviveIsAnError) {
    int error = 0;
    EXPECT_EQ(drop_in().src_new(GetParam(), 0, &error), nullptr);
    EXPECT_EQ(error, 11);
    EXPECT_EQ(drop_in().src_clone(nullptr, &error), nullptr);
    EXPECT_EQ(error, 2);
    EXPECT_EQ(drop_in().src_simple(nullptr, GetParam(), 1), 3);
    EXPECT_EQ(drop_in().src_set_ratio(drop_in().open(GetParam(), 1).get(), std::nan("")), 6);
    if (GetParam() > SRC_SINC_FASTEST) return;
    EXPECT_EQ(drop_in().src_new(GetParam(), INT_MAX, &error), nullptr);
    EXPECT_EQ(error, 1);
}

TEST(DropIn, HasTheOriginalsNamesAndATextForEachOfItsErrors) {
    for (int i = -1; i < 30; ++i) {
        EXPECT_STREQ(drop_in().src_get_name(i), original().src_get_name(i));
        EXPECT_EQ(!drop_in().src_get_description(i), !original().src_get_description(i));
        EXPECT_EQ(!drop_in().src_strerror(i), !original().src_strerror(i));
    }
    for (const double ratio : {0.0, 0.0039, 1 / 256.0, 1.0, 256.0, 256.001, HUGE_VAL}) {
        EXPECT_EQ(drop_in().src_is_valid_ratio(ratio), original().src_is_valid_ratio(ratio));
    }
}

TEST(DropIn, ConvertsArraysAsTheOriginalDoes) {
    std::vector<float> floats = noise(1, 1'000).samples;
    for (float& sample : floats) sample *= 2.5F;
    for (int i = -9; i <= 9; ++i) floats.insert(floats.end(), {i * 0x1p-16F, i * 0x1p-32F});
    floats.insert(floats.end(), {1, -1, 1 - 0x1p-24F, 1e20F, HUGE_VALF, -HUGE_VALF, std::nanf("")});
    const auto count = static_cast<int>(floats.size());
    const auto round_trips = [&](const Library& library) {
        std::vector<short> shorts(count);
        std::vector<int> ints(count);
        std::vector<float> back(2 * floats.size());
        library.src_float_to_short_array(floats.data(), shorts.data(), count);
        library.src_float_to_int_array(floats.data(), ints.data(), count);
        library.src_short_to_float_array(shorts.data(), back.data(), count);
        library.src_int_to_float_array(ints.data(), &back[count], count);
        return std::tuple{shorts, ints, back};
    };
    EXPECT_EQ(round_trips(drop_in()), round_trips(original()));
}

}  // namespace
}  // namespace sincline::test::compat
