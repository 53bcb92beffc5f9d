// Stands in for the CUDA back end in a build without the toolkit.
#include <string>

#include "engine/backend/bulk.hpp"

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

std::shared_ptr<Bulk> make_cuda_bulk(int, bool) {
    unavailable();
}

std::vector<DeviceInfo> describe_cuda() {
    return {{.backend = Backend::cuda, .detail = reason}};
}

}  // namespace sincline::detail
