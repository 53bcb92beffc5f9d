// Pinned memory that fills on the host, and then goes to the device in a few large copies.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "engine/core/parallel.hpp"
#include "engine/device/pinned_pool.hpp"
#include "engine/device/storage.hpp"
#include "engine/run/bank/bank_job.hpp"
#include "engine/run/bank/silent_memory.hpp"

namespace sincline::detail {

/// [control] Calls work(offset, size) for pieces of so many bytes, each worth a thread's start.
/// `threads` is as in a config.
template <class Work>
void in_parallel_pieces(std::size_t bytes, int threads, Work work) {
    constexpr std::size_t piece = std::size_t{1} << 22;
    if (bytes <= piece) return work(0, bytes);
    parallel_for((bytes + piece - 1) / piece, thread_count(threads), [&](std::size_t index, int) {
        work(index * piece, std::min(piece, bytes - index * piece));
    });
}

/// All [control].
class Staging {
public:
    Staging(std::shared_ptr<Runtime> runtime, PinnedPool& pool)
        : runtime_{std::move(runtime)}, pool_{pool}, silent_{runtime_} {}

    static constexpr std::size_t alignment = 16;

    /// It stays where it is until clear().
    [[nodiscard]] std::byte* take(std::size_t bytes);

    /// Likewise, and it holds `silence`. It may be cleared on so many threads.
    [[nodiscard]] std::byte* take_silent(std::size_t bytes, std::byte silence, int threads);

    /// Each byte that has been taken has a place, which counts up from 0. This is the next.
    [[nodiscard]] std::size_t size() const noexcept {
        return allocations_.empty() ? 0 : allocations_.back().place + allocations_.back().used;
    }
    [[nodiscard]] const std::byte* on_host(std::size_t place) const noexcept;

    /// Of the last take(), if there is one.
    [[nodiscard]] std::shared_ptr<const void> owner() const noexcept {
        return allocations_.empty() ? nullptr : allocations_.back().host.owner();
    }

    /// The end of the last take(), from here on, was not needed.
    void give_back(const std::byte* from) noexcept {
        allocations_.back().used = from - allocations_.back().host.data();
    }

    /// Gives all that has been taken a place on the device. The CPU uses it where it lies.
    void place(StreamHandle stream);

    // These are for between place() and unplace().

    /// What lies before that place, and has not gone yet.
    void upload(std::size_t end, StreamHandle stream);

    [[nodiscard]] std::span<const StagingSegment> segments() const noexcept { return segments_; }

    /// Its place, and its address on the device.
    [[nodiscard]] StagingSegment find(const void* staged) const noexcept {
        const auto address = reinterpret_cast<std::uintptr_t>(staged);
        for (std::size_t i = allocations_.size(); i-- > 0;) {
            const Allocation& allocation = allocations_[i];
            const auto offset = address - reinterpret_cast<std::uintptr_t>(allocation.host.data());
            if (offset < allocation.used)
                return {allocation.place + offset, segments_[i].data + offset};
        }
        return {};
    }

    template <class T>
    [[nodiscard]] T* on_device(T* staged) const noexcept {
        return reinterpret_cast<T*>(const_cast<std::byte*>(find(staged).data));
    }

    /// The device's copy goes once the work queued so far is done.
    void unplace() noexcept { copy_.reset(); }
    void clear();

private:
    struct Allocation {
        PinnedPool::Lease host;
        std::optional<std::byte> silence;  ///< What its unused part holds, if it is of silent_.
        std::size_t place = 0, used = 0;
    };

    [[nodiscard]] bool has_room(std::size_t bytes) const noexcept;
    void add_block(std::size_t bytes, std::optional<std::byte> silence);

    std::shared_ptr<Runtime> runtime_;
    PinnedPool& pool_;
    SilentMemory silent_;
    std::vector<Allocation> allocations_;
    std::vector<StagingSegment> segments_;  // one for each
    std::optional<Storage> copy_;
    std::size_t uploaded_ = 0;
};

}  // namespace sincline::detail
