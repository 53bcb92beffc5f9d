// The type of OpenCL's table of kernels.
#pragma once

#include <memory>
#include <span>

#include "engine/device/runtime.hpp"
#include "gpu/opencl/driver/stream.hpp"

namespace sincline::detail::opencl {

/// What a processor supplies to run live. Most need only the first two.
struct LiveKernel {
    /// It is prepared before any audio comes.
    const ProgramSpec& program;
    /// [worker] The history holds all that it needs, and any ticks, parameters or checkpoint are on
    /// the device. It must save every checkpoint of its output.
    void (*run)(Context& context, cl_command_queue queue, const StageIo& io,
                const StageState& state);
    /// [control] The program's, where that does not follow the type of the samples.
    Precision (*precision)(const Context& context) = nullptr;
    /// [control] A new copy of the plan's constants, where a plain one will not do.
    std::shared_ptr<DeviceBuffer> (*upload)(Context& context,
                                            const HostMemory& constants) = nullptr;
};

/// It lives as long as the kernels that are made with it.
struct BatchSetup {
    Runtime& runtime;
    Context& context;
    PinnedPool& pinned;

    [[nodiscard]] cl_command_queue native(StreamHandle stream) const noexcept {
        return stream != nullptr ? static_cast<cl_command_queue>(stream) : context.queue();
    }

    [[nodiscard]] Stream on(StreamHandle stream) const {
        static_cast<void>(api());  // it throws after a fork()
        return {context, pinned, native(stream)};
    }
};

using ClKernelRow = KernelRow<const LiveKernel, const BatchSetup>;

[[nodiscard]] std::span<const ClKernelRow> kernel_table() noexcept;

}  // namespace sincline::detail::opencl
