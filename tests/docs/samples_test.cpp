// Runs the C++ samples of the README and the docs, as Samples.cmake takes them from the pages.
// Each test gives the names that its samples take for granted. Their headers come first, so that a
// sample's own #include does nothing inside a function.
#undef NDEBUG  // A sample asserts.

#include <gmock/gmock.h>
#include <sincline/amp_model.hpp>
#include <sincline/batch.hpp>
#include <sincline/batch_amp.hpp>
#include <sincline/batch_chain.hpp>
#include <sincline/batch_convolver.hpp>
#include <sincline/chain.hpp>
#include <sincline/clock_bridge.hpp>
#include <sincline/custom.hpp>
#include <sincline/engine.hpp>
#include <sincline/generator.hpp>
#include <sincline/generator_source.hpp>
#include <sincline/opencl.hpp>
#include <sincline/partition.hpp>
#include <sincline/resampler.hpp>
#include <sincline/response.hpp>
#include <sincline/stream_bank.hpp>

#include <array>
#include <cassert>
#include <filesystem>
#include <fstream>
#include <vector>

#include "tests/support/amp_models.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/reference.hpp"
#include "tests/support/responses.hpp"
#include "tests/support/runtime.hpp"

#ifdef SINCLINE_TEST_OPENCL
#include "gpu/opencl/driver/limits.hpp"
#include "tests/support/play.hpp"
#include "tests/support/system.hpp"
#endif

