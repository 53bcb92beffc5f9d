// Highway's shared library calibrates its benchmarking timer as it is loaded, which takes longer
// than the rest of a short command. We never use that timer, so this takes the calibration's place.
// Only a program may do so: a library would change the timer of its whole process.
#include <cstdint>

namespace hwy::platform {

// NOLINTNEXTLINE(readability-identifier-naming, misc-use-internal-linkage)
[[gnu::visibility("default")]] std::uint64_t TimerResolution() {
    return 1;
}

}  // namespace hwy::platform
