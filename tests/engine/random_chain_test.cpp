// Random chains with branches and automation, against a reference in double precision.
// SINCLINE_TEST_CHAINS says how many.
#include "tests/support/random_chain.hpp"

#include <sincline/batch_chain.hpp>

#include <cstdlib>

#include "engine/core/access.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/play.hpp"
#include "tests/support/runtime.hpp"
#include "tests/support/troubled_device.hpp"

namespace sincline::test {
namespace {

constexpr double chain_tolerance_db = -100;

template <class Check>
void for_random_chains(Backend backend, Check check) {
    const char* const given = std::getenv("SINCLINE_TEST_CHAINS");  // NOLINT(concurrency-mt-unsafe)
    const unsigned count = given != nullptr ? std::stoul(given) : 16;
    for (unsigned seed = 1; seed <= count; ++seed) {
        const RandomChain& chain = random_chain(seed, backend == Backend::opencl);
        SCOPED_TRACE("seed " + std::to_string(seed) + ": " + chain.text);
        check(chain, seed);
    }
}

class LiveRandomChain : public OnTarget {
protected:
    static Engine automated(const RandomChain& chain, Engine engine) {
        for (const ParameterChange& change : chain.changes)
            EXPECT_EQ(engine.set_parameter(change), Status::ok);
        return engine;
    }

