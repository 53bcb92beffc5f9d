#include "engine/run/clips/clip_runner.hpp"

#include <algorithm>
#include <mutex>
#include <string>
#include <utility>

#include "engine/core/access.hpp"
#include "engine/core/checks.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/shared_cache.hpp"
#include "engine/device/location.hpp"
#include "engine/run/clips/waves.hpp"

namespace sincline::detail {
namespace {

void check_excerpt(ClipRanges ranges) {
    const FrameRange held = ranges.clip().input.span.frames, needed = ranges.input_needed();
    if (covers(held, needed)) return;
    throw ConfigError{"the excerpt holds frames " + std::to_string(held.begin) + " to " +
                      std::to_string(held.end) + ", but the range needs " +
                      std::to_string(needed.begin) + " to " + std::to_string(needed.end)};
}

void check_support(std::span<const ClipNode> chain, const Runtime& gpu, std::size_t clip) {
    for (const auto& [stage, inputs, rows] : chain) {
        const char* why = stage->traits().always_falls_back ? nullptr : stage->unsupported_on(gpu);
        if (why == nullptr) continue;
        throw BackendError{"clip " + std::to_string(clip) + ": " + name(gpu.location().backend) +
                           " cannot run this: " + why};
    }
}

bool suits_graphs(const BatchLayout& layout, const Runtime& gpu) {
    return std::ranges::all_of(layout.clips, [&](const ClipLayout& clip) {
        return std::ranges::all_of(layout.stages_of(clip), [&](const ClipNode& node) {
            return node.stage->traits().suits_graphs && node.stage->unsupported_on(gpu) == nullptr;
        });
    });
}

/// Then asking the system how many cores there are would take a good share of the call.
bool is_too_short_for_threads(const BatchLayout& layout) {
    constexpr Frames most_work = 1 << 15, row_work = 128;
    if (layout.clips.size() != 1 || layout.clips[0].stages != 1) return false;
    const ClipLayout& clip = layout.clips[0];
    const StageTraits& traits = layout.stages_of(clip)[0].stage->traits();
    const Frames read = clip.input.span.frames.size() + traits.window + row_work;
    const Wide samples =
        Wide{clip.input.rows} * read + Wide{clip.out_rows} * (clip.out.frames.size() + row_work);
    return samples * traits.cost <= most_work;
}

}  // namespace

ClipRunner::ClipRunner(const BatchConfig& config) : config_{config} {
    require_filter(config.quality, config.phase);
    require_range("threads", config.threads, 0, max_threads);
    converter_ = make_conversion_stage({}, filter(), 1, max_clip_frames);
    device_at(choose_worker(config.backend, config.device, {}, {}));
}

void ClipRunner::stand_in(const std::shared_ptr<Runtime>& runtime, Backend backend,
                          std::optional<std::int64_t> wave_bytes) {
    config_.backend = backend;
    wave_bytes_ = wave_bytes;
    gpus_.emplace_back(runtime);
}

OpenDevice& ClipRunner::device_at(Location place) {
    if (place == Location{}) return host_;
    const auto find = [&] {
        return std::ranges::find(gpus_, place, [](auto& gpu) { return gpu.runtime->location(); });
    };
    // This is the mutex that a fork() never leaves locked.
    std::unique_lock lock{cache_mutex()};
    if (const auto found = find(); found != gpus_.end()) return *found;
    lock.unlock();
    const std::shared_ptr<Runtime> opened = open_runtime(place);
    lock.lock();
    const auto found = find();
    return found != gpus_.end() ? *found : gpus_.emplace_back(opened);
}

OpenDevice& ClipRunner::device_for(const BatchLayout& layout) {
    return device_at(choose_worker(config_.backend, config_.device, layout.gpu, layout.result));
}

void ClipRunner::check_clips(const BatchLayout& layout, Runtime& runtime,
                             const std::optional<Buffer>& results) {
    const bool named_gpu = config_.backend != Backend::automatic && !runtime.is_host();
    // Asking the driver about every clip would cost more than a short clip's work.
    bool ask = layout.input != Location{};
    for (std::size_t i = 0; i < layout.clips.size(); ++i) {
        const ClipLayout& clip = layout.clips[i];
        if (named_gpu) check_support(layout.stages_of(clip), runtime, i);
        if (clip.empty()) continue;
        try {
            const ClipInput& input = clip.input;
            if (input.span.frames.size() < input.clip_frames)
                check_excerpt({clip, layout.stages_of(clip), runtime, *host_.runtime});
            check_memory(input.span, input.rows, "the input", results);
            if (std::exchange(ask, false)) runtime.check_address(input.span.data, "the input");
        } catch (const ConfigError& error) {
            blame_clip(i, error);
        }
    }
}

std::vector<Array> ClipRunner::run(const BatchLayout& layout, const BatchOptions& options,
                                   const std::function<void(const BatchCall&)>& check) {
    const BatchCall call{
        .host = host_,
        .device = device_for(layout),
        .converter = *converter_,
        .input_on_gpu = layout.input != Location{},
        .result_on_gpu = layout.result != Location{},
        .threads = is_too_short_for_threads(layout) ? 1 : thread_count(config_.threads),
        .stream = options.stream,
        .wave_bytes = wave_bytes_};
    Runtime& runtime = *call.device.runtime;
    if (!runtime.is_captured(options.stream) || !suits_graphs(layout, runtime)) {
        runtime.check_stream(options.stream);
    } else if (!call.input_on_gpu || !call.result_on_gpu || !options.buffer) {
        throw ConfigError{
            "the stream is being captured, so the input must lie on the GPU, and the result must "
            "go to a buffer there"};
    }
    const auto storage =
        std::make_shared<Storage>(call.context(call.result_on_gpu).runtime, layout.bytes,
                                  options.stream, options.buffer, layout.alignment);
    check_clips(layout, runtime, layout.written_part(options.buffer));
    if (check) check(call);

    std::vector<Array> results;
    results.reserve(layout.clips.size());
    ClipWaves waves{call, layout.clips.size()};
    for (const ClipLayout& clip : layout.clips) {
        ClipSpan out = clip.out;
        out.data = storage->data() + clip.offset;
        if (!clip.empty()) waves.add(clip, layout.stages_of(clip), out);
        results.push_back(Access::array({out.data, out.type, clip.out_rows, out.frames.size(),
                                         out.row_stride, out.frame_stride, layout.result},
                                        storage));
    }
    waves.finish();
    storage->seal();
    return results;
}

Range ClipRunner::input_needed(const BatchLayout& layout) {
    const Runtime& runtime = *device_for(layout).runtime;
    const ClipLayout& clip = layout.clips.front();
    if (clip.empty()) return {};
    const FrameRange needed =
        ClipRanges{clip, layout.stages_of(clip), runtime, *host_.runtime}.input_needed();
    return {needed.begin, needed.size()};
}

}  // namespace sincline::detail
