#include "gpu/cuda/convolve/batch/direct.hpp"

#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "engine/run/clips/clip_io.hpp"
#include "gpu/cuda/convolve/batch/device_lists.hpp"
#include "gpu/cuda/convolve/batch/tiles.hpp"
#include "gpu/cuda/driver/find_task.cuh"

namespace sincline::detail::cuda {
namespace {

constexpr int direct_threads = 128;
// An odd number of quads keeps neighbouring threads on other banks.
constexpr int thread_outputs = 12;
constexpr int tile_outputs = direct_threads * thread_outputs;
// Each run is summed on its own first, which keeps a float's error small.
constexpr int run_taps = 16;
// For each output. Transforms cost about as much as this.
constexpr int most_direct_taps = 384;
// Enough that the last wave of blocks adds little on the largest GPUs.
constexpr std::uint32_t filling_blocks = 4096, most_block_tiles = 8;

struct DirectTerm {
    ClipSpan in, taps;
};

/// One row of output.
struct DirectTask {
    std::uint32_t first_tile = 0, first_term = 0, terms = 0;
    ClipSpan out;
};

/// Calls put(i, sample) for this thread's share of `count` frames from `origin` on.
template <int Most, class Put>
__device__ void read_frames(const ClipSpan& row, Frames origin, int count, Put put) {
    const fft4096::Window window{row, origin, count};
    const auto load = [&]<class Codec>(Codec, int i) {
        const auto* data = static_cast<const typename Codec::Stored*>(row.data);
        return window.has(i) ? Codec::template decode<float>(__ldg(data + window.at(i))) : 0;
    };
    if (row.type != SampleType::float32) {
        return with_codec(row.type, [&](auto codec) {
#pragma unroll 2
            for (int i = threadIdx.x; i < count; i += direct_threads) put(i, load(codec, i));
        });
    }
    float samples[Most / direct_threads];  // all in flight together
#pragma unroll
    for (int j = 0; j < Most / direct_threads; ++j)
        samples[j] = load(FloatCodec<float>{}, j * direct_threads + threadIdx.x);
#pragma unroll
    for (int j = 0; j < Most / direct_threads; ++j) {
        if (const int i = j * direct_threads + threadIdx.x; i < count) put(i, samples[j]);
    }
}

/// sums[i] += reversed[m] * input[i + m], for each m below `taps`.
__device__ void add_products(const float* input, const float* reversed, int taps,
                             float (&sums)[thread_outputs]) {
    const auto fetch = [](const float* from, float* to, int count) {
#pragma unroll
        for (int i = 0; i < count; i += 4) {
            const float4 quad = *reinterpret_cast<const float4*>(from + i);
            to[i] = quad.x, to[i + 1] = quad.y, to[i + 2] = quad.z, to[i + 3] = quad.w;
        }
    };
    float x[thread_outputs + run_taps];
    fetch(input, x + run_taps, thread_outputs);
    for (int first = 0; first < taps; first += run_taps) {
        float h[run_taps];
#pragma unroll
        for (int i = 0; i < thread_outputs; ++i) x[i] = x[i + run_taps];
        fetch(input + first + thread_outputs, x + thread_outputs, run_taps);
        fetch(reversed + first, h, run_taps);
#pragma unroll
        for (int i = 0; i < thread_outputs; ++i) {
            float part = h[0] * x[i];
#pragma unroll
            for (int m = 1; m < run_taps; ++m) part = fmaf(h[m], x[i + m], part);
            sums[i] += part;
        }
    }
}

/// The tile's frames begin at `origin`, and `count` of them are wanted.
__device__ void sum_tile(const ClipSpan& out, const DirectTerm* terms, std::uint32_t term_count,
                         Frames origin, int count, bool taps_are_staged) {
    __shared__ float4 staged[(tile_outputs + most_direct_taps) / 4], taps[most_direct_taps / 4];
    auto* const input = reinterpret_cast<float*>(staged);
    auto* const reversed = reinterpret_cast<float*>(taps);
    const int mine = threadIdx.x * thread_outputs;

    float sums[thread_outputs] = {};
    for (std::uint32_t index = 0; index < term_count; ++index) {
        const DirectTerm term = terms[index];
        const int length = (static_cast<int>(term.taps.frames.end) + run_taps - 1) & -run_taps;
        read_frames<tile_outputs + most_direct_taps>(
            term.in, origin + 1 - length, tile_outputs + length,
            [&](int i, float sample) { input[i] = sample; });
        if (!taps_are_staged) {
            read_frames<most_direct_taps>(
                term.taps, 0, length, [&](int i, float tap) { reversed[length - 1 - i] = tap; });
        }
        __syncthreads();
        if (mine < count) add_products(input + mine, reversed, length, sums);
        __syncthreads();
    }

    // By way of shared memory, so that neighbouring threads write neighbouring frames.
#pragma unroll
    for (int i = 0; i < thread_outputs; i += 4)
        staged[(mine + i) / 4] = {sums[i], sums[i + 1], sums[i + 2], sums[i + 3]};
    __syncthreads();
    with_codec(out.type, [&]<class Codec>(Codec) {
        auto* const first = out.at<typename Codec::Stored>(0, origin);
#pragma unroll 4
        for (int i = threadIdx.x; i < count; i += direct_threads)
            first[i * out.frame_stride] = Codec::encode(input[i]);
    });
    __syncthreads();
}

/// A block takes several tiles, since finding a task and its taps takes as long as summing one.
__global__ void __launch_bounds__(direct_threads, 6)
    sum_directly(TaskList<DirectTask> list, std::uint32_t first_tile, std::uint32_t end_tile,
                 std::uint32_t block_tiles, const DirectTerm* __restrict__ terms) {
    std::uint32_t tile = first_tile + blockIdx.x * block_tiles;
    const std::uint32_t end = min(tile + block_tiles, end_tile);
    while (tile < end) {
        const DirectTask task = find_task(list, tile);
        Frames origin = task.out.frames.begin + Frames{tile - task.first_tile} * tile_outputs;
        for (bool again = false; tile < end && origin < task.out.frames.end;
             ++tile, origin += tile_outputs, again = true) {
            sum_tile(task.out, terms + task.first_term, task.terms, origin,
                     min(local(task.out.frames.end, origin), tile_outputs),
                     again && task.terms == 1);
        }
    }
}

/// Rows of taps that lie on the host, each once, as floats.
class HostTaps {
public:
    void add(std::size_t term, const ClipSpan& row) {
        const auto [entry, fresh] = offsets_.try_emplace(
            {row.data, row.frames.end, row.frame_stride, row.type}, values_.size());
        users_.emplace_back(term, entry->second);
        if (!fresh) return;
        values_.resize(values_.size() + row.frames.size());
        ClipJob job;
        job.in = row;
        read_row(job, 0, row.frames, values_.data() + entry->second);
    }

