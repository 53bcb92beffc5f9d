#include "engine/run/clips/host_pipe.hpp"

#include <algorithm>
#include <cstring>
#include <deque>
#include <vector>

#include "engine/core/codec.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/ratio.hpp"
#include "engine/device/fence_wait.hpp"
#include "engine/device/storage.hpp"
#include "engine/processors/resample/kernels.hpp"
#include "engine/run/clips/split.hpp"

namespace sincline::detail {
namespace {

// Large enough to hide a launch, and small enough that the first and last add little.
constexpr std::int64_t piece_bytes = 8 << 20;
// More than these only queue for the bus.
constexpr int most_threads = 8;

struct Piece {
    std::vector<ClipJob> jobs;
    std::int64_t in_bytes = 0;
    std::int64_t out_bytes = 0;
};

std::int64_t packed_bytes(const ClipSpan& span, std::int64_t rows) {
    const auto size = static_cast<std::int64_t>(sample_bytes(span.type));
    return round_up(rows * span.frames.size() * size, 16);
}

bool is_interleaved(const ClipSpan& span, std::int64_t rows) {
    return span.row_stride == 1 && span.frame_stride == rows;
}

/// The same samples with no gaps, from `data` on.
ClipSpan packed(const ClipSpan& span, std::int64_t rows, std::byte* data) {
    if (is_interleaved(span, rows)) return {data, span.frames, 1, rows, span.type};
    return {data, span.frames, span.frames.size(), 1, span.type};
}

void copy_span(const ClipSpan& from, const ClipSpan& to, std::int64_t rows) {
    const Frames first = from.frames.begin, frames = from.frames.size();
    if (frames == 0) return;
    with_codec(from.type, [&]<class Codec>(Codec) {
        using Stored = Codec::Stored;
        if (is_interleaved(from, rows) && is_interleaved(to, rows)) {
            std::memcpy(to.data, from.data, rows * frames * sizeof(Stored));
            return;
        }
        for (std::int64_t row = 0; row < rows; ++row) {
            const Stored* source = from.at<Stored>(row, first);
            auto* target = to.at<Stored>(row, first);
            if (from.frame_stride == 1 && to.frame_stride == 1) {
                std::memcpy(target, source, frames * sizeof(Stored));
                continue;
            }
            for (Frames f = 0; f < frames; ++f) {
                target[f * to.frame_stride] = source[f * from.frame_stride];
            }
        }
    });
}

std::vector<Piece> cut(std::span<const ClipJob> jobs, const Runtime& runtime,
                       const HostPipe::Route& route) {
    const auto in_bytes = [&](const ClipJob& job) {
        return route.from_host ? packed_bytes(job.in, job.rows * job.mixed_rows) : 0;
    };
    const auto out_bytes = [&](const ClipJob& job) {
        return route.to_host ? packed_bytes(job.out, job.rows) : 0;
    };
    const auto cost = [&](const ClipJob& job) { return in_bytes(job) + out_bytes(job); };
    std::vector<Piece> pieces;
    const auto take = [&](const ClipJob& part) {
        if (pieces.empty() ||
            pieces.back().in_bytes + pieces.back().out_bytes + cost(part) > piece_bytes) {
            pieces.emplace_back();
        }
        pieces.back().jobs.push_back(part);
        pieces.back().in_bytes += in_bytes(part);
        pieces.back().out_bytes += out_bytes(part);
    };
    for (const ClipJob& job : jobs) split(job, runtime, route.filter, piece_bytes, cost, take);
    return pieces;
}

}  // namespace

/// One piece in flight, on a stream of its own unless all must share one.
class HostPipe::Slot {
public:
    Slot(HostPipe& pipe, const Route& route, FencePointer start, std::shared_ptr<void> shared)
        : pipe_{pipe}, route_{route}, start_{std::move(start)}, shared_{std::move(shared)} {}
    Slot(const Slot&) = delete;
    Slot& operator=(const Slot&) = delete;

