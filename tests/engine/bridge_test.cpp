// Two simulated clocks, with late callbacks and stalls, around a bridge and around its loop alone.
#include <gmock/gmock.h>
#include <sincline/clock_bridge.hpp>

#include <complex>
#include <thread>

#include "engine/run/bridge/latency_loop.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/play.hpp"

namespace sincline::test {
namespace {

constexpr double two_pi = 2 * std::numbers::pi;

/// A device that calls back after each block, up to `jitter` late.
struct SimulatedDevice {
    double rate;
    Frames block;
    double ppm = 0;
    double jitter = 0.001;
    double stall_at = HUGE_VAL;
    double stall = 0.2;
    bool catches_up = false;  ///< After a stall the missed calls come at once, or never.

    double due = 0, next = 0;

    [[nodiscard]] double period() const {
        return static_cast<double>(block) / (rate * (1 + ppm * 1e-6));
    }

    void schedule(std::minstd_rand& random) {
        due += period();
        if (!catches_up && due >= stall_at && due < stall_at + stall) due += stall;
        const bool held = due >= stall_at && due < stall_at + stall;
        const double late = jitter * static_cast<double>(random()) / std::minstd_rand::max();
        next = std::max(next, held ? stall_at + stall : due + late);
    }
};

template <class Push, class Pull>
void simulate(SimulatedDevice& in, SimulatedDevice& out, double seconds, Push push, Pull pull) {
    std::minstd_rand random{static_cast<unsigned>(in.block + out.block)};
    out.due = 0.0123;
    in.schedule(random);
    out.schedule(random);
    while (out.due < seconds) {
        const bool pushing = in.next <= out.next;
        pushing ? push() : pull();
        (pushing ? in : out).schedule(random);
    }
}

struct Recording {
    Audio<double> sound;
    std::vector<double> times;  // when each pull was due
    std::vector<BridgeStats> stats;

