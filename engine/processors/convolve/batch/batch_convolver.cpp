#include <sincline/batch_convolver.hpp>

#include <algorithm>
#include <cstdint>
#include <set>
#include <string>
#include <tuple>

#include "engine/core/access.hpp"
#include "engine/core/checks.hpp"
#include "engine/core/float_scope.hpp"
#include "engine/core/parallel.hpp"
#include "engine/device/location.hpp"
#include "engine/processors/convolve/batch/wave_runner.hpp"
#include "engine/processors/convolve/kernels.hpp"
#include "engine/run/clips/layout.hpp"
#include "engine/run/clips/workers.hpp"

namespace sincline {

using namespace detail;

namespace {

struct Worker {
    explicit Worker(const std::shared_ptr<Runtime>& opened) : runtime{opened}, pinned{*opened} {}

    std::shared_ptr<Runtime> runtime;
    PinnedPool pinned;
};

/// The CPU's waves suit its caches, and those that travel are small so that copies overlap work.
std::int64_t wave_bytes(const Runtime& runtime, const WaveRunner::Route& route) {
    constexpr std::int64_t megabyte = 1 << 20;
    if (runtime.is_host()) return std::min(route.threads, 32) * (8 * megabyte);
    return std::min((route.from_host || route.to_host ? 64 : 256) * megabyte,
                    runtime.most_scratch());
}

void check_jobs(const ConvolveLayout& layout, Runtime& runtime, std::optional<Buffer> results) {
    if (results) results->bytes = layout.bytes;
    // Asking the driver about every clip would cost more than a short clip's work.
    bool ask_input = layout.input != Location{}, ask_taps = true;
    for (const ConvolveJob& job : layout.jobs) {
        try {
            if (job.array != nullptr) {
                check_memory(span_of(*job.array), job.array->rows, "the response", results);
                if (job.taps_location().backend != Backend::cpu && std::exchange(ask_taps, false)) {
                    runtime.check_address(job.array->data, "the response");
                }
            }
            if (job.empty()) continue;
            check_memory(job.in, job.inputs, "the input", results);
            if (std::exchange(ask_input, false)) runtime.check_address(job.in.data, "the input");
        } catch (const ConfigError& error) {
            blame_clip(&job - layout.jobs.data(), error);
        }
    }
}

/// Looks at the Taps that lie where this worker is.
void require_finite_taps(const ConvolveLayout& layout, Worker& worker, int threads,
                         StreamHandle stream) {
    constexpr int tile_frames = 1 << 14;
    std::vector<RowTask> rows;
    std::vector<std::pair<std::size_t, std::int64_t>> owners;
    std::set<std::tuple<void*, Frames, std::ptrdiff_t, SampleType>> seen;
    for (const ConvolveJob& job : layout.jobs) {
        if (!job.array || checked(job.array->location) != worker.runtime->location()) continue;
        for (std::int64_t row = 0; row < job.array->rows; ++row) {
            const Frames frames = job.array->frames;
            const ClipSpan taps = span_of(*job.array).part(row, {0, frames});
            if (!seen.emplace(taps.data, frames, taps.frame_stride, taps.type).second) continue;
            rows.push_back(
                {tiles_in(rows), tile_frames, {0, (frames - 1) / tile_frames + 1}, taps});
            owners.emplace_back(&job - layout.jobs.data(), row);
        }
    }
    if (rows.empty()) return;

    const std::size_t tiles = tiles_in(rows);
    const Storage flags{worker.runtime, tiles, stream};
    worker.runtime->clip_kernel<ConvolveClipKernel>().flag_non_finite(rows, flags.data(), threads,
                                                                      stream);
    const std::byte* found = flags.data();
    PinnedPool::Lease fetched;
    if (!worker.runtime->is_host()) {
        fetched = worker.pinned.lease(tiles);
        fetched.download(flags.data(), tiles, stream);
        fetched.wait();
        found = fetched.data();
    }
    const std::size_t tile = std::find(found, found + tiles, std::byte{1}) - found;
    if (tile == tiles) return;
    const auto [clip, row] =
        owners[std::ranges::upper_bound(rows, tile, {}, &RowTask::first_tile) - rows.begin() - 1];
    blame_clip(clip, ConfigError{"channel " + std::to_string(row) +
                                 " of the response has a tap that is not finite"});
}

}  // namespace

struct BatchConvolver::Impl {
    BatchConvolverConfig config;
    Workers<Worker> workers;
    std::optional<std::int64_t> wave_bytes;
};

BatchConvolver::BatchConvolver(const BatchConvolverConfig& config)
    : impl_{std::make_unique<Impl>()} {
    require_range("threads", config.threads, 0, max_threads);
    impl_->config = config;
    impl_->workers.at(choose_worker(config.backend, config.device, {}, {}));
}

BatchConvolver::~BatchConvolver() = default;
BatchConvolver::BatchConvolver(BatchConvolver&&) noexcept = default;
BatchConvolver& BatchConvolver::operator=(BatchConvolver&&) noexcept = default;

BatchConvolver Access::convolver_on(const std::shared_ptr<Runtime>& runtime,
                                    BatchConvolverConfig config,
                                    std::optional<std::int64_t> wave_bytes) {
    config.backend = Backend::automatic;
    BatchConvolver convolver{config};
    convolver.impl_->config.backend = runtime->location().backend;
    convolver.impl_->workers.gpus.emplace_back(runtime);
    convolver.impl_->wave_bytes = wave_bytes;
    return convolver;
}

std::vector<Array> BatchConvolver::run(std::span<const ConvolverClip> clips,
                                       const BatchOptions& options) const {
    if (clips.empty()) return {};
    const FloatScope float_scope;
    const BatchConvolverConfig& config = impl_->config;
    ConvolveLayout layout{clips, options};
    Worker& host = impl_->workers.host;
    Worker& worker =
        impl_->workers.at(choose_worker(config.backend, config.device, layout.gpu, layout.result));
    Runtime& runtime = *worker.runtime;
    WaveRunner::Route route{.from_host = layout.input != runtime.location(),
                            .to_host = layout.result != runtime.location(),
                            .threads = thread_count(config.threads),
                            .stream = options.stream};
    route.wave_bytes = impl_->wave_bytes.value_or(wave_bytes(runtime, route));
    runtime.check_stream(options.stream);
    const auto storage =
        std::make_shared<Storage>(route.to_host ? host.runtime : worker.runtime, layout.bytes,
                                  options.stream, options.buffer, layout.alignment);
    check_jobs(layout, runtime, options.buffer);
    require_finite_taps(layout, host, route.threads, nullptr);
    if (!runtime.is_host() && config.check_device_taps) {
        require_finite_taps(layout, worker, route.threads, options.stream);
    }

    std::vector<Array> results;
    results.reserve(clips.size());
    WaveRunner runner{worker.runtime, worker.pinned, route};
    for (ConvolveJob& job : layout.jobs) {
        job.out.data = storage->data() + job.offset;
        if (!job.empty()) runner.add(job);
        results.push_back(
            Access::array({job.out.data, job.out.type, job.outputs, job.out.frames.size(),
                           job.out.row_stride, job.out.frame_stride, layout.result},
                          storage));
    }
    runner.finish();
    storage->seal();
    return results;
}

std::size_t BatchConvolver::output_bytes(std::span<const ConvolverClip> clips,
                                         const BatchOptions& options) {
    return ConvolveLayout{clips, options}.bytes;
}

}  // namespace sincline
