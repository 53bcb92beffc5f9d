#include "gpu/cuda/resample/clips/clip_launcher.hpp"

#include <algorithm>
#include <map>
#include <optional>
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
    /// To be uploaded.
    [[nodiscard]] std::size_t bytes() const {
        return tasks.size() < 2 ? 0 : round_up(tasks.size() * sizeof(Task), 16);
    }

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
    [[nodiscard]] std::int64_t cost(const ClipJob& job, const Method& chosen) const {
        const Frames samples =
            job.rows * std::max(job.in.frames.size() * job.mixed_rows, job.out.frames.size());
        return middle_bytes(job, chosen) + job.rows * divide_up(job.out.frames.size(), 32) + 2048 +
               static_cast<std::int64_t>(static_cast<double>(samples) * sample_cost_);
    }

    void add(const ClipJob& job, const Method& chosen) {
        if (cost_ >= wave_bytes) launch_all();
        jobs_.emplace_back(job, chosen);
        cost_ += cost(job, chosen);
        scratch_bytes_ += middle_bytes(job, chosen);
        const Tiling& tiling = chosen.tiling;
        if (chosen.kind != Method::Kind::convert &&
            tables_.try_emplace({tiling.up, tiling.down}, Table{tiling}).second) {
            cost_ += table_bytes(tiling);
        }
    }

    void launch_all();

private:
    struct Table {
        Tiling tiling;
        const void* address = nullptr;
    };
    struct Lists {
        Tasks<TableTask> tables;
        Tasks<BridgeTask> bridges_before, bridges_after;
        Tasks<PeriodicTask> periodic;
        Tasks<ShortRowsTask> short_rows;
        Tasks<ConvertTask> converts;
        int slots = 0, short_slots = 0;

        template <class Visit>
        void for_each(Visit visit) {
            visit(tables), visit(bridges_before), visit(periodic), visit(bridges_after);
            visit(short_rows), visit(converts);
        }
    };

    [[nodiscard]] std::int64_t table_bytes(const Tiling& tiling) const {
        return tiling.table_taps() * static_cast<std::int64_t>(sample_bytes(type_));
    }

    [[nodiscard]] std::int64_t middle_bytes(const ClipJob& job, const Method& chosen) const {
        return round_up(job.rows * chosen.middle(job).size() * sample_bytes(type_), 256);
    }

    void add_periodic(const ClipTask& task, const Tiling& tiling, Lists& lists) const;
    void add_tasks(const ClipJob& job, const Method& chosen, std::byte*& scratch,
                   Lists& lists) const;
    void launch_lists(Lists& lists) const;

    ClipLauncher& launcher_;
    ClipFilter filter_;
    cudaStream_t stream_;
    Arithmetic arithmetic_;
    SampleType type_;
    double sample_cost_ = 0;  // at the higher rate
    std::vector<std::pair<ClipJob, Method>> jobs_;
    std::map<std::pair<int, int>, Table> tables_;
    std::int64_t cost_ = 0, scratch_bytes_ = 0;
};

void ClipLauncher::Wave::add_periodic(const ClipTask& task, const Tiling& tiling,
                                      Lists& lists) const {
    const FrameRange tiles = tiling.tiles_for(task.out.frames);
    const PeriodicTask periodic{task, tiling, tables_.at({tiling.up, tiling.down}).address,
                                tiles.begin};
    const auto packing =
        arithmetic_ != Arithmetic::tensor_float
            ? std::nullopt
            : pack_rows(task.in, task.out, task.rows, tiling, launcher_.context_.multiprocessors(),
                        launcher_.card_.shared_bytes);
    if (packing) {
        lists.short_rows.add({periodic, *packing}, divide_up(Frames{task.rows}, packing->rows));
        lists.short_slots = std::max(lists.short_slots, packing->slots());
    } else {
        lists.periodic.add(periodic, task.rows * tiles.size());
        lists.slots = std::max(lists.slots, tiling.slots);
    }
}

