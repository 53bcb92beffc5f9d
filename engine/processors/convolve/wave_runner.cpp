#include "engine/processors/convolve/wave_runner.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "engine/core/ratio.hpp"
#include "engine/processors/convolve/kernels.hpp"
#include "engine/run/clips/layout.hpp"

namespace sincline::detail {
namespace {

constexpr std::int64_t bin_bytes = 2 * sizeof(float);

/// The CPU's waves suit its caches, and those that travel are small so that copies overlap work.
std::int64_t default_wave_bytes(const ClipContext& context) {
    constexpr std::int64_t megabyte = 1 << 20;
    if (context.runtime->is_host()) return std::min(context.threads, 32) * (8 * megabyte);
    return std::min((context.from_host || context.to_host ? 64 : 256) * megabyte,
                    context.runtime->most_scratch());
}

}  // namespace

ConvolveJob::Path ConvolveJob::path(std::size_t index) const noexcept {
    if (array == nullptr) {
        const ResponsePath& given = paths[index];
        return {given.input, given.output,
                span_of({.data = given.taps.data(), .frames = std::ssize(given.taps)})};
    }
    const Wire& wire = wires[index];
    return {wire.input, wire.output,
            span_of(*array).part(static_cast<std::int64_t>(wire.row), {0, array->frames})};
}

WaveRunner::WaveRunner(const ClipContext& context)
    : context_{context}, wave_bytes_{context.wave_bytes.value_or(default_wave_bytes(context))} {}

std::int64_t WaveRunner::add_spectra(SpectraTask task, bool on_host) {
    const ClipSpan& row = task.row;
    const Key key{row.data,          row.frames.begin,  row.frames.end,
                  task.blocks.begin, task.blocks.end,   row.frame_stride,
                  row.type,          task.block_frames, task.is_taps};
    const auto [entry, fresh] = offsets_.try_emplace(key, wave_.scratch_values);
    if (!fresh) return entry->second;
    task.first_tile = tiles_in(wave_.spectra);
    task.offset = wave_.scratch_values;
    task.row = row.part(0, overlap_of(row.frames, {(task.blocks.begin - 1) * task.block_frames,
                                                   task.blocks.end * task.block_frames}));
    if (on_host) {
        uploads_.add(task.row, 1);
        uploaded_.push_back(wave_.spectra.size());
    }
    wave_.spectra.push_back(task);
    wave_.scratch_values += 2 * task.blocks.size() * task.block_frames;
    return task.offset;
}

void WaveRunner::add_sum(const ConvolveJob& job, SumTask sum, std::size_t first_path,
                         std::size_t end_path) {
    const bool wide = context_.runtime->is_host() && job.out.type == SampleType::float64;
    const SampleType type = wide ? SampleType::float64 : SampleType::float32;
    if (!wave_.sums.empty() && wave_.type != type) launch();
    wave_.type = type;
    const int block = sum.block_frames;
    const bool taps_travel =
        !context_.runtime->is_host() && (!job.array || job.array->location.backend == Backend::cpu);
    // Each block of input is in two spectra.
    const FrameRange heard = overlap_of(
        {0, blocks_of(job.in.frames, block).end + 1},
        {sum.blocks.begin - blocks_of({0, job.longest_taps}, block).end + 1, sum.blocks.end});
    sum.first_tile = tiles_in(wave_.sums);
    sum.first_term = static_cast<std::uint32_t>(wave_.terms.size());
    sum.terms = static_cast<std::uint32_t>(end_path - first_path);
    for (std::size_t index = first_path; index < end_path; ++index) {
        const ConvolveJob::Path path = job.path(index);
        // Later ones meet no input. There are few such counts, so that clips still share spectra.
        const auto reached = static_cast<Frames>(
            std::bit_ceil(static_cast<std::uint64_t>(std::max<Frames>(sum.blocks.end, 1))));
        const FrameRange partitions = overlap_of(blocks_of(path.taps.frames, block), {0, reached});
        const ClipSpan input = job.in.part(path.input, job.in.frames);
        wave_.terms.push_back(
            {add_spectra({{0, block, heard, input}}, context_.from_host),
             add_spectra({{0, block, partitions, path.taps}, 0, true}, taps_travel), heard,
             static_cast<int>(partitions.size())});
    }
    if (context_.to_host) downloads_.add(sum.row, 1);
    wave_.sums.push_back(sum);
    sum_bytes_ += sum.blocks.size() * block * bin_bytes;

    const std::int64_t bytes =
        wave_.scratch_bytes() + sum_bytes_ + std::ssize(wave_.terms) * std::int64_t{sizeof(Term)};
    // The outputs of a matrix share their inputs' spectra, which each wave must make again.
    if (wave_.sums.size() == 1) {
        limit_bytes_ = std::max(wave_bytes_, sum.terms > 1 ? 2 * bytes : 0);
    }
    if (bytes >= limit_bytes_) launch();
}

void WaveRunner::add(const ConvolveJob& job) {
    std::vector<std::size_t> starts(job.outputs + 1);
    for (std::size_t index = 0; index < job.path_count(); ++index) {
        ++starts[job.path(index).output + 1];
    }
    const auto most_paths = static_cast<std::int64_t>(std::ranges::max(starts));
    for (int output = 0; output < job.outputs; ++output) starts[output + 1] += starts[output];

    // A block much longer than the clip would be mostly silence. A GPU's are short anyway.
    const Frames longest = context_.runtime->is_host()
                               ? std::min(job.longest_taps, 2 * job.clip_frames)
                               : job.longest_taps;
    const int block = context_.runtime->clip_kernel<ConvolveClipKernel>().block_frames(longest);
    // Each stretch transforms the taps and a response's length of input again, so it is longer.
    const Frames stretch = std::max({wave_bytes_ / ((most_paths + 1) * block * bin_bytes),
                                     4 * blocks_of({0, job.longest_taps}, block).end, Frames{8}});
    const FrameRange all = blocks_of(job.out.frames, block);
    for (Frames first = all.begin; first < all.end; first += stretch) {
        const FrameRange blocks{first, std::min(first + stretch, all.end)};
        const FrameRange frames = overlap_of(job.out.frames, {first * block, blocks.end * block});
        for (int output = 0; output < job.outputs; ++output) {
            add_sum(job, {{0, block, blocks, job.out.part(output, frames)}}, starts[output],
                    starts[output + 1]);
        }
    }
}

void WaveRunner::launch() {
    StreamHandle stream = context_.stream;
    const std::size_t spectra_bytes = wave_.scratch_bytes();
    const std::size_t bytes = spectra_bytes + uploads_.bytes() + downloads_.bytes();
    if (!scratch_ || scratch_->size() < bytes) scratch_.emplace(context_.runtime, bytes, stream);
    std::byte* const in = scratch_->data() + spectra_bytes;
    std::byte* const out = in + uploads_.bytes();
    for (std::size_t i = 0; i < uploaded_.size(); ++i)
        wave_.spectra[uploaded_[i]].row = uploads_.packed(i, in);
    for (std::size_t i = 0; context_.to_host && i < wave_.sums.size(); ++i)
        wave_.sums[i].row = downloads_.packed(i, out);

    if (uploads_.bytes() > 0) {
        const PinnedPool::Lease staged = context_.pinned.lease(uploads_.bytes());
        uploads_.pack(staged.data(), context_.threads);
        staged.upload(in, uploads_.bytes(), stream);
    }
    context_.runtime->clip_kernel<ConvolveClipKernel>().run(
        wave_, reinterpret_cast<float*>(scratch_->data()), context_.threads, stream);
    if (downloads_.bytes() > 0) {
        PinnedPool::Lease staged = context_.pinned.lease(downloads_.bytes());
        staged.download(out, downloads_.bytes(), stream);
        collect();
        returns_ = std::move(staged);
        coming_back_ = std::exchange(downloads_, {});
    }
    wave_ = {};
    offsets_.clear();
    uploads_ = {};
    uploaded_.clear();
    sum_bytes_ = 0;
}

void WaveRunner::collect() {
    if (coming_back_.bytes() == 0) return;
    returns_.wait();
    std::exchange(coming_back_, {}).unpack(returns_.data(), context_.threads);
}

void WaveRunner::finish() {
    if (!wave_.sums.empty()) launch();
    collect();
}

}  // namespace sincline::detail
