#include "tests/support/runtime.hpp"

#include "engine/core/access.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/deferred_runtime.hpp"

namespace sincline::test {

void OnRuntime::SetUp() {
    const std::string& name = GetParam();
    const Backend backend = name.starts_with("cuda")     ? Backend::cuda
                            : name.starts_with("opencl") ? Backend::opencl
                                                         : Backend::cpu;
    if (const std::string reason = absence(backend); !reason.empty()) GTEST_SKIP() << reason;
    if (backend == Backend::opencl) set_opencl(name.substr(7));
    runtime_ = backend == Backend::cuda ? detail::make_cuda_runtime(0, name == "cuda_as_oldest")
               : name == "deferred"     ? make_deferred_runtime()
                                        : detail::open_runtime({backend});
}

BatchResampler OnRuntime::resampler(const BatchConfig& config) const {
    return runtime_->is_host() ? BatchResampler{config}
                               : detail::Access::batch_on(runtime_, config);
}

StreamBank OnRuntime::bank(const BankConfig& config) const {
    return detail::Access::bank_on(runtime_, config);
}

void* OnRuntime::upload(const void* data, std::size_t bytes) {
    void* copy = uploads_.emplace_back(runtime_, bytes, nullptr).data();
    if (bytes > 0) runtime_->copy(copy, data, bytes, nullptr);
    runtime_->fence(nullptr)->wait();
    return copy;
}

namespace {

std::string as_name(const testing::TestParamInfo<std::string>& info) {
    return info.param;
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(On, EveryClipKernel,
                         testing::Values("cpu", "cuda", "cuda_as_oldest", "opencl_images",
                                         "opencl_buffers"),
                         as_name);
INSTANTIATE_TEST_SUITE_P(On, EveryRuntime,
                         testing::Values("cpu", "deferred", "cuda", "cuda_as_oldest",
                                         "opencl_images", "opencl_buffers"),
                         as_name);

// Builds for the thread and real-time sanitizers leave out their tests.
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(EveryClipKernel);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(EveryRuntime);

}  // namespace sincline::test
