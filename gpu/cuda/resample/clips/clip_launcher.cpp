#include "gpu/cuda/resample/clips/clip_launcher.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "engine/device/temporary.hpp"
#include "engine/processors/resample/fit.hpp"
#include "engine/processors/resample/kernels.hpp"
#include "gpu/cuda/resample/clips/tasks.hpp"

namespace sincline::detail::cuda {
namespace {

constexpr std::int64_t wave_bytes = std::int64_t{1} << 28;

/// Through each stretch's Chebyshev nodes, which leaves an error of -140 dB.
BridgeCubics bridge_cubics() {
    const Prototype& bridge = Prototype::bridge(Quality::high);
    BridgeCubics cubics{};
    for (int i = 0; i < BridgeCubics::count; ++i) {
        const auto at = [&](double t) {
            return bridge((i + 0.5 + t) / BridgeCubics::density - bridge.lead());
        };
        std::ranges::copy(fit<4>(at), cubics.terms[i]);
    }
    return cubics;
}

template <class Task>
struct Tasks {
    void add(Task task, Frames count) {
        if (count == 0) return;
        task.first_tile = std::exchange(tiles, tiles + count);
        tasks.push_back(task);
    }
    [[nodiscard]] std::size_t bytes() const { return round_up(tasks.size() * sizeof(Task), 16); }

    std::vector<Task> tasks;
    std::uint32_t tiles = 0;
    std::size_t offset = 0;
};

}  // namespace

class ClipLauncher::Wave {
public:
    Wave(ClipLauncher& launcher, ClipFilter filter, cudaStream_t stream)
        : launcher_{launcher},
          filter_{filter},
          stream_{stream},
          arithmetic_{launcher.card_.arithmetic(filter.quality)},
          type_{working_type(filter.quality)} {
        const Prototype& prototype = Prototype::of(filter.quality, filter.phase);
        const double work = (prototype.lead() + prototype.trail()) * LaunchBudget::cost_of(type_);
        sample_cost_ = work * wave_bytes / static_cast<double>(launcher.context_.budget().total());
    }

    /// Scratch memory, a little for each tile and task, which keeps their counts in bounds, and
    /// the job's share of what a launch may do.
    [[nodiscard]] std::int64_t cost(const ClipJob& job) const {
        const Frames samples =
            job.rows * std::max(job.in.frames.size() * job.mixed_rows, job.out.frames.size());
        return middle_bytes(job, method(job)) + job.rows * divide_up(job.out.frames.size(), 32) +
               2048 + static_cast<std::int64_t>(static_cast<double>(samples) * sample_cost_);
    }

    void add(const ClipJob& job) {
        if (cost_ >= wave_bytes) launch_all();
        const Method chosen = method(job);
        jobs_.push_back(job);
        cost_ += cost(job);
        scratch_bytes_ += middle_bytes(job, chosen);
        const Tiling& tiling = chosen.tiling;
        if (chosen.kind != Method::Kind::convert &&
            tables_.try_emplace({tiling.up, tiling.down}, Table{tiling}).second) {
            cost_ += tiling.table_taps() * sample_bytes(type_);
            scratch_bytes_ += tiling.table_taps() * sample_bytes(type_);
        }
    }

    void launch_all();

private:
    struct Table {
        Tiling tiling;
        std::byte* address = nullptr;
    };
    struct Lists {
        Tasks<TableTask> tables;
        Tasks<BridgeTask> bridges_before, bridges_after;
        Tasks<PeriodicTask> periodic;
        Tasks<ConvertTask> converts;
        int slots = 0;

        template <class Visit>
        void for_each(Visit visit) {
            visit(tables), visit(bridges_before), visit(periodic), visit(bridges_after);
            visit(converts);
        }
    };

    [[nodiscard]] Method method(const ClipJob& job) const {
        return Method::of(job.ratio, filter_, launcher_.card_);
    }

    [[nodiscard]] std::int64_t middle_bytes(const ClipJob& job, const Method& chosen) const {
        return round_up(job.rows * chosen.middle(job).size() * sample_bytes(type_), 256);
    }

    void add_tasks(const ClipJob& job, std::byte*& scratch, Lists& lists) const;

