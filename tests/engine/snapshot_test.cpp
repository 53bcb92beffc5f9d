// Saving a stream of a bank, and going on with it elsewhere.
#include <gmock/gmock.h>

#include <fstream>
#include <iterator>

#include "engine/run/bank/snapshot.hpp"
#include "tests/support/bank_recorder.hpp"
#include "tests/support/reference.hpp"

namespace sincline::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// From the source tree, or from the current folder if the tests were built on another machine.
std::vector<std::byte> fixture(const std::string& name) {
    for (const std::string root : {SINCLINE_SOURCE_DIR, "."}) {
        std::ifstream file{root + "/tests/fixtures/" + name, std::ios::binary};
        const std::vector<char> text{std::istreambuf_iterator{file}, {}};
        const auto bytes = std::as_bytes(std::span{text});
        if (!bytes.empty()) return {bytes.begin(), bytes.end()};
    }
    throw std::runtime_error{"cannot read the fixture " + name};
}

TEST_P(EveryRuntime, ASavedStreamGoesOnWithoutAClick) {
    const auto input = noise(1, 9'000);
    for (const Quality quality : {Quality::high, Quality::best}) {
        for (const Frames in_rate : {44'100, 16'000, 12'347}) {
            // It moves after every packet, between this back end and `away`.
            const auto run = [&](StreamBank away, bool moves) {
                StreamBank home = bank({.quality = quality, .step_seconds = 0.01});
                StreamBank* here = &home;
                StreamId id = home.add({in_rate, SampleType::float32});
                Audio<float> output;
                for (int turn = 0; here->contains(id); ++turn) {
                    if (turn < 30) {
                        turn % 7 == 3 ? here->mark_lost(id, 300)
                                      : here->push(id, &input.samples[turn * 300], 300);
                    }
                    if (turn == 29) here->finish(id);
                    if (moves) {
                        const auto saved = here->save(id);
                        here->remove(id);
                        here = here == &home ? &away : &home;
                        id = here->restore(saved);
                    }
                    if (turn % 3 == 0) continue;
                    BankRecorder recorder;
                    recorder.step(*here);
                    std::ranges::copy(recorder.outputs()[id].samples,
                                      std::back_inserter(output.samples));
                }
                return output;
            };
            const auto stayed = run(bank({}), false);
            EXPECT_EQ(stayed.frames(), output_length({in_rate, 16'000}, input.frames()));
            EXPECT_TRUE(same_bits(run(bank({.quality = quality}), true), stayed));
            EXPECT_LT(error_db(run(StreamBank{{.quality = quality}}, true), stayed), -120);
        }
    }
}

// It holds a sawtooth of int16 at 48 kHz: 1,000 frames stepped, and then waiting, 100 more, 50 lost
// and 30 more.
TEST_P(EveryRuntime, ASnapshotOfVersion1Opens) {
    Audio<double> input{1, 1'180};
    for (Frames f = 0; f < input.frames(); ++f) {
        input.at(f) =
            f >= 1'100 && f < 1'150 ? 0 : static_cast<double>(f % 97 * 300 - 14'400) / 32'768;
    }
    StreamBank live = bank({});
    const StreamId id = live.restore(fixture("stream-v1.snapshot"));
    EXPECT_EQ(live.stream(id).in_rate, 48'000);
    EXPECT_EQ(live.stream(id).type, SampleType::int16);
    live.finish(id);
    BankRecorder recorder;
    recorder.drain(live);
    EXPECT_LT(error_db(recorder.outputs()[id], reference({48'000, 16'000}, input).cut(238, 156)),
              -120);
}

/// Leaves a stream in the middle of an utterance, a glide and a sample, with another utterance
/// behind it.
StreamId interrupted_call(StreamBank& live) {
    std::vector<std::int16_t> sawtooth(9'000);
    for (int i = 0; std::int16_t& sample : sawtooth)
        sample = static_cast<std::int16_t>(i++ % 97 * 300 - 14'400);
    const StreamId id = live.add({.in_rate = 48'000, .channels = 2});
    live.push(id, sawtooth.data(), 2'000);
    static_cast<void>(live.step());
    live.set_gain(id, -6);
    live.push(id, &sawtooth[4'000], 500);
    static_cast<void>(live.step());
    live.push(id, &sawtooth[5'000], 1'000);
    live.flush(id);
    const std::array ragged{std::as_bytes(std::span{sawtooth}).first(8'003)};
    live.push_bytes({&id, 1}, ragged);
    return id;
}

TEST_P(EveryRuntime, ASnapshotOfVersion2Opens) {
    if (!runs_bank_chains()) GTEST_SKIP() << "OpenCL runs no chain in a bank";
    const ChainSpec chain{{fx::Filter{FilterKind::highpass, 100}, fx::Gate{}, fx::Compressor{},
                           fx::Mel{MelRecipe::whisper()}}};
    StreamBank live = bank({.chain = chain});
    const std::array ids{interrupted_call(live), live.restore(fixture("stream-v2.snapshot"))};
    const std::array last_byte{std::byte{7}};
    live.push_bytes(ids, std::array<std::span<const std::byte>, 2>{last_byte, last_byte});
    for (const StreamId id : ids) live.finish(id);
    BankRecorder recorder;
    recorder.drain(live);
    auto outputs = recorder.frames(80);
    EXPECT_EQ(outputs[ids[1]].frames(), (7 - 4 + 4) * 80);
    EXPECT_LT(error_db(outputs[ids[1]], outputs[ids[0]]), -80);
}

// A filter of another length would refuse the snapshots that users hold.
TEST(Snapshots, HistoriesKeepTheirLengths) {
    const auto history_bytes = [](Quality quality, Phase phase) {
        StreamBank live{{.quality = quality, .phase = phase}};
        return detail::Snapshot::decode(live.save(live.add({44'100}))).history.size();
    };
    EXPECT_EQ(history_bytes(Quality::fast, Phase::linear), 166 * sizeof(float));
    EXPECT_EQ(history_bytes(Quality::high, Phase::linear), 530 * sizeof(float));
    EXPECT_EQ(history_bytes(Quality::best, Phase::linear), 1'666 * sizeof(double));
    EXPECT_EQ(history_bytes(Quality::fast, Phase::minimum), 172 * sizeof(float));
    EXPECT_EQ(history_bytes(Quality::high, Phase::minimum), 536 * sizeof(float));
    EXPECT_EQ(history_bytes(Quality::best, Phase::minimum), 1'672 * sizeof(double));
}

TEST(Snapshots, AnyDamageIsRefused) {
    StreamBank live{BankConfig{}};
    const auto whole = fixture("stream-v1.snapshot");
    for (std::size_t at = 0; at < whole.size(); ++at) {
        auto damaged = whole;
        damaged[at] ^= std::byte{1} << at % 8;
        ASSERT_THROW((void)live.restore(damaged), FormatError) << "changed at " << at;
        ASSERT_THROW((void)live.restore(std::span{whole}.first(at)), FormatError)
            << "cut at " << at;
    }
    EXPECT_EQ(live.size(), 0);
}

TEST(Snapshots, ContentsAreCheckedBehindARightChecksum) {
    StreamBank live{BankConfig{}};
    const auto refused = [&](auto change, const char* cause) {
        auto saved = detail::Snapshot::decode(fixture("stream-v1.snapshot"));
        change(saved);
        EXPECT_THAT([&] { (void)live.restore(saved.encode()); },
                    ThrowsMessage<Error>(HasSubstr(cause)));
    };
    refused([](auto& saved) { saved.history.pop_back(); }, "history has the wrong length");
    refused([](auto& saved) { saved.position = -1; }, "position is impossible");
    refused([](auto& saved) { saved.waiting[1].frames = INT64_MAX; }, "length is impossible");
    refused([](auto& saved) { saved.format.type = SampleType::int8; }, "unknown setting");
    refused([](auto& saved) { saved.format.channels = 0; }, "frames are impossible");
    refused([](auto& saved) { saved.partial.resize(2); }, "frames are impossible");
    refused([](auto& saved) { saved.gain.slope = NAN; }, "gain is impossible");
    refused([](auto& saved) { saved.ends = {100, 81}; }, "utterance's length is impossible");
    refused([](auto& saved) { saved.finished = true; }, "finished too early");
    refused([](auto& saved) { saved.chain_state.resize(16); }, "state has the wrong length");
    refused([](auto& saved) { saved.steady = true; }, "gives steady rows, but");
    refused([](auto& saved) { saved.out_packet = 160; }, "gives packets, but");
    refused([](auto& saved) { saved.chain = ChainSpec{{fx::Gain{3}}}.save(); }, "0 gain db=3");
    refused([](auto& saved) { saved.spec.in_rate = 0; }, "the input rate in Hz is 0");
    refused([](auto& saved) { saved.spec.out_rate = 8'000; },
            "gives 8000 Hz at `high` with linear phase, but this one gives 16000 Hz");
    EXPECT_THAT([&] { (void)live.restore(fixture("stream-v999.snapshot")); },
                ThrowsMessage<FormatError>(HasSubstr("has version 999")));
    EXPECT_EQ(live.size(), 0);
}

}  // namespace
}  // namespace sincline::test
