// Stands in for the CUDA back end in a build without the toolkit.
#include <string>

#include "engine/device/partitioner.hpp"
#include "engine/device/runtime.hpp"

namespace sincline::detail {
namespace {

constexpr const char* reason = "this build has no CUDA support; rebuild with the CUDA toolkit";

[[noreturn]] void unavailable() {
    throw BackendError{std::string{"CUDA is not available: "} + reason};
}

}  // namespace

std::shared_ptr<Device> make_cuda_device(int) {
    unavailable();
}

std::shared_ptr<Runtime> make_cuda_runtime(int, bool) {
    unavailable();
}

std::unique_ptr<Partitioner> make_cuda_partitioner(int) {
    unavailable();
}

bool cuda_has_live_kernel(const Kind&) noexcept {
    return true;
}

std::vector<DeviceInfo> describe_cuda() {
    return {{.backend = Backend::cuda, .detail = reason}};
}

}  // namespace sincline::detail
