#include "engine/run/clips/host_pipe.hpp"

#include <algorithm>
#include <cstring>
#include <deque>
#include <utility>
#include <vector>

#include "engine/core/parallel.hpp"
#include "engine/device/fence_wait.hpp"
#include "engine/device/pinned_pool.hpp"
#include "engine/device/storage.hpp"
#include "engine/run/clips/host_packing.hpp"
#include "engine/run/clips/split.hpp"

namespace sincline::detail {
namespace {

// Large enough to hide a launch, and small enough that the first and last add little.
constexpr std::int64_t piece_bytes = 8 << 20;
// More than these only queue for the bus.
constexpr int most_threads = 16;

struct Piece {
    std::vector<StageJob> jobs;
    HostPacking uploads, downloads;
};

std::vector<Piece> cut(std::span<const StageJob> jobs, const ClipContext& context) {
    std::vector<Piece> pieces;
    for (const StageJob& whole : jobs) {
        const StageTraits& traits = whole.stage->traits();
        const auto cost = [&](const ClipPart& part) {
            const StageJob job = whole.part(part, *context.runtime);
            return (context.from_host ? packed_bytes(job.in, job.instances * traits.inputs) : 0) +
                   (context.to_host ? packed_bytes(job.out, job.instances * traits.outputs) : 0);
        };
        const auto take = [&](const ClipPart& part, std::int64_t bytes) {
            if (pieces.empty() ||
                pieces.back().uploads.bytes() + pieces.back().downloads.bytes() + bytes >
                    piece_bytes) {
                pieces.emplace_back();
            }
            Piece& piece = pieces.back();
            const StageJob& job = piece.jobs.emplace_back(whole.part(part, *context.runtime));
            if (context.from_host) piece.uploads.add(job.in, job.instances * traits.inputs);
            if (context.to_host) piece.downloads.add(job.out, job.instances * traits.outputs);
        };
        split({0, whole.instances, whole.out.frames},
              {piece_bytes, is_best_cut_by_frames(whole.in)}, cost, take);
    }
    return pieces;
}

/// One piece in flight, on a stream of its own unless all must share one.
class Slot {
public:
    Slot(const ClipContext& context, FencePointer start, std::shared_ptr<void> shared)
        : context_{context}, start_{std::move(start)}, shared_{std::move(shared)} {}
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

    void start(Piece& piece) {
        Runtime& runtime = *context_.runtime;
        finish();
        if (!stream_) {
            stream_ = shared_ ? shared_ : runtime.make_stream();
            if (start_) runtime.follow(*start_, stream_.get());
        }
        const std::size_t in_bytes = piece.uploads.bytes(), out_bytes = piece.downloads.bytes();
        staging_ = context_.pinned.lease(in_bytes + out_bytes);
        const Storage copy{context_.runtime, in_bytes + out_bytes, stream_.get()};
        for (std::size_t i = 0; i < piece.jobs.size(); ++i) {
            StageJob& job = piece.jobs[i];
            if (context_.from_host) job.in = piece.uploads.packed(i, copy.data());
            if (context_.to_host) job.out = piece.downloads.packed(i, copy.data() + in_bytes);
        }
        if (in_bytes > 0) {
            piece.uploads.pack(staging_.data(), 1);
            staging_.upload(copy.data(), in_bytes, stream_.get());
        }
        piece.jobs.front().stage->run(piece.jobs,
                                      {context_.runtime, context_.pinned, 1, stream_.get()});
        if (context_.to_host) {
            staging_.download(copy.data() + in_bytes, out_bytes, stream_.get());
            coming_back_ = &piece;
        }
    }

    void finish() {
        if (const Piece* piece = std::exchange(coming_back_, nullptr)) {
            staging_.wait();
            piece->downloads.unpack(staging_.data(), 1);
        }
        staging_ = {};
    }

    void join() {
        if (const auto stream = std::exchange(stream_, nullptr); stream && start_) {
            context_.runtime->follow(*context_.runtime->fence(stream.get()), context_.stream);
        }
    }

private:
    const ClipContext& context_;
    FencePointer start_;  // null if nothing lies on the device
    std::shared_ptr<void> shared_, stream_;
    PinnedPool::Lease staging_;
    const Piece* coming_back_ = nullptr;
};

}  // namespace

void run_through_pipe(std::span<const StageJob> jobs, const ClipContext& context,
                      bool reads_device) {
    Runtime& runtime = *context.runtime;
    std::vector<Piece> pieces = cut(jobs, context);
    const auto threads = static_cast<int>(
        std::min<std::int64_t>({context.threads, most_threads, std::ssize(pieces)}));
    const FencePointer start = context.from_host && context.to_host && !reads_device
                                   ? nullptr
                                   : runtime.fence(context.stream);
    const auto shared =
        context.to_host || runtime.streams_share_memory() ? nullptr : runtime.make_stream();
    // Earlier work may be long, and a helper's wait cannot be interrupted.
    if (start && context.to_host && threads > 1 && interrupt_scope() != nullptr) {
        wait_unless_interrupted(*start);
    }

    // Two for each thread, which fills one while the device works on the other.
    std::deque<Slot> slots;
    for (int slot = 0; slot < 2 * threads; ++slot) slots.emplace_back(context, start, shared);
    std::vector<int> turns(threads);
    parallel_for(std::ssize(pieces), threads, [&](std::int64_t index, int thread) {
        slots[2 * thread + (turns[thread] ^= 1)].start(pieces[index]);
    });
    parallel_for(std::ssize(slots), context.to_host ? threads : 1,
                 [&](std::int64_t index, int) { slots[index].finish(); });
    for (Slot& slot : slots) slot.join();
}

}  // namespace sincline::detail
