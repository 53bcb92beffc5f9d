// We live in other people's processes, and leave them as we found them.

#include <cfenv>
#include <filesystem>
#include <fstream>
#include <thread>

#include "engine/core/os/wait.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/play.hpp"
#include "tests/support/system.hpp"

namespace sincline::test {
namespace {

using namespace std::chrono_literals;

Audio<float> decay_into_denormals() {
    Audio<float> audio{2, 6'000};
    double level = 1;
    for (float& sample : audio.samples) sample = static_cast<float>(level *= 0.99);
    return audio;
}

TEST_P(EveryBackend, DenormalsAreFlushed) {
    // Arithmetic on denormals is what slows a CPU, and none comes out if none is done.
    Engine engine{{Processor::resampler({44'100, 48'000})}, on_target({.rescue_budget = HUGE_VAL})};
    auto stream = resampler({44'100, 48'000}, 2);
    const auto input = decay_into_denormals();
    const auto is_denormal = [](float x) { return std::fpclassify(x) == FP_SUBNORMAL; };
    ASSERT_TRUE(std::ranges::any_of(input.samples, is_denormal));
    EXPECT_TRUE(std::ranges::none_of(convert(stream, input).samples, is_denormal));
    for (const Caller caller : {Caller::offline, Caller::audio_thread}) {
        engine.reset();
        const auto output = play(engine, input, blocks_of(6'000), caller);
        EXPECT_TRUE(std::ranges::none_of(output.samples, is_denormal));
    }
}

TEST_P(EveryBackend, TheCallersFloatingPointStateIsKeptAndDoesNotMatter) {
    auto input = decay_into_denormals();
    input.at(9) = std::nanf("");
    const auto run = [&] {
        const ResampleSpec spec{44'100, 47'999};
        Engine engine{{Processor::resampler(spec)}, on_target({})};
        auto stream = resampler(spec, 2);
        const auto output = play(engine, input, blocks_of(64), Caller::offline);
        static_cast<void>(engine.stats());
        return std::pair{output, convert(stream, input)};
    };
    const auto usual = run();

    std::fesetround(FE_UPWARD);
    std::feclearexcept(FE_ALL_EXCEPT);
    std::feraiseexcept(FE_DIVBYZERO);
    const auto rounding_up = run();
    const int flags = std::fetestexcept(FE_ALL_EXCEPT);
    const volatile float tiny = 1e-38F, one = 1;
    const volatile float denormal = tiny / 16, rounded = one + tiny;
    std::fesetround(FE_TONEAREST);

    EXPECT_EQ(flags, FE_DIVBYZERO);
    EXPECT_GT(denormal, 0) << "flushing was left on";
    EXPECT_GT(rounded, 1) << "the rounding mode was changed";
    EXPECT_TRUE(same_bits(rounding_up.first, usual.first));
    EXPECT_TRUE(same_bits(rounding_up.second, usual.second));
}

/// The lines of /proc's status that start with `field`, for each worker thread.
std::vector<std::string> worker_status(const std::string& field) {
    std::vector<std::string> found;
    for (const auto& task : std::filesystem::directory_iterator{"/proc/self/task"}) {
        std::ifstream status{task.path() / "status"};
        std::string line;
        if (!std::getline(status, line) || !line.ends_with("sincline-worker")) continue;
        while (std::getline(status, line)) {
            if (line.starts_with(field)) found.push_back(line);
        }
    }
    return found;
}

TEST_P(EveryBackend, AnIdleWorkerSleepsAndEndsWithItsLastEngine) {
#ifndef __linux__
    GTEST_SKIP() << "it reads Linux's list of threads";
#endif
    {
        const std::vector chain{Processor::resampler({44'100, 48'000})};
        Engine engine{chain, on_target({})}, second{chain, on_target({})};
        play(engine, noise(2, 3'000), blocks_of(64), Caller::offline);
        // A GPU engine also keeps the CPU's worker standing by.
        EXPECT_EQ(worker_status("State").size(), GetParam().backend == Backend::cpu ? 1U : 2U);

        const auto asleep_throughout = [] {
            const auto wakings = worker_status("voluntary_ctxt_switches");
            std::this_thread::sleep_for(100ms);
            const auto sleeping = [](const std::string& line) {
                return line.ends_with("(sleeping)");
            };
            return std::ranges::all_of(worker_status("State"), sleeping) &&
                   wakings == worker_status("voluntary_ctxt_switches");
        };
        EXPECT_TRUE(detail::wait_until(asleep_throughout, 10s));
    }
    EXPECT_TRUE(detail::wait_until([] { return worker_status("State").empty(); }, 10s));
}

TEST_P(EveryBackend, AForkedChildGoesOnWithTheCpu) {
#ifdef SINCLINE_THREAD_SANITIZER
    GTEST_SKIP() << "the thread sanitizer cannot start threads after fork()";
#endif
    if (!can_fork) GTEST_SKIP() << "this system has no fork()";
    const std::vector chain{Processor::resampler({44'100, 48'000})};
    auto inherited = std::make_unique<Engine>(chain, on_target({}));
    const auto input = noise(2, 3'000);
    const auto expected = play(*inherited, input, blocks_of(64), Caller::offline);

    EXPECT_TRUE(holds_in_child([&] {
        Engine fresh{chain, {}};
        inherited->reset();
        for (Engine* engine : {inherited.get(), &fresh}) {
            EXPECT_LT(error_db(play(*engine, input, blocks_of(64), Caller::offline), expected),
                      -120);
        }
        EXPECT_EQ(fresh.stats().rescued_chunks, 0);
        if (GetParam().backend == Backend::cuda) {
            EXPECT_THROW(Engine(chain, on_target({})), BackendError);
        }
        inherited.reset();
        return !HasFailure();
    }));
}

}  // namespace
}  // namespace sincline::test