    ClipLauncher& launcher_;
    ClipFilter filter_;
    cudaStream_t stream_;
    Arithmetic arithmetic_;
    SampleType type_;
    double sample_cost_ = 0;  // at the higher rate
    std::vector<ClipJob> jobs_;
    std::map<std::pair<int, int>, Table> tables_;
    std::int64_t cost_ = 0, scratch_bytes_ = 0;
};

void ClipLauncher::Wave::add_tasks(const ClipJob& job, std::byte*& scratch, Lists& lists) const {
    const Method chosen = method(job);
    const auto rows = static_cast<std::uint32_t>(job.rows);
    const auto periodic = [&](const ClipTask& task) {
        const Tiling& tiling = chosen.tiling;
        const FrameRange tiles = tiling.tiles_for(task.out.frames);
        lists.periodic.add(
            {task, tiling, tables_.at({tiling.up, tiling.down}).address, tiles.begin},
            rows * tiles.size());
        lists.slots = std::max(lists.slots, tiling.slots);
    };
    const auto bridge = [&](const ClipTask& task, Tasks<BridgeTask>& list) {
        list.add({task, chosen.step, chosen.scale, chosen.reach, chosen.lanes},
                 rows * divide_up(task.out.frames.size(), BridgeTask::tile_threads / chosen.lanes));
    };
    const FrameRange frames = chosen.middle(job);
    const ClipSpan middle{std::exchange(scratch, scratch + middle_bytes(job, chosen)), frames,
                          frames.size(), 1, type_};
    const ClipTask whole{0, rows, job.mixed_rows, job.in, job.out};
    const ClipTask first{0, rows, job.mixed_rows, job.in, middle};
    const ClipTask second{0, rows, 1, middle, job.out};
    switch (chosen.kind) {
        case Method::Kind::convert:
            lists.converts.add({whole},
                               rows * divide_up(job.out.frames.size(), ConvertTask::tile_samples));
            break;
        case Method::Kind::periodic:
            periodic(whole);
            break;
        case Method::Kind::bridge_then_halve:
            bridge(first, lists.bridges_before);
            periodic(second);
            break;
        case Method::Kind::double_then_bridge:
            periodic(first);
            bridge(second, lists.bridges_after);
            break;
    }
}

void ClipLauncher::Wave::launch_all() {
    const Temporary scratch{launcher_.runtime_, static_cast<std::size_t>(scratch_bytes_), stream_};
    std::byte* next = scratch.data();
    Lists lists;
    for (auto& [ratio, table] : tables_) {
        const Tiling& tiling = table.tiling;
        table.address = std::exchange(next, next + tiling.table_taps() * sample_bytes(type_));
        lists.tables.add({0, tiling, table.address}, tiling.groups * tiling.chunks);
    }
    for (const ClipJob& job : jobs_) add_tasks(job, next, lists);

    std::size_t bytes = 0;
    lists.for_each([&](auto& list) { list.offset = std::exchange(bytes, bytes + list.bytes()); });
    const PinnedPool::Lease staged = launcher_.pinned_.lease(bytes);
    lists.for_each([&]<class Task>(Tasks<Task>& list) {
        std::ranges::copy(list.tasks, reinterpret_cast<Task*>(staged.data() + list.offset));
    });
    const Temporary tasks{launcher_.runtime_, bytes, stream_};
    staged.upload(tasks.data(), bytes, stream_);

    const Curve filter = launcher_.curve(Prototype::of(filter_.quality, filter_.phase));
    const bool wide = type_ == SampleType::float64;
    const auto* cubics = wide ? nullptr : static_cast<BridgeCubics*>(launcher_.cubics_.get());
    const Curve bridge = wide ? launcher_.curve(Prototype::bridge(filter_.quality)) : Curve{};
    const int blocks = BridgeTask::resident_blocks * launcher_.context_.multiprocessors();
    const auto start = [&]<class Task>(const Tasks<Task>& list, auto... arguments) {
        if (list.tiles == 0) return;
        launch(TaskList<Task>{reinterpret_cast<const Task*>(tasks.data() + list.offset),
                              static_cast<std::uint32_t>(list.tasks.size()), list.tiles},
               arguments..., stream_);
        check(cudaGetLastError(), "launching a batch");
    };
    start(lists.tables, arithmetic_, filter);
    start(lists.bridges_before, cubics, bridge, blocks);
    start(lists.periodic, arithmetic_, lists.slots);
    start(lists.bridges_after, cubics, bridge, blocks);
    start(lists.converts);

    jobs_.clear();
    tables_.clear();
    cost_ = scratch_bytes_ = 0;
}

ClipLauncher::ClipLauncher(Runtime& runtime, Context& context, bool as_oldest)
    : runtime_{runtime}, context_{context}, pinned_{runtime} {
    const int shared_bytes =
        attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor, runtime.location().device);
    // Two tiles at once, so that one loads while the other multiplies. Each has some overhead.
    const auto tile_bytes = [](int whole) { return whole / 2 - 2048; };
    const bool tensor_cores = load_periodic_kernels(tile_bytes(shared_bytes));
    card_ = {tensor_cores && !as_oldest, tile_bytes(as_oldest ? 65'536 : shared_bytes)};
    load_bridge_kernels();
    load_convert_kernel();
    const BridgeCubics cubics = bridge_cubics();
    cubics_ = context.allocate(sizeof cubics, &cubics);
}

Curve ClipLauncher::curve(const Prototype& prototype) {
    const std::scoped_lock lock{mutex_};
    DeviceMemory& points = points_[&prototype];
    if (!points) points = context_.allocate(prototype.points().size(), prototype.points().data());
    return {static_cast<const double*>(points.get()), prototype.lead(), prototype.trail()};
}

void ClipLauncher::run(std::span<const ClipJob> jobs, ClipFilter filter, cudaStream_t stream) {
    Wave wave{*this, filter, stream};
    const auto cost = [&](const ClipJob& job) { return wave.cost(job); };
    for (const ClipJob& job : jobs) {
        if (cost(job) <= wave_bytes) {
            wave.add(job);
        } else {
            split(job, runtime_, filter, wave_bytes, cost,
                  [&](const ClipJob& part) { wave.add(part); });
        }
    }
    wave.launch_all();
}

}  // namespace sincline::detail::cuda
