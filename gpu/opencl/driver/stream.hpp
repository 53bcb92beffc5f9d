// One call's work on one queue: scratch memory, and lists of tasks that go in one launch.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "engine/device/pinned_pool.hpp"
#include "gpu/opencl/driver/context.hpp"

namespace sincline::detail::opencl {

/// All [control].
struct Stream {
    /// Not cleared. It is free again after the work that is queued while it lives.
    [[nodiscard]] std::shared_ptr<DeviceBuffer> scratch(std::size_t bytes,
                                                        Texels texels = Texels::floats) const {
        return {context.pool().take(std::max<std::size_t>(bytes, 1), texels, queue).release(),
                [&pool = context.pool(), on = queue](DeviceBuffer* used) {
                    pool.give(std::unique_ptr<DeviceBuffer>{used}, on);
                }};
    }

    template <class T>
    [[nodiscard]] std::shared_ptr<DeviceBuffer> upload(std::span<const T> values,
                                                       Texels texels = Texels::none) const {
        const std::size_t bytes = values.size_bytes();
        std::shared_ptr<DeviceBuffer> copy = scratch(bytes, texels);
        const PinnedPool::Lease staged = pinned.lease(bytes);
        std::ranges::copy(values, reinterpret_cast<T*>(staged.data()));
        staged.upload(copy->address, bytes, queue);
        return copy;
    }

    Context& context;
    PinnedPool& pinned;
    cl_command_queue queue;
};

/// Of so many items that each load so many values, as in LaunchBudget.
[[nodiscard]] constexpr i64 work_to_load(i64 items, i64 values) noexcept {
    return items * values * LaunchBudget::load_cost;
}

/// Of a group whose items each do so many multiply-adds.
[[nodiscard]] constexpr i64 work_to_sum(i64 multiply_adds, SampleType type) noexcept {
    return tile_items * multiply_adds * LaunchBudget::cost_of(type);
}

/// Tasks that may run in any order. Those with the same memory share launches.
template <class Task>
class TaskList {
public:
    explicit TaskList(const Kernel<Task>& kernel) : kernel_{kernel} {}

    /// `work` is that of one group, as in LaunchBudget.
    void add(Task task, i64 groups, i64 work, const Bindings& bindings) {
        if (groups <= 0) return;
        Gathered& list = lists_[bindings];
        task.first_group = static_cast<u32>(list.groups);
        list.tasks.push_back(task);
        list.groups += groups;
        list.most_work = std::max(list.most_work, work);
    }

    void launch(const Stream& stream, Precision precision = Precision::floats) {
        for (const auto& [bindings, list] : std::exchange(lists_, {})) {
            const auto count = static_cast<u32>(list.tasks.size());
            const auto copy = count > 1 ? stream.upload<Task>(list.tasks) : nullptr;
            Launch launch{&kernel_, bindings, list.tasks.data(), copy.get(), count};
            const i64 most = stream.context.limits().budget.items(list.most_work);
            in_runs_of(most, list.groups, [&](i64 first, i64 groups) {
                launch.first_group = first;
                launch.groups = groups;
                stream.context.launch(stream.queue, launch, precision);
                // A driver that submits several launches as one has them timed as one.
                check(api().clFlush(stream.queue), "launching a kernel");
            });
        }
    }

private:
    struct Gathered {
        std::vector<Task> tasks;
        i64 groups = 0, most_work = 0;
    };

    const Kernel<Task>& kernel_;
    std::map<Bindings, Gathered> lists_;
};

}  // namespace sincline::detail::opencl
