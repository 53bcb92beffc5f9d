#include "engine/processors/convolve/cpu_direct.hpp"

#include <algorithm>
#include <array>
#include <ranges>
#include <vector>

#include "engine/core/parallel.hpp"
#include "engine/fft/aligned.hpp"
#include "engine/processors/convolve/cpu_wave.hpp"
#include "engine/processors/convolve/direct_kernel.hpp"
#include "engine/run/clips/clip_io.hpp"

namespace sincline::detail {
namespace {

/// A plain float sum of this many products stays within -130 dB.
constexpr int most_direct_taps = 512;

/// Of all rows at a time, so that interleaved audio comes from memory once.
constexpr int chunk_frames = 1024;

// Costs of a frame, in products of the direct kernel with 16 lanes.
constexpr std::int64_t direct_path_cost = 6;
constexpr std::int64_t spectrum_product_cost = 16;
constexpr std::int64_t transform_cost = 64;

/// About 100 µs, which is worth starting a thread for.
constexpr std::int64_t task_products = 1 << 23;

[[nodiscard]] std::int64_t direct_frame_cost(const ConvolveJob& job) noexcept {
    // With too few taps to share loads of input, each costs double.
    const Frames lanes = direct_kernel_lanes();
    const Frames taps = std::max(job.longest_taps, 2 * std::min(job.longest_taps, lanes));
    return static_cast<std::int64_t>(job.path_count()) * (taps * 16 / lanes + direct_path_cost);
}

/// Some outputs of a job, over some frames.
struct DirectTask {
    const ConvolveJob* job = nullptr;
    int first_output = 0, end_output = 0;
    FrameRange frames;
};

template <class T>
class DirectRunner {
public:
    void run(const DirectTask& task) {
        const ConvolveJob& job = *task.job;
        const auto indices = std::views::iota(std::size_t{0}, job.path_count());
        const std::size_t first_path =
            std::ranges::partition_point(
                indices, [&](std::size_t i) { return job.path(i).output < task.first_output; }) -
            indices.begin();
        // Only a matrix reads an input twice.
        slots_ = job.path_count() > static_cast<std::size_t>(job.inputs)
                     ? std::min(job.inputs, most_slots)
                     : 1;
        if (slots_ > 1) more_inputs_ = Aligned<T>((slots_ - 1) * input_room);
        for (Frames at = task.frames.begin; at < task.frames.end; at += chunk_frames) {
            const FrameRange frames{at, std::min(at + chunk_frames, task.frames.end)};
            std::fill_n(held_.begin(), slots_, HeldInput{-1, nullptr});
            std::size_t path = first_path;
            for (int output = task.first_output; output < task.end_output; ++output)
                make_output(job, output, path, frames);
        }
    }

private:
    static constexpr int most_slots = 64;
    static constexpr int input_room = chunk_frames + most_direct_taps + Aligned<T>::line;

    struct HeldInput {
        int row;
        const T* samples;
    };

    /// Where the first of these frames lies, with the past before it.
    const T* input(const ConvolveJob& job, int row, FrameRange frames) {
        const int slot = slots_ == 1 ? 0 : row % slots_;
        HeldInput& held = held_[slot];
        if (held.row == row) return held.samples;
        const Frames past = job.longest_taps - 1;
        T* const room = slot == 0 ? input_ : more_inputs_.data() + (slot - 1) * input_room;
        held = {row, past + view_row({.in = job.in, .out = {}, .ratio = {}}, row,
                                     {frames.begin - past, frames.end}, room)};
        return held.samples;
    }

    /// It moves `index` past the output's paths.
    void make_output(const ConvolveJob& job, int output, std::size_t& index, FrameRange frames) {
        const auto count = static_cast<int>(round_up(frames.size(), direct_pass_frames));
        const bool in_place =
            count == frames.size() && job.out.frame_stride == 1 &&
            job.out.type == (sizeof(T) == 4 ? SampleType::float32 : SampleType::float64);
        T* const sums = in_place ? job.out.at<T>(output, frames.begin) : sums_;
        int terms = 0;
        for (; index < job.path_count(); ++index, ++terms) {
            const ConvolveJob::Path path = job.path(index);
            if (path.output != output) break;
            const bool adds = terms % float_sum_terms != 0;
            if (terms == float_sum_terms) totals_.assign(count, 0);
            for (int f = 0; terms > 0 && !adds && f < count; ++f) totals_[f] += sums[f];
            kernel_(view_row({.in = path.taps, .out = {}, .ratio = {}}, 0, path.taps.frames, taps_),
                    static_cast<int>(path.taps.frames.size()),
                    input(job, path.input, {frames.begin, frames.begin + count}), sums, count,
                    adds);
        }
        if (terms == 0) std::fill_n(sums, count, T{0});
        for (int f = 0; terms > float_sum_terms && f < count; ++f)
            sums[f] = static_cast<T>(totals_[f] + sums[f]);
        if (!in_place) write_row(sums, job.out, output, frames);
    }