    [[nodiscard]] std::size_t bytes() const { return bytes_of(values_); }

    /// Points the terms at the device's copy.
    void move_to(DeviceLists& lists, std::vector<DirectTerm>& terms) const {
        auto* const copy = const_cast<float*>(lists.add(values_, 0).tasks);
        for (const auto& [term, offset] : users_)
            terms[term].taps = {copy + offset, terms[term].taps.frames};
    }

private:
    std::map<std::tuple<void*, Frames, std::ptrdiff_t, SampleType>, std::size_t> offsets_;
    std::vector<float> values_;
    std::vector<std::pair<std::size_t, std::size_t>> users_;
};

/// Launches the first of the jobs, up to a bound on the lists, and says how many that was.
std::size_t launch_some(std::span<const ConvolveJob> jobs, const ClipContext& context,
                        const LaunchBudget& budget) {
    constexpr std::size_t most_tasks = 1 << 13;
    std::vector<DirectTask> tasks;
    std::vector<DirectTerm> terms;
    HostTaps host_taps;
    std::uint32_t tiles = 0, most_terms = 1;
    std::size_t taken = 0;
    for (; taken < jobs.size() && tasks.size() < most_tasks; ++taken) {
        const ConvolveJob& job = jobs[taken];
        const bool on_host = !job.array || job.array->location.backend == Backend::cpu;
        for (std::size_t output = 0, index = 0; std::cmp_less(output, job.outputs); ++output) {
            DirectTask task{tiles, static_cast<std::uint32_t>(terms.size()), 0,
                            job.out.part(static_cast<std::int64_t>(output), job.out.frames)};
            for (; index < job.path_count(); ++index, ++task.terms) {
                const ConvolveJob::Path path = job.path(index);
                if (std::cmp_not_equal(path.output, output)) break;
                if (on_host) host_taps.add(terms.size(), path.taps);
                terms.push_back({job.in.part(path.input, job.in.frames), path.taps});
            }
            tasks.push_back(task);
            tiles += static_cast<std::uint32_t>(divide_up(job.out.frames.size(), tile_outputs));
            most_terms = std::max(most_terms, task.terms);
        }
    }

    DeviceLists lists{*context.runtime, context.pinned,
                      host_taps.bytes() + bytes_of(terms) + bytes_of(tasks), 0, context.stream};
    host_taps.move_to(lists, terms);
    const DirectTerm* const listed = lists.add(terms, 0).tasks;
    const TaskList<DirectTask> list = lists.add(tasks, tiles);
    lists.upload();
    const std::int64_t work = std::int64_t{tile_outputs} * most_direct_taps * most_terms;
    in_runs_of(budget.items(work), tiles, [&](std::uint32_t first, std::uint32_t count) {
        const std::uint32_t each = std::clamp(count / filling_blocks, 1U, most_block_tiles);
        sum_directly<<<(count + each - 1) / each, direct_threads, 0, native(context.stream)>>>(
            list, first, first + count, each, listed);
    });
    check(cudaGetLastError(), "launching a batch of convolutions");
    return taken;
}

}  // namespace

void load_direct_kernel() {
    load_kernel(reinterpret_cast<const void*>(sum_directly));
}

bool sums_directly(const ConvolveJob& job) noexcept {
    const std::int64_t terms = divide_up(static_cast<std::int64_t>(job.path_count()), job.outputs);
    return std::max<std::int64_t>(terms, 1) * round_up(job.longest_taps, run_taps) <=
           most_direct_taps;
}

void convolve_directly(std::span<const ConvolveJob> jobs, const ClipContext& context,
                       const LaunchBudget& budget) {
    while (!jobs.empty()) jobs = jobs.subspan(launch_some(jobs, context, budget));
}

}  // namespace sincline::detail::cuda
