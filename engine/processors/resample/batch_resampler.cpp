#include <sincline/batch.hpp>

#include <algorithm>
#include <cstdint>
#include <string>

#include "engine/core/access.hpp"
#include "engine/core/checks.hpp"
#include "engine/core/float_scope.hpp"
#include "engine/core/parallel.hpp"
#include "engine/device/location.hpp"
#include "engine/device/storage.hpp"
#include "engine/processors/resample/kernels.hpp"
#include "engine/run/clips/host_pipe.hpp"
#include "engine/run/clips/layout.hpp"
#include "engine/run/clips/split.hpp"
#include "engine/run/clips/workers.hpp"

namespace sincline {

using namespace detail;

struct BatchResampler::Impl {
    explicit Impl(const BatchConfig& given) : config{given}, filter{given.quality, given.phase} {
        require_filter(config.quality, config.phase);
        require_range("threads", config.threads, 0, max_threads);
    }

    PipedWorker& worker_for(const BatchLayout& layout) {
        return workers.at(
            choose_worker(config.backend, config.device, layout.input, layout.result));
    }

    [[nodiscard]] FrameRange input_needed(const ClipLayout& clip, const Runtime& runtime) const {
        if (clip.empty()) return {};
        return within(runtime.clip_kernel<ResampleClipKernel>().input_needed(
                          clip.job.ratio, clip.job.out.frames, filter),
                      {0, clip.clip_frames});
    }

    void check_input(const ClipLayout& clip, const Runtime& runtime) const {
        const ClipSpan& in = clip.job.in;
        if (in.frames.size() < clip.clip_frames) {
            const FrameRange needed = input_needed(clip, runtime);
            if (needed.begin < in.frames.begin || needed.end > in.frames.end) {
                throw ConfigError{"the excerpt holds frames " + std::to_string(in.frames.begin) +
                                  " to " + std::to_string(in.frames.end) +
                                  ", but the range needs " + std::to_string(needed.begin) + " to " +
                                  std::to_string(needed.end)};
            }
        }
        if (in.data == nullptr) throw ConfigError{"the input has frames but no memory"};
        if (reinterpret_cast<std::uintptr_t>(in.data) % sample_bytes(in.type) != 0) {
            throw ConfigError{std::string{"the input is not aligned for "} + name(in.type)};
        }
    }

    BatchConfig config;
    ClipFilter filter;
    Workers<PipedWorker> workers;
};

BatchResampler::BatchResampler(const BatchConfig& config) : impl_{std::make_unique<Impl>(config)} {
    impl_->workers.at(choose_worker(config.backend, config.device, {}, {}));
}

BatchResampler::~BatchResampler() = default;
BatchResampler::BatchResampler(BatchResampler&&) noexcept = default;
BatchResampler& BatchResampler::operator=(BatchResampler&&) noexcept = default;

BatchResampler Access::batch_on(const std::shared_ptr<Runtime>& runtime, BatchConfig config) {
    config.backend = Backend::automatic;
    BatchResampler resampler{config};
    resampler.impl_->config.backend = runtime->location().backend;
    resampler.impl_->workers.gpus.emplace_back(runtime);
    return resampler;
}

std::vector<Array> BatchResampler::run(std::span<const Clip> clips,
                                       const BatchOptions& options) const {
    if (clips.empty()) return {};
    const FloatScope float_scope;
    const BatchLayout layout{clips, options};
    PipedWorker& worker = impl_->worker_for(layout);
    Runtime& runtime = *worker.runtime;
    const HostPipe::Route route{.from_host = layout.input != runtime.location(),
                                .to_host = layout.result != runtime.location(),
                                .filter = impl_->filter,
                                .threads = thread_count(impl_->config.threads),
                                .stream = options.stream};
    runtime.check_stream(options.stream);
    const auto storage =
        std::make_shared<Storage>(route.to_host ? impl_->workers.host.runtime : worker.runtime,
                                  layout.bytes, options.stream, options.buffer, layout.alignment);

    std::vector<ClipJob> jobs;
    std::vector<Array> results;
    jobs.reserve(clips.size());
    results.reserve(clips.size());
    for (const ClipLayout& clip : layout.clips) {
        ClipJob job = clip.job;
        job.out.data = storage->data() + clip.offset;
        if (!clip.empty()) {
            try {
                impl_->check_input(clip, runtime);
                // Asking the driver about every clip would cost more than a short clip's work.
                if (jobs.empty() && !route.from_host)
                    runtime.check_address(job.in.data, "the input");
                if (options.buffer &&
                    overlaps(job.in, job.rows * job.mixed_rows, storage->data(), layout.bytes)) {
                    throw ConfigError{"the input overlaps the buffer for the results"};
                }
            } catch (const ConfigError& error) {
                blame_clip(results.size(), error);
            }
            jobs.push_back(job);
        }
        results.push_back(
            Access::array({job.out.data, job.out.type, job.rows, job.out.frames.size(),
                           job.out.row_stride, job.out.frame_stride, layout.result},
                          storage));
    }

    if (jobs.empty()) {
        // Nothing to queue.
    } else if (route.from_host || route.to_host) {
        worker.pipe.run(jobs, route);
    } else {
        runtime.clip_kernel<ResampleClipKernel>().run(jobs, route.filter, route.threads,
                                                      options.stream);
    }
    storage->seal();
    return results;
}

std::size_t BatchResampler::output_bytes(std::span<const Clip> clips,
                                         const BatchOptions& options) const {
    return BatchLayout{clips, options}.bytes;
}

Range BatchResampler::input_needed(const Clip& clip, const BatchOptions& options) const {
    const FloatScope float_scope;
    const BatchLayout layout{{&clip, 1}, options};
    const FrameRange needed =
        impl_->input_needed(layout.clips[0], *impl_->worker_for(layout).runtime);
    return {needed.begin, needed.size()};
}

}  // namespace sincline
