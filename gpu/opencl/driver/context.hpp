// One OpenCL device as we use it: its queues, memory and programs.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "engine/device/device.hpp"
#include "gpu/opencl/driver/program.hpp"

namespace sincline::detail::opencl {

struct Tuning {
    bool images = false;
    int group = 64;
};

/// All [control] unless they say otherwise, from any thread. They throw BackendError.
class Context : public std::enable_shared_from_this<Context> {
public:
    /// One that the machine lists lasts as long as the process, since its programs are dear.
    [[nodiscard]] static std::shared_ptr<Context> open(int number);

    /// With a number of its own, for as long as it lives. `queue` is the caller's, or null.
    [[nodiscard]] static std::shared_ptr<Context> add(cl_device_id device, cl_command_queue queue,
                                                      const Settings& settings);

    Context(int number, cl_device_id device, cl_command_queue queue, const Settings& settings);
    ~Context() = default;
    Context(const Context&) = delete;
    Context& operator=(const Context&) = delete;

    [[nodiscard]] int number() const noexcept { return number_; }
    [[nodiscard]] const Settings& settings() const noexcept { return settings_; }
    [[nodiscard]] const Limits& limits() const noexcept { return limits_; }
    [[nodiscard]] cl_context handle() const noexcept { return handle_.get(); }
    [[nodiscard]] BufferPool& pool() noexcept { return pool_; }

    /// The one that a null stream stands for.
    [[nodiscard]] cl_command_queue queue() const noexcept { return queue_.get(); }

    /// Throws ConfigError unless our work can go there.
    void check_queue(cl_command_queue queue) const;

    /// It waits for no other.
    [[nodiscard]] std::shared_ptr<_cl_command_queue> lend_queue();

    /// A copy of `contents`, or zeros. It is back in the pool with its last owner, when no work may
    /// be using it.
    [[nodiscard]] std::shared_ptr<DeviceBuffer> filled(std::size_t bytes,
                                                       Texels texels = Texels::floats,
                                                       const void* contents = nullptr);

    /// Compiles and tunes a program, unless that has been done.
    void prepare(const ProgramSpec& program, Precision precision);

    /// [worker] once its program is prepared. By buffers if a source has no image.
    void launch(cl_command_queue queue, const Launch& launch, Precision precision,
                std::optional<Tuning> instead = {});

    /// [worker] One task.
    template <class Task>
    void run(cl_command_queue queue, const Kernel<Task>& kernel, const Task& task, i64 groups,
             const Bindings& bindings, Precision precision = Precision::floats) {
        if (groups > 0) launch(queue, {&kernel, bindings, &task, nullptr, 1, groups}, precision);
    }

    /// What the program's make_table() gave. [worker] once it is prepared.
    [[nodiscard]] const DeviceBuffer* table_of(const ProgramSpec& program);

private:
    /// Made by the first who asks, while only those who want the same one wait.
    template <class T>
    struct Lazy {
        template <class Make>
        T& get(Make make) {
            if (T* made = ready.load(std::memory_order_acquire)) return *made;
            static_cast<void>(api());  // after a fork(), the mutex may be locked
            const std::scoped_lock lock{mutex};
            if (!value) value = make();
            ready.store(value.get(), std::memory_order_release);
            return *value;
        }

        std::mutex mutex;
        std::unique_ptr<T> value;
        std::atomic<T*> ready{nullptr};
    };

    /// A link in a list that only grows, so that it is read without a lock.
    struct ProgramState {
        explicit ProgramState(const ProgramSpec& of) : spec{of} {}

        const ProgramSpec& spec;
        Lazy<DeviceBuffer> table;
        // For each precision, and then by buffers and by images.
        Lazy<Tuning> tunings[3];
        Lazy<Program> builds[3][2];
        Lazy<ProgramState> next;
    };

    [[nodiscard]] ProgramState& state_of(const ProgramSpec& program);
    [[nodiscard]] Tuning tuning(ProgramState& state, Precision precision);

    int number_;
    cl_device_id device_;
    Settings settings_;
    Limits limits_;
    Owned<cl_context> handle_;
    Owned<cl_command_queue> queue_, setup_;
    BufferPool pool_;
    std::unique_ptr<DeviceBuffer> placeholder_;
    Lazy<ProgramState> programs_;
    std::mutex mutex_;
    std::vector<std::pair<Owned<cl_command_queue>, Owned<cl_event>>>
        spare_queues_;  // and their ends
};

/// The buffer's addresses, which keep it alive.
[[nodiscard]] inline DeviceMemory addresses_of(const std::shared_ptr<DeviceBuffer>& buffer) {
    return {buffer, buffer->address};
}

}  // namespace sincline::detail::opencl
