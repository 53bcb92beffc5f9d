// Batches of clips through any chain, on every way of holding memory.
#include <gmock/gmock.h>
#include <sincline/sincline.h>
#include <sincline/batch_amp.hpp>
#include <sincline/batch_chain.hpp>
#include <sincline/custom.hpp>

#include <atomic>
#include <list>
#include <random>

#include "engine/core/access.hpp"
#include "tests/support/amp_models.hpp"
#include "tests/support/play.hpp"
#include "tests/support/runtime.hpp"

namespace sincline::test {
namespace {

using testing::HasSubstr;
using Processors = std::vector<Processor>;

constexpr std::int64_t model_rate = 48'000;
constexpr Frames history = 5, lookahead = 3, ring = 40;

Processor amp_of(const std::string& text) {
    return Processor::amp(AmpModel::parse(text));
}

/// Its forget gate is nearly open, so a range that began afresh would differ.
Processor lstm() {
    return amp_of(nam::lstm_cell("0,0, 0,0, 1,0, 1,0,  -4,8,0,0,  0,0,  1,0.1"));
}

Processor convolver_of(Audio<float> taps, std::int64_t rate, int inputs = 1, int outputs = 0) {
    for (float& tap : taps.samples) tap /= std::sqrt(static_cast<float>(taps.frames()));
    return Processor::convolver(Response::of_channels(taps.view(), rate, inputs, outputs), {1});
}

class Chaining : public OnRuntime {
protected:
    [[nodiscard]] BatchChain batch(std::optional<std::int64_t> wave_bytes = {},
                                   const BatchConfig& config = {}) const {
        return detail::Access::chain_on(runtime_, config, wave_bytes);
    }

    /// Only the stand-in for a GPU can run a function of the host's as its kernel.
    [[nodiscard]] Processor custom(CustomSpec spec, bool with_kernel) const {
        if (with_kernel && GetParam() == "deferred") {
            spec.cuda = [cpu = spec.cpu](const CustomBlock& block, StreamHandle) {
                cpu(block);
                return 0;
            };
        }
        return Processor::custom(spec);
    }

    /// Two rows to one: the first as it was, less the second as it will be.
    [[nodiscard]] Processor difference(std::int64_t rate, bool with_kernel = true) const {
        const auto run = [](const CustomBlock& b) {
            for (int i = 0; i < b.instances; ++i) {
                for (Frames f = 0; f < b.frames; ++f)
                    b.output(i)[f] = b.input(i, 0)[f - history] - b.input(i, 1)[f + lookahead];
            }
        };
        return custom({.rate = rate,
                       .inputs = 2,
                       .history_frames = history,
                       .lookahead_frames = lookahead,
                       .cpu = run},
                      with_kernel);
    }

    /// A low-pass filter that starts at `start`.
    [[nodiscard]] Processor smoother(std::int64_t rate, float start,
                                     bool with_kernel = true) const {
        const auto run = [](const CustomBlock& b) {
            for (int i = 0; i < b.instances; ++i) {
                auto& level = b.state<float>(i);
                for (Frames f = 0; f < b.frames; ++f)
                    b.output(i)[f] = level = 0.875F * level + 0.25F * b.input(i)[f];
            }
        };
        return custom({.rate = rate,
                       .tail_frames = ring,
                       .state_bytes = sizeof start,
                       .initial_state = std::as_bytes(std::span{&start, 1}),
                       .cpu = run},
                      with_kernel);
    }

