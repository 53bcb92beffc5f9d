#include "engine/processors/convolve/batch/wave_runner.hpp"

#include <algorithm>
#include <utility>

#include "engine/core/parallel.hpp"
#include "engine/core/ratio.hpp"
#include "engine/processors/convolve/kernels.hpp"
#include "engine/run/clips/clip_io.hpp"

namespace sincline::detail {
namespace {

constexpr std::int64_t bin_bytes = 2 * sizeof(float);

FrameRange blocks_of(FrameRange frames, int block_frames) {
    return {frames.begin / block_frames, (frames.end - 1) / block_frames + 1};
}

ClipSpan packed(const ClipSpan& row, std::byte* data) {
    return {data, row.frames, 0, 1, row.type};
}

}  // namespace

void WaveRunner::Parcels::add(const ClipSpan& row, std::size_t task) {
    rows.push_back({row, task, bytes});
    bytes += round_up(row.frames.size() * static_cast<std::int64_t>(sample_bytes(row.type)), 16);
}

void WaveRunner::Parcels::copy(std::byte* data, bool unpack, int threads) const {
    // A thread is worth starting for a megabyte, and more than eight only queue for memory.
    const auto parts =
        static_cast<int>(std::clamp<std::int64_t>(bytes >> 20, 1, std::min(threads, 8)));
    parallel_for(parts, parts, [&](std::int64_t part, int) {
        for (const Parcel& parcel : rows) {
            const FrameRange all = parcel.row.frames;
            const FrameRange share{all.begin + all.size() * part / parts,
                                   all.begin + all.size() * (part + 1) / parts};
            if (share.size() == 0) continue;
            const ClipSpan loose = parcel.row.part(0, share);
            const ClipSpan tight = packed(parcel.row, data + parcel.offset).part(0, share);
            unpack ? copy_rows(tight, loose, 1) : copy_rows(loose, tight, 1);
        }
    });
}

std::int64_t WaveRunner::add_spectra(SpectraTask task, bool on_host) {
    const ClipSpan& row = task.row;
    const Key key{row.data,         row.frames.size(), task.blocks.begin, task.blocks.end,
                  row.frame_stride, row.type,          task.block_frames, task.is_taps};
    const auto [entry, fresh] = offsets_.try_emplace(key, wave_.scratch_values);
    if (!fresh) return entry->second;
    task.first_tile = tiles_in(wave_.spectra);
    task.offset = wave_.scratch_values;
    task.row = row.part(0, overlap_of(row.frames, {(task.blocks.begin - 1) * task.block_frames,
                                                   task.blocks.end * task.block_frames}));
    if (on_host) uploads_.add(task.row, wave_.spectra.size());
    wave_.spectra.push_back(task);
    wave_.scratch_values += 2 * task.blocks.size() * task.block_frames;
    return task.offset;
}

void WaveRunner::add_sum(const ConvolveJob& job, SumTask sum, std::size_t first_path,
                         std::size_t end_path) {
    const bool wide = runtime_->is_host() && job.out.type == SampleType::float64;
    const SampleType type = wide ? SampleType::float64 : SampleType::float32;
    if (!wave_.sums.empty() && wave_.type != type) launch();
    wave_.type = type;
    const int block = sum.block_frames;
    const bool taps_travel = !runtime_->is_host() && job.taps_location().backend == Backend::cpu;
    // Each block of input is in two spectra.
    const FrameRange heard = overlap_of(
        {0, blocks_of(job.in.frames, block).end + 1},
        {sum.blocks.begin - blocks_of({0, job.longest_taps}, block).end + 1, sum.blocks.end});
    sum.first_tile = tiles_in(wave_.sums);
    sum.first_term = static_cast<std::uint32_t>(wave_.terms.size());
    sum.terms = static_cast<std::uint32_t>(end_path - first_path);
    for (std::size_t index = first_path; index < end_path; ++index) {
        const ConvolveJob::Path path = job.path(index);
        const FrameRange partitions = blocks_of(path.taps.frames, block);
        const ClipSpan input = job.in.part(path.input, job.in.frames);
        wave_.terms.push_back(
            {add_spectra({{0, block, heard, input}}, route_.from_host),
             add_spectra({{0, block, partitions, path.taps}, 0, true}, taps_travel), heard,
             static_cast<int>(partitions.size())});
    }
    if (route_.to_host) downloads_.add(sum.row, wave_.sums.size());
    wave_.sums.push_back(sum);
    sum_bytes_ += sum.blocks.size() * block * bin_bytes;

    const std::int64_t bytes =
        wave_.scratch_bytes() + sum_bytes_ + std::ssize(wave_.terms) * std::int64_t{sizeof(Term)};
    // The outputs of a matrix share their inputs' spectra, which each wave must make again.
    if (wave_.sums.size() == 1) {
        limit_bytes_ = std::max(route_.wave_bytes, sum.terms > 1 ? 2 * bytes : 0);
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

    const int block = runtime_->clip_kernel<ConvolveClipKernel>().block_frames(job.longest_taps);
    // Each stretch transforms the taps and a response's length of input again, so it is longer.
    const Frames stretch = std::max({route_.wave_bytes / ((most_paths + 1) * block * bin_bytes),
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
    StreamHandle stream = route_.stream;
    const std::size_t spectra_bytes = wave_.scratch_bytes();
    const std::size_t bytes = spectra_bytes + uploads_.bytes + downloads_.bytes;
    if (!scratch_ || scratch_->size() < bytes) scratch_.emplace(runtime_, bytes, stream);
    std::byte* const in = scratch_->data() + spectra_bytes;
    std::byte* const out = in + uploads_.bytes;
    for (const Parcel& parcel : uploads_.rows) {
        wave_.spectra[parcel.task].row = packed(parcel.row, in + parcel.offset);
    }
    for (const Parcel& parcel : downloads_.rows) {
        wave_.sums[parcel.task].row = packed(parcel.row, out + parcel.offset);
    }

    if (uploads_.bytes > 0) {
        const PinnedPool::Lease staged = pinned_.lease(uploads_.bytes);
        uploads_.copy(staged.data(), false, route_.threads);
        staged.upload(in, uploads_.bytes, stream);
    }
    runtime_->clip_kernel<ConvolveClipKernel>().run(
        wave_, reinterpret_cast<float*>(scratch_->data()), route_.threads, stream);
    if (downloads_.bytes > 0) {
        PinnedPool::Lease staged = pinned_.lease(downloads_.bytes);
        staged.download(out, downloads_.bytes, stream);
        collect();
        returns_ = std::move(staged);
        coming_back_ = std::exchange(downloads_, {});
    }
    wave_ = {};
    offsets_.clear();
    uploads_ = {};
    sum_bytes_ = 0;
}

void WaveRunner::collect() {
    if (coming_back_.bytes == 0) return;
    returns_.wait();
    std::exchange(coming_back_, {}).copy(returns_.data(), true, route_.threads);
}

void WaveRunner::finish() {
    if (!wave_.sums.empty()) launch();
    collect();
}

}  // namespace sincline::detail