    alignas(64) T input_[input_room];
    alignas(64) T sums_[chunk_frames];
    T taps_[most_direct_taps];
    DirectKernel<T> kernel_ = direct_kernel<T>();
    int slots_ = 1;
    std::array<HeldInput, most_slots> held_;
    Aligned<T> more_inputs_;
    std::vector<double> totals_;
};

void run_direct_task(const DirectTask& task) {
    const auto run_as = [&]<class T>(T) {
        DirectRunner<T> runner;
        runner.run(task);
    };
    task.job->out.type == SampleType::float64 ? run_as(double{}) : run_as(float{});
}

}  // namespace

bool is_quicker_directly(const ConvolveJob& job) noexcept {
    if (job.longest_taps > most_direct_taps) return false;
    const auto paths = static_cast<Wide>(job.path_count());
    // Long clips all go one way, so a file may be begun before its length is known.
    const Frames frames = std::min<Frames>(job.clip_frames, 1 << 13) + job.longest_taps - 1;
    const Frames block = cpu_convolution_block(job.longest_taps);
    const Wide each_frame =
        (Frames{job.inputs} + job.outputs) * transform_cost + paths * spectrum_product_cost;
    const Wide by_transforms =
        round_up(frames, block) * each_frame + paths * block * transform_cost;
    // Transforms lose far less to narrow vectors than direct sums do.
    const int fifths = 4 + 16 / direct_kernel_lanes();
    return Wide{5} * round_up(frames, direct_pass_frames) * direct_frame_cost(job) <=
           by_transforms * fifths;
}

void convolve_directly(std::span<const ConvolveJob> jobs, int threads) {
    const auto cost_of = [](const ConvolveJob& job) {
        return static_cast<double>(direct_frame_cost(job)) *
               static_cast<double>(job.out.frames.size());
    };
    double total = 0;
    for (const ConvolveJob& job : jobs) total += cost_of(job);
    if (jobs.size() == 1 && total < 2 * task_products)
        return run_direct_task({jobs.data(), 0, jobs[0].outputs, jobs[0].out.frames});

    std::vector<DirectTask> tasks;
    tasks.reserve(jobs.size());
    for (const ConvolveJob& job : jobs) {
        // Planar rows that share no input are quickest one after another, each in long runs.
        const bool apart = job.in.frame_stride == 1 && job.out.frame_stride == 1 &&
                           job.path_count() <= static_cast<std::size_t>(job.inputs);
        const std::int64_t row_cost = direct_frame_cost(job) / job.outputs + direct_path_cost;
        const Frames run =
            std::min<Frames>(job.out.frames.size(), apart ? task_products : chunk_frames);
        const auto rows = static_cast<int>(std::clamp<std::int64_t>(
            task_products / (row_cost * std::max<Frames>(run, direct_pass_frames)),
            apart ? 1 : std::min(job.outputs, 16), job.outputs));
        const Frames stretch = round_up(task_products / (row_cost * rows) + 1, chunk_frames);
        for (Frames at = job.out.frames.begin; at < job.out.frames.end; at += stretch) {
            for (int row = 0; row < job.outputs; row += rows) {
                tasks.push_back({&job, row, std::min(row + rows, job.outputs),
                                 overlap_of(job.out.frames, {at, at + stretch})});
            }
        }
    }
    parallel_for(std::ssize(tasks),
                 static_cast<int>(std::clamp<double>(total / task_products, 1, threads)),
                 [&](std::int64_t index, int) { run_direct_task(tasks[index]); });
}

}  // namespace sincline::detail
