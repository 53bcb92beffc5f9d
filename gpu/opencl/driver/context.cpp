#include "gpu/opencl/driver/context.hpp"

#include <algorithm>
#include <map>

#include "engine/core/float_scope.hpp"
#include "engine/core/shared_cache.hpp"
#include "gpu/opencl/driver/tuning.hpp"

namespace sincline::detail::opencl {
namespace {

constexpr int first_own_number = 1000;

/// Guarded by cache_mutex(). Never destroyed: a driver may have shut down before we do.
struct Contexts {
    std::map<std::pair<int, std::string>, std::shared_ptr<Context>> listed;
    std::map<int, std::weak_ptr<Context>> added;
};

Contexts& contexts() {
    static Contexts& all = *new Contexts;
    return all;
}

Owned<cl_context> context_for(cl_device_id device, cl_command_queue queue, const Limits& limits) {
    const char* doing = "opening the device";
    if (limits.unfit != nullptr) unavailable(limits.name + " cannot be used: " + limits.unfit);
    if (queue != nullptr) {
        auto* callers = ask<cl_context>(api().clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT);
        check(api().clRetainContext(callers), doing);
        return Owned<cl_context>{callers};
    }
    const cl_context_properties properties[] = {
        CL_CONTEXT_PLATFORM,
        reinterpret_cast<cl_context_properties>(
            ask<cl_platform_id>(api().clGetDeviceInfo, device, CL_DEVICE_PLATFORM)),
        0};
    return create(doing, api().clCreateContext, &properties[0], 1, &device, nullptr, nullptr);
}

Owned<cl_command_queue> queue_for(cl_context context, cl_device_id device,
                                  cl_command_queue callers) {
    const char* doing = "creating a queue";
    if (callers == nullptr) return create(doing, api().clCreateCommandQueue, context, device, 0);
    check(api().clRetainCommandQueue(callers), doing);
    return Owned<cl_command_queue>{callers};
}

}  // namespace

std::shared_ptr<Context> Context::open(int number) {
    static_cast<void>(api());
    const Settings settings = Settings::from_environment();
    std::unique_lock lock{cache_mutex()};
    if (const auto entry = contexts().added.find(number); entry != contexts().added.end()) {
        if (auto added = entry->second.lock()) return added;
    }
    const std::pair key{number, settings.text};
    if (const auto entry = contexts().listed.find(key); entry != contexts().listed.end())
        return entry->second;
    lock.unlock();
    const auto made = std::make_shared<Context>(number, device_at(number), nullptr, settings);
    const std::scoped_lock again{cache_mutex()};
    return contexts().listed.emplace(key, made).first->second;
}

std::shared_ptr<Context> Context::add(cl_device_id device, cl_command_queue queue,
                                      const Settings& settings) {
    static std::atomic<int> next{first_own_number};
    // One whose work does not end is better lost than freed while in use.
    const auto close = [](Context* context) {
        if (context->pool().trim(true)) delete context;
    };
    std::shared_ptr<Context> made{new Context{next++, device, queue, settings}, close};
    const std::scoped_lock lock{cache_mutex()};
    std::erase_if(contexts().added, [](const auto& entry) { return entry.second.expired(); });
    contexts().added[made->number()] = made;
    return made;
}

Context::Context(int number, cl_device_id device, cl_command_queue queue, const Settings& settings)
    : number_{number},
      device_{device},
      settings_{settings},
      limits_{device, settings},
      handle_{context_for(device, queue, limits_)},
      queue_{queue_for(handle(), device, queue)},
      setup_{queue_for(handle(), device, nullptr)},
      pool_{handle(), limits_},
      placeholder_{pool_.make(256, Texels::floats)} {}

void Context::check_queue(cl_command_queue queue) const {
    const auto about = api().clGetCommandQueueInfo;
    if (ask<cl_context>(about, queue, CL_QUEUE_CONTEXT) != handle() ||
        ask<cl_device_id>(about, queue, CL_QUEUE_DEVICE) != device_) {
        throw ConfigError{
            "the queue is of another OpenCL context or device; use OpenClDevice::on_queue()"};
    }
    if ((ask<cl_command_queue_properties>(about, queue, CL_QUEUE_PROPERTIES) &
         CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
        throw ConfigError{"the OpenCL queue runs out of order, but must keep its order"};
    }
}

std::shared_ptr<_cl_command_queue> Context::lend_queue() {
    static_cast<void>(api());
    Owned<cl_command_queue> queue;
    {
        // One that is still busy would hold up its next user.
        const std::scoped_lock lock{mutex_};
        const auto idle = std::ranges::find_if(
            spare_queues_, [](const auto& spare) { return has_ended(spare.second.get()); });
        if (idle != spare_queues_.end()) {
            queue = std::move(idle->first);
            spare_queues_.erase(idle);
        }
    }
    if (!queue) queue = queue_for(handle(), device_, nullptr);
    return {queue.release(), [self = shared_from_this()](cl_command_queue lent) {
                Owned<cl_command_queue> owned{lent};
                try {
                    Owned<cl_event> end = mark(lent);
                    const std::scoped_lock lock{self->mutex_};
                    self->spare_queues_.emplace_back(std::move(owned), std::move(end));
                } catch (const std::exception&) {
                    return;
                }
            }};
}

std::shared_ptr<DeviceBuffer> Context::filled(std::size_t bytes, Texels texels,
                                              const void* contents) {
    std::unique_ptr<DeviceBuffer> buffer = pool_.take(bytes, texels, setup_.get());
    cl_mem memory = buffer->handle.get();
    const cl_uint zero = 0;
    const std::string doing = "filling " + std::to_string(bytes) + " bytes";
    check(contents != nullptr ? api().clEnqueueWriteBuffer(setup_.get(), memory, CL_TRUE, 0, bytes,
                                                           contents, 0, nullptr, nullptr)
                              : api().clEnqueueFillBuffer(setup_.get(), memory, &zero, sizeof zero,
                                                          0, buffer->size, 0, nullptr, nullptr),
          doing.c_str());
    check(api().clFinish(setup_.get()), doing.c_str());
    return {buffer.release(), [self = shared_from_this()](DeviceBuffer* used) {
                used->host = nullptr;
                used->converted = nullptr;
                self->pool_.give(std::unique_ptr<DeviceBuffer>{used}, self->setup_.get());
            }};
}

Context::ProgramState& Context::state_of(const ProgramSpec& program) {
    for (Lazy<ProgramState>* link = &programs_;;) {
        ProgramState& state = link->get([&] { return std::make_unique<ProgramState>(program); });
        if (&state.spec == &program) return state;
        link = &state.next;
    }
}

Tuning Context::tuning(ProgramState& state, Precision precision) {
    return state.tunings[static_cast<int>(precision)].get([&] {
        if (precision == Precision::doubles && !limits_.doubles) {
            throw BackendError{"the quality `best` needs doubles, which the OpenCL device " +
                               limits_.name + " lacks; use `high`, or the CPU"};
        }
        const FloatScope float_scope;
        const Tuning best = tune(*this, state.spec, precision, placeholder_->image != nullptr);
        // Some drivers compile at the first launch, which must not be one with audio.
        for (const KernelSpec* kernel : state.spec.kernels) {
            const std::vector<std::byte> no_task(kernel->task_bytes);
            const Launch empty{.kernel = kernel, .first_task = no_task.data()};
            launch(setup_.get(), empty, precision, best);
            // A swap may bring constants that are too large for an image.
            if (best.images && !state.spec.sources_fit_images)
                launch(setup_.get(), empty, precision, Tuning{false, best.group});
        }
        check(api().clFinish(setup_.get()), "loading its kernels");
        return std::make_unique<Tuning>(best);
    });
}

void Context::prepare(const ProgramSpec& program, Precision precision) {
    static_cast<void>(tuning(state_of(program), precision));
    if (program.make_table != nullptr) static_cast<void>(table_of(program));
}

void Context::launch(cl_command_queue queue, const Launch& launch, Precision precision,
                     std::optional<Tuning> instead) {
    ProgramState& state = state_of(launch.kernel->program);
    const Tuning chosen = instead ? *instead : tuning(state, precision);
    const auto has_image = [](const DeviceBuffer* source) {
        return source == nullptr || source->image;
    };
    const bool images =
        chosen.images && has_image(launch.bindings.a) && has_image(launch.bindings.b);
    Program& program = state.builds[static_cast<int>(precision)][images].get([&] {
        return std::make_unique<Program>(handle(), device_, limits_, state.spec,
                                         BuildOptions{precision, images});
    });
    program.launch(queue, launch, chosen.group, *placeholder_);
}

const DeviceBuffer* Context::table_of(const ProgramSpec& program) {
    return &state_of(program).table.get([&] { return program.make_table(pool_); });
}

}  // namespace sincline::detail::opencl
