// Checks the sizes of a batch, and finds where in one buffer each result lies. All [control].
#pragma once

#include <sincline/batch.hpp>

#include <span>
#include <string>
#include <vector>

#include "engine/chain/graph.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/run/clips/clip_stage.hpp"

namespace sincline::detail {

/// More than any machine holds, and few enough that no size or offset can overflow.
inline constexpr std::int64_t most_samples = std::int64_t{1} << 48;

/// The state of all instances of a stage, as it is before this frame of the stage's output.
struct StageCheckpoint {
    Frames position = 0;
    HostMemory bytes;
};

/// From which a chain's output can go on at `position`. There is one for each stage with state.
struct ChainCheckpoint {
    Frames position = 0;
    std::vector<StageCheckpoint> stages;
};

struct ClipInput {
    /// Throws ConfigError.
    explicit ClipInput(const ArrayView& view, const std::optional<Excerpt>& excerpt = {});

    ClipSpan span;
    std::int64_t rows;
    Frames clip_frames;  ///< Of the whole clip, of which the span may hold less.
};

/// What a front makes of one of its clips.
struct ClipSpec {
    ClipInput input;
    Frames output_frames = 0;  ///< Of the whole clip.
    std::optional<Range> range{};
    SampleType type = SampleType::float32;  ///< Of the result, unless the options give one.
    const ChainCheckpoint* from = nullptr;  ///< Or else from the clip's start.
    ChainCheckpoint* to = nullptr;          ///< Is to get the one at the range's end.
};

/// A stage in its clip's chain.
struct ClipNode {
    const ClipStage* stage = nullptr;
    StageInputs inputs{};
    std::int64_t rows = 0;  ///< Of its output.
};

struct ClipLayout {
    ClipInput input;
    ClipSpan out;  ///< It has no address yet.
    std::int64_t out_rows = 0;
    Frames output_frames = 0;  ///< Of the whole clip.
    std::size_t offset = 0;    ///< Of the result, in bytes.
    std::size_t first_stage = 0, stages = 0;
    const ChainCheckpoint* from = nullptr;
    ChainCheckpoint* to = nullptr;

    [[nodiscard]] bool empty() const noexcept { return out_rows == 0 || out.frames.size() == 0; }
};

/// Says which clip an error is about.
[[noreturn]] void blame_clip(std::size_t index, const ConfigError& error);

class BatchLayout {
public:
    /// describe(clip, layout) adds the clip's stages, of which there is at least one, and returns
    /// its ClipSpec. Throws a ConfigError that names the clip.
    template <class Given, class Describe>
    BatchLayout(std::span<const Given> given, const BatchOptions& options, Describe describe) {
        begin(given.size(), options);
        for (const Given& clip : given) {
            try {
                begin_clip(clip.input.location);
                end_clip(describe(clip, *this), options);
            } catch (const ConfigError& error) {
                blame_clip(clips.size(), error);
            }
        }
        end(options);
    }

    /// It must outlive the layout, and its inputs must divide the rows that reach it.
    /// By default it follows the clip's last stage.
    void add_stage(const ClipStage& stage, std::optional<StageInputs> inputs = {}) {
        const auto last = static_cast<int>(stages_.size() - first_stage_);
        stages_.push_back({&stage, inputs.value_or(StageInputs{last})});
    }

    [[nodiscard]] std::span<const ClipNode> stages_of(const ClipLayout& clip) const {
        return std::span{stages_}.subspan(clip.first_stage, clip.stages);
    }

    /// What the results take up of the caller's buffer.
    [[nodiscard]] std::optional<Buffer> written_part(std::optional<Buffer> buffer) const noexcept {
        if (buffer) buffer->bytes = bytes;
        return buffer;
    }

    std::vector<ClipLayout> clips;
    Location input;
    Location gpu;  ///< That holds the input, or a stage's own data. Or else the host.
    Location result;
    std::size_t bytes = 0;
    std::size_t alignment = 1;

private:
    void begin(std::size_t count, const BatchOptions& options);
    void begin_clip(Location place);
    void end_clip(const ClipSpec& spec, const BatchOptions& options);
    void end(const BatchOptions& options);

    std::vector<ClipNode> stages_;
    std::size_t first_stage_ = 0;  // of the clip that is being described
};

[[nodiscard]] inline ClipSpan span_of(const ArrayView& view) noexcept {
    return {const_cast<void*>(view.data),
            {0, view.frames},
            view.row_stride,
            view.frame_stride,
            view.type};
}

/// Of a result that is not just its input resampled.
[[nodiscard]] constexpr SampleType float_type_for(SampleType input) noexcept {
    return input == SampleType::float64 ? input : SampleType::float32;
}

/// Throws ConfigError for the types that are for results only.
void require_input_type(SampleType type);

/// Throws ConfigError unless it is a type of float.
void require_feature_type(SampleType type);

/// All of an output, by default. Throws ConfigError if the range lies outside it.
[[nodiscard]] FrameRange wanted_frames(const std::optional<Range>& range, Frames whole);

/// Throws ConfigError if that is more than most_samples.
void require_samples(Wide rows, Frames frames);

/// Throws a ConfigError that names `what` unless these rows can be read while the results are
/// written.
void check_memory(const ClipSpan& span, std::int64_t rows, const char* what,
                  const std::optional<Buffer>& results);

}  // namespace sincline::detail
