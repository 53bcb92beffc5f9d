// Shows that the real-time sanitizer is watching, in the library as well as in the tests.
#include <gtest/gtest.h>
#include <sincline/backend.hpp>

#include <mutex>
#include <thread>

#include "tests/support/audio_thread.hpp"

namespace sincline::test {
namespace {

TEST(RealtimeSanitizerDeathTest, StopsAnAllocationALockAndASleep) {
    const auto stopped = [](auto call) {
        call();
        EXPECT_DEATH(on_audio_thread(call), "RealtimeSanitizer: unsafe-library-call");
    };
    std::mutex mutex;
    stopped([] { (void)list_devices(); });
    stopped([&] { const std::scoped_lock lock{mutex}; });
    stopped([] { std::this_thread::sleep_for(std::chrono::microseconds{1}); });
}

}  // namespace
}  // namespace sincline::test