    /// Of one to five processors.
    [[nodiscard]] Processors random_chain(std::mt19937& random, int rows, bool with_lstm) const {
        constexpr std::int64_t rates[] = {48'000, 44'100, 32'000, 47'111};
        std::int64_t rate = rates[random() % 4];
        Processors chain;
        const auto move_to = [&](std::int64_t next) {
            const auto quality = random() % 3 == 0 ? Quality::best : Quality::high;
            const auto phase = random() % 4 == 0 ? Phase::minimum : Phase::linear;
            chain.push_back(
                Processor::resampler({std::exchange(rate, next), next, quality, phase}));
        };
        for (auto left = 1 + random() % 5; left > 0; --left) {
            const auto choice = random() % 6;
            if (choice == 0) {
                move_to(rates[random() % 4]);
            } else if (choice == 1) {
                const int outputs = 1 + static_cast<int>(random() % 3);
                const auto taps = noise(rows * outputs, 1 + random() % 1500, random());
                chain.push_back(convolver_of(taps, rate, std::exchange(rows, outputs), outputs));
            } else if (choice == 2 || choice == 3) {
                move_to(model_rate);
                chain.push_back(choice == 3 && with_lstm ? lstm() : amp_of(nam::wavenet()));
            } else if (choice == 4 && rows % 2 == 0) {
                chain.push_back(difference(rate, random() % 2 == 0));
                rows /= 2;
            } else if (with_lstm) {
                chain.push_back(smoother(rate, 1, random() % 2 == 0));
            } else {
                chain.push_back(Processor::gain(rate, -3));
            }
        }
        return chain;
    }

