// What a bank does besides converting: chains, gains, channels, utterances and steady rows.
#include <random>

#include "tests/support/bank_caller.hpp"
#include "tests/support/bank_recorder.hpp"
#include "tests/support/chains.hpp"
#include "tests/support/mel_reference.hpp"
#include "tests/support/reference.hpp"

namespace sincline::test {
namespace {

using enum SampleType;
using testing::ElementsAre;
using testing::HasSubstr;

using Utterances = std::vector<Audio<float>>;

/// Keeps each utterance of each stream. A stream's last is the one that has not ended.
struct Listener {
    BankStep step(StreamBank& bank) {
        BankStep done = bank.step();
        done.audio = done.audio.to_host();
        for (const StreamId id : done.ids) {
            Utterances& own = heard.try_emplace(id, 1).first->second;
            std::ranges::copy(row_of(done, id, values), std::back_inserter(own.back().samples));
        }
        for (const StreamId id : done.ended) heard[id].emplace_back();
        return done;
    }
    void drain(StreamBank& bank) {
        while (step(bank).streams_behind > 0) continue;
    }

    int values = 1;
    std::map<StreamId, Utterances> heard{};
};

/// Says each utterance in turn: in runs of equal packets, which let a stream repeat, and in packets
/// of any size. Now and then the stream moves through a snapshot. Returns what came out.
Utterances say(StreamBank& bank, std::vector<Caller>& utterances, int values, unsigned seed) {
    std::mt19937 random{seed};
    Listener listener{values};
    StreamId id = bank.add(utterances.front().stream);
    const Frames usual = utterances.front().stream.in_rate / 100;
    for (Caller& caller : utterances) {
        for (bool regular = seed % 2 == 0; !caller.is_done(); regular ^= random() % 12 == 0) {
            caller.id = id;
            caller.push(bank, regular ? usual : static_cast<Frames>(random() % (3 * usual)));
            if (random() % 16 == 0) {
                const StreamId old = std::exchange(id, bank.restore(bank.save(id)));
                bank.remove(old);
                listener.heard[id] = listener.heard.try_emplace(old, 1).first->second;
            }
            // A step is sometimes missed, and sometimes finds nothing.
            for (auto steps = random() % 12 > 1 ? 1 : random() % 2 * 2; steps > 0; --steps)
                listener.step(bank);
        }
        bank.flush(id);
    }
    listener.drain(bank);
    bank.remove(id);
    Utterances heard = listener.heard[id];
    EXPECT_EQ(heard.back().frames(), 0);
    heard.pop_back();
    return heard;
}

std::vector<Caller> utterances_of(const BankStream& stream) {
    std::vector<Caller> all;
    for (const Frames frames : {stream.in_rate / 3 + 1, Frames{0}, Frames{40}, stream.in_rate / 4})
        all.emplace_back(stream, frames, frames);
    return all;
}

Audio<double> converted(const Caller& caller) {
    return reference({caller.stream.in_rate, 16'000}, caller.heard);
}

/// As a clip.
Audio<double> through(const ChainSpec& chain, const Audio<double>& audio) {
    const SpecClip clip{view_of(audio), 16'000, chain};
    return fetch<double>(ChainJob{{&clip, 1}}.run(BatchChain{})[0]);
}

const BankStream callers_streams[] = {
    {48'000, int16, 2}, {8'000, mulaw}, {44'100, float32, 3}, {16'000, alaw}, {22'050, int16}};

TEST_P(EveryRuntime, EachUtteranceOfAStreamIsConvertedAsIfAlone) {
    for (unsigned seed = 0; const BankStream& stream : callers_streams) {
        const bool steady = ++seed % 2 == 1;
        StreamBank live = bank({.location = place(), .steady = steady});
        std::vector<Caller> said = utterances_of(stream);
        const Utterances heard = say(live, said, 1, seed);
        const Frames latency = steady ? live.latency_frames(live.add(stream)) : 0;
        ASSERT_EQ(heard.size(), said.size());
        EXPECT_EQ(heard[1].frames(), 0);
        for (const int i : {0, 2, 3}) {
            const Audio<double> expected = converted(said[i]);
            EXPECT_LT(error_db(heard[i], expected.cut(-latency, expected.frames() + latency)), -120)
                << stream.in_rate << ", utterance " << i;
        }
    }
}

TEST_P(EveryRuntime, ASteadyBankGivesWhatIsDueFromTheFirstPacketOn) {
    StreamBank live = bank({.type = mulaw, .location = place(), .steady = true});
    std::vector<Caller> callers;
    for (const BankStream& stream : callers_streams)
        callers.emplace_back(stream, stream.in_rate, 1).id = live.add(stream);
    for (int step = 0; step < 5; ++step) {
        for (Caller& caller : callers) caller.push(live, caller.stream.in_rate / 50);
        const BankStep done = live.step();
        EXPECT_THAT(done.lengths, testing::Each(320));
        const auto first = row_of<std::uint8_t>(done, callers[0].id);
        ASSERT_EQ(live.latency_frames(callers[0].id), 96);
        EXPECT_EQ(std::count(first.begin(), first.begin() + 96, 0xFF) == 96, step == 0);
    }
}

TEST_P(EveryRuntime, ABanksChainGivesWhatItDoesForAClip) {
    const ChainSpec chain =
        chain_of(fx::Filter{FilterKind::highpass, 80}, fx::Gain{-4}, fx::Gate{{-15, 1, 5, 0, 30}},
                 fx::Filter{FilterKind::peak, 2'000, 3, 9}, fx::Compressor{-25, 4, 6, 2, 40});
    if (!runs_bank_chains()) {
        EXPECT_THAT(refusal<BackendError>([&] { (void)bank({.chain = chain}); }),
                    HasSubstr("a chain in a bank"));
        return;
    }
    StreamBank live = bank({.location = place(), .chain = chain});
    for (unsigned seed = 0; const BankStream& stream : callers_streams) {
        std::vector<Caller> said = utterances_of(stream);
        const Utterances heard = say(live, said, 1, ++seed),
                         again = say(live, said = utterances_of(stream), 1, seed + 7);
        for (const int i : {0, 3}) {
            EXPECT_LT(error_db(heard.at(i), through(chain, converted(said[i]))), -100)
                << stream.in_rate;
            EXPECT_TRUE(same_bits(heard.at(i), again.at(i))) << stream.in_rate;
        }
    }
}

TEST_P(EveryRuntime, AStreamGivesTheMelFramesOfTheWholeClip) {
    if (!runs_bank_chains()) GTEST_SKIP() << "OpenCL runs no chain in a bank";
    const fx::Filter highpass{FilterKind::highpass1, 50};
    for (unsigned seed = 0; const MelRecipe& recipe : odd_recipes) {
        StreamBank live = bank({.location = place(), .chain = chain_of(highpass, fx::Mel{recipe})});
        const BankStream& stream = callers_streams[seed % 2 == 0 ? 0 : 3];
        std::vector<Caller> said = utterances_of(stream);
        const Utterances heard = say(live, said, recipe.bands, seed++ / 2);
        ASSERT_EQ(heard.size(), said.size());
        for (std::size_t i = 0; i < said.size(); ++i) {
            const Audio<double> audio = through(chain_of(highpass), converted(said[i]));
            const Audio<double> expected = mel_reference(recipe, audio, false);
            const Audio<float>& made = heard[i];
            EXPECT_LT(largest_gap(made, expected), 0.02) << recipe.fft_size << ", utterance " << i;
        }
    }
}

TEST_P(EveryRuntime, FeaturesArePaddedWithThoseOfSilence) {
    if (!runs_bank_chains()) GTEST_SKIP() << "OpenCL runs no chain in a bank";
    StreamBank live = bank(
        {.type = float64, .location = place(), .chain = chain_of(fx::Mel{MelRecipe::whisper()})});
    std::vector<Caller> callers;
    for (int i = 0; i < 40; ++i) {
        Caller& caller = callers.emplace_back(BankStream{16'000}, i % 20 == 7 ? 700 : 10 * i, 1);
        caller.id = live.add(caller.stream);
        caller.push(live, 700);
    }
    const BankStep done = live.step();
    const Audio<double> rows = fetch<double>(done.audio);
    ASSERT_EQ(rows.frames(), 4 * 80);
    for (int row = 0; row < 40; ++row) {
        const std::vector<double> values = rows.channel(row).samples;
        EXPECT_EQ(done.lengths[row], row % 20 == 7 ? 4 : row > 35 ? 2 : row > 20 ? 1 : 0);
        EXPECT_EQ(std::ranges::find(values, -1.5) - values.begin(), done.lengths[row] * 80);
        EXPECT_EQ(std::ranges::count(values, -1.5), (4 - done.lengths[row]) * 80);
    }
}

TEST_P(EveryRuntime, AStreamsGainGlidesAndTouchesNoOther) {
    StreamBank live = bank({.location = place()});
    Caller changed{{.in_rate = 16'000, .gain_db = 6}, 3'200, 1}, other = changed;
    changed.id = live.add(changed.stream);
    other.id = live.add({16'000});
    live.set_gain(changed.id, -20);
    EXPECT_NEAR(live.stream(changed.id).gain_db, -20, 1e-4);
    BankRecorder recorder;
    for (int step = 0; step < 20; ++step) {
        // The second comes half way through the first's glide.
        if (step == 5) live.set_gain(changed.id, 0);
        if (step == 6) live.set_gain(changed.id, -INFINITY);
        if (step == 12) live.set_gain(changed.id, 20);
        changed.push(live, 160), other.push(live, 160);
        recorder.step(live);
    }
    Audio<double> expected = changed.heard;
    for (Frames f = 0; f < expected.frames(); ++f) {
        const auto glide = [&](double from, double to, Frames begin) {
            return std::lerp(from, to, std::clamp(static_cast<double>(f - begin) / 320, 0.0, 1.0));
        };
        expected.at(f) *= f < 960     ? glide(0.1, 1, 800)
                          : f < 1'920 ? glide(0.55, 0, 960)
                                      : glide(0, 10, 1'920);
    }
    auto outputs = recorder.outputs();
    EXPECT_LT(error_db(outputs[changed.id], expected), -130);
    EXPECT_EQ(largest_gap(outputs[other.id], other.heard), 0);
    EXPECT_THAT(refusal([&] { live.set_gain(other.id, NAN); }), HasSubstr("at most 120 dB"));
}

TEST_P(EveryRuntime, BytesMayBeCutAnywhere) {
    StreamBank live = bank({.location = place()});
    Caller whole{{48'000, float32, 2}, 2'000, 1};
    whole.id = live.add(whole.stream);
    whole.send(live, 2'000);
    const StreamId cut = live.add(whole.stream), stranger = 5;
    std::mt19937 random{2};
    BankRecorder recorder;
    for (std::span<const std::byte> left = whole.sent; !left.empty(); recorder.step(live)) {
        std::array<std::span<const std::byte>, 2> packets;
        for (auto& packet : packets) {
            const std::size_t size = random() % (random() % 2 == 0 ? 6 : 900);
            left = left.subspan((packet = left.first(std::min(size, left.size()))).size());
        }
        EXPECT_THROW(live.push_bytes(std::array{cut, stranger}, packets), ConfigError);
        live.push_bytes(std::array{cut, cut}, packets);
        if (left.size() % 8 == 0) continue;
        EXPECT_THAT(refusal([&] { live.push(cut, whole.sent.data(), 1); }),
                    HasSubstr("ended within a sample"));
    }
    live.finish(cut);
    recorder.drain(live);
    auto outputs = recorder.outputs();
    EXPECT_EQ(outputs[cut].frames(), 667);
    EXPECT_TRUE(same_bits(outputs[cut], outputs[whole.id]));
}

TEST_P(EveryRuntime, AClearedStreamIsAsGoodAsNew) {
    const ChainSpec chain = runs_bank_chains() ? chain_of(fx::Filter{}) : ChainSpec{};
    StreamBank live = bank({.location = place(), .chain = chain});
    Caller before{{48'000, int16}, 48'000, 1}, after{before.stream, 2'000, 2}, fresh = after;
    after.id = before.id = live.add(before.stream);
    for (int step = 0; step < 6; ++step) before.push(live, 480), (void)live.step();
    before.push(live, 480), before.push(live, 30'000);
    live.flush(before.id);
    live.push_bytes({&before.id, 1}, std::array{std::span<const std::byte>{before.sent}.first(3)});
    EXPECT_EQ(live.waiting_frames(before.id), 30'480 + 288 + 1);
    live.clear(before.id);
    EXPECT_EQ(live.waiting_frames(before.id), 0);

    fresh.id = live.add(fresh.stream);
    after.send(live, 2'000), fresh.send(live, 2'000);
    BankRecorder recorder;
    EXPECT_THAT(recorder.step(live).ended, ElementsAre(after.id, fresh.id));
    auto outputs = recorder.outputs();
    EXPECT_EQ(outputs[after.id].frames(), 667);
    EXPECT_TRUE(same_bits(outputs[after.id], outputs[fresh.id]));
}

TEST_P(EveryRuntime, ManyStreamsRepeatInAnyOrderWhileOthersComeAndGo) {
    if (place().backend == Backend::opencl) GTEST_SKIP() << "OpenCL describes every stream";
    // Enough for several parts, and for their copies to have a stream of their own.
    StreamBank live = bank({.out_rate = 32'000, .location = place(), .step_seconds = 0.004});
    constexpr Frames packet = 128;
    const auto level = [](StreamId id, int step) {
        return static_cast<float>(id % 9'973 * 8 + step);
    };
    std::mt19937 random{4};
    std::vector<StreamId> ids;
    for (int step = 0; step < 7; ++step) {
        for (int i = 0; i < (step == 0 ? 20'000 : 3'500); ++i)
            ids.push_back(live.add({32'000, float32}));
        std::ranges::shuffle(step % 2 == 0 ? std::span{ids} : std::span{ids}.last(999), random);
        for (int i = 0; i < 100; ++i) live.remove(ids.back()), ids.pop_back();
        const std::span sending = std::span{ids}.subspan(50);
        std::vector<float> packets;
        for (const StreamId id : sending) packets.insert(packets.end(), packet, level(id, step));
        if (step % 3 == 0) {
            const StreamId last = std::exchange(sending.back(), 5);
            EXPECT_THROW(
                live.push(sending, std::vector<const void*>(sending.size(), packets.data()),
                          std::vector<Frames>(sending.size(), packet)),
                ConfigError);
            sending.back() = last;
            live.push(sending, {packets.data(), float32, std::ssize(sending), packet, packet});
        } else {
            std::ranges::copy(packets, static_cast<float*>(live.stage(sending, packet)));
        }
        const BankStep done = live.step();
        const Array host = done.audio.to_host();
        ASSERT_EQ(done.ids.size(), ids.size());
        for (std::size_t row = 0; row < ids.size(); ++row) {
            const bool sent =
                std::find(ids.begin(), ids.begin() + 50, done.ids[row]) == ids.begin() + 50;
            const float* samples = static_cast<const float*>(host.host_data()) + row * packet;
            ASSERT_EQ(done.lengths[row], sent ? packet : 0);
            ASSERT_EQ(std::count(samples, samples + packet, sent ? level(done.ids[row], step) : 0),
                      packet);
        }
    }
}

TEST_P(EveryRuntime, ThreadsTakeInLateLostAndRefusedPacketsAsOneThreadDoes) {
    constexpr Frames packet = 40;
    std::vector<float> audio(50'000);
    std::iota(audio.begin(), audio.end(), 1.0F);
    const auto play = [&](int threads) {
        StreamBank live = bank(
            {.out_rate = 8'000, .location = place(), .threads = threads, .step_seconds = 0.01});
        std::mt19937 random{6};
        std::vector<StreamId> ids(13'000);
        for (StreamId& id : ids) id = live.add({8'000, float32});
        std::vector<float> played;
        for (int step = 0; step < 5; ++step) {
            std::vector<StreamId> senders;
            for (const StreamId id : ids) {
                const auto luck = random() % 40;
                senders.insert(senders.end(), luck < 4 ? luck : 1, id);
            }
            std::ranges::shuffle(senders, random);
            std::vector<const void*> samples;
            std::vector<Frames> frames;
            for (std::size_t i = 0; i < senders.size(); ++i) {
                samples.push_back(random() % 40 == 0 ? nullptr : &audio[random() % 40'000]);
                frames.push_back(random() % 40 == 0 ? Frames{packet / 2} * (i % 3) : packet);
            }
            const Frames good = std::exchange(frames[9'000], -1);
            EXPECT_THROW(live.push(senders, samples, frames), ConfigError);
            frames[9'000] = good;
            if (step != 3) live.push(senders, samples, frames);
            const BankStep done = live.step();
            const Array host = done.audio.to_host();
            for (std::size_t row = 0; row < ids.size(); ++row) {
                const float* first =
                    static_cast<const float*>(host.host_data()) + row * host.view().row_stride;
                played.insert(played.end(), first, first + done.lengths[row]);
                played.push_back(-1);
            }
        }
        return played;
    };
    const std::vector<float> expected = play(1);
    EXPECT_GT(expected.size(), 4 * 13'000 * packet);
    EXPECT_TRUE(play(3) == expected);
}

TEST(Bank, WhatItCannotRunIsRefusedByName) {
    const auto refused = [](const BankConfig& config, const BankStream& stream = {16'000}) {
        return refusal([&] { (void)StreamBank{config}.add(stream); });
    };
    const ChainSpec mel = chain_of(fx::Mel{MelRecipe::whisper()});
    EXPECT_THAT(refused({.chain = chain_of(fx::Gain{}, fx::Limiter{})}), HasSubstr("run step 1"));
    EXPECT_THAT(refused({.chain = chain_of(fx::Filter{.hz = 9'000})}), HasSubstr("half the rate"));
    EXPECT_THAT(refused({.out_rate = 8'000, .chain = mel}), HasSubstr("features take 16000"));
    EXPECT_THAT(refused({.type = int16, .chain = mel}), HasSubstr("features are floats"));
    EXPECT_THAT(refused({.chain = mel, .steady = true}), HasSubstr("cannot be steady"));
    EXPECT_THAT(refused({}, {8'000, int16, 9}), HasSubstr("channels is 9"));
    EXPECT_THAT(refused({}, {.in_rate = 8'000, .out_rate = 8'000}), HasSubstr("works outward"));
    EXPECT_THAT(refused({.out_rate = 11'025, .packet_seconds = 0.02}), HasSubstr("whole number"));
    StreamBank live{BankConfig{}};
    const StreamId id = live.add({8'000});
    for (int i = 0; i < 1'024; ++i) live.flush(id);
    EXPECT_THAT(refusal([&] { live.flush(id); }), HasSubstr("over 1024 utterances waiting"));
}

}  // namespace
}  // namespace sincline::test
