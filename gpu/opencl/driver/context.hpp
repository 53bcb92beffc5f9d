// One OpenCL device as we use it: its queues, memory and programs.
#pragma once

#include <array>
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
    [[nodiscard]] Pool& pool() noexcept { return pool_; }

    /// The one that a null stream stands for.
    [[nodiscard]] cl_command_queue queue() const noexcept { return queue_.get(); }

    /// Throws ConfigError unless our work can go there.
    void check_queue(cl_command_queue queue) const;

    /// It waits for no other.
    [[nodiscard]] std::shared_ptr<_cl_command_queue> lend_queue();

    /// A copy of `contents`, or zeros. It is back in the pool with its last owner, when no work may
    /// be using it.
    [[nodiscard]] std::shared_ptr<Block> filled(std::size_t bytes, Texels texels = Texels::floats,
                                                const void* contents = nullptr);

    /// Compiles and measures a family's kernels, unless that has been done.
    void prepare(Family family, Numbers numbers);
    [[nodiscard]] Tuning tuning(Family family, Numbers numbers);

    /// [worker] By buffers if a source has no image.
    void launch(cl_command_queue queue, const Launch& launch, Numbers numbers,
                std::optional<Tuning> instead = {});

    /// [worker] One task.
    template <class Task>
    void run(cl_command_queue queue, const Task& task, i64 groups, const Bindings& bindings,
             Numbers numbers = Numbers::floats) {
        if (groups > 0)
            launch(queue, {kernel_of<Task>, bindings, &task, nullptr, 1, groups}, numbers);
    }

    /// exp(i pi n / turns). [worker] once the convolver's family is prepared.
    [[nodiscard]] const Block* turn_table();

    /// The amps' matrices.
    [[nodiscard]] Numbers weights() const noexcept {
        return settings_.options.half_weights ? Numbers::halves : Numbers::floats;
    }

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

    struct Kernels {
        Lazy<Tuning> tuning;
        Lazy<Program> programs[2];  // by buffers and by images
    };

    [[nodiscard]] Kernels& kernels(Family family, Numbers numbers) noexcept {
        return kernels_[static_cast<int>(family)][static_cast<int>(numbers)];
    }

    int number_;
    cl_device_id device_;
    Settings settings_;
    Limits limits_;
    Owned<cl_context> handle_;
    Owned<cl_command_queue> queue_, setup_;
    Pool pool_;
    std::unique_ptr<Block> blank_;
    Lazy<Block> turns_;
    Kernels kernels_[5][3];
    std::mutex mutex_;
    std::vector<std::pair<Owned<cl_command_queue>, Owned<cl_event>>>
        spare_queues_;  // and their ends
};

[[nodiscard]] constexpr Numbers numbers_of(SampleType type) noexcept {
    return type == SampleType::float64 ? Numbers::doubles : Numbers::floats;
}

/// The block's addresses, which keep it alive.
[[nodiscard]] inline DeviceMemory addresses_of(const std::shared_ptr<Block>& block) {
    return {block, block->address};
}

}  // namespace sincline::detail::opencl