    [[nodiscard]] std::size_t pull_at(double seconds) const {
        return std::ranges::lower_bound(times, seconds) - times.begin();
    }
    [[nodiscard]] Frames frame_at(double seconds) const {
        return static_cast<Frames>(pull_at(seconds)) * (sound.frames() / std::ssize(times));
    }
};

/// The microphone hears signal(t), by the true clock.
template <class Signal>
Recording record(SimulatedDevice in, SimulatedDevice out, double seconds, Signal signal,
                 BridgeConfig config = {}, std::int64_t via = 0) {
    config.channels = 1;
    config.backend = Backend::cpu;
    config.in_block_frames = in.block;
    config.out_block_frames = out.block;
    const auto in_rate = static_cast<std::int64_t>(in.rate),
               out_rate = static_cast<std::int64_t>(out.rate);
    ClockBridge bridge =
        via == 0 ? ClockBridge{{in_rate, out_rate}, config}
                 : ClockBridge{{in_rate, via}, config, {Processor::resampler({via, out_rate})}};
    Audio<double> heard{1, in.block}, played{1, out.block};
    Recording result;
    const auto push = [&] {
        for (Frames f = 0; f < in.block; ++f) {
            heard.at(f) = signal(in.due - in.period() * (1 - static_cast<double>(f) / in.block));
        }
        ASSERT_EQ(on_audio_thread([&] { return bridge.push(heard.view(), in.next); }), Status::ok);
    };
    const auto pull = [&] {
        ASSERT_EQ(on_audio_thread([&] { return bridge.pull(played.view(), out.next); }),
                  Status::ok);
        result.sound.samples.insert(result.sound.samples.end(), played.samples.begin(),
                                    played.samples.end());
        result.times.push_back(out.due);
        result.stats.push_back(on_audio_thread([&] { return bridge.stats(); }));
    };
    simulate(in, out, seconds, push, pull);
    return result;
}

double tone(double seconds) {
    return 0.5 * std::sin(two_pi * 1'000 * seconds);
}

/// All the power that lies more than 10 Hz from the tone, over two seconds, against the tone's.
double junk_db(const Audio<double>& sound, Frames first, double rate) {
    const auto size = static_cast<Frames>(2 * rate);
    std::vector<double> windowed(size);
    double total = 0, near = 0;
    for (Frames f = 0; f < size; ++f) {
        // Its leak beyond 10 Hz is below -170 dB.
        const double window = std::pow(std::sin(std::numbers::pi * f / size), 8);
        windowed[f] = window * sound.at(first + f);
        total += windowed[f] * windowed[f];
    }
    for (int bin = 1'980; bin <= 2'020; ++bin) {
        std::complex<double> sum;
        for (Frames f = 0; f < size; ++f) {
            sum +=
                std::polar(1.0, two_pi * static_cast<double>(bin * f % size) / size) * windowed[f];
        }
        near += 2 * std::norm(sum) / size;
    }
    return decibels(std::abs(total - near) / near) / 2;
}

double sharpest_bend(const Audio<double>& sound) {
    double most = 0;
    for (Frames f = 0; f + 2 < sound.frames(); ++f) {
        most = std::max(most, std::abs(sound.at(f) - 2 * sound.at(f + 1) + sound.at(f + 2)));
    }
    return most;
}

// The tone bends by 0.0086, and the corner where a fade begins by its slope, 0.065.
constexpr double faded_bend = 0.08;

TEST(ClockBridge, ItLocksWithinTenSecondsAndIsThenClean) {
    struct Case {
        SimulatedDevice in, out;
        std::int64_t via = 0;
    };
    for (const Case& each :
         {Case{{44'100, 256, 500}, {48'000, 256}}, Case{{48'000, 64, -250}, {48'000, 64, 250}},
          Case{{48'000, 480}, {44'100, 1'024, 500}},
          Case{{44'100, 441, -500}, {48'000, 128}, 8'000}}) {
        SCOPED_TRACE(each.out.block);
        const Recording run = record(each.in, each.out, 12.1, tone, {}, each.via);
        const BridgeStats at_ten = run.stats[run.pull_at(10)], last = run.stats.back();
        EXPECT_TRUE(at_ten.locked);
        EXPECT_NEAR(at_ten.drift_ppm, each.in.ppm - each.out.ppm, 20);
        EXPECT_EQ(last.underruns + last.overruns, 0);
        EXPECT_LT(junk_db(run.sound, run.frame_at(10), each.out.rate), -100);
        EXPECT_LT(sharpest_bend(run.sound.cut(run.frame_at(0.5), 480'000)), 0.0105);
    }
}

TEST(ClockBridge, SoundTakesAsLongAsItSays) {
    const auto pulse = [](double t) { return std::exp(-std::pow((t - 3) * 2'000, 2)); };
    for (const std::int64_t via : {0, 8'000}) {
        const Recording run = record({44'100, 256, 300}, {48'000, 128}, 3.2, pulse, {}, via);
        const Frames peak = loudest_frame(run.sound);
        const double latency = run.times[peak / 128] + static_cast<double>(peak % 128) / 48'000 - 3;
        EXPECT_NEAR(latency, run.stats.back().latency_seconds, 0.000'25) << via;
        EXPECT_NEAR(latency, run.stats.back().target_seconds, 0.000'25) << via;
        EXPECT_NEAR(run.sound.at(peak), 1, 0.001);
        if (via == 0) {
            EXPECT_LT(latency, 0.0022 + 3 * 256 / 44'100.0);
        }
    }
}

TEST(ClockBridge, ItRecoversFromAStallOnEitherSide) {
    for (int kind = 0; kind < 8; ++kind) {
        SCOPED_TRACE(kind);
        SimulatedDevice in{44'100, 256, 400}, out{48'000, 256};
        SimulatedDevice& stalled = kind % 2 == 0 ? in : out;
        stalled.stall_at = 2;
        stalled.catches_up = kind / 2 % 2 == 1;
        stalled.stall = kind < 4 ? 0.2 : 1.5;  // longer than the ring
        const double over = stalled.stall_at + stalled.stall;
        const Recording run = record(in, out, over + 4, tone, {.raise_margin = kind % 3 == 0});

        const BridgeStats before = run.stats[run.pull_at(1.9)];
        const BridgeStats soon = run.stats[run.pull_at(over + 0.3)], last = run.stats.back();
        EXPECT_TRUE(soon.playing);
        EXPECT_EQ(last.underruns + last.overruns, soon.underruns + soon.overruns);
        EXPECT_NEAR(last.latency_seconds, before.latency_seconds, 0.0005);
        EXPECT_NEAR(last.drift_ppm, 400, 100);
        EXPECT_LT(sharpest_bend(run.sound), faded_bend);
        const auto after = run.sound.cut(run.frame_at(over + 0.3), 150'000);
        EXPECT_LT(sharpest_bend(after), 0.009);
        EXPECT_NEAR(std::abs(after.at(loudest_frame(after))), 0.5, 0.001);
        if (kind % 2 == 0 || !stalled.catches_up) {
            EXPECT_GT(kind % 2 == 0 ? last.underruns : last.overruns, 0);
        }
    }
}

TEST(ClockBridge, TheMarginRisesToWhatUnevenCallbacksNeed) {
    const SimulatedDevice in{44'100, 256, 100, 0.02}, out{48'000, 256, 0, 0.02};
    EXPECT_GT(record(in, out, 5, tone).stats.back().underruns, 20);
    const Recording run = record(in, out, 20, tone, {.raise_margin = true});
    EXPECT_EQ(run.stats.back().underruns, run.stats[run.pull_at(5)].underruns);
    EXPECT_LT(run.stats.back().latency_seconds, 0.06);
}

TEST(ClockBridge, TheLoopHoldsStillForADay) {
    using detail::LatencyLoop;
    for (const double ppm : {500, -500}) {
        SimulatedDevice in{44'100, ppm > 0 ? 512 : 480, ppm}, out{48'000, 512};
        const double in_span = static_cast<double>(in.block) / in.rate, span = 512 / out.rate;
        LatencyLoop loop{{.least_lag = in_span + span, .margin = BridgeConfig{}.margin_seconds}};
        Frames written = 0, faults = 0;
        double lead = 0, last_due = 0, worst = 0;
        const auto seconds = [&] { return static_cast<double>(written) / in.rate; };
        const auto push = [&] {
            written += in.block;
            lead = seconds() - in.next;
            last_due = in.due;
            // The room warms and cools by the hour.
            if (written % (64 * in.block) == 0)
                in.ppm = ppm * (0.98 + 0.02 * std::cos(in.due / 600));
        };
        const auto pull = [&] {
            const LatencyLoop::Order order = loop.pull({span, seconds(), out.next + lead});
            if (order.muted) return;
            if (order.jump || order.position + order.speed * span > seconds()) ++faults;
            if (out.due < 10) return;
            const double true_lag = seconds() + (out.due - last_due) - order.position;
            worst = std::max(worst, std::abs(true_lag - loop.target()));
        };
        simulate(in, out, 24 * 3'600, push, pull);
        EXPECT_EQ(faults, 0);
        EXPECT_LT(worst, 0.000'25);
        EXPECT_TRUE(loop.locked());
    }
}

TEST(ClockBridge, BadSettingsAndViewsAreRefused) {
    const auto refused = [](const ResampleSpec& spec, const BridgeConfig& config, const char* why) {
        EXPECT_THAT([&] { ClockBridge(spec, config); },
                    testing::ThrowsMessage<ConfigError>(testing::HasSubstr(why)));
    };
    refused({0, 48'000}, {}, "input rate");
    refused({8'000, 8'000}, {.in_block_frames = 0}, "in_block_frames");
    refused({8'000, 8'000}, {.margin_seconds = std::nan("")}, "margin_seconds");
    refused({.in_rate = 8'000, .out_rate = 8'000, .variable = RatioRange{1, 2}}, {}, "own ratio");
    ClockBridge bridge{{8'000, 8'000}, {.backend = Backend::cpu}};
    Audio<float> mono{1, 8}, stereo{2, 8, std::nanf("")};
    EXPECT_EQ(bridge.push(mono.view()), Status::wrong_channels);
    EXPECT_EQ(bridge.pull(mono.view()), Status::wrong_channels);
    EXPECT_EQ(bridge.push(stereo.view(), HUGE_VAL), Status::ok);
    EXPECT_EQ(bridge.pull(stereo.view()), Status::ok);
    EXPECT_TRUE(all_finite(stereo));
    EXPECT_EQ(bridge.stats().engine.bad_samples, 16);
}

TEST_P(EveryBackend, ABridgeCarriesSoundBetweenTwoThreads) {
    ClockBridge bridge{{44'100, 48'000},
                       {.channels = 1,
                        .in_block_frames = 441,
                        .out_block_frames = 480,
                        .margin_seconds = 0.05,
                        .backend = GetParam().backend,
                        .resident_kernel = GetParam().resident}};
    // Time is counted in blocks, and neither side gets more than two ahead.
    std::atomic<int> pushes{0}, pulls{0};
    const auto input = tones({1'000.0 / 44'100}, 441 * 300, 0.5);
    std::jthread microphone{[&] {
        for (int i = 0; i < 300; pushes = ++i) {
            while (pulls < i - 2) std::this_thread::yield();
            const auto block = input.view().slice(441 * i, 441);
            EXPECT_EQ(on_audio_thread([&] { return bridge.push(block, 0.01 * i); }), Status::ok);
        }
    }};
    Audio<double> output{1, 480 * 300};
    for (int i = 0; i < 300; pulls = ++i) {
        while (pushes < i - 2) std::this_thread::yield();
        const auto block = output.view().slice(480 * i, 480);
        EXPECT_EQ(on_audio_thread([&] { return bridge.pull(block, 0.01 * i); }), Status::ok);
    }
    EXPECT_EQ(bridge.backend(), GetParam().backend);
    EXPECT_EQ(bridge.stats().underruns + bridge.stats().engine.lost_chunks, 0);
    EXPECT_LT(junk_db(output, 40'000, 48'000), -110);
}

}  // namespace
}  // namespace sincline::test
