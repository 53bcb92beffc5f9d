// How many threads work takes, and how it is stopped.
#include <sincline/interrupt.hpp>
#include <sincline/threads.hpp>

#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <filesystem>
#include <fstream>
#include <latch>
#include <optional>
#include <string>
#include <thread>

#include "engine/core/os/cpu_limits.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/thread_pool.hpp"
#include "engine/device/fence_wait.hpp"
#include "tests/support/system.hpp"

namespace sincline {
namespace {

class CpuQuota : public testing::Test {
protected:
    ~CpuQuota() override { std::filesystem::remove_all(root_); }

    void write(const std::string& file, const char* text) const {
        std::filesystem::create_directories((root_ / file).parent_path());
        std::ofstream{root_ / file} << text;
    }

    [[nodiscard]] std::optional<int> quota() const { return detail::cpu_quota(root_.string()); }

private:
    std::filesystem::path root_ = test::temporary_path("cpu-quota");
};

TEST_F(CpuQuota, IsTheLeastOnTheWayUpRoundedUp) {
    EXPECT_EQ(quota(), std::nullopt);
    write("proc/self/cgroup", "0::/pod/box\n");
    write("sys/fs/cgroup/pod/box/cpu.max", "max 100000\n");
    EXPECT_EQ(quota(), std::nullopt);
    write("sys/fs/cgroup/cpu.max", "800000 100000\n");
    EXPECT_EQ(quota(), 8);
    write("sys/fs/cgroup/pod/cpu.max", "250000 100000\n");
    EXPECT_EQ(quota(), 3);
}

TEST_F(CpuQuota, IsFoundInVersion1WhereTheContainersGroupIsTheTop) {
    write("proc/self/cgroup", "4:cpuset:/other\n3:cpu,cpuacct:/docker/abc\n0::/\n");
    write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    EXPECT_EQ(quota(), std::nullopt);
    write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
    EXPECT_EQ(quota(), 1);
}

TEST(DefaultThreads, TakeTheFirstNumberOfOmpNumThreadsAndIgnoreNonsense) {
    EXPECT_EQ(detail::openmp_threads("3"), 3);
    EXPECT_EQ(detail::openmp_threads("4,2"), 4);
    for (const char* value : {"", "0", "-2", "many", "2x"}) {
        EXPECT_EQ(detail::openmp_threads(value), std::nullopt) << value;
    }
}

TEST(DefaultThreads, CanBeLimitedButANumberThatIsGivenWins) {
    const int before = default_threads();
    limit_default_threads(1);
    EXPECT_EQ(detail::thread_count(0), 1);
    EXPECT_EQ(detail::thread_count(5), 5);
    limit_default_threads(0);
    EXPECT_EQ(default_threads(), before);
}

TEST(Interrupt, ReachesAHelperInALongItemAfterTheCallerHasFinished) {
    const auto caller = std::this_thread::get_id();
    const InterruptScope scope{[&] { return std::this_thread::get_id() == caller; }};
    std::atomic<bool> helping{false};
    const auto work = [&](std::int64_t, int thread) {
        if (thread > 0) helping = true;
        detail::wait_until([&] { return thread > 0 ? detail::interrupted() : helping.load(); });
    };
    EXPECT_THROW(detail::parallel_for(2, 2, work), Interrupted);
}

TEST(Interrupt, EndsAWaitForADeviceAndLastsOnlyAsLongAsItsScope) {
    struct Stuck : detail::Fence {
        [[nodiscard]] bool passed() const override { return false; }
        void wait() const override {}
    };
    {
        const InterruptScope scope{[] { return true; }};
        EXPECT_THROW(detail::wait_unless_interrupted(Stuck{}), Interrupted);
    }
    EXPECT_NO_THROW(check_interrupt());
}

TEST(RunOnThreads, CallsEachNumberOnceAndWaitsForAllBeforeItThrows) {
    std::array<std::atomic<int>, 5> calls{};
    const std::thread::id caller = std::this_thread::get_id();
    const auto work = [&](int thread) {
        ++calls.at(thread);
        EXPECT_EQ(std::this_thread::get_id() == caller, thread == 0);
        if (thread == 3) throw ConfigError{"three"};
    };
    EXPECT_THROW(run_on_threads(5, work), ConfigError);
    for (const auto& count : calls) EXPECT_EQ(count, 1);
}

TEST(ThreadPool, CallsEachIndexOnceAndOutlivesAnException) {
    detail::ThreadPool pool;
    const std::thread::id caller = std::this_thread::get_id();
    for (int round = 0; round < 200; ++round) {
        std::vector<int> calls(round % 23);
        pool.for_each(std::ssize(calls), 1 + round % 5, [&](std::int64_t index) {
            ++calls.at(index);
            EXPECT_TRUE(index > 0 || std::this_thread::get_id() == caller);
        });
        EXPECT_EQ(calls, std::vector(calls.size(), 1));
        const auto refuse = [](std::int64_t index) {
            if (index == 3) throw ConfigError{"three"};
        };
        EXPECT_THROW(pool.for_each(9, 4, refuse), ConfigError);
    }
}

TEST(ThreadPool, AForkedChildWorksSideBySide) {
#ifdef SINCLINE_THREAD_SANITIZER
    GTEST_SKIP() << "the thread sanitizer cannot start threads after fork()";
#endif
    if (!test::can_fork) GTEST_SKIP() << "this system has no fork()";
    std::optional<detail::ThreadPool> pool{std::in_place};
    const auto meet = [&] {
        std::latch all{3};
        pool->for_each(3, 3, [&](std::int64_t) { all.arrive_and_wait(); });
    };
    meet();
    EXPECT_TRUE(test::holds_in_child([&] { return meet(), pool.reset(), true; }));
}

TEST(RunOnThreads, KeepsSubnormals) {
    run_on_threads(2, [](int) {
        const volatile float tiny = 0x1p-140F;
        EXPECT_EQ(static_cast<double>(tiny * 2), 0x1p-139);
    });
}

}  // namespace
}  // namespace sincline