    /// With just the input that it says it needs, from memory of its own.
    Audio<float> run_excerpt(const BatchChain& on, ChainClip clip, const Audio<float>& input,
                             bool from_host, const BatchOptions& options, Range* read = nullptr) {
        clip.input = {.rows = input.channels, .location = from_host ? Location{} : place()};
        clip.excerpt = Excerpt{0, input.frames()};
        const Range needed = on.input_needed(clip, options);
        if (read != nullptr) *read = needed;
        const Audio<float> part = input.cut(needed.first, needed.frames);
        clip.input = from_host ? view_of(part) : placed(part);
        clip.excerpt->first = needed.first;
        return fetch<float>(on.run({&clip, 1}, options)[0]);
    }
};

INSTANTIATE_TEST_SUITE_P(On, Chaining, testing::Values("cpu", "deferred", "cuda", "opencl_buffers"),
                         [](const auto& each) { return each.param; });

template <class T = float>
Audio<T> run_one(const BatchChain& batch, const ChainClip& clip, const BatchOptions& options = {}) {
    return fetch<T>(batch.run({&clip, 1}, options)[0]);
}

TEST_P(Chaining, MatchesAReferenceInDouble) {
    const auto input = noise<double>(4, 3000);
    const auto taps = noise(1, 64);
    const Frames frames = input.frames() + 63 + history + ring;
    // All begins `lookahead` frames early, where the first processor's output does.
    const Audio<double> x = input.cut(-lookahead - history, frames + 2 * lookahead + history);
    Audio<double> expected{2, frames};
    for (int c = 0; c < 2; ++c) {
        std::vector<double> smooth;
        double level = 2;
        for (Frames f = 0; f < lookahead + frames; ++f) {
            const double sample = x.at(f, 2 * c) - x.at(f + history + lookahead, 2 * c + 1);
            smooth.push_back(level = 0.875 * level + 0.25 * sample);
            for (Frames k = 0; f >= lookahead && k < 64 && k <= f; ++k)
                expected.at(f - lookahead, c) += smooth[f - k] * taps.at(k) / 8;
        }
    }
    for (int sides = 0; sides < 16; ++sides) {
        const Processors chain{difference(8000, (sides & 1) != 0),
                               smoother(8000, 2, (sides & 2) != 0), convolver_of(taps, 8000)};
        const ChainClip clip{(sides & 4) != 0 ? view_of(input) : placed(input), chain};
        const BatchOptions options{.location = (sides & 8) != 0 ? Location{} : place(),
                                   .interleaved = sides % 3 == 0};
        const ChainShape shape = BatchChain::output_shape(clip);
        EXPECT_EQ(shape.rows, 2);
        ASSERT_EQ(shape.frames, frames);
        EXPECT_EQ(shape.tail_frames, frames - input.frames());
        EXPECT_LT(error_db(run_one<double>(batch(), clip, options), expected), -120) << sides;
    }
}

TEST_P(Chaining, GivesWhatAnEngineDoes) {
    for (unsigned seed = 0; seed < 16; ++seed) {
        std::mt19937 random{seed};
        const int rows = 1 + static_cast<int>(random() % 4);
        const auto input = noise(rows, 2000 + random() % 3000, seed);
        const Processors chain = random_chain(random, rows, false);
        const Audio<float> output = run_one(batch(), {placed(input), chain});
        Engine engine{chain, {.channels = rows, .backend = Backend::cpu, .direct_on_cpu = true}};
        const auto live =
            play(engine, input.cut(0, input.frames() + 12'000), blocks_of(64), Caller::offline);
        // The two have their own forms of the resamplers' filters.
        EXPECT_LT(error_db(output, live.cut(0, output.frames())), -100) << "seed " << seed;
    }
}

TEST_P(Chaining, RangesExcerptsWavesAndPlacesChangeNoBit) {
    for (unsigned seed = 0; seed < 24; ++seed) {
        std::mt19937 random{seed};
        const int rows = 1 + static_cast<int>(random() % 4);
        const auto input = noise(rows, 1 + random() % (seed % 4 == 0 ? 50 : 30'000), seed);
        const Processors chain = random_chain(random, rows, seed % 2 == 0);
        const Audio<float> whole = run_one(batch({}, {.threads = 1}), {placed(input), chain});
        const BatchChain in_waves = batch(seed % 3 == 0 ? 1000 : 200'000, {.threads = 3});
        const auto first = static_cast<Frames>(random() % whole.frames());
        const Range range{first, 1 + static_cast<Frames>(random() % (whole.frames() - first))};
        const bool from_host = random() % 2 == 0;
        const BatchOptions options{.location = from_host || seed % 3 == 1 ? place() : Location{},
                                   .interleaved = random() % 2 == 0};
        EXPECT_TRUE(same_bits(run_excerpt(in_waves, {{}, chain, range}, input, from_host, options),
                              whole.cut(range.first, range.frames)))
            << "seed " << seed;
    }
}

TEST_P(Chaining, AClipsBitsDoNotDependOnItsNeighbours) {
    std::mt19937 random{5};
    std::list<Processors> chains;
    std::vector<ChainClip> clips;
    for (unsigned i = 0; i < 10; ++i) {
        const int rows = 1 + static_cast<int>(i % 3);
        clips.push_back({placed(noise(rows, i * 500, i)),
                         chains.emplace_back(random_chain(random, rows, i % 2 == 0))});
    }
    const std::vector<Array> results = batch(150'000).run(clips);
    EXPECT_EQ(results[0].view().frames, 0);
    EXPECT_EQ(results[0].buffer_bytes(), BatchChain::output_bytes(clips));
    for (std::size_t i = 0; i < clips.size(); ++i)
        EXPECT_TRUE(same_bits(fetch<float>(results[i]), run_one(batch(), clips[i]))) << i;
}

TEST_P(Chaining, StateLetsALongClipGoThroughInShortExcerpts) {
    const auto input = noise(2, 200'000);
    const Processors chain = Processor::at_rate(
        44'100, {smoother(model_rate, 1), lstm(), convolver_of(noise(1, 700), model_rate),
                 smoother(model_rate, 3, false)});
    ASSERT_TRUE(BatchChain::has_state(chain));
    const Audio<float> whole = run_one(batch(), {placed(input), chain});
    const BatchChain in_waves = batch(500'000);
    ChainState state;
    std::mt19937 random{1};
    for (Frames first = 0; first < whole.frames();) {
        const Frames most = random() % 3 == 0 ? 10 : 20'000;
        const Frames frames = std::min<Frames>(1 + random() % most, whole.frames() - first);
        Range read;
        const auto part = run_excerpt(in_waves, {{}, chain, Range{first, frames}, {}, &state},
                                      input, false, {}, &read);
        ASSERT_TRUE(same_bits(part, whole.cut(first, frames))) << first;
        EXPECT_LT(read.frames, 90'000);
        EXPECT_EQ(state.position(), first + frames);
        first += frames + (random() % 4 == 0 ? 5000 : 0);
    }
}

TEST_P(Chaining, StateCanMoveToTheCpuAndKeepsABadSample) {
    auto input = noise(2, 40'000);
    input.at(100, 1) = NAN;
    const Processors chain = Processor::at_rate(44'100, {smoother(model_rate, 1), lstm()});
    const Audio<float> whole = run_one(BatchChain{}, {view_of(input), chain});
    ChainState state;
    std::ignore = run_one(batch(), {placed(input), chain, Range{0, 30'000}, {}, &state});
    const auto rest =
        run_one(BatchChain{}, {view_of(input), chain, Range{30'000, 9000}, {}, &state});
    EXPECT_LT(error_db(rest.channel(0), whole.cut(30'000, 9000).channel(0)), -110);

    const Processors alone{lstm()};
    state = {};
    std::ignore = run_one(batch(), {placed(input), alone, Range{0, 200}, {}, &state});
    const auto later = run_one(batch(), {placed(input), alone, Range{200, 50}, {}, &state});
    EXPECT_TRUE(all_finite(later.channel(0)));
    EXPECT_THAT(later.channel(1).samples, testing::Each(testing::IsNan()));
}

TEST_P(Chaining, SilenceGivesTheSettledOffsetWithNoEdges) {
    const Processor amp = amp_of(nam::wavenet());
    const Audio<float> silence{1, 500};
    const float offset = run_one(batch(), {placed(silence), {&amp, 1}}).at(0);
    ASSERT_GT(std::abs(offset), 0.01F);
    const Processors chain =
        Processor::at_rate(44'100, {amp, convolver_of(Audio<float>{1, 400, 1.0F}, model_rate)});
    const Audio<float> output = run_one(batch(), {placed(silence), chain});
    EXPECT_EQ(output.frames(), 500 + 367);
    EXPECT_THAT(output.samples,
                testing::Each(testing::FloatNear(20 * offset, 2e-4F * std::abs(offset))));
}

TEST_P(Chaining, AStateAfterAnAmpHasSettledOnItsOffset) {
    const Processor amp = amp_of(nam::wavenet());
    const Processor forgetful =
        amp_of(nam::lstm_cell("0,0, 0,0, 1,0, 1,0,  0,3,0,0,  0,0,  1,0.1"));
    const Audio<float> silence{1, 500};
    for (const Processor& stateful : {smoother(model_rate, 0), forgetful}) {
        const Processors chain{amp, stateful, convolver_of(noise(1, 30), model_rate)};
        const Audio<float> output = run_one(batch(), {placed(silence), chain});
        Engine engine{chain, {.channels = 1, .backend = Backend::cpu, .direct_on_cpu = true}};
        const auto live = play(engine, silence, blocks_of(64), Caller::offline);
        // The smoother has not quite settled by the end of its tail, and an engine starts earlier.
        EXPECT_LT(error_db(output.cut(0, 500), live), -60);
        EXPECT_NEAR(output.at(0), output.at(499), std::pow(0.875, ring) * std::abs(output.at(499)));
    }
}

TEST_P(Chaining, AnLstmThatDriftsInSilenceGivesWhatAnEngineDoes) {
    const Processor drifting = amp_of(nam::drifting_lstm()), amp = amp_of(nam::wavenet());
    const Processor limiter = Processor::limiter(model_rate, 1, {});
    const Processor hall = convolver_of(noise(1, 900), model_rate, 3);
    const Processors branches[] = {{drifting}, {limiter}};
    // Each has stages that look back at it from before the start, or that reach it early.
    const Processors chains[] = {{drifting, limiter, amp},
                                 {drifting, hall},
                                 {drifting, hall, limiter},
                                 {limiter, drifting},
                                 {amp, drifting, hall},
                                 {drifting, limiter, drifting, amp},
                                 {Processor::parallel(model_rate, 3, branches), amp},
                                 Processor::at_rate(44'100, {drifting}),
                                 Processor::at_rate(44'100, {drifting, drifting, limiter})};
    const auto input = noise(3, 1'500);
    for (const Processors& chain : chains) {
        SCOPED_TRACE(&chain - chains);
        const auto whole = run_one(batch(), {placed(input), chain, Range{0, input.frames()}});
        for (const Frames block : {16, 512}) {
            Engine engine{chain, {.channels = 3, .block_frames = block, .backend = Backend::cpu}};
            EXPECT_LT(error_db(whole, play(engine, input, blocks_of(block), Caller::offline)),
                      -110);
        }
    }
}

TEST(BatchChain, AnLstmAtAnotherRateGivesTheBitsOfItsOwnBatch) {
    const AmpModel model = AmpModel::parse(nam::drifting_lstm());
    const auto input = noise(2, 900);
    const Processors chain = Processor::at_rate(44'100, {Processor::amp(model)});
    const AmpClip clip{view_of(input), model, 44'100};
    EXPECT_TRUE(same_bits(fetch<float>(BatchAmp{}.run({&clip, 1})[0]),
                          run_one(BatchChain{}, {view_of(input), chain, Range{0, 900}})));
}

TEST(BatchChain, AnLstmsChannelsHaveTheSameBitsAloneAsTogether) {
    const Processors chain{amp_of(nam::lstm_stack(1, 12))};
    auto input = noise(5, 3'000);
    input.at(2'000, 1) = NAN;
    for (const int threads : {1, 2, 8}) {
        const auto all = run_one(BatchChain{{.threads = threads}}, {view_of(input), chain});
        for (int c = 0; c < input.channels; ++c) {
            const auto one = input.channel(c);
            EXPECT_TRUE(same_bits(all.channel(c), run_one(BatchChain{}, {view_of(one), chain})));
        }
    }
}

TEST_P(Chaining, AResamplerAloneGivesTheBitsOfItsOwnBatch) {
    const auto input = noise(2, 9000);
    const auto expected = [&](Conversion conversion, bool mono) {
        const Clip clip{placed(input), conversion};
        return fetch<float>(resampler().run({&clip, 1}, {.mono = mono})[0]);
    };
    const Processors chain{Processor::resampler({44'100, 16'000})};
    EXPECT_TRUE(same_bits(run_one(batch(), {placed(input), chain}),
                          expected(Rates{44'100, 16'000}, false)));
    EXPECT_TRUE(same_bits(run_one(batch(), {placed(input)}), input));

    const Audio<float> stretched = expected(Length{7777}, true);
    ChainClip clip{.input = placed(input), .conversion = Length{7777}};
    EXPECT_TRUE(same_bits(run_one(batch(), clip, {.mono = true}), stretched));
    clip.chain = chain;
    EXPECT_TRUE(same_bits(run_one(batch(), clip, {.mono = true}),
                          run_one(batch(), {placed(stretched), chain})));
}

TEST_P(Chaining, ANamedGpuRefusesWhatItCannotRunUnlessThatIsTheUsersOwn) {
    if (runtime_->is_host()) return;
    const auto input = noise(1, 100);
    const BatchChain named = batch({}, {.backend = place().backend});
    const Processors own{smoother(8000, 0, false)}, ours{lstm()};
    EXPECT_TRUE(same_bits(run_one(named, {placed(input), own}),
                          run_one(BatchChain{}, {view_of(input), own})));
    EXPECT_THAT([&] { run_one(named, {placed(input), ours}); },
                testing::ThrowsMessage<BackendError>(HasSubstr("cannot run this: an LSTM")));
}

TEST(BatchChain, TheCpuGoesThroughALongClipInPiecesThatFitItsCache) {
    std::atomic<Frames> furthest{0}, lead{0};
    const auto copy = [](const CustomBlock& b) { std::copy_n(b.input(0), b.frames, b.output(0)); };
    const Processors chain{Processor::custom({.rate = 8000,
                                              .cpu =
                                                  [&](const CustomBlock& b) {
                                                      copy(b);
                                                      furthest = b.position + b.frames;
                                                  }}),
                           Processor::custom({.rate = 8000, .cpu = [&](const CustomBlock& b) {
                                                  copy(b);
                                                  lead =
                                                      std::max<Frames>(lead, furthest - b.position);
                                              }})};
    const auto input = noise(1, 3'000'000);
    EXPECT_TRUE(same_bits(run_one(BatchChain{{.threads = 1}}, {view_of(input), chain}), input));
    EXPECT_LE(lead, 1 << 20);
}

TEST(BatchChain, MistakesAreNamedAndLeaveTheStateAlone) {
    const auto input = noise(3, 100), mono = noise(1, 100);
    const Processors recurrent{lstm()};
    ChainState state;
    std::ignore = run_one(BatchChain{}, {view_of(input), recurrent, Range{0, 50}, {}, &state});
    const auto expect = [&](const Processors& chain, ChainClip bad, const char* cause) {
        bad.chain = chain;
        const ChainClip clips[] = {{view_of(input), recurrent, Range{50, 9}, {}, &state}, bad};
        EXPECT_THAT(
            [&] { return BatchChain{}.run(clips); },
            testing::ThrowsMessage<ConfigError>(HasSubstr(std::string{"clip 1: "} + cause)));
        EXPECT_EQ(state.position(), 50);
    };
    const ArrayView view = view_of(input);
    expect({lstm(), convolver_of(mono, 8000)}, {view}, "processor 1 takes 8000 Hz");
    expect({convolver_of(mono, 8000, 2)}, {view}, "processor 0 takes 2 channels at a time");
    expect(
        {Processor::resampler({.in_rate = 8000, .out_rate = 8000, .variable = RatioRange{1, 2}})},
        {view}, "processor 0 has a variable ratio");
    expect(recurrent, {view, {}, Range{1, 100}}, "the range is 100 frames from frame 1");
    expect(recurrent, {view, {}, Range{500, 9}, Excerpt{500, 900}},
           "the excerpt holds frames 500 to 600, but the range needs 0 to 509");
    expect(recurrent, {view, {}, Range{49, 9}, {}, &state}, "the range begins at frame 49");
    expect({lstm()}, {view, {}, Range{50, 9}, {}, &state}, "the state is of other processors");
    expect({recurrent[0], convolver_of(mono, model_rate)}, {view, {}, Range{50, 9}, {}, &state},
           "the state is of other processors");
    expect(recurrent, {view, {}, Range{50, 9}, {}, &state, Scale{2}},
           "the state is of another conversion");
    expect(recurrent, {view_of(mono), {}, Range{50, 9}, {}, &state}, "the state is of other");
    expect({}, {view_of(input, SampleType::float16)}, "float16 is for results only");
}

TEST(BatchChain, GivesTheSameInC) {
    const auto input = noise(1, 1000);
    const Processors chain{Processor::resampler({8000, 16'000})};
    const auto expected =
        run_one(BatchChain{}, {.input = view_of(input), .chain = chain, .conversion = Scale{0.5}});

    sincline_spec spec{};
    spec.size = sizeof spec, spec.in_rate = 8000, spec.out_rate = 16'000;
    sincline_processor* processor = nullptr;
    sincline_batch_chain* batch = nullptr;
    sincline_chain_clip clip{};
    ASSERT_EQ(sincline_processor_create_resampler(&spec, &processor), SINCLINE_OK);
    ASSERT_EQ(sincline_batch_chain_create(nullptr, &batch), SINCLINE_OK);
    ASSERT_EQ(sincline_chain_state_create(&clip.state), SINCLINE_OK);
    const sincline_range range{10, 900};
    clip.size = sizeof clip, clip.chain = &processor, clip.chain_count = 1;
    clip.range = &range, clip.scale = 0.5;
    clip.input.data = input.samples.data();
    clip.input.rows = clip.input.frame_stride = 1, clip.input.frames = 1000;

    sincline_chain_shape shape{};
    shape.size = sizeof shape;
    EXPECT_EQ(sincline_batch_chain_output_shape(&clip, nullptr, &shape), SINCLINE_OK);
    EXPECT_EQ(shape.frames, 1000);
    sincline_range needed{};
    EXPECT_EQ(sincline_batch_chain_input_needed(batch, &clip, nullptr, &needed), SINCLINE_OK);
    EXPECT_EQ(needed.frames, 1000);
    Audio<float> output{1, 900};
    sincline_batch_options options{};
    options.size = sizeof options, options.buffer = output.samples.data();
    EXPECT_EQ(sincline_batch_chain_output_bytes(&clip, 1, nullptr, &options.buffer_bytes),
              SINCLINE_OK);
    sincline_array* result = nullptr;
    EXPECT_EQ(sincline_batch_chain_run(batch, &clip, 1, &options, &result), SINCLINE_OK);
    EXPECT_TRUE(same_bits(output, expected.cut(10, 900)));
    EXPECT_EQ(sincline_chain_state_position(clip.state), 910);
    sincline_array_destroy(result);
    EXPECT_EQ(sincline_batch_chain_run(batch, &clip, 1, &options, &result), SINCLINE_CONFIG_ERROR);
    EXPECT_THAT(sincline_last_error(), HasSubstr("the state is at frame 910"));
    sincline_chain_state_destroy(clip.state);
    sincline_batch_chain_destroy(batch);
    sincline_processor_destroy(processor);
}

}  // namespace
}  // namespace sincline::test
