// The example host keeps tracks at different rates together, whatever its transport does.
#include "host/daw/effects.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/play.hpp"

#include <array>

namespace sincline::test {
namespace {

using namespace host::daw;

constexpr std::array<std::int64_t, 3> rates{44'100, 48'000, 96'000};
constexpr Frames block = 64;
constexpr Frames fade = 241;  // 5 ms, rounded up
constexpr SpeedRange varispeed{0.5, 2};

Source source_of(const Audio<float>& audio, std::int64_t rate, float gain = 1) {
    return {std::make_shared<host::Clip>(host::Clip{"clip", rate, audio.channels, audio.samples}),
            gain};
}

/// With no limit to the rescue, the output does not depend on how busy the machine is.
MixerConfig config_for(SpeedRange speeds) {
    const Target& target = EveryBackend::GetParam();
    return {.speeds = speeds,
            .engine = {.block_frames = block,
                       .backend = target.backend,
                       .resident_kernel = target.resident,
                       .rescue_budget = HUGE_VAL}};
}

Audio<float> record(Mixer& mixer, const Script& script, Mode mode) {
    Audio<float> mix{2, 0};
    mix.samples.reserve(2 * script.frames);
    run_script(mixer, script, mode, [&](std::span<const float> part) {
        mix.samples.insert(mix.samples.end(), part.begin(), part.end());
    });
    EXPECT_EQ(mix.frames(), script.frames);
    return mix;
}

/// Bounces three tracks, each with an impulse at one time, which must be a multiple of 160 frames.
/// Gives what each adds to the mix, since a sum would hide a stray one.
std::vector<Audio<float>> stems(Frames impulse, SpeedRange speeds, const Script& script) {
    std::vector<Audio<float>> result;
    for (const std::int64_t solo : rates) {
        std::vector<Source> sources;
        for (const std::int64_t rate : rates) {
            Audio<float> audio{rate == 44'100 ? 1 : 2, impulse * rate / 48'000 + 1};
            audio.at(audio.frames() - 1, audio.channels - 1) = 1;
            sources.push_back(source_of(audio, rate, rate == solo ? 1 : 0));
        }
        Mixer mixer{sources, config_for(speeds)};
        result.push_back(record(mixer, script, Mode::bounce).channel(1));
    }
    return result;
}

void expect_impulse_at(Frames frame, const std::vector<Audio<float>>& stems, Frames within = 0) {
    for (std::size_t i = 0; i < stems.size(); ++i) {
        const auto near = stems[i].cut(frame - 300, 600);
        EXPECT_NEAR(loudest_frame(near), 300, within) << rates[i] << " Hz, at " << frame;
        EXPECT_GT(near.at(loudest_frame(near)), 0.15) << rates[i] << " Hz, at " << frame;
    }
}

TEST_P(EveryBackend, TracksAtDifferentRatesLandOnTheSameFrame) {
    for (const SpeedRange speeds : {SpeedRange{}, varispeed}) {
        expect_impulse_at(1'600, stems(1'600, speeds, {.frames = 2'000}));
        expect_impulse_at(599, stems(1'600, speeds, {.frames = 1'000, .start = {1'001}}));

        // A fade out, to the end of a block; the latency, which the bounce leaves out; a fade in.
        const Script seek{.frames = 2'000, .events = {{640, Cue{47'777}}}};
        expect_impulse_at(640 + 4 * block + fade + 223, stems(48'000, speeds, seek));
    }
}

TEST_P(EveryBackend, TracksStayTogetherAndInTimeRoundALoop) {
    const Script whole{.frames = 8'000, .start = {0, Loop{160, 960}}};
    const auto exact = stems(160, {}, whole);
    for (Frames at = 160; at < whole.frames; at += 800) expect_impulse_at(at, exact);

    // This is 643.125 frames at 44.1 kHz. A rounded length would be 8 frames out by the end.
    const Script broken{.frames = 60 * 700, .start = {0, Loop{101, 801}}};
    const auto near = stems(320, {}, broken);
    for (Frames pass = 0; pass < 60; ++pass)
        expect_impulse_at(320 + pass * 700, near, pass % 8 == 4 ? 1 : 0);
}

TEST_P(EveryBackend, TracksStayTogetherUnderVarispeed) {
    // 640 frames at speed 1, and 999 of a ramp to 2 that cover 1,498. Then 1,062 at speed 2.
    const Script ramp{
        .frames = 6'000, .start = {0, Loop{1'600, 4'800}}, .events = {{640, SpeedChange{2, 999}}}};
    const auto sped_up = stems(3'200, varispeed, ramp);
    for (Frames pass = 0; pass < 3; ++pass)
        expect_impulse_at(640 + 999 + 531 + 1'600 * pass, sped_up);

    const Script seek{.frames = 2'500, .speed = 2, .events = {{640, Cue{47'000}}}};
    expect_impulse_at(640 + 4 * block + fade + 500, stems(48'000, varispeed, seek));
}

TEST_P(EveryBackend, TracksThatShareAnEngineMixAsTheyWouldAlone) {
    const Script script{.frames = 500};
    std::vector<Source> sources;
    Audio<double> sum{2, script.frames};
    for (int i = 0; i < 70; ++i) {
        sources.push_back(source_of(noise(1 + i % 3 % 2, 300 + i, i), 44'100, 1.0F / (1 + i)));
        Mixer solo{{sources.back()}, config_for({})};
        std::ranges::transform(sum.samples, record(solo, script, Mode::bounce).samples,
                               sum.samples.begin(), std::plus{});
    }
    Mixer mixer{sources, config_for({})};
    EXPECT_EQ(mixer.groups().size(), 2U);
    EXPECT_LT(error_db(record(mixer, script, Mode::bounce), sum), -125);
}

TEST_P(EveryBackend, ABounceIsWhatPlaybackGives) {
    std::vector<Source> sources;
    sources.reserve(rates.size());
    for (const std::int64_t rate : rates)
        sources.push_back(source_of(noise(2, rate / 2, rate), rate));
    const Loop loop{1'234, 5'001};
    const Script script{.frames = 12'000,
                        .start = {77, loop},
                        .events = {{2'000, SpeedChange{1.7, 3'000}},
                                   {4'000, Cue{4'500, loop}},
                                   {8'000, SpeedChange{0.6, 500}}}};
    Mixer mixer{sources, config_for(varispeed)};
    const auto played = record(mixer, script, Mode::real_time);
    const auto bounced = record(mixer, script, Mode::bounce);
    // Only rounding separates a rescued chunk from one that the worker made.
    EXPECT_LT(error_db(bounced, played), -115);
    EXPECT_EQ(mixer.groups().front().engine().backend(), GetParam().backend);
}

/// The whole of `audio` through a chain on the CPU, with the automation of one track.
Audio<float> render(const ChainSpec& chain, const Audio<float>& audio,
                    std::span<const Automation> automation = {}, std::size_t track = 0) {
    Engine engine{chain.build(48'000, audio.channels).processors,
                  {.channels = audio.channels, .backend = Backend::cpu, .direct_on_cpu = true}};
    for (auto [at, of_track, change] : automation) {
        change.frame = at;
        if (of_track == track) {
            EXPECT_EQ(engine.set_parameter(change), Status::ok);
        }
    }
    return play(engine, audio, blocks_of(512), Caller::offline);
}

TEST_P(EveryBackend, AMixWithEffectsIsWhatEachChainGivesOffline) {
    if (GetParam().backend == Backend::opencl) GTEST_SKIP() << "OpenCL has no compressor";
    std::vector<Audio<float>> clips;
    std::vector<Source> sources;
    for (const std::int64_t rate : rates) {
        // The silence before it holds the resampler's pre-ring.
        clips.push_back(noise(rate == 44'100 ? 1 : 2, rate, rate).cut(-500, rate));
        sources.push_back(source_of(clips.back(), rate, 3));
    }
    MixerConfig config = config_for({});
    Script script{.frames = 30'000};
    add_effects(sources, config, script);
    // A send that looks ahead must be lined up too.
    config.send = ChainSpec{{config.send.steps().front(), fx::Limiter{}}};
    Mixer mixer{sources, config};

    const Frames frames = script.frames + 2'000;  // for what the limiters look ahead
    Audio<float> sum{2, frames}, sent{2, frames};
    const auto add = [](Audio<float>& bus, const Audio<float>& audio, float gain) {
        for (std::size_t i = 0; i < bus.samples.size(); ++i)
            bus.samples[i] += gain * audio.samples[i];
    };
    for (std::size_t i = 0; i < sources.size(); ++i) {
        Resampler converter{{rates[i], 48'000}, {.channels = clips[i].channels}};
        const auto track = render(sources[i].effects, convert(converter, clips[i]).cut(0, frames),
                                  script.automation, i);
        add(sum, track, sources[i].gain);
        add(sent, track, sources[i].gain * sources[i].send);
    }
    add(sum, render(config.send, sent), 1);
    const auto expected = render(config.master, sum).cut(0, script.frames);
    EXPECT_GT(error_db(sum.cut(0, script.frames), expected), -20) << "the limiter had no work";
    // Only rounding separates them, some of it in the gains of the dynamics.
    EXPECT_LT(error_db(record(mixer, script, Mode::bounce), expected), -100);
}

TEST_P(EveryBackend, AutomationOutlastsASeekAndTheSendRingsAcrossIt) {
    Audio<float> echo{1, 1'201};
    echo.at(1'200) = 1;
    Source source = source_of(Audio<float>{1, 20'000, 0.5F}, 48'000);
    source.effects = ChainSpec{{fx::Gain{}}};
    source.send = 1;
    MixerConfig config = config_for({});
    config.send = ChainSpec{{fx::Convolve{{echo.view(), 48'000}}}};
    Mixer mixer{{source}, config};
    EXPECT_EQ(mixer.set_parameter(0, {.processor = 1}), Status::bad_parameter);
    EXPECT_EQ(mixer.set_parameter(1, {}), Status::bad_parameter);

    // The jump comes at frame 896, between two blocks that each hold a change.
    const auto mix = record(mixer,
                            {.frames = 1'600,
                             .events = {{640, Cue{10'000}}},
                             .automation = {{890, 0, {.value = -6}},
                                            {900, 0, {.value = -20, .glide_frames = 0}},
                                            {1'500, 0, {.value = -40, .glide_frames = 0}}}},
                            Mode::bounce);
    EXPECT_NEAR(mix.at(1'199), 0.05, 1e-6);
    EXPECT_NEAR(mix.at(1'499), 0.5 + 0.05, 1e-6);
    EXPECT_NEAR(mix.at(1'500), 0.5 + 0.005, 1e-6);
}

TEST_P(EveryBackend, TheTransportNeitherClicksNorBlocks) {
    std::vector<Source> sources;
    sources.reserve(rates.size());
    for (const std::int64_t rate : rates) {
        sources.push_back(
            source_of(tones<float>({220.0 / static_cast<double>(rate)}, rate / 2, 0.3), rate));
    }
    Mixer mixer{sources, config_for(varispeed)};
    const Loop loop{3'000, 4'200};  // 5.5 cycles, so the seam joins opposite phases.
    ASSERT_EQ(mixer.cue({2'000, loop}), Status::ok);
    EXPECT_EQ(mixer.seek({0, Loop{100, 200}}), Status::out_of_range);
    EXPECT_EQ(mixer.set_speed(3), Status::bad_ratio);

    Audio<float> mix{2, 16'000};
    const Blocks sizes = random_blocks(150, 5);
    for (Frames at = 0, call = 0; at < mix.frames(); ++call) {
        const Frames frames = std::min(sizes(), mix.frames() - at);
        const Status result = on_audio_thread([&] {
            Status status = Status::ok;
            if (call == 60 || call == 65 || call == 150)
                status = mixer.seek({1'000 + 51 * call, loop});
            if (call == 100) status = mixer.set_speed(1.5, 2'000);
            if (status == Status::ok)
                status = mixer.process({&mix.at(at), static_cast<std::size_t>(2 * frames)});
            return status;
        });
        ASSERT_EQ(result, Status::ok);
        at += frames;
    }
    // The tone's own second difference is 0.0017 at the top speed, and a cut would give about 1.
    float sharpest = 0;
    for (Frames f = mixer.latency_frames() + 300; f < mix.frames(); ++f) {
        sharpest = std::max(sharpest, std::abs(mix.at(f) - 2 * mix.at(f - 1) + mix.at(f - 2)));
    }
    EXPECT_LT(sharpest, 0.003);
    EXPECT_GT(sharpest, 0.001);
}

}  // namespace
}  // namespace sincline::test
