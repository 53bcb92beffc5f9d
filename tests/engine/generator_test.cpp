// The generator on every back end, against the reference.
#include <gmock/gmock.h>
#include <sincline/generator.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "engine/core/simd_targets.hpp"

#include <hwy/targets.h>

#include "engine/core/access.hpp"
#include "engine/generate/jobs.hpp"
#include "tests/support/cpu_targets.hpp"
#include "tests/support/runtime.hpp"
#include "tests/support/system.hpp"
#include "tests/support/wavenet.hpp"

namespace sincline::test {
namespace {

using enum Precision;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// All that one stream takes, for all its steps.
struct Script {
    std::vector<float> mel{}, conditioning{}, selectors{};
    std::vector<std::int32_t> forced{};
};

/// All that it gives.
struct Take {
    std::vector<float> audio, logits, activations;
    std::vector<std::int32_t> codes;

    friend bool operator==(const Take&, const Take&) = default;
};

Script random_script(const Wavenet& net, int steps, unsigned seed, bool forced = true) {
    Script script;
    if (net.size.bands > 0) {
        script.mel = uniform(steps / net.size.hop * net.size.bands, -1, 1, seed);
    } else {
        script.conditioning = uniform(steps * net.width(), -1, 1, seed);
    }
    if (!forced) return script;
    script.selectors = uniform(steps, 0, 1, seed + 1000);
    for (const float u : uniform(steps, 0, 1, seed + 2000)) {
        script.forced.push_back(static_cast<int>(u * static_cast<float>(net.size.classes)));
    }
    return script;
}

template <class T>
void append_row(std::vector<T>& to, const Array& host, std::size_t row) {
    const T* from = static_cast<const T*>(host.view().data) + row * host.view().row_stride;
    to.insert(to.end(), from, from + host.view().frames);
}

/// The largest error, as a share of the reference's range.
double error_of(const std::vector<float>& got, const std::vector<double>& wanted) {
    if (got.size() != wanted.size()) return HUGE_VAL;
    double error = 0;
    for (std::size_t i = 0; i < got.size(); ++i) {
        error = std::isnan(got[i]) ? HUGE_VAL : std::max(error, std::abs(got[i] - wanted[i]));
    }
    const auto [least, most] = std::ranges::minmax(wanted);
    return error / (most - least);
}

/// How many codes are not what the take's own logits and these selectors call for.
int wrong_codes(const Take& take, const std::vector<float>& selectors) {
    const std::size_t classes = take.logits.size() / take.codes.size();
    int wrong = 0;
    for (std::size_t t = 0; t < take.codes.size(); ++t) {
        std::vector<double> sums{0};
        for (std::size_t i = 0; i < classes; ++i) {
            sums.push_back(sums.back() + std::exp(double{take.logits[t * classes + i]}));
        }
        const double slack = 2e-5, u = selectors[t];  // the rounding of a sum of floats
        wrong += u < sums.at(take.codes[t]) / sums.back() - slack ||
                 u > sums.at(take.codes[t] + 1) / sums.back() + slack;
    }
    return wrong;
}

class Generating : public OnRuntime {
protected:
    void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

    [[nodiscard]] bool on_gpu() const { return GetParam().starts_with("cuda"); }

    [[nodiscard]] Generator generator(const GeneratorModel& model,
                                      GeneratorConfig config = {}) const {
        config.location = from_host_ ? Location{} : place();
        config.threads = 2;
        return detail::Access::generator_on(runtime_, model, config);
    }

