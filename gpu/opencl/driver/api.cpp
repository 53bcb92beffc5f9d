#include "gpu/opencl/driver/api.hpp"

#include "engine/core/float_scope.hpp"
#include "engine/core/made_once.hpp"
#include "engine/core/os/library.hpp"
#include "engine/core/shared_cache.hpp"

namespace sincline::detail::opencl {
namespace {

struct Loader {
    Loader() noexcept {
        for (const char* file : os::opencl_loaders()) {
            if (library == nullptr) library = os::load_library(file);
        }
        if (library == nullptr) return;
#define SINCLINE_FIND(call) find(calls.call, #call);
        SINCLINE_OPENCL_CALLS(SINCLINE_FIND)
#undef SINCLINE_FIND
    }

    template <class Function>
    void find(Function*& call, const char* symbol) noexcept {
        call = os::find_function<Function>(library, symbol);
        complete = complete && call != nullptr;
    }

    void* library = nullptr;
    Api calls;
    bool complete = true;
    int generation = fork_generation();
};

Loader& loader() noexcept {
    static constinit std::atomic<Loader*> slot{nullptr};
    return made_once(slot, [] { return Loader{}; });
}

const char* explain(cl_int code) noexcept {
    switch (code) {
        case CL_DEVICE_NOT_AVAILABLE:
            return "the device is not available";
        case CL_COMPILER_NOT_AVAILABLE:
            return "the driver has no compiler";
        case CL_MEM_OBJECT_ALLOCATION_FAILURE:
        case CL_INVALID_BUFFER_SIZE:
            return "the device has too little memory";
        case CL_OUT_OF_RESOURCES:
            return "the device is out of resources, or was lost";
        case CL_OUT_OF_HOST_MEMORY:
            return "the driver is out of memory";
        case CL_BUILD_PROGRAM_FAILURE:
            return "its compiler refused a kernel";
        default:
            return "the driver reported an error";
    }
}

// The calls from here on also come from destructors and waits, where no caller has guarded the
// floating-point state. The driver does arithmetic too.
template <class Call, class Handle>
void release(Call call, Handle handle) noexcept {
    const FloatScope float_scope;
    if (usable()) call(handle);
}

cl_int state_of(cl_event event) {
    const FloatScope float_scope;
    return ask<cl_int>(api().clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

constexpr const char* running = "running queued work";

}  // namespace

void unavailable(const std::string& reason) {
    throw BackendError{"OpenCL is not available: " + reason};
}

Api& api() {
    Loader& loaded = loader();
    if (loaded.library == nullptr)
        unavailable(std::string{"no OpenCL loader is installed ("} + os::opencl_loaders().front() +
                    " was not found)");
    if (!loaded.complete) unavailable("the OpenCL loader is older than version 1.2");
    if (!usable())
        unavailable("this process was forked from one that had used it; spawn it, or use the CPU");
    return loaded.calls;
}

bool usable() noexcept {
    return loader().generation == fork_generation();
}

DriverError::DriverError(cl_int code, const std::string& doing)
    : BackendError{"OpenCL failed while " + doing + ": " + explain(code) + " (code " +
                   std::to_string(code) + ")"},
      reason{explain(code)} {}

void Release::operator()(cl_command_queue queue) const noexcept {
    release(loader().calls.clReleaseCommandQueue, queue);
}
void Release::operator()(cl_context context) const noexcept {
    release(loader().calls.clReleaseContext, context);
}
void Release::operator()(cl_event event) const noexcept {
    release(loader().calls.clReleaseEvent, event);
}
void Release::operator()(cl_kernel kernel) const noexcept {
    release(loader().calls.clReleaseKernel, kernel);
}
void Release::operator()(cl_mem memory) const noexcept {
    release(loader().calls.clReleaseMemObject, memory);
}
void Release::operator()(cl_program program) const noexcept {
    release(loader().calls.clReleaseProgram, program);
}

Owned<cl_event> mark(cl_command_queue queue) {
    const FloatScope float_scope;
    cl_event event = nullptr;
    check(api().clEnqueueMarkerWithWaitList(queue, 0, nullptr, &event), running);
    Owned<cl_event> owned{event};
    check(api().clFlush(queue), running);
    return owned;
}

bool has_ended(cl_event event) {
    return state_of(event) <= CL_COMPLETE;
}

bool has_passed(cl_event event) {
    const cl_int state = state_of(event);
    check(state, running);
    return state == CL_COMPLETE;
}

void wait_for(cl_event event) {
    const FloatScope float_scope;
    check(api().clWaitForEvents(1, &event), running);
}

void follow(cl_event event, cl_command_queue queue) {
    const FloatScope float_scope;
    if (has_passed(event)) return;
    check(api().clEnqueueBarrierWithWaitList(queue, 1, &event, nullptr), "ordering two queues");
}

}  // namespace sincline::detail::opencl
