// How a processor runs in clips. It gives its traits and a run(), and the runner does the rest:
// ranges, memory, sample types, host data, state and the choice of device.
#pragma once

#include <sincline/batch.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "engine/core/ratio.hpp"
#include "engine/device/runtime.hpp"
#include "engine/run/clips/clip_job.hpp"

namespace sincline {
struct MelRecipe;
}

namespace sincline::detail {

class ClipStage;
class PinnedPool;

/// Instance i reads the rows from i * inputs on, and writes those from i * outputs on. Positions
/// count from the start of the clip at the stage's rate, and may be negative.
struct StageJob {
    const ClipStage* stage = nullptr;
    /// Only read, and never empty. With `pads_input()` it is silent outside its frames. Otherwise
    /// they are exactly those that input_needed() asks for.
    ClipSpan in;
    ClipSpan out;  ///< All of its frames are written. There is at least one.
    std::int64_t instances = 1;
    /// Of the first instance, on the device: as it is before `out`, to be left as it is after.
    /// The others follow at ClipStage::state_stride(). Null if the stage has none, or if it is
    /// `fresh` and will not be needed again.
    std::byte* state = nullptr;
    ClipSpan side{};  ///< The second input of a stage that joins two branches, as `in`.
    Frames clip_frames = max_clip_frames;  ///< All of its input in this clip, however that is cut.
    /// So many frames at the start of `out` come before the clip's first frame reaches the stage.
    Frames idle_frames = 0;
    /// The state begins here. With StageTraits::starts_itself, its memory holds nothing yet.
    bool fresh = false;
    /// For the same: the state is so many frames before `out`. Their output is not wanted.
    Frames unheard = 0;

    /// [control] With only the input that it needs on that device.
    [[nodiscard]] StageJob part(const ClipPart& wanted, const Runtime& runtime) const;
};

/// Where a list of jobs runs. On a GPU, run() only queues its work on the stream.
struct ClipContext {
    const std::shared_ptr<Runtime>& runtime;
    PinnedPool& pinned;
    int threads = 1;
    StreamHandle stream = nullptr;
    bool from_host = false, to_host = false;   ///< Only with HostData::direct.
    std::optional<std::int64_t> wave_bytes{};  ///< A test's limit on scratch memory.
};

/// What happens when a stage runs on a GPU, and its input or output lies on the host.
enum class HostData : std::uint8_t {
    copied,  ///< The runner copies it before or after.
    piped,   ///< The stage runs in small pieces on several streams, between their copies.
    direct,  ///< The stage moves it, along with data of its own.
};

struct StageTraits {
    const Kind* kind = nullptr;
    std::int64_t inputs = 1, outputs = 1;  ///< The rows of an instance.
    std::int64_t side_inputs = 0;
    Frames window = 1, lookahead = 0;  ///< As in Timing.
    Frames tail = 0;                   ///< It lengthens a result by so many output frames.
    /// Silence may come out of it as sound, so it also runs before the first frame of its input.
    bool has_offset = false;
    /// Once its input has begun, it may make sound of the silence after it, for ever.
    bool sounds_on = false;
    /// Of an instance, for state that never ends. Its jobs then follow each other with no gap,
    /// from output frame -lookahead, counted from the first frame of its input.
    std::size_t state_bytes = 0;
    /// After a stage with an offset, its state starts so long before its output is heard.
    Frames settling = 0;
    /// It has no use for write_initial_state(), and takes jobs that are `fresh` or partly
    /// `unheard`.
    bool starts_itself = false;
    /// A GPU takes its frames side by side even so, and needs no crowd of instances.
    bool scans = false;
    /// Of a frame on the CPU, as a multiple of plain arithmetic's. It says when threads pay.
    int cost = 1;
    /// Even under a named back end, it runs on the CPU if the GPU cannot run it.
    bool always_falls_back = false;
    /// It ends its chain, and each of its jobs must have all frames of its rows.
    bool whole_rows = false;