    /// Runs `steps` of each script, from where its take has got to.
    void advance(Generator& generator, const std::vector<StreamId>& ids,
                 const std::vector<const Script*>& scripts, const std::vector<Take*>& takes,
                 std::size_t steps, std::size_t all_steps, StreamHandle stream = nullptr) {
        std::list<std::vector<std::byte>> memory;
        std::list<detail::Storage> uploads;
        const auto gather = [&]<class T>(std::vector<T> Script::* part, SampleType type) {
            const std::size_t whole = (scripts[0]->*part).size(),
                              values = whole * steps / all_steps;
            if (whole == 0) return ArrayView{};
            // An odd gap, so that rows are neither dense nor aligned for vectors.
            const std::size_t stride = values + 1;
            auto& rows = memory.emplace_back(ids.size() * stride * sizeof(T));
            for (std::size_t i = 0; i < ids.size(); ++i) {
                const T* from = &(scripts[i]->*part)[whole * takes[i]->codes.size() / all_steps];
                std::memcpy(&rows[i * stride * sizeof(T)], from, values * sizeof(T));
            }
            ArrayView view{rows.data(), type, std::ssize(ids), static_cast<Frames>(values),
                           static_cast<std::ptrdiff_t>(stride)};
            if (from_host_) return view;
            std::byte* copy = uploads.emplace_back(runtime_, rows.size(), stream).data();
            runtime_->copy(copy, rows.data(), rows.size(), stream);
            runtime_->fence(stream)->wait();
            view.data = copy;
            view.location = place();
            return view;
        };
        const Generated made =
            generator.run(ids, {.mel = gather(&Script::mel, SampleType::float32),
                                .conditioning = gather(&Script::conditioning, SampleType::float32),
                                .selectors = gather(&Script::selectors, SampleType::float32),
                                .forced_codes = gather(&Script::forced, SampleType::int32),
                                .logits = debug_,
                                .activations = debug_,
                                .stream = stream});
        for (auto& rows : memory) std::ranges::fill(rows, std::byte{0xFF});
        EXPECT_EQ(made.audio.view().location, from_host_ ? Location{} : place());
        const Generated host{made.audio.to_host(), made.codes.to_host(), made.logits.to_host(),
                             made.activations.to_host()};
        for (std::size_t i = 0; i < ids.size(); ++i) {
            append_row(takes[i]->audio, host.audio, i);
            append_row(takes[i]->codes, host.codes, i);
            append_row(takes[i]->logits, host.logits, i);
            append_row(takes[i]->activations, host.activations, i);
        }
    }

    /// The scripts together on new streams, with the keys 0, 1 and so on.
    std::vector<Take> play(Generator& generator, const std::vector<Script>& scripts, int steps,
                           int chunk) {
        std::vector<Take> takes(scripts.size());
        std::vector<StreamId> ids;
        std::vector<const Script*> from;
        std::vector<Take*> to;
        for (std::size_t i = 0; i < scripts.size(); ++i) {
            ids.push_back(generator.add(i));
            from.push_back(&scripts[i]);
            to.push_back(&takes[i]);
        }
        for (int done = 0; done < steps; done += chunk) {
            advance(generator, ids, from, to, std::min(chunk, steps - done), steps);
        }
        for (const StreamId id : ids) generator.remove(id);
        return takes;
    }

    /// Streams repeat three scripts, so that a large batch needs only three references.
    void expect_reference(const WavenetSize& size, int streams, int steps,
                          std::initializer_list<int> chunks) {
        SCOPED_TRACE(testing::Message() << "L " << size.layers << ", R " << size.residual << ", S "
                                        << size.skip << ", A " << size.classes << ", " << streams);
        const Wavenet net{size};
        std::vector<Script> scripts;
        std::vector<Wavenet::Trace> wanted;
        for (int i = 0; i < streams; ++i) {
            const Script& script = scripts.emplace_back(random_script(net, steps, i % 3));
            if (i >= 3) continue;
            wanted.push_back(net.trace(
                size.bands > 0
                    ? net.conditioning(script.mel)
                    : std::vector<double>(script.conditioning.begin(), script.conditioning.end()),
                script.forced));
        }
        const GeneratorModel model = net.model();
        for (const Precision precision : {fp32, fp16}) {
            SCOPED_TRACE(precision == fp32 ? "fp32" : "fp16");
            Generator made = generator(model, {.precision = precision});
            const std::vector<Take> takes = play(made, scripts, steps, *chunks.begin());
            const double tolerance = precision == fp32 ? 1e-4 : 2e-2;
            for (int i = 0; i < streams; ++i) {
                ASSERT_LT(error_of(takes[i].logits, wanted[i % 3].logits), tolerance) << i;
                ASSERT_LT(error_of(takes[i].activations, wanted[i % 3].activations), tolerance);
                ASSERT_EQ(wrong_codes(takes[i], scripts[i].selectors), 0) << i;
            }
            for (const int chunk : std::span{chunks}.subspan(1)) {
                EXPECT_TRUE(play(made, scripts, steps, chunk) == takes) << "chunks of " << chunk;
            }
        }
    }

