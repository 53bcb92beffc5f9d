// Banks that turn a model's speech into packets.
#include <random>

#include "tests/support/bank_caller.hpp"
#include "tests/support/bank_recorder.hpp"
#include "tests/support/chains.hpp"
#include "tests/support/reference.hpp"

namespace sincline::test {
namespace {

using enum SampleType;
using testing::HasSubstr;
using Bytes = std::vector<std::uint8_t>;

Audio<double> decoded(const Bytes& bytes, SampleType type) {
    Audio<double> audio{1, static_cast<Frames>(bytes.size() / sample_bytes(type))};
    detail::with_codec(type, [&]<class Codec>(Codec) {
        for (Frames f = 0; f < audio.frames(); ++f) {
            typename Codec::Stored stored{};
            std::memcpy(&stored, &bytes[f * sizeof stored], sizeof stored);
            audio.at(f) = Codec::template decode<double>(stored);
        }
    });
    return audio;
}

TEST_P(EveryRuntime, BurstsLeaveAsOneWholePacketAStep) {
    const std::vector<std::pair<std::int64_t, SampleType>> phones{
        {8'000, mulaw},    {8'000, alaw},     {16'000, int16},
        {48'000, float32}, {22'050, float32}, {8'000, float32}};
    for (const std::int64_t model_rate : {22'050, 24'000}) {
        StreamBank live = bank({.packet_seconds = 0.02});
        std::vector<StreamId> ids;
        ids.reserve(std::size(phones));
        for (const auto& [rate, type] : phones)
            ids.push_back(live.add(
                {.in_rate = model_rate, .type = float32, .out_rate = rate, .out_type = type}));
        constexpr Frames width = 5'000;
        const auto speech = noise(1, 6 * width);
        const std::vector<Frames> lengths{5'000, 4'000, 2'205, 4'800, 100, 4'999};
        const auto* on_device = static_cast<const float*>(placed(speech).data);
        // The first burst is a view of the device's memory, and the second lies on the host.
        live.push(ids, {on_device, float32, 6, 50, width, 1, place()});
        EXPECT_THAT(live.step().lengths, testing::Each(0));
        std::vector<Frames> rest = lengths;
        for (Frames& frames : rest) frames -= 50;
        const bool from_host = model_rate == 24'000;
        live.push(ids,
                  {(from_host ? speech.samples.data() : on_device) + 50, float32, 6, width - 50,
                   width, 1, from_host ? Location{} : place()},
                  rest);
        for (const StreamId id : ids) live.flush(id);

        std::vector<Bytes> sent(6);
        std::vector<int> last_step(6, -1);
        for (int step = 0; step < 14; ++step) {
            if (step == 3) {
                const StreamId old = std::exchange(ids[1], live.restore(live.save(ids[1])));
                live.remove(old);
            }
            const BankStep done = live.step();
            EXPECT_EQ(done.audio.view().location, Location{});
            for (int i = 0; i < 6; ++i) {
                const auto [rate, type] = phones[i];
                const Bytes packet = row_of<std::uint8_t>(done, ids[i]);
                EXPECT_EQ(packet.size(), last_step[i] < 0 ? rate / 50 * sample_bytes(type) : 0);
                sent[i].insert(sent[i].end(), packet.begin(), packet.end());
                if (std::ranges::count(done.ended, ids[i]) > 0) last_step[i] = step;
            }
            EXPECT_EQ(done.streams_behind, std::ranges::count(last_step, -1));
        }
        for (int i = 0; i < 6; ++i) {
            const auto [rate, type] = phones[i];
            Audio<double> said{1, lengths[i]};
            std::copy_n(&speech.samples[i * width], lengths[i], said.samples.begin());
            const Audio<double> expected = reference({model_rate, rate}, said);
            const Frames packets = (expected.frames() + rate / 50 - 1) / (rate / 50);
            EXPECT_EQ(last_step[i], packets - 1);
            EXPECT_LT(error_db(decoded(sent[i], type), expected.cut(0, packets * rate / 50)),
                      type == float32 ? -120
                      : type == int16 ? -85
                                      : -35)
                << rate << ", " << name(type);
        }
    }
}

TEST_P(EveryRuntime, ASteadyCallerGetsSilenceBetweenUtterancesAndAfterAnInterruption) {
    const ChainSpec chain =
        runs_bank_chains() ? chain_of(fx::Filter{FilterKind::highpass, 300}) : ChainSpec{};
    StreamBank live = bank(
        {.out_rate = 8'000, .type = alaw, .chain = chain, .steady = true, .packet_seconds = 0.02});
    Caller model{{24'000, float32}, 48'000, 1};
    model.id = live.add(model.stream);
    const auto next = [&] { return row_of<std::uint8_t>(live.step(), model.id); };
    const Bytes silence(160, 0xD5);
    for (int step = 0; step < 3; ++step) EXPECT_EQ(next(), silence);
    model.push(live, 48'000);
    const Bytes first = next(), second = next();
    EXPECT_NE(first, silence);
    EXPECT_EQ(live.waiting_frames(model.id), 48'000 - 2 * 480 - 288 + 2);
    live.clear(model.id);
    for (int step = 0; step < 3; ++step) EXPECT_EQ(next(), silence);

    for (int utterance = 0; utterance < 2; ++utterance) {
        model.position = 0;
        model.push(live, 1'400);
        live.flush(model.id);
    }
    for (int utterance = 0; utterance < 2; ++utterance) {
        EXPECT_EQ(next(), first);
        EXPECT_EQ(next(), second);
        const Bytes last = next();
        EXPECT_EQ(Bytes(last.begin() + 147, last.end()), Bytes(13, 0xD5));
    }
    EXPECT_EQ(next(), silence);
}

TEST_P(EveryRuntime, RowsThatAreRefusedAreNotTaken) {
    StreamBank live = bank({.packet_seconds = 0.02});
    const std::array ids{live.add({24'000, float32}), live.add({24'000, float32})};
    const auto speech = noise(1, 2'000);
    const ArrayView rows{placed(speech).data, float32, 2, 1'000, 1'000, 1, place()};
    EXPECT_THAT(refusal([&] { live.push(ids, rows, std::array<Frames, 2>{5, 1'001}); }),
                HasSubstr("length is 1001"));
    ArrayView shorts = rows;
    shorts.type = int16;
    EXPECT_THAT(refusal([&] { live.push(ids, shorts); }), HasSubstr("its row holds int16"));
    live.finish(ids[1]);
    EXPECT_THAT(refusal([&] { live.push(ids, rows); }), HasSubstr("is finished"));
    EXPECT_EQ(live.waiting_frames(ids[0]), 0);
}

}  // namespace
}  // namespace sincline::test
