#include <sincline/batch_convolver.hpp>

#include <algorithm>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "engine/core/access.hpp"
#include "engine/core/checks.hpp"
#include "engine/core/float_scope.hpp"
#include "engine/device/location.hpp"
#include "engine/device/storage.hpp"
#include "engine/processors/convolve/clip_stage.hpp"
#include "engine/processors/convolve/cpu_wave.hpp"
#include "engine/processors/convolve/kernels.hpp"
#include "engine/run/clips/clip_runner.hpp"

namespace sincline {

using namespace detail;

namespace {

/// Rows of plain arrays may be clips, so there can be more than a Response has channels.
constexpr int most_rows = 1 << 24;
constexpr Frames most_taps = max_response_seconds * max_rate;

void check_sizes(const ArrayView& view, const char* whose, Frames most_frames) {
    const auto require = [&](const char* what, std::int64_t value, std::int64_t least,
                             std::int64_t most) {
        if (value < least || value > most)
            require_range((std::string{whose} + what).c_str(), value, least, most);
    };
    require_known(view.type);
    require(" number of rows", view.rows, 1, most_rows);
    require(" length", view.frames, 0, most_frames);
    require(" stride", view.row_stride, -most_samples, most_samples);
    require(" stride", view.frame_stride, -most_samples, most_samples);
}

/// Taps on a GPU make that the layout's, if the input lies on none.
ConvolveStage stage_for(const ConvolverClip& clip, BatchLayout& layout) {
    check_sizes(clip.input, "the input's", max_clip_frames);
    const auto inputs = static_cast<int>(clip.input.rows);
    if (const auto* response = std::get_if<Response>(&clip.response)) {
        if (response->inputs() == inputs) return ConvolveStage{*response};
        throw ConfigError{"the input has " + std::to_string(inputs) +
                          " channels, but the response is for " +
                          std::to_string(response->inputs())};
    }
    const auto& [taps, outputs] = std::get<Taps>(clip.response);
    if (taps.frames == 0 || taps.rows == 0) {
        throw ConfigError{"the response is empty; it needs at least one tap"};
    }
    check_sizes(taps, "the response's", most_taps);
    require_range("the number of outputs", outputs, 0, most_rows);
    const Location place = checked(taps.location);
    if (layout.gpu == Location{}) layout.gpu = place;
    if (place != Location{} && place != layout.gpu) {
        throw ConfigError{"its response lies on " + describe(place) + ", but other data lies on " +
                          describe(layout.gpu)};
    }
    return {taps, inputs, wires_for(static_cast<int>(taps.rows), inputs, outputs)};
}

/// It points into `stages`, which gets one for each clip.
BatchLayout lay_out(std::span<const ConvolverClip> clips, const BatchOptions& options,
                    std::vector<ConvolveStage>& stages) {
    if (options.mono) {
        throw ConfigError{"mono is for resampling; to mix, give the response one output"};
    }
    stages.reserve(clips.size());
    return {clips, options, [&](const ConvolverClip& clip, BatchLayout& layout) {
                layout.add_stage(stages.emplace_back(stage_for(clip, layout)));
                const Frames frames = clip.input.frames;
                return ClipSpec{ClipInput{clip.input},
                                frames == 0 ? 0 : frames + stages.back().traits().tail, clip.range,
                                float_type_for(clip.input.type)};
            }};
}

void check_taps_memory(std::span<const ConvolveStage> stages, Runtime& runtime,
                       const std::optional<Buffer>& results) {
    // Asking the driver about every clip would cost more than a short clip's work.
    bool ask = true;
    for (std::size_t clip = 0; clip < stages.size(); ++clip) {
        const ArrayView* taps = stages[clip].taps();
        if (taps == nullptr) continue;
        try {
            check_memory(span_of(*taps), taps->rows, "the response", results);
            if (taps->location.backend != Backend::cpu && std::exchange(ask, false))
                runtime.check_address(taps->data, "the response");
        } catch (const ConfigError& error) {
            blame_clip(clip, error);
        }
    }
}

/// Looks at the Taps that lie on the context's device. Rows that follow each other in memory are
/// `joined` into one, until one of them has to be named.
void require_finite_taps(std::span<const ConvolveStage> stages, const ClipContext& context,
                         bool joined = true) {
    constexpr int tile_frames = 1 << 14;
    std::vector<RowTask> rows;
    std::vector<std::pair<std::size_t, std::int64_t>> owners;
    std::set<std::tuple<void*, Frames, std::ptrdiff_t, SampleType>> seen;
    for (std::size_t clip = 0; clip < stages.size(); ++clip) {
        const ArrayView* array = stages[clip].taps();
        if (!array || checked(array->location) != context.runtime->location()) continue;
        const bool joins = joined && array->frame_stride == 1 && array->row_stride == array->frames;
        for (std::int64_t row = 0; row < (joins ? 1 : array->rows); ++row) {
            const Frames frames = array->frames * (joins ? array->rows : 1);
            const ClipSpan taps = span_of(*array).part(row, {0, frames});
            // Looking at a short row takes less than listing it.
            if (context.runtime->is_host() && frames <= 1024 && is_finite_row(taps, taps.frames))
                continue;
            if (!seen.emplace(taps.data, frames, taps.frame_stride, taps.type).second) continue;
            rows.push_back(
                {tiles_in(rows), tile_frames, {0, (frames - 1) / tile_frames + 1}, taps});
            owners.emplace_back(clip, row);
        }
    }
    if (rows.empty()) return;

    const std::size_t tiles = tiles_in(rows);
    const Storage flags{context.runtime, tiles, context.stream};
    context.runtime->clip_kernel<ConvolveClipKernel>().flag_non_finite(
        rows, flags.data(), context.threads, context.stream);
    const std::byte* found = flags.data();
    PinnedPool::Lease fetched;
    if (!context.runtime->is_host()) {
        fetched = context.pinned.lease(tiles);
        fetched.download(flags.data(), tiles, context.stream);
        fetched.wait();
        found = fetched.data();
    }
    const std::size_t tile = std::find(found, found + tiles, std::byte{1}) - found;
    if (tile == tiles) return;
    if (joined) return require_finite_taps(stages, context, false);
    const auto [clip, row] =
        owners[std::ranges::upper_bound(rows, tile, {}, &RowTask::first_tile) - rows.begin() - 1];
    blame_clip(clip, ConfigError{"channel " + std::to_string(row) +
                                 " of the response has a tap that is not finite"});
}

}  // namespace

struct BatchConvolver::Impl : ClipRunner {
    explicit Impl(const BatchConvolverConfig& config)
        : ClipRunner{
              {.backend = config.backend, .device = config.device, .threads = config.threads}},
          check_device_taps{config.check_device_taps} {}