    bool from_host_ = false;  ///< Input and results lie on the host, wherever the work is.
    bool debug_ = true;
};

TEST_P(Generating, MatchesTheReferenceInChunksOfAnySize) {
    expect_reference({.layers = 12, .max_dilation = 512}, 3, 2100, {2048, 7, 1});
}

TEST_P(Generating, TakesAnySizes) {
    std::vector<Target> targets{{}};
    if (runtime_->is_host()) targets = cpu_targets();
    for (const Target& target : targets) {
        hwy::SetSupportedTargetsForTest(target.instruction_set);
        expect_reference({1, 1, 1, 2, 1}, 1, 9, {9, 1});
        expect_reference({5, 17, 65, 129, 6, true}, 7, 20, {20, 7});
        expect_reference({2, 70, 3, 300, 1000}, 2, 9, {9, 1});
    }
    expect_reference({}, 37, 11, {11, 7});
}

TEST_P(Generating, MatchesTheReferenceAtTheUsualSizes) {
    if (GetParam() == "deferred") GTEST_SKIP() << "it has the CPU's kernels";
    // Only a GPU has kernels of their own for these, so only there are they run at length.
    for (const auto& [residual, skip] :
         {std::pair{32, 128}, {64, 128}, {64, 256}, {128, 256}, {256, 256}}) {
        if (!on_gpu()) {
            expect_reference({2, residual, skip, 256, 2}, 1, 6, {6, 1});
            continue;
        }
        const bool full = residual == 64 && skip == 128;
        expect_reference({20, residual, skip, 256, full ? 512 : 16, true}, 1, full ? 2100 : 70,
                         {2048, 7, 1});
        expect_reference({16, residual, skip, 256, 8}, 5, 40, {40, 7});
        expect_reference({20, residual, skip, 256, 8}, full ? 1031 : 133, 20, {20, 7});
    }
    if (!on_gpu()) return;
    expect_reference({40, 64, 256, 1024, 4}, 3, 20, {20, 7});
    expect_reference({3, 600, 1100, 2050, 2}, 3, 9, {9, 1});
}

// Streams have a cluster to themselves, take turns in one, or share a block by 8 or by 16.
TEST_P(Generating, ACrowdOfAnySizeGivesTheSameBits) {
    if (!on_gpu()) GTEST_SKIP() << "only a GPU has a method for each size of crowd";
    const int steps = 9;
    for (const WavenetSize& size :
         {WavenetSize{20, 64, 128, 256, 4}, {6, 128, 256, 256, 4}, {9, 17, 65, 129, 4}}) {
        const Wavenet net{size};
        std::vector<Script> few;
        for (int i = 0; i < 3; ++i) {
            few.push_back(random_script(net, steps, i));
            few.back().forced.clear();
        }
        for (const Precision precision : {fp32, fp16}) {
            Generator made = generator(net.model(), {.precision = precision});
            const std::vector<Take> wanted = play(made, few, steps, steps);
            std::vector<Script> crowd;
            for (const int streams : {13, 37, 133, 301, 555, 1031, 1203}) {
                while (std::ssize(crowd) < streams) crowd.push_back(few[crowd.size() % 3]);
                const std::vector<Take> takes = play(made, crowd, steps, 5);
                for (int i = 0; i < streams; ++i) {
                    ASSERT_TRUE(takes[i] == wanted[i % 3])
                        << i << " of " << streams << ", R " << size.residual;
                }
            }
        }
    }
}

TEST_P(Generating, UpsamplesMelFrames) {
    // 37 frames wrap the ring of rows.
    WavenetSize size{.bands = 6, .hop = 5};
    expect_reference(size, 3, 37 * 5, {37 * 5, 7 * 5, 5});
    size.frame_layers = {70, 9};
    expect_reference(size, 5, 37 * 5, {37 * 5, 5});
    for (const int window : {5, 20, 13}) {
        size.window = window;
        expect_reference(size, 3, 37 * 5, {37 * 5, 7 * 5, 5});
        size.frame_layers = {};
    }
    if (!on_gpu()) return;
    expect_reference({16, 64, 128, 256, 128, false, 80, 128, {384, 384, 192}}, 67, 384, {384, 128});
    expect_reference({16, 64, 256, 256, 128, false, 80, 200, {}, 800}, 3, 1000, {1000, 200});
}

TEST_P(Generating, TakesInputFromTheHostAndGivesResultsThere) {
    from_host_ = true;
    expect_reference({.residual = 33}, 3, 90, {90, 7});
    expect_reference({.bands = 6, .hop = 5}, 3, 185, {185, 35});
}

TEST_P(Generating, FeedsBackTheCodesThatItChoosesFromTheSeed) {
    const Wavenet net{{.classes = 256}};
    const int steps = 300;
    const Script script = random_script(net, steps, 1, false);
    Generator seeded = generator(net.model(), {.seed = 7});
    const std::vector<Take> takes = play(seeded, {script, script}, steps, steps);
    EXPECT_NE(takes[0].codes, takes[1].codes);
    EXPECT_TRUE(play(seeded, {script, script}, steps, 7) == takes);
    Generator other = generator(net.model(), {.seed = 8});
    EXPECT_NE(play(other, {script}, steps, steps)[0].codes, takes[0].codes);

    using namespace detail::generate;
    std::vector<float> selectors(steps);
    for (int t = 0; t < steps; ++t) selectors[t] = selector_at(random_at(scramble(7), 1), t);
    EXPECT_EQ(wrong_codes(takes[1], selectors), 0);
    const std::vector<double> conditioning(script.conditioning.begin(), script.conditioning.end());
    EXPECT_LT(error_of(takes[1].logits, net.trace(conditioning, takes[1].codes).logits), 1e-4);
    for (int t = 0; t < steps; ++t) {
        const double f = takes[1].codes[t] / 127.5 - 1;
        ASSERT_NEAR(takes[1].audio[t], std::copysign(std::pow(256, std::abs(f)) - 1, f) / 255,
                    1e-7);
    }

    debug_ = false;
    EXPECT_EQ(play(seeded, {script}, steps, steps)[0].codes, takes[0].codes);
}

TEST_P(Generating, StreamsJoinWaitAndLeaveUnheard) {
    std::vector<WavenetSize> sizes{{.max_dilation = 4}, {.bands = 3, .hop = 4, .window = 9}};
    if (on_gpu()) sizes.push_back({20, 64, 128, 256, 8});
    for (const WavenetSize& size : sizes) {
        const Wavenet net{size};
        const int steps = 48, streams = 9;
        std::vector<Script> scripts(streams);
        for (int i = 0; i < streams; ++i) scripts[i] = random_script(net, steps, i, false);
        for (const Precision precision : {fp32, fp16}) {
            Generator made = generator(net.model(), {.precision = precision});
            const std::vector<Take> together = play(made, scripts, steps, steps);

            std::vector<Take> takes(streams);
            std::vector<StreamId> all(streams);
            for (int round = 0; round < 40; ++round) {
                std::vector<StreamId> ids;
                std::vector<const Script*> from;
                std::vector<Take*> to;
                for (int i = std::min(round / 2, streams - 1); i >= 0; --i) {
                    if (all[i] == 0) all[i] = made.add(i);
                    if ((round + i) % 3 == 0 || takes[i].codes.size() == steps) continue;
                    ids.push_back(all[i]);
                    from.push_back(&scripts[i]);
                    to.push_back(&takes[i]);
                }
                if (ids.empty()) continue;
                advance(made, ids, from, to, 4, steps, runtime_->make_stream().get());
                for (std::size_t i = 0; i < ids.size(); ++i) {
                    if (to[i]->codes.size() == steps) made.remove(ids[i]);
                }
            }
            EXPECT_TRUE(takes == together);
        }
    }
}

TEST_P(Generating, ChunksOnDifferentStreamsKeepTheirOrder) {
    const Wavenet net{{}};
    const Script script = random_script(net, 40, 1, false);
    Generator made = generator(net.model());
    const Take whole = play(made, {script}, 40, 40)[0];

    const StreamId ids[] = {made.add(0)};
    const auto first = runtime_->make_stream(), second = runtime_->make_stream();
    ArrayView half{.data = script.conditioning.data(), .frames = 20 * net.width()};
    const Generated early = made.run(ids, {.conditioning = half, .stream = first.get()});
    half.data = &script.conditioning[half.frames];
    const Generated late = made.run(ids, {.conditioning = half, .stream = second.get()});
    made.remove(ids[0]);
    EXPECT_THAT(fetch<std::int32_t>(late.codes).samples,
                testing::ElementsAreArray(&whole.codes[20], 20));
}

TEST_P(Generating, AlwaysGivesAValidCode) {
    constexpr float nan = std::numeric_limits<float>::quiet_NaN();
    std::vector<WavenetSize> sizes{{}};
    if (on_gpu()) sizes.push_back({16, 64, 128, 256, 8});
    for (const WavenetSize& size : sizes) {
        Wavenet net{size};
        const int top = size.classes - 1;
        Script wild = random_script(net, 6, 1), held = wild;
        wild.selectors = {nan, -1, 1, 2, HUGE_VALF, 0};
        held.selectors = {0, 0, 0x1.fffffep-1F, 0x1.fffffep-1F, 0x1.fffffep-1F, 0};
        wild.forced = {-1, top + 1, 1 << 30, -(1 << 30), 3, 3};
        held.forced = {0, top, top, 0, 3, 3};
        Script spoiled = random_script(net, 6, 2);
        spoiled.conditioning[1] = nan;
        spoiled.conditioning[net.width()] = HUGE_VALF;
        for (const Precision precision : {fp32, fp16}) {
            Generator made = generator(net.model(), {.precision = precision});
            const std::vector<Take> takes = play(made, {wild, spoiled, held}, 6, 6);
            EXPECT_TRUE(takes[0] == takes[2]);
            EXPECT_EQ(wrong_codes(takes[2], held.selectors), 0);
            EXPECT_THAT(takes[1].codes,
                        testing::Each(testing::AllOf(testing::Ge(0), testing::Le(top))));
        }
        // Infinity meets weights of both signs, and the logits are NaN.
        std::ranges::fill(net.tensors["skip.bias"].values, 3e38F);
        std::ranges::fill(net.tensors["hidden.weight"].values, 1);
        Generator made = generator(net.model());
        EXPECT_THAT(play(made, {held}, 6, 6)[0].codes, testing::Each(size.classes / 2));
    }
}

TEST_P(Generating, MemoryStaysFlat) {
    if (GetParam() == "deferred") GTEST_SKIP() << "it keeps what is freed, to spoil it";
    if (heap_bytes() == 0) GTEST_SKIP() << "this heap cannot be measured";
    const Wavenet net{{.bands = 3, .hop = 4}};
    const GeneratorModel model = net.model();
    const Script script = random_script(net, 8, 1, false);
    const auto growth = [](const auto& cycle) {
        for (int i = 0; i < 20; ++i) cycle();
        const std::size_t before = heap_bytes();
        for (int i = 0; i < 500; ++i) cycle();
        return static_cast<std::ptrdiff_t>(heap_bytes() - before);
    };
    // Under 32 bytes a cycle, the least that the heap gives out. A driver has caches of its own.
    const int slack = on_gpu() ? 200'000 : 15'000;
    EXPECT_LT(growth([&] {
                  Generator made = generator(model);
                  static_cast<void>(play(made, {script}, 8, 4));
              }),
              slack);
    Generator made = generator(model);
    const StreamId ids[] = {made.add()};
    const GeneratorChunk chunk{.mel = {.data = script.mel.data(), .frames = 6}};
    EXPECT_LT(growth([&] { made.run(ids, chunk).audio.wait(); }), slack);
}

TEST_P(Generating, ABadChunkIsRefusedAndChangesNothing) {
    const Wavenet net{{.bands = 3, .hop = 4}};
    const Script script = random_script(net, 8, 1, false);
    Generator made = generator(net.model());
    const Take wanted = play(made, {script}, 8, 8)[0];
    const StreamId id = made.add(0);
    Take take;
    advance(made, {id}, {&script}, {&take}, 4, 8);

    const std::vector<float> zeros(100);
    const auto view = [&](Frames values, std::int64_t rows = 1) {
        return ArrayView{.data = zeros.data(), .rows = rows, .frames = values};
    };
    const auto refuses = [&](const std::vector<StreamId>& ids, const GeneratorChunk& chunk,
                             const char* why) {
        EXPECT_THAT([&] { return made.run(ids, chunk); },
                    ThrowsMessage<ConfigError>(HasSubstr(why)));
    };
    refuses({id}, {.mel = view(4)}, "a multiple of 3");
    refuses({id}, {.mel = view(3, 2)}, "a row for each of the 1 streams");
    refuses({id, id}, {.mel = view(3, 2)}, "twice");
    refuses({id, 99}, {.mel = view(3, 2)}, "no stream 99");
    refuses({id}, {.mel = view(3), .conditioning = view(30)}, "not both");
    refuses({id}, {.conditioning = view(30)}, "began with mel frames");
    refuses({id}, {.mel = view(3), .selectors = view(3)}, "has 4 steps");
    refuses({id}, {.mel = view(3), .forced_codes = view(4)}, "must be int32");
    refuses({id}, {.mel = {.frames = 3}}, "no memory");
    refuses({id}, {.mel = {.data = zeros.data(), .frames = 3, .frame_stride = 2}}, "follow");
    refuses({id}, {.mel = {.data = zeros.data(), .frames = 3, .location = {Backend::cuda, 5}}},
            "from cuda:5");
    EXPECT_EQ(made.run(std::span{&id, 1}, {}).audio.view().frames, 0);

    advance(made, {id}, {&script}, {&take}, 4, 8);
    EXPECT_TRUE(take == wanted);
}

INSTANTIATE_TEST_SUITE_P(On, Generating,
                         testing::Values("cpu", "deferred", "cuda", "cuda_as_oldest"),
                         [](const auto& test) { return test.param; });

TEST(Selectors, AreUniformAndUnrelated) {
    using namespace detail::generate;
    static_assert(random_at(0, 0) == 0xE220A8397B1DCDAFU);  // SplitMix64's first, from 0
    const int count = 100'000;
    double mean = 0, with_next = 0, with_neighbour = 0;
    const auto centred = [](int key, int t) { return selector_at(random_at(0, key), t) - 0.5; };
    for (int t = 0; t < count; ++t) {
        mean += centred(1, t) / count;
        with_next += centred(1, t) * centred(1, t + 1) / count;
        with_neighbour += centred(1, t) * centred(2, t) / count;
    }
    // Four standard errors.
    EXPECT_NEAR(mean, 0, 3.7e-3);
    EXPECT_NEAR(with_next, 0, 1.1e-3);
    EXPECT_NEAR(with_neighbour, 0, 1.1e-3);
}

// Model files

void expect_refused(const std::vector<std::byte>& file, const std::string& why) {
    EXPECT_THAT([&] { return GeneratorModel::parse(file); },
                ThrowsMessage<FormatError>(HasSubstr(why)));
}

TEST(GeneratorModel, NamesTheTensorAtFault) {
    const Wavenet good{{.bands = 3, .hop = 4, .frame_layers = {6}, .window = 8}};
    for (const auto& [name, tensor] : good.tensors) {
        Wavenet net = good;
        net.tensors[name].shape.push_back(1);
        expect_refused(net.file(), '"' + name + "\" has the shape");
        net.tensors[name] = tensor;
        net.tensors[name].values.back() = HUGE_VALF;
        expect_refused(net.file(), '"' + name + "\" has a value that is not finite");
        net.tensors[name].values.pop_back();
        expect_refused(net.file(), "bytes, but its shape needs");
        if (name == "frame.0.weight" || name == "upsample.weight") continue;
        net.tensors.erase(name);
        expect_refused(net.file(), '"' + name + "\" is missing");
    }
    Wavenet net = good;
    net.tensors["upsample.weights"] = {{1}, {0}};
    expect_refused(net.file(), "\"upsample.weights\" is no part");
}

TEST(GeneratorModel, NamesTheSettingAtFault) {
    const Wavenet good{{.bands = 3, .hop = 4}};
    for (const auto& [key, value] : good.metadata) {
        Wavenet net = good;
        net.metadata[key] = "1x";
        expect_refused(net.file(), key + " is \"1x\"");
        net.metadata.erase(key);
        expect_refused(net.file(), "has no " + key);
    }
    for (const auto& [key, value, why] : {std::array{"version", "2", "a later release"},
                                          {"max_dilation", "65537", "from 1 to 65536"},
                                          {"mel_fft", "176", "prime factor"},
                                          {"mel_hop", "0", "mel hop"},
                                          {"mel_high_hz", "8001", "half the sample rate"},
                                          {"mel_floor", "nan", "mel floor"}}) {
        Wavenet net = good;
        net.metadata[key] = value;
        expect_refused(net.file(), why);
    }
}

TEST(GeneratorModel, RefusesAFileThatIsCutShort) {
    std::vector<std::byte> file = Wavenet{{}}.file();
    for (file.pop_back(); file.size() > 40; file.resize(file.size() - 31)) {
        expect_refused(file, "cut short");
    }
    expect_refused({}, "not a safetensors file");
    EXPECT_THROW(static_cast<void>(GeneratorModel::load("/no/such/model")), ConfigError);
}

TEST(GeneratorModel, WeightsThatHalvesCannotHoldAreRefusedInFp16) {
    Wavenet net{{}};
    net.tensors["out.weight"].values[3] = -70'000;
    EXPECT_THAT([&] { return Generator(net.model(), {.precision = fp16}); },
                ThrowsMessage<ConfigError>(HasSubstr("too large for fp16")));
}

}  // namespace
}  // namespace sincline::test
