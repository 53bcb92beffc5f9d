// One family of kernels, compiled for one device in one of its forms.
#pragma once

#include <array>
#include <mutex>
#include <string>

#include "gpu/opencl/driver/tasks.hpp"

namespace sincline::detail::opencl {

/// What the sources hold. Doubles cannot pass through an image.
enum class Numbers : std::uint8_t { floats, doubles, halves };

struct Form {
    Family family;
    Numbers numbers;
    bool images;
};

/// [control] The whole text, which with the device and its driver fixes the program.
[[nodiscard]] std::string source_of(Form form, const Limits& limits);

struct Launch {
    int kernel = 0;
    Bindings bindings{};
    const void* first_task = nullptr;
    const Block* list = nullptr;  ///< Of all the tasks, if there is more than one.
    u32 tasks = 0;
    i64 groups = 1;
    i64 first_group = 0;  ///< Of all the tasks' groups.
};

class Program {
public:
    /// [control] Throws BackendError, with the compiler's first complaint.
    Program(cl_context context, cl_device_id device, const Limits& limits, Form form);

    /// [worker] From any thread. `blank` stands in for the sources that the launch has no use for.
    void launch(cl_command_queue queue, const Launch& launch, int group_size, const Block& blank);

private:
    struct Kernel {
        Owned<cl_kernel> handle;
        std::size_t largest_group = 1;
        Owned<cl_event> last_launch;  // only where launches take turns
    };

    bool images_;
    bool takes_turns_;
    Owned<cl_program> program_;
    std::array<Kernel, std::size(kernel_list)> kernels_;
    std::mutex mutex_;  // a kernel's arguments are its state
};

}  // namespace sincline::detail::opencl
