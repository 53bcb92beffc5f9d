// Stands in for the OpenCL back end in a build without its headers.
#include <sincline/opencl.hpp>

#include <string>

#include "engine/device/runtime.hpp"

namespace sincline {
namespace {

constexpr const char* no_headers =
    "this build has no OpenCL support; rebuild with the OpenCL headers";

[[noreturn]] void no_opencl() {
    throw BackendError{std::string{"OpenCL is not available: "} + no_headers};
}

}  // namespace

std::shared_ptr<detail::Device> detail::open_opencl_device(int) {
    no_opencl();
}
std::shared_ptr<detail::Runtime> detail::open_opencl_runtime(int) {
    no_opencl();
}
void* detail::opencl_address(void*) {
    no_opencl();
}

bool detail::opencl_has_live_kernel(const Kind&) noexcept {
    return true;
}

std::vector<DeviceInfo> detail::describe_opencl() {
    return {{.backend = Backend::opencl, .detail = no_headers}};
}

OpenClDevice::OpenClDevice(int, const OpenClOptions&) {
    no_opencl();
}
OpenClDevice OpenClDevice::on_queue(void*, const OpenClOptions&) {
    no_opencl();
}
Location OpenClDevice::location() const noexcept {
    return {Backend::opencl};
}
void* OpenClDevice::queue() const noexcept {
    return nullptr;
}
std::shared_ptr<void> OpenClDevice::share(void*) const {
    no_opencl();
}
OpenClMemory opencl_memory(const void*) {
    no_opencl();
}

}  // namespace sincline