// NOLINTBEGIN(bugprone-suspicious-include)
namespace sincline::test {
namespace {

namespace fs = std::filesystem;

constexpr ResampleSpec cd_to_48k{44'100, 48'000};
constexpr void* stream = nullptr;

/// Each test runs in an empty folder.
class DocsSample : public testing::Test {
protected:
    void SetUp() override {
        fs::create_directory(folder_);
        fs::current_path(folder_);
    }
    void TearDown() override {
        fs::current_path(usual_);
        fs::remove_all(folder_);
    }

private:
    fs::path usual_ = fs::current_path();
    fs::path folder_ = temporary_path("sincline-docs");
};

class DocsSampleOnCuda : public testing::Test {
protected:
    void SetUp() override {
        if (const std::string reason = absence(Backend::cuda); !reason.empty())
            GTEST_SKIP() << reason;
    }
};

Audio<double> widened(const Audio<float>& audio) {
    Audio<double> wide{audio.channels, 0};
    wide.samples.assign(audio.samples.begin(), audio.samples.end());
    return wide;
}

#include "samples/streaming_1.inc"
#include "samples/streaming_2.inc"
#include "samples/streaming_3.inc"

void render(float* mono, Frames frames) {
    std::fill_n(mono, frames, 0.5F);
}

TEST_F(DocsSample, StreamingPushes) {
    const auto input = noise(2, 1'000);
    Audio<float> output{2, 0};
    output.samples = to_48k(input.samples);
    EXPECT_LT(error_db(output, reference(cd_to_48k, widened(input))), -120);
}

TEST_F(DocsSample, StreamingPulls) {
    Resampler resampler{cd_to_48k, {.channels = 1}};
    std::vector<float> scratch(resampler.max_input_frames(512)), out(512);
    fill(resampler, scratch.data(), out.data(), 512);
    EXPECT_NEAR(out.back(), 0.5, 1e-4);
}

TEST_F(DocsSample, StreamingKeepsTheWideband) {
    Wideband wideband;
    std::vector<float> left, right;
    for (Frames done = 0; done < wideband.latency() + 1'024; done += 256) {
        left.assign(256, 0.5F);
        right.resize(256);
        for (int f = 0; f < 256; ++f) right[f] = f % 2 == 0 ? 0.5F : -0.5F;
        float* const channels[] = {left.data(), right.data()};
        ASSERT_EQ(wideband.process(channels, 256), Status::ok);
    }
    EXPECT_NEAR(left.back(), 0.5, 1e-4);
    EXPECT_NEAR(right.back(), 0, 1e-4);
    EXPECT_FALSE(wideband.has_faded());
}

TEST_F(DocsSample, Amps) {
    std::ofstream{"plexi.nam"} << nam::with(nam::container(nam::gain("2"), nam::gain("3")), "{",
                                            R"({"metadata":{"loudness":-18},)");
    std::ofstream{"fuzz.nam"} << nam::gain("-4");
    const Response cabinet = random_response(1, 1, 100);
    const auto dry = noise(1, 2'000);
    const ArrayView guitar = view_of(dry), bass = guitar;
    const AmpModel fuzz = AmpModel::load("fuzz.nam");
#include "samples/amps_1.inc"
#include "samples/amps_2.inc"
#include "samples/amps_3.inc"
    EXPECT_EQ(engine.output_channels(), 1);
    EXPECT_EQ(results[0].view().frames, dry.frames());
    EXPECT_FLOAT_EQ(fetch<float>(results[1]).at(9), -4 * dry.at(9));
}

TEST_F(DocsSample, Processors) {
    Status status = Status::flushed;
#include "samples/processors_1.inc"
#include "samples/processors_2.inc"
    EXPECT_EQ(status, Status::ok);
    const Audio<float> ones{1, 40'000, 1};
    const auto faded = play(engine, ones, blocks_of(64), Caller::offline);
    EXPECT_THAT((std::array{faded.at(0), faded.at(9'000), faded.at(9'600 + 24'000)}),
                testing::Pointwise(testing::FloatEq(), {1.0F, 0.1F, 0.55F}));
    Engine smoothed{{lowpass}, {.channels = 1}};
    EXPECT_NEAR(play(smoothed, ones, blocks_of(64), Caller::offline).at(9), 1 - std::pow(0.9, 10),
                1e-6);
}

TEST_F(DocsSample, Chains) {
    std::ofstream{"plexi.nam"} << nam::wavenet();
    const Audio<float> cab_file = noise(1, 200), song = noise(2, 44'100);
    const ConstAudioView cab_audio = cab_file.view();
    const ArrayView guitar = view_of(song);
    Status status = Status::flushed;
#include "samples/chains_1.inc"
#include "samples/chains_2.inc"
#include "samples/chains_3.inc"
#include "samples/chains_4.inc"
    EXPECT_EQ(status, Status::ok);
    EXPECT_EQ(built.processors[0].parameters()[0].name, "hz");
    EXPECT_EQ(built.processors[1].parameters()[0].name, "threshold_db");
    EXPECT_EQ(built.processors[2].parameters()[2].name, "1.1.db");
    EXPECT_EQ(wet[0].view().frames, song.frames());
    EXPECT_TRUE(again == chain);
    EXPECT_EQ(speech.steps().size(), 3);
}

TEST_F(DocsSample, Batches) {
    const std::vector<std::int16_t> file(500'000, 16'384);
    const Frames file_frames = std::ssize(file);
    const auto song = noise(2, 96'000);
    const std::int16_t* pcm = file.data();
    const float* stereo = song.samples.data();
    const auto read_frames = [&](Frames first, Frames) { return file.data() + first; };
#include "samples/batches_1.inc"
#include "samples/batches_2.inc"
    ASSERT_EQ(results[0].view().frames, 16'000);
    EXPECT_NEAR(samples[8'000], 0.5, 1e-4);
    EXPECT_EQ(results[1].view().frames, 105'600);
    EXPECT_EQ(fetch<std::int16_t>(second).samples, std::vector<std::int16_t>(16'000, 16'384));
}

TEST_F(DocsSample, BatchesOfChains) {
    const AmpModel model = AmpModel::parse(nam::lstm());
    const Response cabinet = Response::of_channels(noise(1, 100).view(), model.rate(), 1);
    const auto file = noise(1, 5'000);
    const Frames file_frames = file.frames();
    const ArrayView guitar = view_of(file);
    const auto read_frames = [&](Frames first, Frames) { return &file.samples[first]; };
    Audio<float> written;
    const auto write = [&](const Array& result) { written = fetch<float>(result); };
#include "samples/batches_3.inc"
#include "samples/batches_4.inc"
    EXPECT_EQ(played.view().frames, 5'000 + 91);
    EXPECT_TRUE(same_bits(written, fetch<float>(played)));
}

/// Stands for a model, and keeps the last of the 100 floats that it is given.
struct Model {
    void operator()(const void* audio, StreamHandle on) {
        const auto gpu = detail::open_runtime({Backend::cuda});
        gpu->copy(&heard, static_cast<const float*>(audio) + 99, sizeof heard, on);
        gpu->fence(on)->wait();
    }
    float heard = 0;
};

TEST_F(DocsSampleOnCuda, Batches) {
    const BatchResampler resampler;
    const Audio<float> level{1, 1'000, 0.5F};
    const Clip clips[] = {{view_of(level), Scale{0.5}}};
    Model launch_model;
#include "samples/batches_5.inc"
    EXPECT_NEAR(launch_model.heard, 0.5, 1e-4);
}

TEST_F(DocsSampleOnCuda, Banks) {
    const std::vector<std::uint8_t> loudest(160, 0x80);
    const std::uint8_t* packet = loudest.data();
    Model launch_model;
#include "samples/banks_1.inc"
    EXPECT_EQ(step.ids[0], caller);
    EXPECT_GT(step.lengths[0], 99);
    EXPECT_NEAR(launch_model.heard, 0.98, 0.01);
}

TEST_F(DocsSampleOnCuda, OutwardBanks) {
    const Audio<float> loud{1, 48'000, 0.98F};
    const Clip clip{view_of(loud), Scale{1}};
    const Array said = BatchResampler{}.run({&clip, 1}, {.location = Location{Backend::cuda}})[0];
    const ArrayView& speech = said.view();
#include "samples/banks_2.inc"
    EXPECT_EQ(step.lengths[0], 160);
    EXPECT_EQ(static_cast<const std::uint8_t*>(step.audio.host_data())[159], 0x80);
}

TEST_F(DocsSample, Clocks) {
    const auto microphone = noise(2, 256);
    auto speaker = noise(2, 256);
    const ConstAudioView in = microphone.view();
    const AudioView out = speaker.view();
#include "samples/clocks_1.inc"
#include "samples/clocks_2.inc"
    EXPECT_EQ(status, Status::ok);
    EXPECT_EQ(taken, Status::ok);
    EXPECT_EQ(given, Status::ok);
    EXPECT_TRUE(same_bits(speaker, Audio<float>{2, 256})) << "it is silent until both sides run";
}

TEST_F(DocsSample, Convolution) {
    const auto taps = noise(2, 3'000), dry = noise(2, 64), mono = noise(1, 64);
    Audio<float> wet{2, 64};
    const ConstAudioView file_audio = taps.view(), in = dry.view();
    const AudioView out = wet.view();
    const std::int64_t file_rate = 44'100;
    const std::vector<float> left{1}, right{-1}, bass{0.5F, 0.5F};
    const Response church = Response::of_channels(file_audio, 48'000, 2);
    const ArrayView speech = view_of(dry), music = view_of(mono), room_on_the_gpu = music;
    constexpr void* my_stream = nullptr;
#include "samples/convolution_1.inc"
#include "samples/convolution_2.inc"
#include "samples/convolution_3.inc"
    EXPECT_EQ(speakers.outputs(), 3);
    EXPECT_EQ(step.produced, 64);
    EXPECT_LT(error_db(fetch<float>(results[0]).cut(0, 64), direct(hall, dry)), -110);
    EXPECT_EQ(results[1].view().frames, 127);
}

TEST_F(DocsSample, Generation) {
    const std::vector<float> speech_at_16_khz = tones<float>({0.01}, 480).samples;
    constexpr Frames frames = 256;
    Audio<float> block{2, frames};
    float* out = block.samples.data();
#include "samples/generation_1.inc"
#include "samples/generation_2.inc"
    EXPECT_GE(audio.view().frames, 480);
    EXPECT_EQ(step.produced, frames);
}

TEST_F(DocsSampleOnCuda, BackendsBesideAModel) {
    try {
        static_cast<void>(partition_gpu({.keep = 1}));
    } catch (const BackendError& error) {
        GTEST_SKIP() << error.what();
    }
    const Processor amp = Processor::amp(AmpModel::parse(nam::standard()));
    StreamHandle given = nullptr;
    const auto run_model = [&](StreamHandle model_stream) { given = model_stream; };
#include "samples/backends_1.inc"
    EXPECT_NE(given, nullptr);
    EXPECT_GT(partition.kept_multiprocessors, 0);
    EXPECT_GT(partition.model_multiprocessors, 0);
}

#ifdef SINCLINE_TEST_OPENCL
TEST_F(DocsSample, BackendsOnAnOpenClQueue) {
    namespace cl = detail::opencl;
    if (const std::string reason = absence(Backend::opencl); !reason.empty())
        GTEST_SKIP() << reason;
    set_opencl("");
    const cl::Api& api = cl::api();
    cl_device_id id = cl::device_at(0);
    Audio<float> level{1, 44'100, 0.5F};
    const auto context = cl::create("", api.clCreateContext, nullptr, 1, &id, nullptr, nullptr);
    const auto own_queue = cl::create("", api.clCreateCommandQueue, context.get(), id, 0);
    const auto own_buffer = cl::create("", api.clCreateBuffer, context.get(), CL_MEM_COPY_HOST_PTR,
                                       sizeof(float) * 44'100, level.samples.data());
    cl_command_queue queue = own_queue.get();
    cl_mem buffer = own_buffer.get();
#include "samples/backends_2.inc"
    float middle = 0;
    cl::check(api.clEnqueueReadBuffer(queue, static_cast<cl_mem>(memory), CL_TRUE,
                                      offset + sizeof middle * 24'000, sizeof middle, &middle, 0,
                                      nullptr, nullptr),
              "");
    EXPECT_NEAR(middle, 0.5, 1e-4);
}
#endif

}  // namespace
}  // namespace sincline::test
// NOLINTEND(bugprone-suspicious-include)