    /// It takes any type and strides. Otherwise both sides are float32, with a frame_stride of 1.
    bool any_layout = false;
    bool pads_floats = false;  ///< With no more than that, it still pads its input itself.
    bool computes_in_double = false;
    HostData host_data = HostData::copied;
    /// For kernels that take no negative position: the runner moves them by whole periods of this.
    std::optional<Ratio> period{};
    /// It can be captured in a CUDA graph: it waits for nothing, and what it keeps on the device
    /// lasts as long as the Runtime.
    bool suits_graphs = false;

    /// Whether it takes its input as silent outside the frames that it is given.
    [[nodiscard]] constexpr bool pads_input() const noexcept { return any_layout || pads_floats; }
};

/// What a back end supplies for a kind whose kernels take the jobs as they are.
class StageKernel : public BatchKernel {
public:
    /// [control] As ClipStage::run().
    virtual void run(std::span<const StageJob> jobs, const ClipContext& context) = 0;
};

/// Immutable. All [control], from any number of threads.
class ClipStage {
public:
    explicit ClipStage(const StageTraits& traits) noexcept : traits_{traits} {}
    virtual ~ClipStage() = default;

    [[nodiscard]] const StageTraits& traits() const noexcept { return traits_; }
    [[nodiscard]] std::size_t state_stride() const noexcept {
        return round_up(static_cast<std::int64_t>(traits_.state_bytes), 64);
    }

    /// The jobs are of any stages of this Kind, and may run in any order. No stage need outlive
    /// the call. An output's bits must not depend on how the jobs were cut. By default they go to
    /// the kind's StageKernel.
    virtual void run(std::span<const StageJob> jobs, const ClipContext& context) const;

    /// Why that GPU cannot run it, in static storage, or null. By default it asks the GPU's table.
    [[nodiscard]] virtual const char* unsupported_on(const Runtime& gpu) const noexcept;

    /// Of one instance, into host memory that is zeroed and aligned to 64.
    virtual void write_initial_state(std::byte* /*state*/) const {}

    // These follow from the window, for a stage that keeps the rate. No range is empty.

    /// The output that this input can make other than silent.
    [[nodiscard]] virtual FrameRange output_reached(FrameRange input) const;
    /// The input that can be heard in this output.
    [[nodiscard]] virtual FrameRange input_heard(FrameRange output) const;
    /// The input that this output's bits depend on. A kernel that works in blocks needs more.
    [[nodiscard]] virtual FrameRange input_needed(FrameRange output, const Runtime&) const {
        return input_heard(output);
    }

protected:
    ClipStage(const ClipStage&) = default;
    ClipStage& operator=(const ClipStage&) = default;

private:
    StageTraits traits_;
};

/// [control] For a stage's run() on the CPU: spreads the jobs over threads. Each that `work` gets
/// has one instance, or up to `together` if that leaves no thread idle. It may be only some of its
/// frames if the stage has no state.
void for_each_instance(std::span<const StageJob> jobs, const ClipContext& context,
                       const std::function<void(const StageJob&)>& work, int together = 1);

/// [control] The CPU's StageKernel that does just that.
[[nodiscard]] std::unique_ptr<BatchKernel> cpu_stage_kernel(void (*work)(const StageJob&));

/// [control] The resampler defines it, since its kernels convert samples on every back end. The
/// stage averages each `mixed_rows` rows, and its output is silent outside its first `frames`.
[[nodiscard]] std::unique_ptr<ClipStage> make_conversion_stage(const Fraction& ratio,
                                                               ClipFilter filter,
                                                               std::int64_t mixed_rows,
                                                               Frames frames);

/// [control] Defined beside the features. The stage takes these frames of its input as a whole
/// clip, and gives their features one after another. Throws ConfigError.
[[nodiscard]] std::unique_ptr<ClipStage> make_mel_stage(const MelRecipe& recipe, FrameRange audio);

}  // namespace sincline::detail
