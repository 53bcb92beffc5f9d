// What only OpenCL has: devices with less to offer, failures, the cache, and a caller's own queue.
#include <dlpack/dlpack.h>
#include <gmock/gmock.h>
#include <sincline/sincline.h>
#include <sincline/batch_amp.hpp>
#include <sincline/batch_chain.hpp>
#include <sincline/batch_convolver.hpp>
#include <sincline/generator.hpp>
#include <sincline/opencl.hpp>

#include <atomic>
#include <filesystem>
#include <fstream>

#include "engine/chain/pipeline.hpp"
#include "engine/core/access.hpp"
#include "engine/core/os/library.hpp"
#include "engine/core/os/wait.hpp"
#include "engine/device/pinned_pool.hpp"
#include "engine/processors/resample/resample_plan.hpp"
#include "engine/run/clips/clip_stage.hpp"
#include "gpu/opencl/driver/context.hpp"
#include "tests/support/amp_models.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/filter_reference.hpp"
#include "tests/support/play_amp.hpp"
#include "tests/support/reference.hpp"
#include "tests/support/responses.hpp"
#include "tests/support/runtime.hpp"
#include "tests/support/system.hpp"

namespace sincline::test {
namespace {

namespace cl = detail::opencl;
namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr ResampleSpec spec{44'100, 48'000};
constexpr Rates rates{44'100, 48'000};

/// How the driver is made to behave, and what it has been asked for.
struct Driver {
    cl::Api real;
    bool no_doubles = false, no_images = false, no_fma = false;
    cl_device_type type = 0;
    std::size_t largest_group = SIZE_MAX;  ///< That it will launch, whatever it claims.
    std::atomic<bool> no_compiler{false}, no_memory{false}, lost{false}, fails_late{false};
    std::atomic<int> images{0}, compilations{0}, builds{0}, launches{0};
    std::atomic<std::size_t> largest_image{0};
};

std::unique_ptr<Driver> driver;

cl_int device_info(cl_device_id device, cl_device_info what, std::size_t size, void* value,
                   std::size_t* needed) {
    const cl_int code = driver->real.clGetDeviceInfo(device, what, size, value, needed);
    if (value == nullptr) return code;
    if ((what == CL_DEVICE_EXTENSIONS && driver->no_doubles) ||
        (what == CL_DEVICE_SINGLE_FP_CONFIG && driver->no_fma) ||
        (what == CL_DEVICE_IMAGE_SUPPORT && driver->no_images))
        std::memset(value, 0, size);
    if (what == CL_DEVICE_TYPE && driver->type != 0)
        *static_cast<cl_device_type*>(value) = driver->type;
    return code;
}

// NOLINTBEGIN(concurrency-mt-unsafe)
/// Takes the place of the usual one while it lives.
struct EmptyCache {
    EmptyCache() { set_environment("SINCLINE_CACHE_DIR", folder.string()); }
    ~EmptyCache() {
        set_environment("SINCLINE_CACHE_DIR", usual);
        std::error_code ignored;
        fs::remove_all(folder, ignored);
    }

    const std::string usual = std::getenv("SINCLINE_CACHE_DIR");
    const fs::path folder = temporary_path("sincline-cache");
};
// NOLINTEND(concurrency-mt-unsafe)

/// Holds back the queues that follow its event.
struct Gate {
    explicit Gate(const cl::Context& context)
        : event{cl::create("", call<decltype(&clCreateUserEvent)>("clCreateUserEvent"),
                           context.handle())} {}

    void open() const {
        call<decltype(&clSetUserEventStatus)>("clSetUserEventStatus")(event.get(), CL_COMPLETE);
    }

    template <class Call>
    static Call call(const char* name) {
        return reinterpret_cast<Call>(detail::os::find_symbol(
            detail::os::load_library(detail::os::opencl_loaders().front()), name));
    }

