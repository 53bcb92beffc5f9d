// Kernels that are compiled and tuned together: how a processor describes them, and one build.
#pragma once

#include <bit>
#include <initializer_list>
#include <mutex>
#include <string>
#include <vector>

#include "gpu/opencl/driver/tasks.hpp"

namespace sincline::detail::opencl {

class Probe;
struct ProgramSpec;

/// A KERNEL(name, Task) in a program's text.
struct KernelSpec {
    const ProgramSpec& program;
    const char* name;
    std::size_t task_bytes;
};

template <class Task>
struct Kernel : KernelSpec {
    constexpr Kernel(const ProgramSpec& of, const char* named) noexcept
        : KernelSpec{of, named, sizeof(Task)} {}
};

/// The host's constants, as lines of OpenCL C.
struct Macros {
    /// The name is put in capitals.
    void define(std::string name, const std::string& value);

    template <class T>
        requires std::is_scalar_v<T>
    void define(const char* name, T value) {
        if constexpr (std::is_same_v<T, float>) {
            define(name, "as_float(" + std::to_string(std::bit_cast<u32>(value)) + "U)");
        } else {
            static_assert(std::is_integral_v<T> || std::is_enum_v<T>);
            define(name, std::to_string(static_cast<i64>(value)));
        }
    }

    std::string text;
};

/// It is known by its address. Only `texts` and `kernels` must be given. Its functions are
/// [control].
struct ProgramSpec {
    /// They follow the driver's tasks.h, common.cl and samples.cl.
    std::initializer_list<const char*> texts;
    std::initializer_list<const KernelSpec*> kernels;
    void (*macros)(Macros& macros) = nullptr;
    /// Adds typical work for the tuner to time. With none, the kernels read buffers, in groups of
    /// 64.
    void (*probe)(Probe& probe) = nullptr;
    /// Keeps its tuning on disk apart from that of another program with the same texts.
    const char* probe_name = "";
    /// Constants for its kernels, made once for each context. See Context::table_of().
    std::unique_ptr<DeviceBuffer> (*make_table)(BufferPool& pool) = nullptr;
    /// Otherwise a build for buffers is kept ready beside one for images.
    bool sources_fit_images = false;
};

/// What the sources `a` and `b` hold. Doubles cannot pass through an image.
enum class Precision : std::uint8_t { floats, doubles, halves };

[[nodiscard]] constexpr Precision precision_of(SampleType type) noexcept {
    return type == SampleType::float64 ? Precision::doubles : Precision::floats;
}

struct BuildOptions {
    Precision precision;
    bool images;
};

/// [control] The whole text, which with the device and its driver fixes the binary.
[[nodiscard]] std::string source_of(const ProgramSpec& spec, BuildOptions options,
                                    const Limits& limits);

struct Launch {
    const KernelSpec* kernel = nullptr;
    Bindings bindings{};
    const void* first_task = nullptr;
    const DeviceBuffer* list = nullptr;  ///< Of all the tasks, if there is more than one.
    u32 tasks = 0;
    i64 groups = 1;
    i64 first_group = 0;  ///< Of all the tasks' groups.
};

class Program {
public:
    /// [control] Throws BackendError, with the compiler's first complaint.
    Program(cl_context context, cl_device_id device, const Limits& limits, const ProgramSpec& spec,
            BuildOptions options);

    /// [worker] From any thread. `placeholder` is bound wherever the launch has no memory.
    void launch(cl_command_queue queue, const Launch& launch, int group_size,
                const DeviceBuffer& placeholder);

private:
    struct LoadedKernel {
        const KernelSpec* spec;
        Owned<cl_kernel> handle;
        std::size_t largest_group;
        Owned<cl_event> last_launch;  // only with serial launches
    };

    bool images_;
    bool serial_launches_;
    Owned<cl_program> program_;
    std::vector<LoadedKernel> kernels_;
    std::mutex mutex_;  // a kernel's arguments are its state
};

}  // namespace sincline::detail::opencl
