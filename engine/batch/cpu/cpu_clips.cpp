#include "engine/batch/cpu/cpu_clips.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "engine/batch/cpu/block_runner.hpp"
#include "engine/batch/cpu/clip_io.hpp"
#include "engine/core/float_scope.hpp"
#include "engine/core/parallel.hpp"

namespace sincline::detail {
namespace {

/// Samples read and written in one task: about 100 µs, which is worth starting a thread for.
constexpr std::int64_t task_samples = 1 << 17;

/// The size of a block at 1/1.
constexpr Frames copied_frames = 4096;

/// A job as a list of cells, each one block of one row. The rows of a block follow each other,
/// so that interleaved audio comes from memory once.
class Cells {
public:
    Cells(const ClipJob& job, ClipFilter filter) : job_{&job} {
        const FrameRange output = job.out.frames;
        if (job.ratio == Fraction{}) {
            blocks_ = {output.begin / copied_frames, (output.end - 1) / copied_frames + 1};
            cell_samples_ = std::min(output.size(), copied_frames) * job.mixed_rows;
            return;
        }
        const BlockLayout& layout = layout_.emplace(job.ratio, filter);
        blocks_ = layout.blocks(output);
        const BlockShape& shape = layout.shape();
        const Frames read =
            std::min(Frames{2} * shape.in_size * shape.decimation, job.in.frames.size());
        cell_samples_ =
            shape.in_size + shape.out_size + read * job.mixed_rows + output.size() / blocks_.size();
    }

    [[nodiscard]] std::int64_t count() const { return blocks_.size() * job_->rows; }
    [[nodiscard]] std::int64_t samples() const { return count() * cell_samples_; }
    [[nodiscard]] std::int64_t tasks() const { return (count() - 1) / per_task() + 1; }

    template <class T>
    void run(std::int64_t task, BlockRunner<T>& runner) const {
        const std::int64_t end = std::min((task + 1) * per_task(), count());
        for (std::int64_t cell = task * per_task(); cell < end; ++cell) {
            const std::int64_t row = cell % job_->rows;
            const Frames block = blocks_.begin + cell / job_->rows;
            if (layout_) {
                runner.run(*job_, *layout_, row, block);
            } else {
                const FrameRange frames{block * copied_frames, (block + 1) * copied_frames};
                convert_row(*job_, row, overlap_of(frames, job_->out.frames));
            }
        }
    }

private:
    /// Whole blocks if it can, so that threads do not write to the same cache lines.
    [[nodiscard]] std::int64_t per_task() const {
        const std::int64_t cells = task_samples / cell_samples_ + 1;
        if (job_->out.frame_stride == 1) return cells;
        const std::int64_t together = std::min<std::int64_t>(job_->rows, 32);
        return (cells + together - 1) / together * together;
    }

    const ClipJob* job_;
    std::optional<BlockLayout> layout_;
    FrameRange blocks_;
    std::int64_t cell_samples_ = 0;
};

template <class T>
void resample_in(std::span<const ClipJob> jobs, ClipFilter filter, int threads) {
    std::vector<Cells> clips;
    std::vector<std::int64_t> first_tasks;
    clips.reserve(jobs.size());
    first_tasks.reserve(jobs.size());
    std::int64_t tasks = 0, samples = 0;
    for (const ClipJob& job : jobs) {
        if (job.rows == 0 || job.out.frames.size() == 0) continue;
        const Cells& cells = clips.emplace_back(job, filter);
        first_tasks.push_back(tasks);
        tasks += cells.tasks();
        samples += cells.samples();
    }
    const std::int64_t useful = std::min(samples / task_samples, tasks);
    threads = static_cast<int>(std::max<std::int64_t>(std::min<std::int64_t>(threads, useful), 1));
    std::vector<BlockRunner<T>> runners(threads);
    parallel_for(tasks, threads, [&](std::int64_t task, int thread) {
        const auto clip = std::ranges::upper_bound(first_tasks, task) - first_tasks.begin() - 1;
        clips[clip].run(task - first_tasks[clip], runners[thread]);
    });
}

}  // namespace

void resample_clips_on_cpu(std::span<const ClipJob> jobs, ClipFilter filter, int threads) {
    const FloatScope float_scope;
    filter.quality == Quality::best ? resample_in<double>(jobs, filter, thread_count(threads))
                                    : resample_in<float>(jobs, filter, thread_count(threads));
}

FrameRange cpu_input_needed(const Fraction& ratio, FrameRange output, ClipFilter filter) {
    if (ratio == Fraction{}) return output;
    if (output.size() == 0) return {};
    const FloatScope float_scope;
    const BlockLayout layout{ratio, filter};
    const FrameRange blocks = layout.blocks(output);
    return layout.undecimated(
        {layout.window(2 * blocks.begin).begin, layout.window(2 * blocks.end - 1).end});
}

}  // namespace sincline::detail