    cl::Owned<cl_event> event;
};

class OpenCl : public testing::Test {
protected:
    void SetUp() override {
        if (const std::string reason = absence(Backend::opencl); !reason.empty())
            GTEST_SKIP() << reason;
        set_opencl("images");
        cl::Api& api = cl::api();
        driver = std::make_unique<Driver>();
        driver->real = api;
        api.clGetDeviceInfo = device_info;
        api.clCreateProgramWithSource = [](cl_context context, cl_uint count, const char** texts,
                                           const std::size_t* sizes, cl_int* code) {
            ++driver->compilations;
            return driver->real.clCreateProgramWithSource(context, count, texts, sizes, code);
        };
        api.clBuildProgram = [](auto... arguments) {
            ++driver->builds;
            return driver->no_compiler ? CL_BUILD_PROGRAM_FAILURE
                                       : driver->real.clBuildProgram(arguments...);
        };
        api.clCreateBuffer = [](cl_context context, cl_mem_flags flags, std::size_t size,
                                void* host, cl_int* code) -> cl_mem {
            if (!driver->no_memory)
                return driver->real.clCreateBuffer(context, flags, size, host, code);
            *code = CL_MEM_OBJECT_ALLOCATION_FAILURE;
            return nullptr;
        };
        api.clCreateImage = [](cl_context context, cl_mem_flags flags,
                               const cl_image_format* format, const cl_image_desc* shape,
                               void* host, cl_int* code) {
            ++driver->images;
            driver->largest_image =
                std::max<std::size_t>(driver->largest_image, shape->image_width);
            return driver->real.clCreateImage(context, flags, format, shape, host, code);
        };
        api.clFinish = [](cl_command_queue queue) {
            const cl_int code = driver->real.clFinish(queue);
            return driver->fails_late ? CL_OUT_OF_RESOURCES : code;
        };
        api.clEnqueueNDRangeKernel = [](auto... arguments) {
            ++driver->launches;
            const std::size_t group = *std::get<5>(std::tie(arguments...));
            return driver->lost || group > driver->largest_group
                       ? CL_OUT_OF_RESOURCES
                       : driver->real.clEnqueueNDRangeKernel(arguments...);
        };
    }

    void TearDown() override {
        if (driver) cl::api() = driver->real;
        driver.reset();
        set_opencl("");
    }

    [[nodiscard]] static Resampler stream_on(const OpenClDevice& device,
                                             const ResampleSpec& of = spec) {
        return Resampler{
            of, {.channels = 2, .backend = Backend::opencl, .device = device.location().device}};
    }

    template <class T>
    [[nodiscard]] static Audio<T> batch_on(const OpenClDevice& device, const Audio<T>& input,
                                           Rates pair = rates, Quality quality = Quality::high) {
        const Clip clip{view_of(input), pair};
        return fetch<T>(
            BatchResampler{{quality}}.run({&clip, 1}, {.location = device.location()})[0]);
    }

    static void expect_a_stream_to_work(const OpenClDevice& device) {
        const auto input = noise<double>(2, 300);
        Resampler stream = stream_on(device);
        EXPECT_LT(error_db(convert(stream, input), reference(spec, input)), -120);
        EXPECT_EQ(stream.backend(), Backend::opencl);
    }

