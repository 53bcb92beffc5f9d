// A batch's sizes, errors and memory.
#include <dlpack/dlpack.h>
#include <gmock/gmock.h>

#include <thread>

#include "tests/support/backends.hpp"
#include "tests/support/runtime.hpp"

namespace sincline::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Conversions, ARealNumberIsTheSimplestFraction) {
    EXPECT_EQ(output_frames(Scale{1.1}, 100), 110);
    EXPECT_EQ(output_frames(Scale{1.0 / 3}, 48'000), 16'000);
    EXPECT_EQ(output_frames(Scale{0.7}, 10), 7);
    EXPECT_EQ(output_frames(Rates{17'600.5, 35'201}, 1'000), 2'000);
    EXPECT_EQ(output_frames(Rates{43'779, 16'000}, 43'779), 16'000);
    EXPECT_EQ(output_frames(Rates{44'100, 48'000}, 1), 2);
    EXPECT_EQ(output_frames(Length{777}, 12'345), 777);
    EXPECT_EQ(output_frames(Length{0}, 12'345), 0);
}

TEST_P(EveryRuntime, EmptyInputGivesAnEmptyResult) {
    const BatchResampler batch = resampler();
    EXPECT_TRUE(batch.run({}).empty());
    const Clip clips[] = {{{.rows = 0, .frames = 34'440}, Rates{96'000, 24'000}},
                          {{.rows = 2}, Scale{2}},
                          {{}, Length{0}}};
    const auto results = batch.run(clips, {.location = place()});
    EXPECT_EQ(results[0].view().rows, 0);
    EXPECT_EQ(results[0].view().frames, 8'610);
    EXPECT_EQ(results[1].view().rows, 2);
    EXPECT_EQ(results[1].to_host().view().frames, 0);
    EXPECT_EQ(results[2].buffer_bytes(), 0);
}

TEST_P(EveryRuntime, ABadClipIsNamedAndNothingIsWritten) {
    const auto input = noise(1, 100);
    const ArrayView view = view_of(input);
    const auto changed = [&](auto change) {
        ArrayView other = view;
        change(other);
        return Clip{other, Scale{2}};
    };
    const std::vector<std::pair<Clip, const char*>> faults{
        {{{}, Length{5}}, "the input is empty, so it cannot give 5 frames"},
        {{{}, Scale{2}, Range{0, 1}}, "the output is empty"},
        {{view, Scale{2}, Range{150, 51}}, "51 frames from frame 150, but the output has 200"},
        {{view, Scale{2}, Range{-1, 1}}, "from frame -1"},
        {{view, Scale{2}, Range{1, INT64_MAX}}, "the range is"},
        {{view, Scale{0}}, "the scale is 0, but"},
        {{view, Scale{std::nan("")}}, "the scale is nan"},
        {{view, Rates{0.5, 8'000}}, "the input rate in Hz is 0.5, but must be from 1 to 12000000"},
        {{view, Rates{8'000, INFINITY}}, "the output rate in Hz is inf"},
        {{view, Rates{1, 1'024.5}}, "1 Hz to 1024.5 Hz is too large"},
        {{view, Length{102'401}}, "100 frames to 102401 is too large"},
        {{view, Length{-1}}, "the output length is -1"},
        {{view, Scale{2}, Range{0, 9}, Excerpt{500, 900}}, "the excerpt holds frames 500 to 600"},
        {{view, Scale{2}, {}, Excerpt{1, 100}}, "the excerpt's first frame is 1"},
        {changed([](auto& v) { v.data = nullptr; }), "no memory"},
        {changed([](auto& v) { v.data = static_cast<const char*>(v.data) + 1; }), "not aligned"},
        {changed([](auto& v) { v.type = SampleType::float16; }), "float16 is for results only"},
        {changed([](auto& v) { v.rows = -1; }), "the number of rows is -1"},
        {changed([](auto& v) { v.frames = INT64_MAX; }), "the input length is"},
        {changed([](auto& v) { v.rows = v.frames = Frames{1} << 30; }), "more than 2^48 samples"},
        {changed([](auto& v) { v.location = {Backend::cuda}; }), "but clip 0 lies on the host"}};
    const BatchResampler batch = resampler();
    std::vector<float> buffer(1'000, 7);
    for (const auto& [clip, cause] : faults) {
        const Clip clips[] = {{view, Scale{2}}, clip};
        EXPECT_THAT([&] { (void)batch.run(clips, {.buffer = Buffer{buffer.data(), 4'000}}); },
                    ThrowsMessage<ConfigError>(AllOf(HasSubstr("clip 1: "), HasSubstr(cause))));
    }
    EXPECT_THAT(buffer, testing::Each(7));
}

TEST(Batches, AResultTooLargeForTheMachineIsRefused) {
    const float sample = 0;
    const Clip clip{{&sample, SampleType::float32, 100, Frames{1} << 38, 0, 0}, Scale{2}};
    EXPECT_THAT([&] { (void)BatchResampler{}.run({&clip, 1}); },
                ThrowsMessage<ConfigError>(HasSubstr("MB of memory")));
}

TEST(Batches, TheBackEndMustBeWhereTheDataIs) {
    const auto input = noise(1, 10);
    Clip clip{view_of(input), Scale{2}};
    const BatchResampler on_cpu{{.backend = Backend::cpu}};
    EXPECT_THAT([&] { (void)on_cpu.run({&clip, 1}, {.location = Location{Backend::cuda, 1}}); },
                ThrowsMessage<ConfigError>(HasSubstr("the result is to lie on cuda:1")));
    clip.input.location = {Backend::cuda, 0};
    EXPECT_THAT([&] { (void)BatchResampler{}.run({&clip, 1}, {.location = {{Backend::cuda, 1}}}); },
                ThrowsMessage<ConfigError>(HasSubstr("the input lies on cuda:0")));
    EXPECT_THROW(BatchResampler({.backend = Backend::cuda, .device = 999}), BackendError);
    EXPECT_THROW(BatchResampler({.threads = -1}), ConfigError);
}

TEST_P(EveryRuntime, EveryRouteAndThreadCountGivesTheSameBits) {
    // Several pieces' worth, cut by frames and by rows, among small clips that share a piece.
    const auto big = noise(2, 1'300'000), small = noise(3, 1'000, 2);
    const auto clips_in = [&](ArrayView interleaved, const ArrayView& little) {
        ArrayView planar = interleaved;
        planar.rows = 26;
        planar.row_stride = planar.frames = 100'000;
        planar.frame_stride = 1;
        return std::vector<Clip>{{little, Scale{1.1}},
                                 {interleaved, Rates{16'000, 12'347}},
                                 {little, Length{333}},
                                 {planar, Rates{3, 1}, Range{5, 33'000}}};
    };
    const auto here = clips_in(view_of(big), view_of(small));
    const auto there = clips_in(placed(big), placed(small));
    const auto expected = resampler({Quality::fast}).run(there, {.interleaved = true});
    int threads = 0;
    for (const auto& [clips, location] :
         {std::pair{&here, Location{}}, {&here, place()}, {&there, Location{}}}) {
        const BatchResampler batch = resampler({.quality = Quality::fast, .threads = ++threads});
        const auto results = batch.run(*clips, {.location = location, .interleaved = threads == 3});
        for (std::size_t i = 0; i < results.size(); ++i) {
            EXPECT_EQ(results[i].view().location, location);
            EXPECT_TRUE(same_bits(fetch<float>(results[i]), fetch<float>(expected[i])))
                << "route " << threads << ", clip " << i;
        }
    }
}

TEST_P(EveryRuntime, HostInputIsFreeAgainOnReturn) {
    const BatchResampler batch = resampler();
    auto input = noise(1, 2'000);
    const Clip clip{view_of(input), Scale{1.5}};
    std::vector<Audio<float>> expected;
    std::vector<Array> results;
    // More than the staging memory that may be in flight.
    for (const bool waiting : {true, false}) {
        for (int round = 0; round < 70; ++round) {
            input.at(1'000) = static_cast<float>(round);
            const Array result = batch.run({&clip, 1}, {.location = place()})[0];
            waiting ? expected.push_back(fetch<float>(result)) : results.push_back(result);
        }
    }
    for (int round = 0; round < 70; ++round) {
        EXPECT_TRUE(same_bits(fetch<float>(results[round]), expected[round]));
    }
}

TEST_P(EveryRuntime, ResultsFollowEachOtherInTheCallersBuffer) {
    const BatchResampler batch = resampler();
    const auto input = noise(2, 1'001);
    const Clip clips[] = {{placed(input), Scale{0.5}}, {placed(input), Rates{16'000, 12'347}}};
    const std::size_t needed = batch.output_bytes(clips);
    ASSERT_EQ(needed, (501 + 773) * 2 * sizeof(float));
    const std::vector<float> sentinels(needed / 4 + 50, 7);
    auto* memory = static_cast<float*>(upload(sentinels.data(), needed + 200));
    const auto into = [&](void* data, std::size_t bytes) {
        return batch.run(clips, {.buffer = Buffer{data, bytes}});
    };

    EXPECT_THAT(
        [&] { into(memory, needed - 1); },
        ThrowsMessage<ConfigError>(AllOf(HasSubstr("holds 10191"), HasSubstr("needs 10192"))));
    EXPECT_THAT([&] { into(reinterpret_cast<char*>(memory) + 2, needed); },
                ThrowsMessage<ConfigError>(HasSubstr("aligned to 4")));
    EXPECT_THAT([&] { into(const_cast<void*>(clips[0].input.data), needed); },
                ThrowsMessage<ConfigError>(HasSubstr("overlaps")));

    const auto results = into(memory + 25, needed + 100);
    EXPECT_EQ(results[0].view().data, memory + 25);
    EXPECT_EQ(results[1].view().data, memory + 25 + 1'002);
    EXPECT_EQ(results[1].buffer_bytes(), needed + 100);
    EXPECT_TRUE(same_bits(fetch<float>(results[1]), fetch<float>(batch.run(clips)[1])));
    const Clip all{{.data = memory, .frames = std::ssize(sentinels), .location = place()},
                   Scale{1}};
    EXPECT_EQ(std::ranges::count(fetch<float>(batch.run({&all, 1})[0]).samples, 7), 50);
}

TEST_P(EveryRuntime, EachSideHasOnlyItsOwnPointer) {
    const auto input = noise(1, 10);
    const Clip clip{placed(input), Scale{2}};
    const Array result = resampler().run({&clip, 1})[0], host = result.to_host();
    EXPECT_EQ(host.host_data(), host.view().data);
    EXPECT_THAT([&] { (void)host.device_data(); },
                ThrowsMessage<ConfigError>(HasSubstr("lies on the host")));
    if (place() == Location{}) return;
    EXPECT_EQ(result.device_data(), result.view().data);
    EXPECT_THAT([&] { (void)result.host_data(); },
                ThrowsMessage<ConfigError>(
                    HasSubstr(std::string{"lies on "} + name(place().backend) + ":0")));
}

TEST_P(EveryRuntime, AResultCanBeReleasedWhileAnotherStreamReadsIt) {
    const auto input = noise(2, 50'000);
    const Clip clip{placed(input), Scale{1.5}};
    const auto first = runtime_->make_stream(), second = runtime_->make_stream();
    const BatchResampler batch = resampler();
    const auto twice = [&](StreamHandle one, StreamHandle other) {
        Array middle = batch.run({&clip, 1}, {.stream = one})[0];
        middle.use_on(other);
        const Clip again{middle.view(), Scale{0.5}};
        const Array last = batch.run({&again, 1}, {.stream = other})[0];
        middle.release();
        // Its memory would serve this call, were it free too soon.
        batch.run({&clip, 1}, {.type = SampleType::int32, .stream = one})[0].wait();
        return fetch<float>(last);
    };
    EXPECT_TRUE(same_bits(twice(first.get(), second.get()), twice(nullptr, nullptr)));
}

TEST_P(EveryRuntime, ATensorOutlivesItsArrayAndItsResampler) {
    const auto input = noise(3, 100);
    const Clip clip{placed(input), Scale{1}};
    DLManagedTensor* tensor = resampler().run({&clip, 1}, {.interleaved = true})[0].to_dlpack();
    const DLTensor& about = tensor->dl_tensor;
    EXPECT_EQ(about.device.device_type, place() == Location{}              ? kDLCPU
                                        : place().backend == Backend::cuda ? kDLCUDA
                                                                           : kDLOpenCL);
    EXPECT_THAT((std::array<int, 3>{about.dtype.code, about.dtype.bits, about.ndim}),
                testing::ElementsAre(kDLFloat, 32, 2));
    EXPECT_THAT((std::array{about.shape[0], about.shape[1], about.strides[0], about.strides[1]}),
                testing::ElementsAre(3, 100, 1, 3));
    const Clip back{ArrayView::of(*tensor), Scale{1}};
    EXPECT_TRUE(same_bits(fetch<float>(resampler().run({&back, 1})[0]), input));
    tensor->deleter(tensor);
}

TEST(Tensors, AreReadOrRefusedByName) {
    std::array<std::int16_t, 8> samples{};
    std::array<std::int64_t, 3> shape{2, 3, 1};
    DLManagedTensor tensor{
        {samples.data(), {kDLCPU, 0}, 2, {kDLInt, 16, 1}, shape.data(), nullptr, 4},
        nullptr,
        nullptr};
    const ArrayView view = ArrayView::of(tensor);
    EXPECT_EQ(view.data, &samples[2]);
    EXPECT_EQ(view.type, SampleType::int16);
    EXPECT_THAT(
        (std::array<std::int64_t, 4>{view.rows, view.frames, view.row_stride, view.frame_stride}),
        testing::ElementsAre(2, 3, 3, 1));
    const auto read = [&] { (void)ArrayView::of(tensor); };
    tensor.dl_tensor.device.device_type = kDLVulkan;
    EXPECT_THAT(read, ThrowsMessage<ConfigError>(HasSubstr("device type 7")));
    tensor.dl_tensor.dtype.bits = 64;
    EXPECT_THAT(read, ThrowsMessage<ConfigError>(HasSubstr("64 bits")));
    tensor.dl_tensor.ndim = 3;
    EXPECT_THAT(read, ThrowsMessage<ConfigError>(HasSubstr("3 dimensions")));
}

TEST_P(EveryRuntime, ThreadsCanShareOneResampler) {
    const BatchResampler batch = resampler();
    const auto input = noise(2, 3'000);
    const auto run = [&](int index) {
        const Clip clip{view_of(input), Scale{1 + index / 7.0}};
        return fetch<float>(batch.run({&clip, 1})[0]);
    };
    std::array<Audio<float>, 12> results;
    {
        std::vector<std::jthread> threads;
        threads.reserve(12);
        for (int i = 0; i < 12; ++i) threads.emplace_back([&, i] { results[i] = run(i); });
    }
    for (int i = 0; i < 12; ++i) EXPECT_TRUE(same_bits(results[i], run(i)));
}

}  // namespace
}  // namespace sincline::test