    /// Also after a failure, so that the result's memory is not freed under our kernels.
    ~Slot() {
        try {
            join();
        } catch (const std::exception&) {
            return;
        }
    }

    void start(const Piece& piece) {
        Runtime& runtime = *pipe_.runtime_;
        finish();
        if (!stream_) {
            stream_ = shared_ ? shared_ : runtime.make_stream();
            if (start_) runtime.follow(*start_, stream_.get());
        }
        const std::size_t bytes = piece.in_bytes + piece.out_bytes;
        staging_ = pipe_.pinned_.lease(bytes);
        const Storage copy{pipe_.runtime_, bytes, stream_.get()};
        std::vector<ClipJob> jobs = piece.jobs;
        std::int64_t in = 0, out = piece.in_bytes;
        for (ClipJob& job : jobs) {
            if (const std::int64_t rows = job.rows * job.mixed_rows; route_.from_host) {
                copy_span(job.in, packed(job.in, rows, staging_.data() + in), rows);
                job.in = packed(job.in, rows, copy.data() + in);
                in += packed_bytes(job.in, rows);
            }
            if (route_.to_host) {
                job.out = packed(job.out, job.rows, copy.data() + out);
                out += packed_bytes(job.out, job.rows);
            }
        }
        if (in > 0) staging_.upload(copy.data(), in, stream_.get());
        runtime.clip_kernel<ResampleClipKernel>().run(jobs, route_.filter, 1, stream_.get());
        if (route_.to_host) {
            staging_.download(copy.data() + in, piece.out_bytes, stream_.get());
            coming_back_ = &piece;
        }
    }

    void finish() {
        if (const Piece* piece = std::exchange(coming_back_, nullptr)) {
            staging_.wait();
            std::byte* data = staging_.data();
            for (const ClipJob& job : piece->jobs) {
                copy_span(packed(job.out, job.rows, data), job.out, job.rows);
                data += packed_bytes(job.out, job.rows);
            }
        }
        staging_ = {};
    }

    void join() {
        if (const auto stream = std::exchange(stream_, nullptr); stream && start_) {
            pipe_.runtime_->follow(*pipe_.runtime_->fence(stream.get()), route_.stream);
        }
    }

private:
    HostPipe& pipe_;
    const Route& route_;
    FencePointer start_;  // null if nothing lies on the device
    std::shared_ptr<void> shared_, stream_;
    PinnedPool::Lease staging_;
    const Piece* coming_back_ = nullptr;
};

void HostPipe::run(std::span<const ClipJob> jobs, const Route& route) {
    const std::vector<Piece> pieces = cut(jobs, *runtime_, route);
    const auto threads =
        static_cast<int>(std::min<std::int64_t>({route.threads, most_threads, std::ssize(pieces)}));
    const FencePointer start =
        route.from_host && route.to_host ? nullptr : runtime_->fence(route.stream);
    const auto shared =
        route.to_host || runtime_->streams_share_memory() ? nullptr : runtime_->make_stream();
    // Earlier work may be long, and a helper's wait cannot be interrupted.
    if (start && route.to_host && threads > 1 && interrupt_scope() != nullptr) {
        wait_unless_interrupted(*start);
    }

    // Two for each thread, which fills one while the device works on the other.
    std::deque<Slot> slots;
    for (int slot = 0; slot < 2 * threads; ++slot) slots.emplace_back(*this, route, start, shared);
    std::vector<int> turns(threads);
    parallel_for(std::ssize(pieces), threads, [&](std::int64_t index, int thread) {
        slots[2 * thread + (turns[thread] ^= 1)].start(pieces[index]);
    });
    parallel_for(std::ssize(slots), route.to_host ? threads : 1,
                 [&](std::int64_t index, int) { slots[index].finish(); });
    for (Slot& slot : slots) slot.join();
}

}  // namespace sincline::detail