    [[nodiscard]] static std::vector<Processor> whole_chain() {
        return {Processor::resampler(spec), Processor::amp(AmpModel::parse(nam::standard())),
                Processor::convolver(random_response(2, 2, 5'000))};
    }
};

TEST_F(OpenCl, ALongClipIsTiledToFitSmallLimits) {
    set_opencl("images,image_side=2048,local_bytes=16384");
    const OpenClDevice device{0};
    const Frames frames = 600 * spec.in_rate;
    // A whole number of periods of every tone, and of the ratio, lets one second stand for all.
    const auto second = tones<float>({997.0 / 44'100}, spec.in_rate);
    Audio<float> input{1, frames};
    for (Frames f = 0; f < frames; ++f) input.at(f) = second.at(f % spec.in_rate);
    const Clip clip{view_of(input), rates};
    const BatchResampler batch;
    const Clip copy{clip.input, Scale{1}};
    const Array placed = batch.run({&copy, 1}, {.location = device.location()})[0];
    const Clip whole{placed.view(), rates};
    const auto output = fetch<float>(batch.run({&whole, 1})[0]);
    ASSERT_EQ(output.frames(), 600 * spec.out_rate);
    const auto expected = tones({997.0 / 48'000}, spec.out_rate);
    for (int at = 1; at < 599; ++at)
        ASSERT_LT(error_db(output.cut(at * spec.out_rate, spec.out_rate), expected), -120) << at;
    EXPECT_GT(driver->largest_image, 1024 * 1024);
    EXPECT_LE(driver->largest_image, 2048 * 2048);

    // Its transforms no longer fit local memory.
    const Response response = random_response(1, 1, 70'000);
    Engine engine{{Processor::convolver(response)},
                  {.channels = 1,
                   .block_frames = 4096,
                   .backend = Backend::opencl,
                   .device = device.location().device}};
    const auto dry = noise(1, 40'000);
    EXPECT_LT(error_db(play(engine, dry, blocks_of(4096), Caller::offline).cut(39'900, 100),
                       direct(response, dry, 39'900)),
              -120);
    EXPECT_EQ(engine.stats().rescued_chunks, 0);
}

TEST_F(OpenCl, LongWorkIsCutIntoShortLaunchesWithTheSameBits) {
    const auto input = noise(3, 9'000);
    const Response response = random_response(3, 2, 5'000);
    const AmpModel model = AmpModel::parse(nam::standard());
    using Work = std::function<Array(Location)>;
    const auto resampled = [&](Rates pair) {
        return [&, pair](Location place) {
            const Clip clip{view_of(input), pair};
            return BatchResampler{}.run({&clip, 1}, {.location = place})[0];
        };
    };
    const Work kinds[] = {resampled(rates), resampled({16'000, 12'347}),
                          [&](Location place) {
                              const ConvolverClip clip{view_of(input), response};
                              return BatchConvolver{}.run({&clip, 1}, {.location = place})[0];
                          },
                          [&](Location place) {
                              AmpClip clip{view_of(input), model, model.rate()};
                              clip.input.frames = 700;
                              return BatchAmp{}.run({&clip, 1}, {.location = place})[0];
                          },
                          [&](Location place) {
                              StreamBank bank{{.location = place}};
                              bank.push(bank.add({48'000, SampleType::float32}),
                                        input.samples.data(), 4'000);
                              return bank.step().audio;
                          }};
    set_opencl("images,group=64");
    const OpenClDevice usual{0};
    set_opencl("images,group=64,launch_work=1");
    const OpenClDevice slow{0};
    for (const Work& work : kinds) {
        const auto launches_and_result = [&](const OpenClDevice& device) {
            work(device.location()).wait();  // The first use also loads the kernels.
            driver->launches = 0;
            const auto result = fetch<float>(work(device.location()));
            return std::pair{driver->launches.load(), result};
        };
        const auto [few, whole] = launches_and_result(usual);
        const auto [many, cut] = launches_and_result(slow);
        EXPECT_GT(many, 2 * few) << &work - kinds;
        EXPECT_TRUE(same_bits(cut, whole)) << &work - kinds;
    }
}

TEST_F(OpenCl, WithoutImagesItUsesBuffers) {
    driver->no_images = true;
    expect_a_stream_to_work(OpenClDevice{0});
    EXPECT_EQ(driver->images, 0);
    EXPECT_THAT(list_devices().back().detail, HasSubstr("no images"));
}

TEST_F(OpenCl, WithoutFusedMultiplyAddsItKeepsItsLimits) {
    driver->no_fma = true;
    const OpenClDevice device{0};
    for (const Frames in_rate : {48'000, 96'000}) {
        const Grade got = grade({in_rate, 16'000}, 4'000, [&](const Audio<double>& input) {
            return batch_on(device, input, {static_cast<double>(in_rate), 16'000});
        });
        EXPECT_LT(got.junk_db, junk_limit_db(Quality::high)) << in_rate;
    }
}

TEST_F(OpenCl, AnOldDriversDeviceComesLast) {
    static cl_device_id real = cl::device_at(0);
    static auto* const old = reinterpret_cast<cl_device_id>(&driver);
    cl::api().clGetDeviceIDs = [](cl_platform_id, cl_device_type, cl_uint, cl_device_id* ids,
                                  cl_uint* count) {
        if (count != nullptr) *count = 2;
        if (ids != nullptr) ids[0] = old, ids[1] = real;
        return CL_SUCCESS;
    };
    cl::api().clGetDeviceInfo = [](cl_device_id id, cl_device_info what, std::size_t size,
                                   void* value, std::size_t* needed) {
        const cl_int code = device_info(real, what, size, value, needed);
        if (id == old && what == CL_DEVICE_VERSION && value != nullptr)
            std::ranges::copy_n("OpenCL 1.1", 10, static_cast<char*>(value));
        return code;
    };
    EXPECT_EQ(cl::all_devices().front(), real);
    EXPECT_THAT(list_devices().back().detail, HasSubstr("older than OpenCL 1.2"));
}

TEST_F(OpenCl, AChoiceThatTheDriverRefusesIsPassedOver) {
    const EmptyCache cache;
    driver->largest_group = 64;
    expect_a_stream_to_work(OpenClDevice{0});
}

struct CountTask {
    cl::u32 first_group, items;
};

extern const cl::ProgramSpec count_program;
constexpr cl::Kernel<CountTask> count_kernel{count_program, "count_up"},
    unlisted_kernel{count_program, "unlisted"};
constinit const cl::ProgramSpec count_program{
    .texts = {"struct CountTask { u32 first_group, items; };\n", R"(
        KERNEL(count_up, CountTask) {
            LOAD_TASK(CountTask);
            FOR_TILE(item, group, task.items) ((global float*)w)[item] = item * STEP;
        })"},
    .kernels = {&count_kernel},
    .macros = [](cl::Macros& macros) { macros.define("step", 0.25F); }};

TEST_F(OpenCl, AProgramNeedsNoProbeAndNoPlaceInTheDriver) {
    const EmptyCache cache;
    set_opencl("");
    const OpenClDevice device{0};
    const auto context = cl::Context::open(device.location().device);
    context->prepare(count_program, cl::Precision::floats);
    EXPECT_EQ(driver->launches, 1) << "it measured";

    std::vector<float> got(cl::tile_items + 44);
    const std::size_t bytes = got.size() * sizeof(float);
    const auto out = context->filled(bytes);
    const CountTask task{0, static_cast<cl::u32>(got.size())};
    context->run(context->queue(), count_kernel, task, 2, {.w = out.get()});
    cl::check(cl::api().clEnqueueReadBuffer(context->queue(), out->handle.get(), CL_TRUE, 0, bytes,
                                            got.data(), 0, nullptr, nullptr),
              "");
    for (int i = 0; i < std::ssize(got); ++i) ASSERT_EQ(got[i], i / 4.0);
    EXPECT_EQ(driver->compilations, 1);
    EXPECT_THROW(context->run(context->queue(), unlisted_kernel, task, 1, {}), BackendError);
}

TEST_F(OpenCl, ABankLoadsItsKernelsBeforeItsFirstStep) {
    const OpenClDevice device{0};
    StreamBank bank{{.location = device.location()}};
    const StreamId id = bank.add({8'000});
    const int builds = driver->builds;
    ASSERT_GT(builds, 0);
    bank.mark_lost(id, 160);
    bank.step().audio.wait();
    EXPECT_EQ(driver->builds, builds);
}

TEST_F(OpenCl, TheLastResultGoesWithoutWaitingForAQueueThatIsHeldUp) {
    std::optional<OpenClDevice> device{std::in_place, 0};
    auto* queue = static_cast<cl_command_queue>(device->queue());
    const std::weak_ptr context = cl::Context::open(device->location().device);
    const Gate gate{*context.lock()};
    const auto input = noise(1, 2'000);
    const Clip copy{view_of(input), Scale{1}};
    Array placed = BatchResampler{}.run({&copy, 1}, {.location = device->location()})[0];
    // Two, so that their list is still to be copied too.
    const Clip clips[] = {{placed.view(), rates}, {placed.view(), rates}};
    BatchResampler{}.run(clips)[0].wait();

    cl::follow(gate.event.get(), queue);
    Array result = BatchResampler{}.run(clips)[0];
    placed.release();
    const auto end = cl::mark(queue);
    device.reset();
    result.release();
    EXPECT_FALSE(context.expired());
    gate.open();
    cl::wait_for(end.get());
    EXPECT_TRUE(detail::wait_until(
        [&] {
            static_cast<void>(detail::open_runtime({Backend::opencl}));
            return context.expired();
        },
        std::chrono::seconds{30}));
}

TEST_F(OpenCl, ManyQueuesCanStartEverWiderLaunchesAtOnce) {
    // A size of its own, since PoCL remembers the widest launch at each.
    set_opencl("buffers,group=40");
    const OpenClDevice device{0};
    const auto context = cl::Context::open(device.location().device);
    const auto input = noise(1, 200'000);
    const BatchResampler batch;
    const Clip copy{view_of(input), Scale{1}};
    const Array placed = batch.run({&copy, 1}, {.location = device.location()})[0];
    Clip clip{placed.view(), Rates{16'000, 12'347}};
    std::vector<Array> outputs;
    for (int round = 1; round <= 20; ++round) {
        const Gate gate{*context};
        for (int n = 0; n < 6; ++n) {
            const auto queue = context->lend_queue();
            cl::follow(gate.event.get(), queue.get());
            clip.input.frames = n < 5 ? Frames{round} * 10'000 - 9'000 : Frames{round} * 10'000;
            outputs.push_back(batch.run({&clip, 1}, {.stream = queue.get()})[0]);
        }
        gate.open();
        for (const Array& output : outputs) output.wait();
    }
    const auto expected = fetch<float>(outputs.back()).cut(0, 500);
    for (const Array& output : outputs)
        ASSERT_TRUE(same_bits(fetch<float>(output).cut(0, 500), expected));
}

TEST_F(OpenCl, WithoutDoublesOnlyBestIsRefused) {
    driver->no_doubles = true;
    const OpenClDevice device{0};
    const auto input = noise<double>(2, 300);
    const auto by_name = ThrowsMessage<BackendError>(HasSubstr("`best` needs doubles"));
    EXPECT_THAT([&] { return stream_on(device, {3, 2, Quality::best}); }, by_name);
    EXPECT_THAT([&] { return batch_on(device, input, rates, Quality::best); }, by_name);
    const BankConfig best{.quality = Quality::best, .location = device.location()};
    EXPECT_THAT([&] { return StreamBank{best}; }, by_name);
    EXPECT_LT(error_db(batch_on(device, input), reference(spec, input)), -120);
    EXPECT_TRUE(same_bits(batch_on(device, input, {5, 5}), input));
}

TEST_F(OpenCl, AFilterKeepsItsPrecisionWithoutDoublesOrFma) {
    driver->no_doubles = driver->no_fma = true;
    const OpenClDevice device{0};
    auto input = noise<double>(1, 50'000);
    input.at(0) = 0;
    const std::vector chain{Processor::filter(48'000, {FilterKind::bandpass, 20, 100})};
    const auto error_of = [&](const Audio<double>& output, const FilterSpec& of) {
        Audio<double> expected;
        expected.samples = filter_reference(of, 48'000, input.samples);
        return error_db(output.cut(0, input.frames()), expected);
    };
    const ChainClip clip{view_of(input), chain};
    const Array result = BatchChain{}.run({&clip, 1}, {.location = device.location()})[0];
    EXPECT_LT(error_of(fetch<double>(result), {FilterKind::bandpass, 20, 100}), -115);
    for (const float q : {100.0F, 5.0F}) {
        Engine engine{chain,
                      {.channels = 1,
                       .block_frames = 2'000,
                       .backend = Backend::opencl,
                       .device = device.location().device}};
        EXPECT_EQ(engine.set_parameter({.parameter = 1, .value = q}), Status::ok);
        const auto output = play(engine, input, blocks_of(2'000), Caller::offline);
        EXPECT_LT(error_of(output, {FilterKind::bandpass, 20, q}), -115);
        EXPECT_EQ(engine.backend(), Backend::opencl);
    }
}

TEST_F(OpenCl, AFailedBuildOrAllocationIsAnErrorOrUnderAutoAMoveToTheCpu) {
    for (const auto& [fault, why] : {std::pair{&driver->no_compiler, "building its kernels"},
                                     {&driver->no_memory, "too little memory"}}) {
        const OpenClDevice device{0};
        *fault = true;
        const auto clear = ThrowsMessage<BackendError>(HasSubstr(why));
        EXPECT_THAT([&] { return stream_on(device); }, clear);
        EXPECT_THAT([&] { return batch_on(device, noise(1, 100)); }, clear);
        const auto opened = detail::open_device(Backend::opencl, device.location().device);
        EXPECT_EQ(detail::Access::engine_on(opened, {Processor::resampler(spec)},
                                            {.backend = Backend::automatic})
                      .backend(),
                  Backend::cpu);
        *fault = false;
        expect_a_stream_to_work(device);
    }
    EXPECT_THAT([] { return OpenClDevice{99}; },
                ThrowsMessage<BackendError>(HasSubstr("no device 99")));
}

TEST_F(OpenCl, ADeviceThatIsLostLosesNoAudio) {
    const OpenClDevice device{0};
    const auto input = noise(2, 3'000);
    Engine engine{{Processor::resampler(spec)},
                  {.channels = 2,
                   .block_frames = 64,
                   .backend = Backend::opencl,
                   .device = device.location().device}};
    const Blocks blocks = [count = 0]() mutable {
        driver->lost = ++count > 20;
        return 64;
    };
    Resampler cpu{spec, {.channels = 2, .backend = Backend::cpu}};
    const auto output = play(engine, input, blocks, Caller::offline);
    EXPECT_LT(error_db(output, convert(cpu, input).cut(0, output.frames())), -120);
    EXPECT_EQ(engine.backend(), Backend::cpu);
    EXPECT_THAT(engine.stats().device_failure, HasSubstr("was lost"));
    EXPECT_THAT([&] { return batch_on(device, input); },
                ThrowsMessage<BackendError>(HasSubstr("was lost")));
}

TEST_F(OpenCl, AQueueThatFailedAsItRanTouchesNoMemoryAfterwards) {
    const OpenClDevice own{0};
    const auto device = detail::open_device(Backend::opencl, own.location().device);
    const detail::Chain chain{detail::ResamplePlan::of(spec)};
    const detail::HostRings rings{chain, 1, 300};
    detail::Pipeline pipeline{chain, device, rings, detail::Pipeline::Feed::staged};
    const auto queue = device->make_queue(false);
    write(rings.input(), 0, noise(1, 300).view());
    pipeline.restart(0);
    driver->fails_late = true;
    EXPECT_NE(pipeline.run(100, *queue), nullptr);
    driver->fails_late = false;
    EXPECT_NE(queue->finish(), nullptr);
    EXPECT_EQ(rings.output().channel<float>(0)[50], 0);
}

TEST_F(OpenCl, AutoTakesOnlyItsGpus) {
    if (absence(Backend::cuda).empty()) GTEST_SKIP() << "CUDA comes first";
    driver->type = CL_DEVICE_TYPE_GPU;
    EXPECT_EQ(automatic_gpu(0), Backend::opencl);
    driver->type = CL_DEVICE_TYPE_CPU;
    EXPECT_EQ(automatic_gpu(0), std::nullopt);
    const Engine heavy{{Processor::resampler(spec)},
                       {.channels = 1024, .block_frames = 256, .backend = Backend::automatic}};
    EXPECT_EQ(heavy.backend(), Backend::cpu);
    EXPECT_EQ(driver->launches, 0);
}

TEST_F(OpenCl, NoImageIsCreatedWhileAudioRuns) {
    const OpenClDevice device{0};
    const EngineConfig config{.channels = 2,
                              .block_frames = 256,
                              .backend = Backend::opencl,
                              .device = device.location().device};
    const std::vector<Processor> chain = whole_chain();
    auto engine = std::make_unique<Engine>(chain, config);
    StreamBank bank{{.location = device.location()}};
    const StreamId id = bank.add({8'000});
    const auto step = [&] {
        bank.mark_lost(id, 160);
        bank.step().audio.wait();
    };
    for (int i = 0; i < 3; ++i) step();
    const int images = driver->images, compilations = driver->compilations;
    ASSERT_GT(images, 0);
    EXPECT_TRUE(all_finite(play(*engine, noise(2, 3'000), blocks_of(256), Caller::offline)));
    EXPECT_EQ(engine->stats().rescued_chunks, 0);
    for (int i = 0; i < 20; ++i) step();
    EXPECT_EQ(driver->images, images);
    EXPECT_EQ(driver->compilations, compilations);
    // Another engine takes over the first one's memory.
    engine.reset();
    engine = std::make_unique<Engine>(chain, config);
    EXPECT_EQ(driver->images, images);
}

TEST_F(OpenCl, AGainFollowsItsParameterAsOnTheCpu) {
    // Past a texel of channels and a work group of frames, and round the rings.
    const auto input = noise(5, 20'000);
    const auto on = [&](Backend backend) {
        Engine engine{{Processor::gain(48'000, -6)},
                      {.channels = 5, .block_frames = 1'500, .backend = backend}};
        EXPECT_EQ(engine.set_parameter({.value = 3, .frame = 2'345}), Status::ok);
        EXPECT_EQ(engine.set_parameter({.value = -20, .frame = 15'000}), Status::ok);
        auto output = play(engine, input, blocks_of(1'500), Caller::offline);
        EXPECT_EQ(engine.stats().rescued_chunks, 0);
        EXPECT_EQ(engine.backend(), backend);
        return output;
    };
    const auto output = on(Backend::opencl);
    EXPECT_FLOAT_EQ(output.at(2'000, 4), input.at(2'000, 4) * std::pow(10, -6 / 20.0));
    EXPECT_FLOAT_EQ(output.at(9'000, 4), input.at(9'000, 4) * std::pow(10, 3 / 20.0));
    EXPECT_TRUE(same_bits(output, on(Backend::cpu)));
}

TEST_F(OpenCl, GainsShareALaunchInClips) {
    const auto runtime = detail::open_runtime({Backend::opencl});
    constexpr Frames frames = 1'100;
    const auto input = noise(3, frames);
    const Clip copy{view_of(input), Scale{1}};
    const auto placed = [&] {
        return BatchResampler{}.run({&copy, 1}, {.location = runtime->location()})[0];
    };
    const Array from = placed(), to = placed();
    const auto span = [&](const Array& array, int row) {
        const detail::ClipSpan all{
            const_cast<void*>(array.device_data()), {-50, frames - 50}, frames};
        return all.part(row, all.frames);
    };
    const Processor gains[] = {Processor::gain(48'000, -20), Processor::gain(48'000, 20)};
    const auto stage = [&](int i) { return detail::Access::plan(gains[i])->clip_stage(); };
    const detail::StageJob jobs[] = {{stage(0), span(from, 0), span(to, 0), 2},
                                     {stage(1), span(from, 2), span(to, 2), 1}};
    detail::PinnedPool pinned{*runtime};
    stage(0)->run(jobs, {runtime, pinned});  // The first use also loads the kernel.
    driver->launches = 0;
    stage(0)->run(jobs, {runtime, pinned});
    EXPECT_EQ(driver->launches, 1);
    runtime->fence(nullptr)->wait();
    const auto output = fetch<float>(to);
    for (int c = 0; c < 3; ++c) {
        for (Frames f = 0; f < frames; ++f)
            ASSERT_EQ(output.at(f, c), input.at(f, c) * (c < 2 ? 0.1F : 10.0F)) << c << ", " << f;
    }
}

TEST_F(OpenCl, HalfWeightsSoundNearlyTheSame) {
    const AmpModel model = AmpModel::parse(nam::standard());
    const auto input = noise(1, 5'000);
    const auto exact = play(model, input).cut(4'500, 500);
    for (const char* words : {"images,half", "buffers,half"}) {
        set_opencl(words);
        const auto live = play(model, input, {512}, Backend::opencl);
        EXPECT_LT(error_db(live.cut(4'500, 500), exact), -50) << words;
        EXPECT_GT(error_db(live.cut(4'500, 500), exact), -100) << words;
        const AmpClip clip{view_of(input), model, model.rate()};
        const auto batch = fetch<float>(BatchAmp{{.backend = Backend::opencl}}.run({&clip, 1})[0]);
        EXPECT_TRUE(same_bits(batch.cut(4'500, 500), live.cut(4'500, 500))) << words;
    }
}

TEST_F(OpenCl, TheCacheSavesWorkAndItsDamageIsHarmless) {
    const EmptyCache cache;
    const fs::path& folder = cache.folder;
    const auto open = [] {
        driver->compilations = driver->launches = 0;
        expect_a_stream_to_work(OpenClDevice{0});
        return std::pair<int, int>{driver->compilations, driver->launches};
    };
    const auto cold = open(), warm = open();
    EXPECT_GT(cold.first, 0);
    EXPECT_EQ(warm.first, 0);
    EXPECT_LT(warm.second, cold.second) << "it measured again";

    for (const fs::directory_entry& entry : fs::directory_iterator{folder / "opencl"})
        std::fstream{entry.path()}
            .seekp(static_cast<std::streamoff>(entry.file_size() - 2))
            .put('?');
    EXPECT_EQ(open().first, cold.first);
    EXPECT_EQ(open(), warm);

    // Even root cannot write below a file.
    fs::remove_all(folder);
    std::ofstream{folder} << "in the way";
    EXPECT_EQ(open().first, cold.first);
}

TEST_F(OpenCl, ResultsStayOnTheCallersOwnContextAndQueue) {
    const cl::Api& api = cl::api();
    cl_device_id id = cl::device_at(0);
    const auto context = cl::create("", api.clCreateContext, nullptr, 1, &id, nullptr, nullptr);
    const auto queue = cl::create("", api.clCreateCommandQueue, context.get(), id, 0);
    auto input = noise(1, 2'000);
    const auto buffer = [&](std::size_t floats) {
        return cl::create("", api.clCreateBuffer, context.get(), CL_MEM_READ_WRITE, 4 * floats,
                          nullptr);
    };
    const auto in = buffer(2'000), out = buffer(3'000);
    const auto read = [&](const Array& result) {
        const auto [memory, offset] = opencl_memory(result.device_data());
        Audio<float> audio{1, result.view().frames};
        cl::check(api.clEnqueueReadBuffer(queue.get(), static_cast<cl_mem>(memory), CL_TRUE, offset,
                                          4 * audio.samples.size(), audio.samples.data(), 0,
                                          nullptr, nullptr),
                  "");
        return audio;
    };

    const auto device = OpenClDevice::on_queue(queue.get());
    EXPECT_EQ(device.queue(), queue.get());
    const auto from = device.share(in.get()), to = device.share(out.get());
    // Nobody waits: the queue's order is enough.
    cl::check(api.clEnqueueWriteBuffer(queue.get(), in.get(), CL_FALSE, 0, 8'000,
                                       input.samples.data(), 0, nullptr, nullptr),
              "");
    const BatchResampler batch;
    Clip clip{{.data = from.get(), .frames = 2'000, .location = device.location()}, rates};
    const Array ours = batch.run({&clip, 1})[0];
    const Array theirs =
        batch.run({&clip, 1}, {.buffer = Buffer{static_cast<float*>(to.get()) + 5, 11'000}})[0];
    EXPECT_LT(error_db(read(ours), reference(spec, noise<double>(1, 2'000))), -120);
    EXPECT_TRUE(same_bits(read(theirs), read(ours)));

    DLManagedTensor* tensor = theirs.to_dlpack();
    EXPECT_EQ(tensor->dl_tensor.device.device_type, kDLOpenCL);
    EXPECT_EQ(tensor->dl_tensor.data, out.get());
    EXPECT_EQ(tensor->dl_tensor.byte_offset, 20);
    EXPECT_EQ(ArrayView::of(*tensor).data, theirs.device_data());
    tensor->deleter(tensor);

    const auto refused = [](const char* why) { return ThrowsMessage<ConfigError>(HasSubstr(why)); };
    const OpenClDevice other{0};
    EXPECT_THAT([&] { return other.share(in.get()); }, refused("context"));
    EXPECT_THAT([&] { return batch.run({&clip, 1}, {.stream = other.queue()}); },
                refused("another OpenCL context"));
    clip.input.frames = 2'001;
    EXPECT_THAT([&] { return batch.run({&clip, 1}); }, refused("within one OpenCL buffer"));
    clip.input.data = input.samples.data();
    EXPECT_THAT([&] { return batch.run({&clip, 1}); }, refused("lies on the host"));

    const sincline_opencl_config config{.size = sizeof config,
                                        .queue = queue.get(),
                                        .index = 0,
                                        .path = 0,
                                        .half_weights = 0,
                                        .reserved = 0};
    sincline_opencl* handle = nullptr;
    sincline_opencl_shared* shared = nullptr;
    sincline_location location{};
    void* memory = nullptr;
    std::size_t offset = 0;
    ASSERT_EQ(sincline_opencl_create(&config, &handle), SINCLINE_OK);
    EXPECT_EQ(sincline_opencl_queue(handle), queue.get());
    EXPECT_EQ(sincline_opencl_get_location(handle, &location), SINCLINE_OK);
    EXPECT_EQ(location.device, other.location().device + 1);
    EXPECT_EQ(sincline_opencl_shared_create(handle, in.get(), &shared), SINCLINE_OK);
    EXPECT_EQ(sincline_opencl_memory(static_cast<char*>(sincline_opencl_shared_address(shared)) + 8,
                                     &memory, &offset),
              SINCLINE_OK);
    EXPECT_EQ(std::pair(memory, offset), std::pair(static_cast<void*>(in.get()), std::size_t{8}));
    sincline_opencl_shared_destroy(shared);
    sincline_opencl_destroy(handle);
}

TEST_F(OpenCl, WhatItCannotDoIsSaidPlainly) {
    EXPECT_THAT([] { return Generator(GeneratorModel::shipped(), {.backend = Backend::opencl}); },
                ThrowsMessage<BackendError>(HasSubstr("unsupported")));
    for (const char* words : {"imges", "group=0", "local_bytes=16k"}) {
        set_opencl(words);
        EXPECT_THAT([] { return OpenClDevice{0}; },
                    ThrowsMessage<ConfigError>(HasSubstr("SINCLINE_OPENCL")));
    }
}

TEST_F(OpenCl, AForkedChildIsToldToSpawnAndCanLetGo) {
    if (!can_fork) GTEST_SKIP() << "this system has no fork()";
    std::optional<Resampler> stream{stream_on(OpenClDevice{0})};
    EXPECT_TRUE(holds_in_child([&] {
        stream.reset();
        return absence(Backend::opencl).find("forked") != std::string::npos;
    }));
}

}  // namespace
}  // namespace sincline::test
