// Stands in for the CUDA back end in a build without the toolkit.
#include <string>

#include "engine/backend/device.hpp"

namespace sincline::detail {
namespace {

constexpr const char* reason = "this build has no CUDA support; rebuild with the CUDA toolkit";

}  // namespace

std::shared_ptr<Device> make_cuda_device(int) {
    throw BackendError{std::string{"CUDA is not available: "} + reason};
}

std::vector<DeviceInfo> describe_cuda() {
    return {{.backend = Backend::cuda, .detail = reason}};
}

}  // namespace sincline::detail
