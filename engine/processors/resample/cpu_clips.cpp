#include "engine/processors/resample/cpu_clips.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "engine/core/float_scope.hpp"
#include "engine/core/parallel.hpp"
#include "engine/processors/resample/block_runner.hpp"
#include "engine/processors/resample/clip_matrix.hpp"
#include "engine/processors/resample/clip_planner.hpp"
#include "engine/processors/resample/row_buffer.hpp"
#include "engine/run/clips/clip_io.hpp"

namespace sincline::detail {
namespace {

/// Samples read and written in one task: about 100 µs, which is worth starting a thread for.
constexpr std::int64_t task_samples = 1 << 17;

/// The size of a block at 1/1.
constexpr Frames copied_frames = 4096;

/// Rows that share cache lines are done by one thread, up to this many at a time.
constexpr std::int64_t most_rows_together = 16;

template <class T>
struct ThreadScratch {
    RowBuffer rows;
    BlockRunner<T> blocks;
    MatrixRunner<T> matrix;
};

/// A job as a list of cells, each one block of a group of rows. The groups of a block follow each
/// other, so that interleaved audio comes from memory once.
class Cells {
public:
    Cells(const ClipJob& job, ClipPlanner& planner) : job_{&job} {
        if (job.in.frame_stride != 1 || job.out.frame_stride != 1) {
            group_ = std::min(job.rows, most_rows_together);
        }
        const FrameRange output = job.out.frames;
        if (job.ratio == Fraction{}) {
            blocks_ = {output.begin / copied_frames, (output.end - 1) / copied_frames + 1};
            row_samples_ = std::min(output.size(), copied_frames) * job.mixed_rows;
            return;
        }
        const ClipMethod method = planner.choose(job.ratio, job.clip_frames);
        const BlockLayout& layout = layout_.emplace(method.layout);
        by_matrix_ = method.by_matrix;
        if (job.clip_frames <= layout.block_frames()) {
            is_one_block_ = true;
            group_ = std::min(job.rows, most_rows_together);
        }
        blocks_ = is_one_block_ ? FrameRange{0, 1} : layout.blocks(output);
        const Frames read = std::min(layout.input({0, 1}).size(), job.in.frames.size());
        row_samples_ = layout.shape().in_size + layout.shape().out_size + read * job.mixed_rows +
                       output.size() / blocks_.size();
    }

    [[nodiscard]] std::int64_t samples() const {
        return blocks_.size() * job_->rows * row_samples_;
    }
    [[nodiscard]] std::int64_t tasks() const { return (count() - 1) / per_task() + 1; }

    /// Rows may be left waiting in the scratch's matrix.
    template <class T>
    void run(std::int64_t task, ClipFilter filter, ThreadScratch<T>& scratch) const {
        const std::int64_t end = std::min((task + 1) * per_task(), count());
        for (std::int64_t cell = task * per_task(); cell < end; ++cell) {
            const Frames block = blocks_.begin + cell / groups();
            const std::int64_t first_row = cell % groups() * group_;
            const ClipJob part = cut(first_row, block);
            const ClipJob near = scratch.rows.gather(part);
            for (std::int64_t row = 0; row < near.rows; ++row) {
                if (is_one_block_ && first_row + row + 1 < job_->rows) {
                    // It arrives while this row is computed.
                    prefetch_row(job_->in, first_row + row + 1);
                    prefetch_row(job_->out, first_row + row + 1);
                }
                if (by_matrix_ && scratch.matrix.add(near, row, filter)) continue;
                layout_ ? scratch.blocks.run(near, *layout_, row, block) : convert_row(near, row);
            }
            if (near.out.data != part.out.data) scratch.matrix.finish();
            RowBuffer::scatter(near, part);
        }
    }

private:
    [[nodiscard]] std::int64_t groups() const { return (job_->rows - 1) / group_ + 1; }
    [[nodiscard]] std::int64_t count() const { return blocks_.size() * groups(); }
    [[nodiscard]] std::int64_t per_task() const {
        return task_samples / (group_ * row_samples_) + 1;
    }

    [[nodiscard]] ClipJob cut(std::int64_t row, Frames block) const {
        FrameRange input{block * copied_frames, (block + 1) * copied_frames}, output = input;
        if (is_one_block_) {
            input = job_->in.frames;
            output = job_->out.frames;
        } else if (layout_) {
            input = layout_->input({block, block + 1});
            output = {layout_->first_output(2 * block), layout_->first_output(2 * block + 2)};
        }
        return {job_->in.part(row, overlap_of(job_->in.frames, input)),
                job_->out.part(row, overlap_of(job_->out.frames, output)),
                std::min(group_, job_->rows - row), job_->mixed_rows, job_->ratio};
    }

    const ClipJob* job_;
    std::optional<BlockLayout> layout_;
    bool by_matrix_ = false, is_one_block_ = false;
    FrameRange blocks_;
    std::int64_t group_ = 1;
    std::int64_t row_samples_ = 0;  // what one block of one row costs
};

/// One clip's tasks, or several short clips as one task.
struct ClipShare {
    std::int64_t first_task = 0;
    std::size_t first_clip = 0, clips = 0;
    std::int64_t samples = 0;
};

template <class T>
void resample_in(std::span<const ClipJob> jobs, ClipFilter filter, int threads) {
    ClipPlanner planner{filter};
    std::vector<Cells> clips;
    std::vector<ClipShare> shares;
    clips.reserve(jobs.size());
    std::int64_t tasks = 0, samples = 0;
    for (const ClipJob& job : jobs) {
        if (job.rows == 0 || job.out.frames.size() == 0) continue;
        const Cells& cells = clips.emplace_back(job, planner);
        if (shares.empty() || cells.tasks() > 1 ||
            shares.back().samples + cells.samples() > task_samples) {
            shares.push_back({tasks, clips.size() - 1});
            tasks += cells.tasks();
        }
        ++shares.back().clips;
        shares.back().samples += cells.samples();
        samples += cells.samples();
    }
    const std::int64_t useful = std::min(samples / task_samples, tasks);
    threads = static_cast<int>(std::max<std::int64_t>(std::min<std::int64_t>(threads, useful), 1));
    std::vector<ThreadScratch<T>> scratches(threads);
    parallel_for(tasks, threads, [&](std::int64_t task, int thread) {
        const ClipShare& share =
            *(std::ranges::upper_bound(shares, task, {}, &ClipShare::first_task) - 1);
        for (const Cells& cells : std::span{clips}.subspan(share.first_clip, share.clips))
            cells.run(task - share.first_task, filter, scratches[thread]);
        scratches[thread].matrix.finish();
    });
}

}  // namespace

void resample_clips_on_cpu(std::span<const ClipJob> jobs, ClipFilter filter, int threads) {
    const FloatScope float_scope;
    const auto resample =
        filter.quality == Quality::best ? resample_in<double> : resample_in<float>;
    resample(jobs, filter, thread_count(threads));
}

FrameRange cpu_input_needed(const Fraction& ratio, FrameRange output, ClipFilter filter) {
    if (ratio == Fraction{}) return output;
    if (output.size() == 0) return {};
    const FloatScope float_scope;
    const BlockLayout layout{ratio, filter};
    return layout.input(layout.blocks(output));
}

}  // namespace sincline::detail
