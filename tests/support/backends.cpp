#include "tests/support/backends.hpp"

#include "engine/core/simd_targets.hpp"

#include <hwy/targets.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "engine/core/access.hpp"
#include "engine/device/device.hpp"
#include "tests/support/system.hpp"

namespace sincline::test {

std::vector<Target> with_gpus(std::vector<Target> targets) {
    targets.insert(targets.end(), {{"cuda", Backend::cuda},
                                   {"opencl_images", Backend::opencl},
                                   {"opencl_buffers", Backend::opencl}});
    return targets;
}

// NOLINTBEGIN(concurrency-mt-unsafe)
void set_opencl(const std::string& words) {
    static const char* const given = std::getenv("SINCLINE_OPENCL");
    static const std::string first = given != nullptr ? given : "";
    set_environment("SINCLINE_OPENCL", first + "," + words);
    if (std::getenv("SINCLINE_CACHE_DIR") != nullptr) return;
    const auto program = std::filesystem::absolute(testing::internal::GetArgvs().front());
    set_environment("SINCLINE_CACHE_DIR", (program.parent_path() / "../cache").string());
}
// NOLINTEND(concurrency-mt-unsafe)

std::vector<Target> kernel_targets() {
    std::vector<Target> targets;
    for (const std::int64_t set : hwy::SupportedAndGeneratedTargets()) {
        targets.push_back({std::string{"cpu_"} + hwy::TargetName(set), Backend::cpu, set});
    }
    return with_gpus(targets);
}

std::vector<Target> engine_targets() {
    return with_gpus({{"cpu", Backend::cpu}, {"cuda_resident", Backend::cuda, 0, true}});
}

std::string absence(Backend backend) {
    if (backend == Backend::cpu) return {};
    for (const DeviceInfo& device : list_devices()) {
        if (device.backend == backend) return device.available ? "" : device.detail;
    }
    return "not listed";
}

bool is_gpu(Backend backend) {
    const std::vector<DeviceInfo> devices = list_devices();
    return std::ranges::find(devices, backend, &DeviceInfo::backend)->is_gpu;
}

Resampler OnTarget::polyphase(const ResampleSpec& spec, int channels, Backend backend) {
    return detail::Access::resampler_on(detail::open_device(backend), spec,
                                        {.channels = channels, .backend = backend});
}

void OnTarget::SetUp() {
    if (GetParam().backend == Backend::opencl) set_opencl(GetParam().name.substr(7));
    if (const std::string reason = absence(GetParam().backend); !reason.empty()) {
        GTEST_SKIP() << reason;
    }
    hwy::SetSupportedTargetsForTest(GetParam().instruction_set);
}

void OnTarget::TearDown() {
    hwy::SetSupportedTargetsForTest(0);
}

std::string describe(const ResampleSpec& spec) {
    return std::to_string(spec.in_rate) + " to " + std::to_string(spec.out_rate) + " Hz, quality " +
           std::to_string(static_cast<int>(spec.quality)) +
           (spec.phase == Phase::minimum ? ", minimum phase" : "");
}

INSTANTIATE_TEST_SUITE_P(On, EveryKernel, testing::ValuesIn(kernel_targets()),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(On, EveryBackend, testing::ValuesIn(engine_targets()),
                         testing::PrintToStringParamName());

}  // namespace sincline::test
