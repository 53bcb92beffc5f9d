// Stream banks, on every back end.
#include <gmock/gmock.h>

#include <random>

#include "engine/core/codec.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/bank_caller.hpp"
#include "tests/support/bank_recorder.hpp"
#include "tests/support/reference.hpp"

namespace sincline::test {
namespace {

using enum SampleType;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST_P(EveryRuntime, StreamsThatComeAndGoMatchTheReference) {
    const std::vector<BankStream> kinds{{48'000, int16}, {8'000, mulaw},    {44'100, float32},
                                        {8'000, alaw},   {12'347, float32}, {16'000, int16}};
    for (const auto& [quality, phase] :
         {std::pair{Quality::high, Phase::linear}, {Quality::best, Phase::minimum}}) {
        std::mt19937 random{3};
        StreamBank live = bank({16'000, quality, phase, float64, place(), {}, 0, 0, 0.01});
        const std::array streams{runtime_->make_stream(), runtime_->make_stream()};
        BankRecorder<double> recorder;
        std::vector<Caller> callers;
        while (callers.size() < 18 || live.size() > 0) {
            if (callers.size() < 18) {
                const BankStream& kind = kinds[callers.size() % kinds.size()];
                callers.emplace_back(kind, kind.in_rate / 25 + random() % 99, random()).id =
                    live.add(kind);
            }
            for (Caller& caller : callers) {
                // None, one or several, and now and then more than a step takes.
                for (int n = random() % 3; n > 0 && caller.position < caller.heard.frames(); --n) {
                    caller.send(live, random() % (random() % 8 == 0 ? 700 : 90), random() % 6 == 0);
                }
            }
            recorder.step(live, {.stream = streams[random() % 2].get()});
        }
        auto outputs = recorder.outputs();
        for (const Caller& caller : callers) {
            const ResampleSpec spec{caller.stream.in_rate, 16'000, quality, phase};
            EXPECT_LT(error_db(outputs[caller.id], reference(spec, caller.heard)),
                      tolerance_db(quality))
                << describe(spec);
        }
    }
}

TEST_P(EveryRuntime, AStreamsBitsDependOnNeitherPacketsNorNeighbours) {
    for (const auto& [in_rate, out_rate] : {std::pair{48'000, 16'000},
                                            {48'000, 44'100},
                                            {12'347, 16'000},
                                            {1'000, 96'000},
                                            {96'000, 1'000}}) {
        const auto input = noise(7, in_rate / 4);
        const auto run = [&](int streams, Frames packet, double step_seconds) {
            StreamBank live = bank({.out_rate = out_rate, .step_seconds = step_seconds});
            std::vector<StreamId> ids(streams);
            for (StreamId& id : ids) id = live.add({in_rate, float32});
            BankRecorder recorder;
            for (Frames at = 0; at < input.frames(); at += packet) {
                const Frames frames = std::min(packet, input.frames() - at);
                auto* staged = static_cast<float*>(live.stage(ids, frames));
                for (int s = 7 - streams; s < 7; ++s) {
                    for (Frames f = 0; f < frames; ++f) *staged++ = input.at(at + f, s);
                }
                recorder.step(live);
            }
            for (const StreamId id : ids) live.finish(id);
            recorder.drain(live);
            EXPECT_EQ(live.size(), 0);
            return recorder.outputs()[ids.back()];
        };
        const auto alone = run(1, input.frames(), 10);
        Resampler plain{{in_rate, out_rate}};
        Audio<float> expected{1, out_rate / 4};
        const auto last = input.channel(6);
        const Frames pushed = plain.push(last.view(), expected.view()).produced;
        ASSERT_GT(plain.flush(expected.view().from(pushed)).produced, 0);
        EXPECT_LT(error_db(alone, expected), -120) << in_rate << " to " << out_rate;
        EXPECT_TRUE(same_bits(run(7, in_rate / 100, 0.06), alone)) << in_rate << " to " << out_rate;
        EXPECT_TRUE(same_bits(run(2, in_rate / 9, 0.02), alone)) << in_rate << " to " << out_rate;
    }
}

TEST_P(EveryRuntime, ALargeBankKeepsEveryStreamInItsRow) {
    // Three parts, of which the first has gaps and the second is empty.
    StreamBank live =
        bank({16'000, Quality::fast, Phase::linear, float32, place(), {}, 0, 0, 0.001});
    std::vector<StreamId> ids(33'000);
    for (std::size_t i = 0; i < ids.size(); ++i)
        ids[i] = live.add({i % 2 == 0 ? 8'000 : 16'000, float32});
    std::map<StreamId, float> levels;
    for (std::size_t i = 0; i < ids.size(); ++i) {
        if (i % 7 == 0 || i / 16'384 == 1) {
            live.remove(ids[i]);
        } else if (i % 50 < 2 || i >= 32'768) {
            const std::vector packet(80, levels[ids[i]] = static_cast<float>(i));
            live.push(ids[i], packet.data(), 80);
        }
    }
    BankRecorder recorder;
    recorder.drain(live);
    const auto outputs = recorder.outputs();
    EXPECT_EQ(std::ssize(outputs), live.size());
    for (const auto& [id, output] : outputs) {
        ASSERT_EQ(output.frames() > 0, levels.contains(id));
        if (output.frames() > 0) {
            ASSERT_NEAR(output.samples.back(), levels[id], 0.4);
        }
    }
}

TEST_P(EveryRuntime, AStreamThatPausesFor300MsLosesNothing) {
    StreamBank live = bank({.location = place()});
    Caller steady{{48'000, int16}, 24'000, 1}, paused = steady;
    steady.id = live.add(steady.stream);
    paused.id = live.add(paused.stream);
    BankRecorder recorder;
    for (int step = 0; step < 50; ++step) {
        steady.send(live, 480);
        // What it owed comes all at once.
        while ((step < 5 || step >= 35) && paused.position < steady.position)
            paused.send(live, 480);
        const BankStep& done = recorder.step(live);
        EXPECT_LE(done.audio.view().frames, 960);
        EXPECT_EQ(done.lengths[1] == 0, step >= 5 && step < 35);
        EXPECT_EQ(done.streams_behind, step >= 35 && step < 40 ? 1 : 0);
    }
    auto outputs = recorder.outputs();
    EXPECT_EQ(outputs[paused.id].frames(), 8'000);
    EXPECT_TRUE(same_bits(outputs[paused.id], outputs[steady.id]));
}

TEST_P(EveryRuntime, BadSamplesAndOldStreamsTouchNoOther) {
    StreamBank live = bank({.location = place()});
    BankRecorder recorder;
    const std::vector<float> silence(2'000), loud(2'000, 1e29F);
    auto bad = noise(1, 2'000), cleaned = bad;
    for (const auto& [at, value] : {std::pair{5, NAN}, {700, INFINITY}, {701, -3e38F}}) {
        bad.at(at) = value;
        cleaned.at(at) = 0;
    }
    // Its ring and its slot pass to the next stream, with a packet still staged.
    const StreamId gone = live.add({48'000, float32});
    for (int step = 0; step < 4; ++step) {
        recorder.step(live);
        live.push(gone, loud.data(), 2'000);
    }
    live.remove(gone);
    std::vector<StreamId> ids;
    for (const auto& samples : {silence, bad.samples, cleaned.samples}) {
        live.push(ids.emplace_back(live.add({48'000, float32})), samples.data(), 2'000);
    }
    recorder.drain(live);
    auto outputs = recorder.outputs();
    EXPECT_FALSE(live.contains(gone));
    EXPECT_THAT(outputs[ids[0]].samples, testing::AllOf(testing::SizeIs(571), testing::Each(0)));
    EXPECT_TRUE(same_bits(outputs[ids[1]], outputs[ids[2]]));
}

TEST_P(EveryRuntime, AStepComesInAnyTypeOnEitherSide) {
    const auto input = noise(1, 900);
    const auto run = [&]<class T>(SampleType type, Location location, T silence) {
        StreamBank live = bank({.type = type, .location = location});
        const StreamId id = live.add({24'000, float32});
        static_cast<void>(live.add({8'000}));
        live.push(id, input.samples.data(), input.frames());
        BankRecorder<T> recorder;
        EXPECT_EQ(recorder.step(live).audio.view().location, location);
        return recorder.outputs(silence)[id];
    };
    const auto floats = run(float32, place(), 0.0F);
    for (const SampleType type : {float32, int16, mulaw, alaw, float16, uint8}) {
        detail::with_codec(type, [&]<class Codec>(Codec) {
            Audio<typename Codec::Stored> expected{1, floats.frames()};
            std::ranges::transform(floats.samples, expected.samples.begin(),
                                   Codec::template encode<float>);
            EXPECT_TRUE(same_bits(run(type, place(), Codec::encode(0.0F)), expected)) << name(type);
            EXPECT_TRUE(same_bits(run(type, {}, Codec::encode(0.0F)), expected)) << name(type);
        });
    }
}

TEST_P(EveryRuntime, ABankCallThatThrowsChangesNothing) {
    StreamBank live = bank({.location = place()});
    const auto input = noise(1, 1'000);
    const StreamId tried = live.add({48'000, float32}), calm = live.add({48'000, float32});
    const StreamId other = live.add({8'000, mulaw}), ended = live.add({16'000});
    live.finish(ended);
    const auto refused = [](const auto& call, const char* cause) {
        EXPECT_THAT(call, ThrowsMessage<ConfigError>(HasSubstr(cause)));
    };
    refused([&] { (void)live.stage(std::vector{tried, tried, other}, 9); }, "each type by itself");
    for (const StreamId id : {tried, calm}) live.push(id, input.samples.data(), input.frames());
    refused([&] { (void)live.stage(std::vector{tried, StreamId{5}}, 9); }, "no stream 5");
    refused([&] { live.mark_lost(ended, 1); }, "is finished");
    refused([&] { live.mark_lost(tried, -1); }, "the packet's length is -1");
    refused([&] { live.push(tried, nullptr, 1); }, "no memory");
    refused([&] { (void)live.stage(tried, Frames{1} << 50); }, "over 33554432 frames waiting");
    refused([&] { (void)live.stage(std::vector(100'000, tried), 1 << 24); },
            "bring smaller packets");
    refused([&] { (void)live.add({48'000, int32}); }, "type is int32");
    refused([&] { (void)live.add({0}); }, "the input rate in Hz is 0");
    refused([&] { (void)live.add({15}); }, "too large");
    refused([&] { (void)bank({.step_seconds = std::nan("")}); }, "step_seconds");

    const std::size_t needed = live.step_bytes();
    ASSERT_EQ(needed, 4 * 238 * sizeof(float));
    void* memory = upload(std::vector<char>(needed, 1).data(), needed);
    refused([&] { (void)live.step({.buffer = Buffer{memory, 100}}); },
            "holds 100 bytes, but the result needs 3808");
    BankRecorder recorder;
    EXPECT_EQ(recorder.step(live, {.buffer = Buffer{memory, needed}}).audio.view().data, memory);
    auto outputs = recorder.outputs();
    EXPECT_EQ(outputs[tried].frames(), 238);
    EXPECT_TRUE(same_bits(outputs[tried], outputs[calm]));
    EXPECT_EQ(live.size(), 3);
}

TEST_P(EveryRuntime, WhatIsStagedAndNotFilledIsSilence) {
    // Few streams are cleared on the host, and many by the device.
    for (const int streams : {3, 300}) {
        StreamBank live = bank({.out_rate = 16'000, .location = place()});
        std::map<SampleType, std::vector<StreamId>> ids;
        std::shared_ptr<const void> owner;
        void* late = nullptr;
        for (int round = 0; round < 12; ++round) {
            const SampleType type = std::array{int16, mulaw, alaw, float32}[round % 4];
            const std::size_t bytes = std::size_t{900} * streams * sample_bytes(type);
            while (std::ssize(ids[type]) < streams) ids[type].push_back(live.add({16'000, type}));
            void* loud = live.stage(ids[type], 900);
            std::memset(loud, 0x41, bytes);
            if (round == 0) late = loud, owner = live.staging_owner();
            EXPECT_NE(fetch<float>(live.step().audio).samples,
                      std::vector<float>(900 * live.size()));
            if (round == 4) std::memset(late, 0x41, bytes), owner.reset();

            static_cast<void>(live.stage(ids[type], 900));
            static_cast<void>(live.stage(ids[type][0], 50));
            static_cast<void>(live.stage(ids[type][1], 5'000));
            BankRecorder recorder;
            recorder.drain(live);
            // A-law's nearest to zero is 8 steps of 16 bits.
            for (const auto& [id, output] : recorder.outputs()) {
                const float loudest = output.frames() > 0 ? output.at(loudest_frame(output)) : 0;
                ASSERT_LE(std::abs(loudest), type == alaw ? 8.0F / 32'768 : 0) << round;
            }
        }
    }
}

TEST_P(EveryRuntime, AStreamKeepsUpWithPacketsOfUpTo250Ms) {
    for (const Frames packet : {4'800, 12'000}) {
        for (const Frames pieces : {1, 5}) {
            StreamBank live = bank({.location = place()});
            Caller caller{{48'000, int16}, 4'501 + 12 * packet, 1};
            caller.id = live.add(caller.stream);
            BankRecorder recorder;
            const bool too_much = pieces == 1 && 2 * packet > 12'000;  // for one step
            StreamId twin = 0;
            // Short packets come first, and leave a history that wraps round its ring.
            for (int step = 0; step < 9; ++step) caller.send(live, 500), recorder.step(live);
            for (int step = 0; step < 12; ++step) {
                // One of the whole packets comes a step late.
                const int count = pieces == 1 && step == 3 ? 0 : pieces == 1 && step == 4 ? 2 : 1;
                for (int i = 0; i < count * pieces; ++i) caller.send(live, packet / pieces);
                if (step == 0) twin = live.restore(live.save(caller.id));
                const BankStep& done = recorder.step(live);
                EXPECT_EQ(done.streams_behind, too_much && step >= 4 && step < 7 ? 1 : 0) << step;
            }
            caller.send(live, 1);
            recorder.drain(live);
            auto outputs = recorder.outputs();
            const Audio<float>& all = outputs[caller.id];
            StreamBank whole = bank({.step_seconds = 10});
            caller.id = whole.add(caller.stream);
            caller.position = 0;
            caller.send(whole, caller.heard.frames());
            EXPECT_TRUE(same_bits(all, fetch<float>(whole.step().audio)));
            // The twin was saved before its history had moved to a longer ring.
            Frames before = 0;
            for (int step = 0; step < 9; ++step) before += recorder.steps[step].lengths[0];
            EXPECT_TRUE(same_bits(outputs[twin], all.cut(before, packet / 3)));
        }
    }
}

TEST_P(EveryRuntime, NeitherABurstNorLongPacketsPassTheCapOfAStep) {
    const std::vector<std::int16_t> burst(48'000);
    const auto widest = [&](double step_seconds, Frames packet, int packets) {
        StreamBank live = bank({.location = place(), .step_seconds = step_seconds});
        const StreamId id = live.add({48'000});
        for (int i = 0; i < packets; ++i) live.push(id, burst.data(), packet);
        BankRecorder recorder;
        recorder.drain(live);
        Frames most = 0;
        for (const BankStep& step : recorder.steps) most = std::max(most, step.audio.view().frames);
        return most;
    };
    EXPECT_EQ(widest(0, 48'000, 1), 960);
    EXPECT_EQ(widest(0, 960, 50), 960);
    EXPECT_EQ(widest(0, 12'000, 4), 5'000);
    EXPECT_EQ(widest(0.06, 4'800, 4), 960);
}

TEST(Bank, WaitingInputHasALimit) {
    StreamBank live{BankConfig{}};
    const StreamId full = live.add({48'000}), chatty = live.add({48'000});
    const std::int16_t sample = 0;
    live.mark_lost(full, Frames{1} << 25);
    EXPECT_THAT([&] { live.push(full, &sample, 1); },
                ThrowsMessage<ConfigError>(HasSubstr("over 33554432 frames waiting")));
    for (int i = 0; i <= 1 << 20; ++i) live.mark_lost(chatty, 1);
    EXPECT_THAT([&] { live.push(chatty, &sample, 1); },
                ThrowsMessage<ConfigError>(HasSubstr("over 1048576 packets waiting")));
    live.finish(chatty);
    EXPECT_EQ(live.step().streams_behind, 2);
    live.push(full, &sample, 1);
}

TEST(Bank, HugeNumbersOfRatesAreRefused) {
    StreamBank live{{.quality = Quality::best}};
    std::vector<StreamId> ids;
    const auto add_rates = [&] {
        for (int rate = 44'101; rate < 45'000; rate += 2) ids.push_back(live.add({rate}));
    };
    EXPECT_THAT(add_rates, ThrowsMessage<ConfigError>(HasSubstr("too many different rates")));
    EXPECT_GT(ids.size(), 8);
    EXPECT_NO_THROW(static_cast<void>(live.add({44'101})));
    for (const StreamId id : ids) live.remove(id);
    EXPECT_NO_THROW(static_cast<void>(live.add({44'999})));
}

TEST_P(EveryRuntime, HeldStagingMemoryIsNotUsedAgain) {
    std::shared_ptr<const void> owner;
    std::int16_t* held = nullptr;
    {
        StreamBank live = bank({});
        const StreamId id = live.add({16'000});
        held = static_cast<std::int16_t*>(live.stage(id, 100));
        owner = live.staging_owner();
        EXPECT_EQ(live.step().lengths[0], 100);
        EXPECT_NE(live.stage(id, 100), held);
    }
    held[99] = 1;  // for the address sanitizer to judge
}

TEST_P(EveryRuntime, ManyRatesPassThroughOneBank) {
    StreamBank live = bank({.quality = Quality::fast, .location = place()});
    BankRecorder recorder;
    std::vector<Caller> callers;
    for (int rate = 4'000; rate < 44'000; rate += 1'000) {
        Caller& caller = callers.emplace_back(BankStream{rate, int16}, 100, rate);
        caller.id = live.add(caller.stream);
        caller.send(live, 100);
        recorder.drain(live);
    }
    auto outputs = recorder.outputs();
    for (const Caller& caller : callers) {
        const ResampleSpec spec{caller.stream.in_rate, 16'000, Quality::fast};
        EXPECT_LT(error_db(outputs[caller.id], reference(spec, caller.heard)), -120);
    }
}

}  // namespace
}  // namespace sincline::test