    bool check_device_taps;
};

BatchConvolver::BatchConvolver(const BatchConvolverConfig& config)
    : impl_{std::make_unique<Impl>(config)} {}
BatchConvolver::~BatchConvolver() = default;
BatchConvolver::BatchConvolver(BatchConvolver&&) noexcept = default;
BatchConvolver& BatchConvolver::operator=(BatchConvolver&&) noexcept = default;

BatchConvolver Access::convolver_on(const std::shared_ptr<Runtime>& runtime,
                                    BatchConvolverConfig config,
                                    std::optional<std::int64_t> wave_bytes) {
    config.backend = Backend::automatic;
    BatchConvolver convolver{config};
    convolver.impl_->stand_in(runtime, runtime->location().backend, wave_bytes);
    return convolver;
}

std::vector<Array> BatchConvolver::run(std::span<const ConvolverClip> clips,
                                       const BatchOptions& options) const {
    if (clips.empty()) return {};
    const FloatScope float_scope;
    std::vector<ConvolveStage> stages;
    const BatchLayout layout = lay_out(clips, options, stages);
    return impl_->run(layout, options, [&](const BatchCall& call) {
        Runtime& runtime = *call.device.runtime;
        check_taps_memory(stages, runtime, layout.written_part(options.buffer));
        require_finite_taps(stages, call.context(false));
        // A graph cannot wait for the answer, and its taps are those of each run anyway.
        if (!runtime.is_host() && impl_->check_device_taps && !runtime.is_captured(call.stream))
            require_finite_taps(stages, call.context(true));
    });
}

std::size_t BatchConvolver::output_bytes(std::span<const ConvolverClip> clips,
                                         const BatchOptions& options) {
    std::vector<ConvolveStage> stages;
    return lay_out(clips, options, stages).bytes;
}

}  // namespace sincline
