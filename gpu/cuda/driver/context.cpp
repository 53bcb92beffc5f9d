#include "gpu/cuda/driver/context.hpp"

#include <tuple>

#include "engine/core/made_once.hpp"
#include "engine/core/os/library.hpp"
#include "engine/core/shared_cache.hpp"

namespace sincline::detail::cuda {
namespace {

/// The runtime cannot save or restore a context, and linking the driver would stop the program
/// from starting without one.
struct Driver {
    void* library = os::load_library("libcuda.so.1");
    int (*get_current)(CUctx_st**) = os::find_function<int(CUctx_st**)>(library, "cuCtxGetCurrent");
    int (*set_current)(CUctx_st*) = os::find_function<int(CUctx_st*)>(library, "cuCtxSetCurrent");
    int generation = fork_generation();
};

const Driver& driver() noexcept {
    static constinit std::atomic<const Driver*> slot{nullptr};
    return made_once(slot, [] { return Driver{}; });
}

[[noreturn]] void unavailable(const std::string& reason) {
    throw BackendError{"CUDA is not available: " + reason};
}

}  // namespace

void check(cudaError_t error, const std::string& doing) {
    if (error == cudaSuccess) return;
    cudaGetLastError();  // so that nobody takes it for theirs
    throw BackendError{"CUDA failed while " + doing + ": " + cudaGetErrorString(error)};
}

int count_devices() {
    if (!driver().get_current || !driver().set_current) {
        unavailable("no NVIDIA driver is installed (libcuda.so.1 was not found)");
    }
    if (driver().generation != fork_generation()) {
        unavailable("this process was forked from one that had used it; spawn it, or use the CPU");
    }
    int count = 0;
    const cudaError_t error = cudaGetDeviceCount(&count);
    if (error == cudaSuccess && count > 0) return count;
    cudaGetLastError();
    if (error == cudaErrorInsufficientDriver) {
        unavailable("the NVIDIA driver is too old for CUDA " +
                    std::to_string(CUDART_VERSION / 1000));
    }
    unavailable(cudaGetErrorString(error == cudaSuccess ? cudaErrorNoDevice : error));
}

int attribute(cudaDeviceAttr which, int device) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, which, device), "asking about the device");
    return value;
}

Context::Scope::Scope(const Context& context) noexcept {
    driver().get_current(&saved_);
    if (context.handle_ != nullptr) driver().set_current(context.handle_);
    cudaThreadExchangeStreamCaptureMode(&capture_mode_);
}

Context::Scope::~Scope() {
    cudaThreadExchangeStreamCaptureMode(&capture_mode_);
    driver().set_current(saved_);
}

Context::Context(int index, bool as_oldest) : generation_{fork_generation()} {
    const int count = count_devices();
    if (index < 0 || index >= count) {
        unavailable("there is no device " + std::to_string(index) + "; they are numbered 0 to " +
                    std::to_string(count - 1));
    }
    CUctx_st* callers = nullptr;
    driver().get_current(&callers);
    const cudaError_t opened = cudaSetDevice(index);
    driver().get_current(&handle_);
    driver().set_current(callers);
    check(opened, "opening device " + std::to_string(index));

    const Scope scope{*this};
    multiprocessors_ = attribute(cudaDevAttrMultiProcessorCount, index);
    // The slowest multiprocessor does 10 billion multiply-adds a second, at a quarter of its peak.
    budget_ = as_oldest ? LaunchBudget{1, 1 << 25} : LaunchBudget{multiprocessors_, 1LL << 31};
    std::size_t unused = 0;
    check(cudaMemGetInfo(&unused, &memory_bytes_), "reading the device's size");
    pool_ = make_memory_pool(index, memory_bytes_, as_oldest);
    check(cudaStreamCreateWithFlags(&setup_stream_, cudaStreamNonBlocking), "creating a stream");
}

Context::~Context() {
    if (!usable()) {
        std::ignore = pool_.release();  // A forked child must not call the driver.
        return;
    }
    const Scope scope{*this};
    cudaStreamSynchronize(setup_stream_);
    pool_.reset();
    cudaStreamDestroy(setup_stream_);
}

bool Context::usable() const noexcept {
    return generation_ == fork_generation();
}

DeviceMemory Context::allocate(std::size_t bytes, const void* contents) {
    const Scope scope{*this};
    const std::string doing = "allocating " + std::to_string(bytes) + " bytes";
    void* address = pool_->allocate(bytes, setup_stream_);
    DeviceMemory memory{address, [self = shared_from_this()](void* freed) {
                            if (!self->usable()) return;
                            const Scope freeing{*self};
                            self->pool_->free(freed, self->setup_stream_);
                        }};
    check(contents
              ? cudaMemcpyAsync(address, contents, bytes, cudaMemcpyHostToDevice, setup_stream_)
              : cudaMemsetAsync(address, 0, bytes, setup_stream_),
          doing);
    check(cudaStreamSynchronize(setup_stream_), doing);
    return memory;
}

DeviceMemory Context::map(const HostMemory& memory) {
    // Registered rather than allocated by the driver, so that it outlives a reset of the device.
    const Scope scope{*this};
    const std::string doing = "pinning " + std::to_string(memory.size()) + " bytes of host memory";
    check(cudaHostRegister(memory.data(), memory.size(), cudaHostRegisterMapped), doing);
    const DeviceMemory pinned{memory.data(), [self = shared_from_this()](void* host) {
                                  if (!self->usable()) return;
                                  const Scope freeing{*self};
                                  cudaHostUnregister(host);
                              }};
    void* address = nullptr;
    check(cudaHostGetDevicePointer(&address, memory.data(), 0), doing);
    return {pinned, address};
}

}  // namespace sincline::detail::cuda
