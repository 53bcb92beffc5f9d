// Fixtures that run one test on every back end, and skip those that are absent.
#pragma once

#include <gtest/gtest.h>
#include <sincline/engine.hpp>
#include <sincline/resampler.hpp>

#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

namespace sincline::test {

struct Target {
    std::string name;
    Backend backend = Backend::cpu;
    std::int64_t instruction_set = 0;  ///< A Highway target, or 0 for the best.
    bool resident = false;

    friend std::ostream& operator<<(std::ostream& out, const Target& target) {
        return out << target.name;
    }
};

/// CUDA, and OpenCL by images and by buffers.
[[nodiscard]] std::vector<Target> with_gpus(std::vector<Target> targets);

/// Makes OpenCL devices that are opened from here on go by these words of SINCLINE_OPENCL, and by
/// any that the tests were started with.
void set_opencl(const std::string& words);

/// Each instruction set that this CPU has, and the GPUs.
[[nodiscard]] std::vector<Target> kernel_targets();

/// The CPU, the GPUs, and CUDA with the resident kernel.
[[nodiscard]] std::vector<Target> engine_targets();

/// Why the back end is absent, or empty.
[[nodiscard]] std::string absence(Backend backend);

/// Whether its first device is a real one.
[[nodiscard]] bool is_gpu(Backend backend);

class OnTarget : public testing::TestWithParam<Target> {
protected:
    void SetUp() override;
    void TearDown() override;

    [[nodiscard]] static Resampler resampler(const ResampleSpec& spec, int channels = 1) {
        return Resampler{spec, {.channels = channels, .backend = GetParam().backend}};
    }

    /// With the polyphase filter that engines use, where a Resampler might choose another method.
    [[nodiscard]] static Resampler polyphase(const ResampleSpec& spec, int channels = 1,
                                             Backend backend = GetParam().backend);

    [[nodiscard]] static EngineConfig on_target(EngineConfig config) {
        config.backend = GetParam().backend;
        config.resident_kernel = GetParam().resident;
        return config;
    }
};

class EveryKernel : public OnTarget {};
class EveryBackend : public OnTarget {};

[[nodiscard]] std::string describe(const ResampleSpec& spec);

}  // namespace sincline::test
