// OpenCL 1.2, from a loader that is opened at run time, so that a machine needs none.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <sincline/error.hpp>

#include <memory>
#include <string>
#include <type_traits>

#define SINCLINE_OPENCL_CALLS(CALL)    \
    CALL(clBuildProgram)               \
    CALL(clCreateBuffer)               \
    CALL(clCreateCommandQueue)         \
    CALL(clCreateContext)              \
    CALL(clCreateImage)                \
    CALL(clCreateKernel)               \
    CALL(clCreateProgramWithBinary)    \
    CALL(clCreateProgramWithSource)    \
    CALL(clEnqueueBarrierWithWaitList) \
    CALL(clEnqueueCopyBuffer)          \
    CALL(clEnqueueFillBuffer)          \
    CALL(clEnqueueMapBuffer)           \
    CALL(clEnqueueMarkerWithWaitList)  \
    CALL(clEnqueueNDRangeKernel)       \
    CALL(clEnqueueReadBuffer)          \
    CALL(clEnqueueReadBufferRect)      \
    CALL(clEnqueueUnmapMemObject)      \
    CALL(clEnqueueWriteBuffer)         \
    CALL(clEnqueueWriteBufferRect)     \
    CALL(clFinish)                     \
    CALL(clFlush)                      \
    CALL(clGetCommandQueueInfo)        \
    CALL(clGetDeviceIDs)               \
    CALL(clGetDeviceInfo)              \
    CALL(clGetEventInfo)               \
    CALL(clGetKernelWorkGroupInfo)     \
    CALL(clGetMemObjectInfo)           \
    CALL(clGetPlatformIDs)             \
    CALL(clGetProgramBuildInfo)        \
    CALL(clGetProgramInfo)             \
    CALL(clGetSupportedImageFormats)   \
    CALL(clReleaseCommandQueue)        \
    CALL(clReleaseContext)             \
    CALL(clReleaseEvent)               \
    CALL(clReleaseKernel)              \
    CALL(clReleaseMemObject)           \
    CALL(clReleaseProgram)             \
    CALL(clRetainCommandQueue)         \
    CALL(clRetainContext)              \
    CALL(clRetainMemObject)            \
    CALL(clSetKernelArg)               \
    CALL(clWaitForEvents)

namespace sincline::detail::opencl {

struct Api {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a name
#define SINCLINE_DECLARE(call) decltype(&::call) call = nullptr;
    SINCLINE_OPENCL_CALLS(SINCLINE_DECLARE)
#undef SINCLINE_DECLARE
};

/// Throws BackendError if there is no loader, or after a fork(). Tests may replace its entries.
[[nodiscard]] Api& api();

/// False in the child of a fork(), where no call may be made.
[[nodiscard]] bool usable() noexcept;

[[noreturn]] void unavailable(const std::string& reason);

class DriverError : public BackendError {
public:
    DriverError(cl_int code, const std::string& doing);

    const char* reason;  ///< In static storage.
};

inline void check(cl_int code, const char* doing) {
    if (code < 0) throw DriverError{code, doing};
}

struct Release {
    void operator()(cl_command_queue queue) const noexcept;
    void operator()(cl_context context) const noexcept;
    void operator()(cl_event event) const noexcept;
    void operator()(cl_kernel kernel) const noexcept;
    void operator()(cl_mem memory) const noexcept;
    void operator()(cl_program program) const noexcept;
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

/// For the calls that give a handle, and their outcome in a last argument.
template <class Call, class... Arguments>
[[nodiscard]] auto create(const char* doing, Call call, Arguments... arguments) {
    cl_int code = CL_SUCCESS;
    auto* handle = call(arguments..., &code);
    check(code, doing);
    return Owned<decltype(handle)>{handle};
}

/// For the calls that answer a question.
template <class T, class Call, class... Arguments>
[[nodiscard]] T ask(Call call, Arguments... arguments) {
    const char* doing = "asking about an object";
    T answer{};
    if constexpr (std::is_same_v<T, std::string>) {
        std::size_t size = 0;
        check(call(arguments..., 0, nullptr, &size), doing);
        answer.resize(size);
        check(call(arguments..., size, answer.data(), nullptr), doing);
        answer.erase(answer.find_last_not_of(std::string{" \n\0", 3}) + 1);
    } else {
        // NOLINTNEXTLINE(bugprone-sizeof-expression): it may be a handle
        check(call(arguments..., sizeof(T), static_cast<void*>(&answer), nullptr), doing);
    }
    return answer;
}

/// A point after all that has been queued so far. The work is then on its way to the device.
[[nodiscard]] Owned<cl_event> mark(cl_command_queue queue);

/// Whether the work before it is over, for better or worse.
[[nodiscard]] bool has_ended(cl_event event);

/// These throw if the work before the event has failed.
[[nodiscard]] bool has_passed(cl_event event);
void wait_for(cl_event event);

/// Holds the queue's later work back until the event.
void follow(cl_event event, cl_command_queue queue);

}  // namespace sincline::detail::opencl
