// What a chain's description sounds like, on clips and live, against processors wired by hand.
#include <sincline/chain.hpp>
#include <sincline/loudness.hpp>

#include <fstream>
#include <thread>

#include "engine/core/access.hpp"
#include "tests/support/chains.hpp"
#include "tests/support/play.hpp"
#include "tests/support/runtime.hpp"

namespace sincline::test {
namespace {

using testing::HasSubstr;
using Processors = std::vector<Processor>;

constexpr std::int64_t rate = 16'000;
const fx::Taps room{ringing(2, 300).view(), 22'050};
const fx::Filter highpass{FilterKind::highpass, 200};

Audio<float> through(const ChainSpec& chain, const Audio<float>& audio, bool tail = false) {
    const SpecClip clip{view_of(audio), rate, chain, 0, tail};
    return fetch<float>(ChainJob{{&clip, 1}}.run(BatchChain{})[0]);
}

Audio<float> by_hand(const Processors& chain, const Audio<float>& audio, Frames frames) {
    const ChainClip clip{view_of(audio), chain};
    return fetch<float>(BatchChain{}.run({&clip, 1})[0]).cut(0, frames);
}

double loudness_of(const Audio<float>& audio, std::int64_t its_rate) {
    LoudnessMeter meter{its_rate, audio.channels};
    meter.add(audio.view());
    return meter.lufs();
}

/// The slow way: a whole run for each loudness step.
Audio<float> step_by_step(ChainSpec chain, const Audio<float>& audio, bool tail) {
    while (const std::optional<ChainSpec> before = chain.before_loudness()) {
        chain = chain.with_loudness(loudness_of(through(*before, audio, tail),
                                                before->build(rate, audio.channels).out_rate));
    }
    return through(chain, audio, tail);
}

Audio<float> rows_of(const Audio<float>& audio, int first, int count) {
    Audio<float> part{count, audio.frames()};
    for (Frames f = 0; f < audio.frames(); ++f)
        std::copy_n(&audio.samples[f * audio.channels + first], count, &part.at(f));
    return part;
}

class ChainJobs : public OnRuntime {
protected:
    [[nodiscard]] BatchChain batch() const { return detail::Access::chain_on(runtime_, {}, {}); }
};

INSTANTIATE_TEST_SUITE_P(On, ChainJobs,
                         testing::Values("cpu", "deferred", "cuda", "opencl_buffers"),
                         [](const auto& each) { return each.param; });

TEST(ChainJob, AShortClipsLoudnessDoesNotDependOnTheStepsAfterIt) {
    // With a limiter last, the amp runs again for the result. Without, its output might be kept.
    const std::string slight_offset =
        nam::lstm_cell("0,0, 0,0, 1,0, 0,0,  2,-1,0,2,  0,0,  0.01,9e-5");
    const auto input = noise(1, 30);
    for (const std::string& text : {slight_offset, nam::drifting_lstm()}) {
        const fx::Amp amp{AmpModel::parse(nam::with(text, "{", R"({"sample_rate":16000,)"))};
        EXPECT_LT(error_db(through(ChainSpec{{amp, fx::Loudness{-40}}}, input),
                           through(ChainSpec{{amp, fx::Loudness{-40}, fx::Limiter{24}}}, input)),
                  -120);
    }
}

TEST(ChainJob, TheStoredFormOfVersion1StillSoundsTheSame) {
    std::ifstream file{SINCLINE_SOURCE_DIR "/tests/fixtures/chain-v1.json"};
    const ChainSpec chain = ChainSpec::load(std::string{std::istreambuf_iterator{file}, {}});

    const AmpModel model =
        AmpModel::parse(nam::container(nam::lstm(), nam::gain("3"))).at_size(0.25);
    const Audio<float> cab = ringing(1, 20), hall = ringing(2, 30);
    const Processor amp = Processor::oversampled_amp(model.with_gains(6, -2), 2);
    const Processors oversampled{Processor::series(Processor::at_rate(2 * rate, {amp}))};
    const Processors around{Processor::oversampled(rate, oversampled, Quality::fast)};
    const auto convolver = [](const Response& response) {
        return Processor::convolver(response.at_rate(rate));
    };
    const Processors branches[] = {{},
                                   {convolver(Response::of_channels(hall.view(), 22'050, 1, 2))}};
    Processors wired{Processor::gain(rate, -3), Processor::mix(rate, {{0.75F, -0.25F}})};
    for (const FilterSpec& filter :
         std::initializer_list<FilterSpec>{{FilterKind::lowpass, 6'000, 0.9F},
                                           {FilterKind::highpass, 80},
                                           {FilterKind::bandpass, 1'000, 0.1F},
                                           {FilterKind::notch, 500, 4},
                                           {FilterKind::peak, 2'000, 2, 5},
                                           {FilterKind::lowshelf, 200, 0.6F, -4},
                                           {FilterKind::highshelf, 4'000, 0.8F, 3},
                                           {FilterKind::lowpass1, 7'000},
                                           {FilterKind::highpass1, 30}})
        wired.push_back(Processor::filter(rate, filter));
    wired.insert(wired.end(), {Processor::gate(rate, 1, {-30, 4, 2, 10, 40}, around),
                               Processor::series(Processor::at_rate(rate, {Processor::amp(model)},
                                                                    Quality::high, Phase::minimum)),
                               convolver(Response::of_channels(cab.view(), 8'000, 1).normalized()),
                               Processor::parallel(rate, 1, branches),
                               Processor::compressor(rate, 2, {-50, 3, 2, 5, 60}),
                               Processor::resampler({rate, 12'000, Quality::best})});

    Audio<float> audio = noise(2, 8'000);
    for (float& sample : std::span{audio.samples}.subspan(8'000))
        sample /= 100;  // The gate closes.
    const double measured = loudness_of(by_hand(wired, audio, 6'000), 12'000);
    wired.push_back(Processor::gain(12'000, static_cast<float>(-14 - measured)));
    wired.push_back(Processor::limiter(12'000, 2, {-9, 30}));
    // The two measures of loudness differ by rounding.
    EXPECT_LT(error_db(through(chain, audio), by_hand(wired, audio, 6'000)), -90);
}

TEST(ChainJob, AnAmpIsOversampledByAllTheFactorsAroundIt) {
    const AmpModel model = AmpModel::parse(nam::wavenet());
    const ChainSpec inner = chain_of(fx::Oversample{2, chain_of(fx::Amp{model})});
    const ChainSpec chain = chain_of(fx::Oversample{3, chain_of(fx::Parallel{{inner}})});
    const Audio<float> audio = tones<float>({0.41, 0.37}, 1'000, 30);
    const Processors sixfold = Processor::at_rate(rate, {Processor::oversampled_amp(model, 6)});
    const Processors plain = Processor::at_rate(rate, {Processor::amp(model)});
    // The conversions take another way, within their flatness.
    EXPECT_LT(error_db(through(chain, audio), by_hand(sixfold, audio, 1'000)), -70);
    EXPECT_GT(error_db(through(chain, audio), by_hand(plain, audio, 1'000)), -50);
}

TEST(ChainJob, GivesWhatAnEngineDoes) {
    const ChainSpec rig = chain_of(fx::Amp{AmpModel::parse(nam::gain("2"))}, fx::Cabinet{room});
    const ChainSpec chain =
        chain_of(highpass, fx::Gate{{}, rig},
                 fx::Parallel{{chain_of(fx::Resample{8'000}, fx::Resample{rate}), {}}},
                 fx::Limiter{-6}, fx::Resample{11'025});
    const Audio<float> audio = noise(1, 3'200);
    const BuiltChain built = chain.build(rate, 1);
    Engine engine{built.processors, {.channels = 1, .block_frames = 128, .backend = Backend::cpu}};
    EXPECT_EQ(engine.output_channels(), built.outputs);
    // A stream and a clip are resampled by different means.
    EXPECT_LT(error_db(play(engine, audio, random_blocks(128, 1), Caller::offline),
                       through(chain, audio)),
              -70);
}

TEST_P(ChainJobs, ResultsAreAsLongAsTheirInputOrHaveTheirTail) {
    const Audio<float> audio = noise(4, 1'001), taps = ringing(1, 50), none{2, 0};
    const ChainSpec chain =
        chain_of(fx::Mix{{{1, -1}}}, fx::Convolve{{taps.view(), rate}}, fx::Resample{8'000});
    const ChainSpec measured = chain_of(fx::Loudness{});
    ArrayView no_rows = placed(audio);
    no_rows.rows = 0;
    const SpecClip clips[] = {{placed(audio), rate, chain, 2},
                              {placed(audio), rate, chain, 2, true},
                              {placed(none), rate, chain, 0, true},
                              {placed(none), rate, measured},
                              {no_rows, rate, measured},
                              {placed(audio), 300}};
    const ChainJob job{clips};
    const std::vector<Array> results = job.run(batch());
    const SpecShape shapes[] = {{2, 501, 8'000}, {2, 526, 8'000},  {1, 0, 8'000},
                                {2, 0, rate},    {0, 1'001, rate}, {4, 1'001, 300}};
    for (std::size_t i = 0; i < std::size(clips); ++i) {
        const auto [rows, frames, its_rate, bands] = job.shape(i);
        EXPECT_EQ(std::tie(rows, frames, its_rate),
                  std::tie(shapes[i].rows, shapes[i].frames, shapes[i].rate));
        EXPECT_EQ(std::tie(results[i].view().rows, results[i].view().frames),
                  std::tie(rows, frames));
    }
    EXPECT_EQ(job.output_bytes(), (2 * 501 + 2 * 526 + 4 * 1'001) * sizeof(float));
    EXPECT_TRUE(same_bits(fetch<float>(results[0]), fetch<float>(results[1]).cut(0, 501)));
    EXPECT_LT(error_db(fetch<float>(results[0]).channel(1), through(chain, rows_of(audio, 2, 2))),
              -110);
    EXPECT_TRUE(same_bits(fetch<float>(results[5]), audio));
    EXPECT_TRUE(ChainJob{{}}.run(batch()).empty());
}

TEST_P(ChainJobs, EachRecordingGetsItsOwnLoudness) {
    // Three in stereo, at different levels. The last is silent.
    Audio<float> audio = noise(6, 8'000);
    for (int i = 0; float& sample : audio.samples)
        sample *= std::array{1.0F, 0.02F, 0.0F}[i++ % 6 / 2];
    const fx::Loudness quiet{-30}, loud{-10};
    const fx::Mix mono{{{0.5F, 0.5F}}};
    const ChainSpec chains[] = {chain_of(quiet),
                                chain_of(highpass, fx::Convolve{room}, fx::Resample{12'000}, quiet),
                                chain_of(highpass),
                                chain_of(highpass, loud, mono, quiet),
                                chain_of(loud, fx::Compressor{}, mono, fx::Cabinet{room}, quiet),
                                chain_of(fx::Resample{12'000}, loud, fx::Limiter{-9})};
    std::vector<SpecClip> clips;
    for (const ChainSpec& chain : chains)
        clips.push_back({placed(audio), rate, chain, 2, clips.size() % 3 == 1});
    const ChainJob job{clips};
    for (const bool interleaved : {false, true}) {
        const std::vector<Array> results = job.run(batch(), {.interleaved = interleaved});
        for (std::size_t i = 0; i < clips.size(); ++i) {
            EXPECT_EQ(results[i].view().location, place());
            EXPECT_EQ(results[i].view().frame_stride, interleaved ? job.shape(i).rows : 1);
            const Audio<float> result = fetch<float>(results[i]);
            const int outputs = result.channels / 3;
            for (const int recording : {0, 1}) {
                const Audio<float> its = rows_of(result, recording * outputs, outputs);
                EXPECT_LT(error_db(its, step_by_step(chains[i], rows_of(audio, 2 * recording, 2),
                                                     clips[i].tail)),
                          -90)
                    << i;
                if (std::holds_alternative<fx::Loudness>(chains[i].steps().back())) {
                    EXPECT_NEAR(loudness_of(its, job.shape(i).rate), -30, 0.001) << i;
                }
            }
            EXPECT_THAT(rows_of(result, 2 * outputs, outputs).samples, testing::Each(0));
        }
    }
}

TEST_P(ChainJobs, LoudnessFillsABufferOfAnyTypeOnTheHost) {
    const Audio<float> audio = noise(3, 2'001);
    const ChainSpec chain = chain_of(highpass, fx::Loudness{});
    const SpecClip clips[] = {{placed(audio), rate, chain, 1}};
    const ChainJob job{clips};
    std::vector<std::int16_t> samples(3 * 2'001);
    BatchOptions options{.type = SampleType::int16, .location = Location{}};
    options.buffer = Buffer{samples.data(), job.output_bytes(options)};
    ASSERT_EQ(options.buffer->bytes, samples.size() * 2);
    (void)job.run(batch(), options);
    const Audio<float> last = through(chain, audio.channel(2));
    for (Frames f = 0; f < 2'001; ++f)
        ASSERT_NEAR(samples[2 * 2'001 + f], last.at(f) * 32'768, 0.6);
}

TEST(ChainJob, NamesTheClipBeforeAnyWork) {
    const Audio<float> audio = noise(3, 10);
    const auto second = [&](const SpecClip& clip) {
        const SpecClip clips[] = {{view_of(audio), rate}, clip};
        return refusal([&] { ChainJob{clips}; });
    };
    EXPECT_EQ(second({view_of(audio), rate, {}, 2}),
              "clip 1: its 3 rows are not whole recordings of 2 channels");
    EXPECT_THAT(second({view_of(audio), rate, {}, -1}), HasSubstr("clip 1: channels is -1"));
    EXPECT_THAT(second({view_of(audio), 0}), HasSubstr("clip 1: the rate in Hz is 0"));
    EXPECT_THAT(second({view_of(audio), 300, chain_of(highpass)}),
                HasSubstr("clip 1: step 0 (highpass): hz"));
    EXPECT_THAT(second({view_of(audio), 300, chain_of(fx::Loudness{})}),
                HasSubstr("clip 1: step 0 (loudness): the rate"));
    EXPECT_THAT(second({view_of(audio, SampleType::float16), rate}), HasSubstr("clip 1: float16"));
    EXPECT_THAT(refusal([] { (void)ChainJob{{}}.run(BatchChain{}, {.mono = true}); }),
                HasSubstr("mono"));
    EXPECT_THAT(refusal([] { (void)ChainJob{{}}.shape(0); }), HasSubstr("there is no clip 0"));
}

TEST(ChainJob, ThreadsShareAChainAtMoreRatesThanItKeeps) {
    const ChainSpec chain = chain_of(fx::Cabinet{room}, fx::Loudness{});
    const Audio<float> audio = noise(1, 500);
    const BatchChain batch{{.threads = 1}};
    const auto run_all = [&] {
        for (std::int64_t its_rate = rate; its_rate < 22'000; its_rate += 1'000) {
            const SpecClip clip{view_of(audio), its_rate, chain};
            EXPECT_NEAR(loudness_of(fetch<float>(ChainJob{{&clip, 1}}.run(batch)[0]), its_rate),
                        -23, 0.001);
        }
    };
    const std::jthread first{run_all}, second{run_all};
}

}  // namespace
}  // namespace sincline::test