    static EngineConfig config_for(const RandomChain& chain, Frames block) {
        return on_target(
            {.channels = chain.input.channels, .block_frames = block, .rescue_budget = HUGE_VAL});
    }
};

INSTANTIATE_TEST_SUITE_P(On, LiveRandomChain, testing::ValuesIn(engine_targets()),
                         testing::PrintToStringParamName());

TEST_P(LiveRandomChain, AgreesInRandomBlocks) {
    for_random_chains(GetParam().backend, [](const RandomChain& chain, unsigned seed) {
        const auto perform = [&](Frames block) {
            Engine engine = automated(chain, {chain.processors, config_for(chain, block)});
            Audio<float> output =
                play(engine, chain.input, random_blocks(2 * block, seed), Caller::offline);
            EXPECT_EQ(engine.stats().rescued_chunks, 0);
            EXPECT_EQ(engine.backend(), GetParam().backend);
            return output;
        };
        const Audio<float> output = perform(64);
        EXPECT_LT(error_db(output, chain.automated), chain_tolerance_db);
        EXPECT_TRUE(same_bits(perform(1'000), output));
    });
}

TEST_P(LiveRandomChain, AgreesWhenTheDeviceStallsAtRandom) {
    std::int64_t rescued = 0, on_time = 0;
    for_random_chains(GetParam().backend, [&](const RandomChain& chain, unsigned seed) {
        const auto device = std::make_shared<TroubledDevice>(GetParam().backend, Backend::cuda);
        Engine engine = automated(
            chain, detail::Access::engine_on(device, chain.processors, config_for(chain, 48)));
        std::mt19937 random{seed};
        // Stalls that the worker catches up on, and others after which it must start afresh.
        const Blocks troubled = [&, left = 0U, stalled = seed % 2 == 0]() mutable {
            if (left == 0) {
                stalled = !stalled;
                left = 1 + random() % (random() % 2 == 0 ? 4 : 30);
            }
            --left;
            device->trouble = stalled ? Trouble::stall : Trouble::none;
            engine.set_offline(!stalled);
            return static_cast<Frames>(1 + random() % 96);
        };
        const Audio<float> output = play(engine, chain.input, troubled, Caller::offline);
        device->trouble = Trouble::none;
        EXPECT_LT(error_db(output, chain.automated), chain_tolerance_db);
        EXPECT_EQ(engine.stats().lost_chunks, 0);
        rescued += engine.stats().rescued_chunks;
        on_time += engine.stats().on_time_chunks;
    });
    EXPECT_GT(rescued, on_time / 4);
    EXPECT_GT(on_time, rescued / 4);
}

TEST_P(LiveRandomChain, AgreesWhenTheOutputSetsThePaceAfterASeek) {
    for_random_chains(GetParam().backend, [](const RandomChain& chain, unsigned seed) {
        EngineConfig config = config_for(chain, 128);
        config.pace = Pace::output;
        Engine engine{chain.processors, config};
        engine.set_offline(true);
        Audio<float> output{engine.output_channels(),
                            engine.latency_frames() + chain.steady.frames()};
        const Blocks blocks = random_blocks(200, seed);
        for (const Frames end : {Frames{700}, output.frames()}) {
            ASSERT_EQ(engine.seek(0), Status::ok);
            for (Frames at = 0; at < end;) {
                const AudioView room = output.view().slice(at, std::min(blocks(), end - at));
                const Audio<float> block = chain.input.cut(engine.input_position(),
                                                           engine.input_frames_for(room.frames()));
                ASSERT_EQ(engine.process(block.view(), room).produced, room.frames());
                at += room.frames();
            }
        }
        EXPECT_LT(
            error_db(output.cut(engine.latency_frames(), chain.steady.frames()), chain.steady),
            chain_tolerance_db);
    });
}

TEST_P(LiveRandomChain, AgreesAmongManyEnginesThatShareTheirLaunches) {
    constexpr Frames block = 480;
    struct Player {
        const RandomChain& chain;
        Engine engine;
        Audio<float> output{};
    };
    std::vector<Player> players;
    // Enough of one kind at a stage that their jobs no longer fit a launch's arguments.
    const int copies = GetParam().backend == Backend::cuda ? 30 : 2;
    for (unsigned seed = 1; seed <= 6; ++seed) {
        const RandomChain& chain = random_chain(seed, GetParam().backend == Backend::opencl);
        for (int copy = 0; copy < copies; ++copy) {
            Engine engine = automated(chain, {chain.processors, config_for(chain, block)});
            engine.set_offline(true);
            players.push_back({chain, std::move(engine)});
        }
    }
    for (Frames at = 0; at < players.front().chain.input.frames() + 6 * block; at += block) {
        for (auto& [chain, engine, output] : players) {
            Audio<float> step{engine.output_channels(), engine.output_frames_for(block)};
            ASSERT_EQ(engine.process(chain.input.cut(at, block).view(), step.view(), Submit::later)
                          .status,
                      Status::ok);
            output.channels = step.channels;
            output.samples.insert(output.samples.end(), step.samples.begin(), step.samples.end());
        }
        for (Player& player : players) player.engine.submit();
    }
    for (const auto& [chain, engine, output] : players) {
        EXPECT_LT(error_db(output.cut(engine.latency_frames(), chain.automated.frames()),
                           chain.automated),
                  chain_tolerance_db)
            << chain.text;
        EXPECT_EQ(engine.stats().rescued_chunks, 0);
    }
}

TEST_P(EveryRuntime, RandomChainsAgreeWholeAndInPieces) {
    const Backend backend = GetParam() == "deferred" ? Backend::automatic : place().backend;
    for_random_chains(backend, [&](const RandomChain& chain, unsigned seed) {
        const Frames frames = chain.steady.frames();
        const ArrayView input = placed(chain.input);
        const auto batch = [&](std::optional<std::int64_t> wave_bytes) {
            return detail::Access::chain_on(runtime_, {.backend = backend}, wave_bytes);
        };
        const auto run = [&](const BatchChain& on, Range range, ChainState* state = nullptr) {
            const ChainClip clip{input, chain.processors, range, {}, state};
            return fetch<float>(on.run({&clip, 1}).front());
        };
        const Audio<float> whole = run(batch({}), {0, frames});
        EXPECT_LT(error_db(whole, chain.steady), chain_tolerance_db);
        EXPECT_TRUE(same_bits(run(batch(20'000), {0, frames}), whole));

        const BatchChain pieces = batch({});
        const Blocks sizes = random_blocks(1'500, seed);
        ChainState state;
        for (Frames at = 0; at < frames;) {
            const Range range{at, std::min(sizes() + 1, frames - at)};
            ASSERT_TRUE(same_bits(run(pieces, range, &state), whole.cut(at, range.frames))) << at;
            at += range.frames;
        }
    });
}

}  // namespace
}  // namespace sincline::test
