// What every processor must do, on every back end. A new one takes a line in `cases`.
#include <sincline/batch_chain.hpp>

#include "engine/chain/chain.hpp"
#include "engine/core/access.hpp"
#include "tests/support/amp_models.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/custom_processors.hpp"
#include "tests/support/play.hpp"
#include "tests/support/responses.hpp"
#include "tests/support/runtime.hpp"
#include "tests/support/troubled_device.hpp"

namespace sincline::test {
namespace {

constexpr std::int64_t rate = 48'000;

struct Case {
    const char* name;
    Processor (*make)();  ///< It takes two channels, at `rate`.

    friend std::ostream& operator<<(std::ostream& out, const Case& each) {
        return out << each.name;
    }
};

/// Its forget gate is shut tight, so it remembers far more than it is given to settle on.
AmpModel long_memory() {
    return AmpModel::parse(nam::lstm_cell("0,0, 0,0, 1,0, 0,0,  -4,30,0,4,  0,0,  1,0"));
}

/// Branches that look ahead by different amounts, one of them in doubles and one mono.
Processor branches() {
    const std::vector<Processor> chains[] = {
        {Processor::convolver(random_response(2, 1, 90), {1}), Processor::gain(rate, -9)},
        {},
        Processor::at_rate(rate, {Processor::gain(32'000)}, Quality::best),
        {Processor::resampler({rate, 16'000}), Processor::resampler({16'000, rate})}};
    return Processor::parallel(rate, 2, chains);
}

const Case cases[] = {
    {"branches", branches},
    {"oversampled_amp",
     [] {
         const Processor amp = Processor::oversampled_amp(AmpModel::parse(nam::wavenet()), 3, {0});
         return Processor::oversampled(rate, {&amp, 1});
     }},
    {"resampler", [] { return Processor::resampler({rate, 32'000}); }},
    {"convolver", [] { return Processor::convolver(random_response(2, 3, 700), {1}); }},
    {"amp", [] { return Processor::amp(AmpModel::parse(nam::wavenet()), {0}); }},
    {"lstm", [] { return Processor::amp(long_memory()); }},
    {"gain", [] { return Processor::gain(rate, -3); }},
    {"filter", [] { return Processor::filter(rate, {FilterKind::peak, 300, 2, 9}); }},
    {"filter1", [] { return Processor::filter(rate, {FilterKind::highpass1, 30}); }},
    {"mix", [] { return Processor::mix(rate, {{1, 0}, {0.3F, -0.7F}, {0, 0}}); }},
    {"gate", [] { return Processor::gate(rate, 2, {-6.03F, 0, 3, 0, 10}); }},
    {"keyed_gate",
     [] {
         return Processor::gate(rate, 2, {-9, 0, 3, 0, 10},
                                std::array{Processor::resampler({rate, 32'000})});
     }},
    {"compressor", [] { return Processor::compressor(rate, 2, {}); }},
    {"limiter", [] { return Processor::limiter(rate, 2, {-12, 20}); }},
    {"fir", [] { return make_fir(noise(1, 40).samples, 7); }},
    {"oscillator", [] { return make_oscillator(); }},
    {"ducker", [] { return make_ducker(rate); }},
};

/// Only float rounding separates two paths. A resampler's two methods differ by their junk.
constexpr double rounding_db = -105;

class EveryProcessor : public testing::TestWithParam<std::tuple<Case, Target>> {
protected:
    void SetUp() override {
        if (target.backend == Backend::opencl) set_opencl(target.name.substr(7));
        if (const std::string reason = absence(target.backend); !reason.empty())
            GTEST_SKIP() << reason;
        if (const char* why = detail::Chain{{&processor, 1}}.unsupported_on(target.backend))
            GTEST_SKIP() << why;
    }

    [[nodiscard]] EngineConfig config(Backend backend) const {
        return {.block_frames = 64,
                .backend = backend,
                .resident_kernel = target.resident,
                .rescue_budget = HUGE_VAL};
    }

    /// Moves each parameter about, with glides that overlap.
    void automate(Engine& engine, int place = 0) const {
        std::mt19937 random{5};
        for (int index = 0; index < std::ssize(processor.parameters()); ++index) {
            const Parameter& parameter = processor.parameters()[index];
            std::uniform_real_distribution<float> value{
                std::max(parameter.least, parameter.initial - 20),
                std::min(parameter.most, parameter.initial + 20)};
            for (Frames frame = 100; frame < 40'000; frame += 777)
                ASSERT_EQ(engine.set_parameter({place, index, value(random), frame}), Status::ok);
        }
    }

    [[nodiscard]] Audio<float> live(Backend backend, const Blocks& blocks,
                                    bool automated = true) const {
        Engine engine{{processor}, config(backend)};
        if (automated) automate(engine);
        auto output = play(engine, input, blocks, Caller::offline);
        EXPECT_EQ(engine.backend(), backend);
        EXPECT_EQ(engine.stats().rescued_chunks, 0);
        return output;
    }

    [[nodiscard]] Audio<float> batch(std::optional<Range> range) const {
        const ChainClip clips[] = {{view_of(input), {&processor, 1}, range}};
        return fetch<float>(BatchChain{{.backend = target.backend}}.run(clips).front());
    }

    const Target target = std::get<Target>(GetParam());
    const Processor processor = std::get<Case>(GetParam()).make();
    const Audio<float> input = noise(2, 3'000);
};

INSTANTIATE_TEST_SUITE_P(On, EveryProcessor,
                         testing::Combine(testing::ValuesIn(cases),
                                          testing::ValuesIn(engine_targets())),
                         [](const auto& each) {
                             return std::get<Target>(each.param).name + "_" +
                                    std::get<Case>(each.param).name;
                         });

TEST_P(EveryProcessor, BlockSizesChangeNoBit) {
    const auto expected = live(target.backend, blocks_of(64));
    EXPECT_TRUE(same_bits(live(target.backend, random_blocks(30, 1)), expected));
    EXPECT_TRUE(same_bits(live(target.backend, random_blocks(2'000, 2)), expected));
}

TEST_P(EveryProcessor, AResetForgetsEverything) {
    Engine engine{{processor}, config(target.backend)};
    const auto expected = play(engine, input, blocks_of(64), Caller::offline);
    static_cast<void>(play(engine, noise(2, 1'111, 3), blocks_of(50), Caller::offline));
    engine.reset();
    EXPECT_TRUE(same_bits(play(engine, input, blocks_of(64), Caller::offline), expected));
}

TEST_P(EveryProcessor, BackEndsAgree) {
    Engine direct{{processor},
                  {.block_frames = 64, .backend = Backend::cpu, .direct_on_cpu = true}};
    automate(direct);
    EXPECT_LT(error_db(live(target.backend, blocks_of(64)),
                       play(direct, input, blocks_of(64), Caller::audio_thread)),
              rounding_db);
}

TEST_P(EveryProcessor, ABatchGivesWhatAnEngineDoes) {
    const auto expected = live(Backend::cpu, blocks_of(64), false);
    EXPECT_LT(error_db(batch({}).cut(0, expected.frames()), expected), rounding_db);
}

TEST_P(EveryProcessor, ARangeEqualsThatSliceOfTheWhole) {
    const auto whole = batch({});
    for (const Range range : {Range{0, 1}, Range{257, 900}, Range{whole.frames() - 5, 5}})
        EXPECT_TRUE(same_bits(batch(range), whole.cut(range.first, range.frames))) << range.first;
}

TEST_P(EveryProcessor, AStallOrAFailureIsNotHeard) {
    // Between a resampler and a convolver, so that a restart must also go back over its output.
    const int outputs = processor.outputs(2);
    const std::vector chain{Processor::resampler({44'100, rate}), processor,
                            Processor::resampler({processor.out_rate(), rate}),
                            Processor::convolver(random_response(outputs, 1, 300), {1})};
    // The trouble comes after the half second that an LSTM is given to settle on.
    const auto longer = noise(2, 512 * 70);
    const auto perform = [&](Trouble trouble) {
        const auto device = std::make_shared<TroubledDevice>(target.backend, Backend::cuda);
        EngineConfig settings = config(target.backend);
        settings.block_frames = 512;
        Engine engine = detail::Access::engine_on(device, chain, settings);
        automate(engine, 1);
        Audio<float> output{1, engine.output_frames_for(longer.frames())};
        for (Frames block = 0, produced = 0; block < 70; ++block) {
            const bool troubled = trouble != Trouble::none &&
                                  (block < 3 || (block >= 50 && block < 66)) &&
                                  (trouble == Trouble::stall || block > 3);
            if (device->trouble != Trouble::failure)
                device->trouble = troubled ? trouble : Trouble::none;
            engine.set_offline(!troubled);
            const auto work = [&] {
                return engine.process(longer.view().slice(512 * block, 512),
                                      output.view().from(produced));
            };
            produced += (troubled ? on_audio_thread(work) : work()).produced;
        }
        const EngineStats stats = engine.stats();
        EXPECT_EQ(stats.lost_chunks, 0);
        EXPECT_GE(stats.rescued_chunks, trouble == Trouble::stall ? 10 : 0);
        EXPECT_TRUE(trouble != Trouble::none || stats.rescued_chunks == 0);
        EXPECT_EQ(stats.device_failure != nullptr, trouble == Trouble::failure);
        return output;
    };
    const auto calm = perform(Trouble::none);
    for (const Trouble trouble : {Trouble::stall, Trouble::failure}) {
        const auto output = perform(trouble);
        EXPECT_LT(error_db(output, calm), rounding_db);
        EXPECT_TRUE(target.backend != Backend::cpu || same_bits(output, calm));
    }
}

}  // namespace
}  // namespace sincline::test