void ClipLauncher::Wave::add_tasks(const ClipJob& job, const Method& chosen, std::byte*& scratch,
                                   Lists& lists) const {
    const auto rows = static_cast<std::uint32_t>(job.rows);
    const auto periodic = [&](const ClipTask& task) { add_periodic(task, chosen.tiling, lists); };
    const auto bridge = [&](const ClipTask& clip, Tasks<BridgeTask>& list) {
        const BridgeTask task{clip, chosen.step, chosen.scale, chosen.reach, chosen.lanes};
        const int outputs = BridgeTask::tile_threads / chosen.lanes;
        list.add(task, task.row_groups() * divide_up(task.out.frames.size(), outputs));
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
    // A batch of many ratios has drawn them at random, and would only fill the cache.
    constexpr std::size_t most_kept = 8;
    for (auto& [ratio, table] : tables_) {
        if (tables_.size() <= most_kept)
            table.address = launcher_.cache_.table(table.tiling, filter_, arithmetic_, stream_);
        if (table.address == nullptr) scratch_bytes_ += table_bytes(table.tiling);
    }
    std::optional<Temporary> scratch;
    if (scratch_bytes_ > 0) scratch.emplace(launcher_.runtime_, scratch_bytes_, stream_);
    std::byte* next = scratch ? scratch->data() : nullptr;
    Lists lists;
    for (auto& [ratio, table] : tables_) {
        if (table.address != nullptr) continue;
        const Tiling& tiling = table.tiling;
        lists.tables.add({0, tiling, next}, Frames{tiling.groups} * tiling.chunks);
        table.address = std::exchange(next, next + table_bytes(tiling));
    }
    for (const auto& [job, chosen] : jobs_) add_tasks(job, chosen, next, lists);
    launch_lists(lists);
    jobs_.clear();
    tables_.clear();
    cost_ = scratch_bytes_ = 0;
}

void ClipLauncher::Wave::launch_lists(Lists& lists) const {
    std::size_t bytes = 0;
    lists.for_each([&](auto& list) { list.offset = std::exchange(bytes, bytes + list.bytes()); });
    std::optional<Temporary> uploaded;
    if (bytes > 0) {
        const PinnedPool::Lease staged = launcher_.pinned_.lease(bytes);
        lists.for_each([&]<class Task>(Tasks<Task>& list) {
            if (list.bytes() > 0)
                std::ranges::copy(list.tasks, reinterpret_cast<Task*>(staged.data() + list.offset));
        });
        staged.upload(uploaded.emplace(launcher_.runtime_, bytes, stream_).data(), bytes, stream_);
    }

    const Curve filter = launcher_.cache_.curve(Prototype::of(filter_.quality, filter_.phase));
    const bool wide = type_ == SampleType::float64;
    const auto* cubics = wide ? nullptr : static_cast<BridgeCubics*>(launcher_.cubics_.get());
    const Curve bridge =
        wide ? launcher_.cache_.curve(Prototype::bridge(filter_.quality)) : Curve{};
    const int blocks = BridgeTask::resident_blocks * launcher_.context_.multiprocessors();
    const auto start = [&]<class Task>(const Tasks<Task>& list, auto... arguments) {
        if (list.tiles == 0) return;
        const std::byte* const first = uploaded ? uploaded->data() + list.offset : nullptr;
        const auto count = static_cast<std::uint32_t>(list.tasks.size());
        launch(CarriedTasks<Task>{{reinterpret_cast<const Task*>(first), count, list.tiles},
                                  list.tasks.front()},
               arguments..., stream_);
        check(cudaGetLastError(), "launching a batch");
    };
    start(lists.tables, arithmetic_, filter);
    start(lists.bridges_before, cubics, bridge, blocks);
    start(lists.periodic, arithmetic_, lists.slots, launcher_.context_.multiprocessors());
    start(lists.short_rows, lists.short_slots);
    start(lists.bridges_after, cubics, bridge, blocks);
    start(lists.converts);
}

ClipLauncher::ClipLauncher(Runtime& runtime, Context& context, bool as_oldest)
    : runtime_{runtime}, context_{context}, pinned_{runtime}, cache_{runtime, context} {
    const int shared_bytes =
        attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor, runtime.location().device);
    // Two tiles at once, so that one loads while the other multiplies. Each has some overhead.
    const auto tile_bytes = [](int whole) { return whole / 2 - 2048; };
    const int capability = load_periodic_kernels(tile_bytes(shared_bytes));
    card_ = {as_oldest ? 75 : capability, tile_bytes(as_oldest ? 65'536 : shared_bytes)};
    load_short_rows_kernel(tile_bytes(shared_bytes));
    load_bridge_kernels();
    load_convert_kernel();
    const BridgeCubics cubics = bridge_cubics();
    cubics_ = context.allocate(sizeof cubics, &cubics);
}

void ClipLauncher::run(std::span<const ClipJob> jobs, ClipFilter filter, cudaStream_t stream) {
    Wave wave{*this, filter, stream};
    for (const ClipJob& job : jobs) {
        const Method method = Method::of(job.ratio, filter, card_);
        const auto cost = [&](const ClipJob& part) { return wave.cost(part, method); };
        const auto add = [&](const ClipJob& part) { wave.add(part, method); };
        cost(job) <= wave_bytes ? add(job) : split(job, runtime_, filter, wave_bytes, cost, add);
    }
    wave.launch_all();
}

}  // namespace sincline::detail::cuda
