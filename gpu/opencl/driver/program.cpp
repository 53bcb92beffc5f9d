#include "gpu/opencl/driver/program.hpp"

#include <algorithm>
#include <bit>
#include <cctype>

#include "engine/processors/amp/curve_fits.hpp"
#include "engine/processors/amp/program.hpp"
#include "gpu/opencl/driver/disk_cache.hpp"
#include "gpu/opencl/sources.hpp"

namespace sincline::detail::opencl {
namespace {

// -w, since some drivers print their warnings.
constexpr const char* build_options = "-cl-std=CL1.2 -cl-denorms-are-zero -w";

class Definitions {
public:
    template <class T>
    void add(std::string name, T value) {
        for (char& letter : name)
            letter = letter >= 'a' && letter <= 'z' ? letter - 'a' + 'A' : letter;
        if constexpr (std::is_same_v<T, float>) {
            text += "#define " + name + " as_float(" + std::to_string(std::bit_cast<u32>(value)) +
                    "U)\n";
        } else {
            text += "#define " + name + " " + std::to_string(static_cast<i64>(value)) + "\n";
        }
    }

    std::string text =
        "typedef int i32;\ntypedef long i64;\ntypedef uchar u8;\ntypedef uint u32;\ntypedef ulong "
        "u64;\n";
};

/// Each becomes a macro, in capitals.
std::string definitions(Form form, const Limits& limits) {
    using namespace amp::fits;
    using enum SampleType;
    using enum amp::Curve;
    using enum amp::OpKind;
    Definitions all;
#define DEFINE(name) all.add(#name, name)
    all.add("wide", form.numbers == Numbers::doubles);
    all.add("half", form.numbers == Numbers::halves);
    all.add("images", form.images);
    all.add("fused", limits.fused);
    // Half of what there is, as the compiler may want some too.
    all.add("local_floats", std::min<u64>(std::bit_floor<u64>(limits.local_bytes / 8), 4096));
    DEFINE(tile_items), DEFINE(moved_frames), DEFINE(spread_texels), DEFINE(piece_bits);
    DEFINE(cubic_bits), DEFINE(turns), DEFINE(max_sample);
    DEFINE(float32), DEFINE(float64), DEFINE(float16), DEFINE(bfloat16), DEFINE(int8);
    DEFINE(uint8), DEFINE(uint16), DEFINE(int32), DEFINE(uint32), DEFINE(mulaw);
    if (form.family != Family::amp) return all.text;
    DEFINE(tanh), DEFINE(leaky), DEFINE(leaky_clamp), DEFINE(sigmoid), DEFINE(silu);
    DEFINE(hardswish), DEFINE(softsign), DEFINE(rough_tanh);
    DEFINE(conv), DEFINE(activate), DEFINE(scale);
    DEFINE(tanh_end), DEFINE(sigmoid_end), DEFINE(p1), DEFINE(p2), DEFINE(p3), DEFINE(p4);
    DEFINE(q1), DEFINE(q2), DEFINE(q3), DEFINE(q4);
    DEFINE(rough_p), DEFINE(rough_q), DEFINE(rough_r), DEFINE(rough_s), DEFINE(rough_u);
#undef DEFINE
    return all.text;
}

cl_int build(cl_program program, cl_device_id device) {
    return api().clBuildProgram(program, 1, &device, build_options, nullptr, nullptr);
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

std::string source_of(Form form, const Limits& limits) {
    using namespace sources;
    const std::string own[] = {move_cl, filter_cl, clips_cl,
                               std::string{transform_cl} + convolve_cl, amp_cl};
    return "// " + limits.name + ", " + limits.driver + ", " + build_options + "\n" +
           definitions(form, limits) + tasks_h + common_cl + samples_cl +
           own[static_cast<int>(form.family)];
}

Program::Program(cl_context context, cl_device_id device, const Limits& limits, Form form)
    : images_{form.images}, takes_turns_{limits.takes_turns} {
    const std::string source = source_of(form, limits);
    if (const auto binary = read_cached(source)) program_ = from_binary(context, device, *binary);
    if (!program_) {
        program_ = from_source(context, device, source);
        if (const std::string binary = binary_of(program_.get()); !binary.empty())
            write_cached(source, binary);
    }
    for (std::size_t i = 0; i < kernels_.size(); ++i) {
        if (kernel_list[i].family != form.family) continue;
        Kernel& kernel = kernels_[i];
        kernel.handle = create("loading its kernels", api().clCreateKernel, program_.get(),
                               kernel_list[i].name);
        kernel.largest_group = ask<std::size_t>(api().clGetKernelWorkGroupInfo, kernel.handle.get(),
                                                device, CL_KERNEL_WORK_GROUP_SIZE);
    }
}

void Program::launch(cl_command_queue queue, const Launch& launch, int group_size,
                     const Block& blank) {
    const Api& cl = api();
    const char* doing = "launching a kernel";
    Kernel& kernel = kernels_[launch.kernel];
    const Bindings& memory = launch.bindings;
    cl_uint index = 0;
    const auto give = [&](std::size_t size, const void* value) {
        check(cl.clSetKernelArg(kernel.handle.get(), index++, size, value), doing);
    };
    const auto give_memory = [&](const Block* given, bool as_image) {
        const Block& block = given != nullptr ? *given : blank;
        const cl_mem handles[] = {as_image ? block.image.get() : block.buffer.get()};
        give(sizeof handles, static_cast<const void*>(handles));
    };
    const std::scoped_lock lock{mutex_};
    give(kernel_list[launch.kernel].task_bytes, launch.first_task);
    give_memory(launch.list, false);
    give(sizeof launch.tasks, &launch.tasks);
    for (const Block* source : {memory.a, memory.b}) give_memory(source, images_);
    for (const Block* buffer : {memory.w, memory.x, memory.y, memory.z}) give_memory(buffer, false);
    const std::size_t size = std::min<std::size_t>(group_size, kernel.largest_group),
                      items = size * launch.groups, offset = size * launch.first_group;
    cl_event last = kernel.last_launch.get(), event = nullptr;
    const cl_uint waits = last != nullptr && !has_ended(last) ? 1 : 0;
    check(cl.clEnqueueNDRangeKernel(queue, kernel.handle.get(), 1, &offset, &items, &size, waits,
                                    waits > 0 ? &last : nullptr, takes_turns_ ? &event : nullptr),
          doing);
    if (!takes_turns_) return;
    kernel.last_launch.reset(event);
    check(cl.clFlush(queue), doing);  // another queue may come to wait for it
}

}  // namespace sincline::detail::opencl
