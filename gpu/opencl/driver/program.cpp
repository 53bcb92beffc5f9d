#include "gpu/opencl/driver/program.hpp"

#include <algorithm>
#include <bit>

#include "engine/core/samples.hpp"
#include "gpu/opencl/driver/disk_cache.hpp"
#include "gpu/opencl/driver/sources.hpp"

namespace sincline::detail::opencl {
namespace {

// -w, since some drivers print their warnings.
constexpr const char* compiler_flags = "-cl-std=CL1.2 -cl-denorms-are-zero -w";

constexpr const char* integer_types =
    "typedef int i32;\ntypedef long i64;\ntypedef uchar u8;\ntypedef uint u32;\n"
    "typedef ulong u64;\n";

/// Those that common.cl and samples.cl go by.
Macros common_macros(BuildOptions options, const Limits& limits) {
    using enum SampleType;
    Macros macros;
    macros.define("doubles", options.precision == Precision::doubles);
    macros.define("half", options.precision == Precision::halves);
    macros.define("images", options.images);
    macros.define("fused", limits.fused);
    // Half of what there is, as the compiler may want some too.
    macros.define("local_floats", std::min<u64>(std::bit_floor<u64>(limits.local_bytes / 8), 4096));
#define DEFINE(name) macros.define(#name, name)
    DEFINE(tile_items), DEFINE(max_sample);
    DEFINE(float32), DEFINE(float64), DEFINE(float16), DEFINE(bfloat16), DEFINE(int8);
    DEFINE(uint8), DEFINE(uint16), DEFINE(int32), DEFINE(uint32), DEFINE(mulaw);
#undef DEFINE
    return macros;
}

cl_int build(cl_program program, cl_device_id device) {
    return api().clBuildProgram(program, 1, &device, compiler_flags, nullptr, nullptr);
}

Owned<cl_program> from_binary(cl_context context, cl_device_id device, const std::string& binary) {
    const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
    const std::size_t size = binary.size();
    cl_int code = CL_SUCCESS;
    Owned<cl_program> program{
        api().clCreateProgramWithBinary(context, 1, &device, &size, &bytes, nullptr, &code)};
    if (code != CL_SUCCESS || build(program.get(), device) != CL_SUCCESS) program = nullptr;
    return program;
}

std::string first_complaint(cl_program program, cl_device_id device) try {
    const auto log =
        ask<std::string>(api().clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG);
    return log.substr(0, std::min<std::size_t>(log.find('\n', log.find("error")), 400));
} catch (const DriverError&) {
    return {};
}

Owned<cl_program> from_source(cl_context context, cl_device_id device, const std::string& source) {
    const char* text = source.c_str();
    auto program =
        create("building its kernels", api().clCreateProgramWithSource, context, 1, &text, nullptr);
    if (const cl_int code = build(program.get(), device); code != CL_SUCCESS) {
        const std::string log = first_complaint(program.get(), device);
        throw DriverError{code, "building its kernels" + (log.empty() ? "" : " (" + log + ")")};
    }
    return program;
}

/// Empty if the driver has none to give, or has one for each of several devices.
std::string binary_of(cl_program program) {
    std::size_t size = 0;
    if (api().clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr) !=
        CL_SUCCESS)
        return {};
    std::string binary(size, '\0');
    char* binaries[] = {binary.data()};
    const cl_int code = api().clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binaries,
                                               static_cast<void*>(binaries), nullptr);
    return code == CL_SUCCESS ? binary : std::string{};
}

}  // namespace

void Macros::define(std::string name, const std::string& value) {
    for (char& letter : name) letter = letter >= 'a' && letter <= 'z' ? letter - 'a' + 'A' : letter;
    text += "#define " + name + " " + value + "\n";
}

std::string source_of(const ProgramSpec& spec, BuildOptions options, const Limits& limits) {
    using namespace driver_sources;
    Macros macros = common_macros(options, limits);
    if (spec.macros != nullptr) spec.macros(macros);
    std::string source = "// " + limits.name + ", " + limits.driver + ", " + compiler_flags + "\n" +
                         integer_types + macros.text + tasks_h + common_cl + samples_cl;
    for (const char* text : spec.texts) source += text;
    return source;
}

Program::Program(cl_context context, cl_device_id device, const Limits& limits,
                 const ProgramSpec& spec, BuildOptions options)
    : images_{options.images}, serial_launches_{limits.serial_launches} {
    const std::string source = source_of(spec, options, limits);
    if (const auto binary = read_cached(source)) program_ = from_binary(context, device, *binary);
    if (!program_) {
        program_ = from_source(context, device, source);
        if (const std::string binary = binary_of(program_.get()); !binary.empty())
            write_cached(source, binary);
    }
    for (const KernelSpec* kernel : spec.kernels) {
        auto handle =
            create("loading its kernels", api().clCreateKernel, program_.get(), kernel->name);
        const auto largest_group = ask<std::size_t>(api().clGetKernelWorkGroupInfo, handle.get(),
                                                    device, CL_KERNEL_WORK_GROUP_SIZE);
        kernels_.push_back({kernel, std::move(handle), largest_group, nullptr});
    }
}

void Program::launch(cl_command_queue queue, const Launch& launch, int group_size,
                     const DeviceBuffer& placeholder) {
    const Api& cl = api();
    const char* doing = "launching a kernel";
    const auto found = std::ranges::find(kernels_, launch.kernel, &LoadedKernel::spec);
    if (found == kernels_.end()) throw DriverError{CL_INVALID_KERNEL_NAME, doing};
    LoadedKernel& kernel = *found;
    const Bindings& memory = launch.bindings;
    cl_uint index = 0;
    const auto give = [&](std::size_t size, const void* value) {
        check(cl.clSetKernelArg(kernel.handle.get(), index++, size, value), doing);
    };
    const auto give_memory = [&](const DeviceBuffer* given, bool as_image) {
        const DeviceBuffer& buffer = given != nullptr ? *given : placeholder;
        const cl_mem handles[] = {as_image ? buffer.image.get() : buffer.handle.get()};
        give(sizeof handles, static_cast<const void*>(handles));
    };
    const std::scoped_lock lock{mutex_};
    give(launch.kernel->task_bytes, launch.first_task);
    give_memory(launch.list, false);
    give(sizeof launch.tasks, &launch.tasks);
    for (const DeviceBuffer* source : {memory.a, memory.b}) give_memory(source, images_);
    for (const DeviceBuffer* buffer : {memory.w, memory.x, memory.y, memory.z})
        give_memory(buffer, false);
    const std::size_t size = std::min<std::size_t>(group_size, kernel.largest_group),
                      items = size * launch.groups, offset = size * launch.first_group;
    cl_event last = kernel.last_launch.get(), event = nullptr;
    const cl_uint waits = last != nullptr && !has_ended(last) ? 1 : 0;
    check(
        cl.clEnqueueNDRangeKernel(queue, kernel.handle.get(), 1, &offset, &items, &size, waits,
                                  waits > 0 ? &last : nullptr, serial_launches_ ? &event : nullptr),
        doing);
    if (!serial_launches_) return;
    kernel.last_launch.reset(event);
    check(cl.clFlush(queue), doing);  // another queue may come to wait for it
}

}  // namespace sincline::detail::opencl
