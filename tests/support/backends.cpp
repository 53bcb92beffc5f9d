#include "tests/support/backends.hpp"

#include "engine/core/simd_targets.hpp"

#include <hwy/targets.h>

namespace sincline::test {

std::vector<Target> kernel_targets() {
    std::vector<Target> targets;
    for (const std::int64_t set : hwy::SupportedAndGeneratedTargets()) {
        targets.push_back({std::string{"cpu_"} + hwy::TargetName(set), Backend::cpu, set});
    }
    targets.push_back({"cuda", Backend::cuda});
    return targets;
}

std::vector<Target> engine_targets() {
    return {
        {"cpu", Backend::cpu}, {"cuda", Backend::cuda}, {"cuda_resident", Backend::cuda, 0, true}};
}

std::string absence(Backend backend) {
    if (backend == Backend::cpu) return {};
    for (const DeviceInfo& device : list_devices()) {
        if (device.backend == backend) return device.available ? "" : device.detail;
    }
    return "not listed";
}

void OnTarget::SetUp() {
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
