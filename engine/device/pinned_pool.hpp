// Host memory that a device copies without making anyone wait. Pinning is slow, so it is kept.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "engine/device/runtime.hpp"

namespace sincline::detail {

/// All [control], from any thread. It must outlive its leases.
class PinnedPool {
    struct Allocation {
        std::shared_ptr<HostMemory> memory;
        DeviceMemory pin;
        FencePointer last_copy;
    };

public:
    /// Memory that is leased for the first time holds `initial` throughout.
    explicit PinnedPool(Runtime& runtime, std::byte initial = {})
        : runtime_{runtime}, initial_{initial} {}
    ~PinnedPool();
    PinnedPool(const PinnedPool&) = delete;
    PinnedPool& operator=(const PinnedPool&) = delete;

    /// It may end while a copy is in flight: nobody gets the memory until that is done.
    class Lease {
    public:
        Lease() = default;

        [[nodiscard]] std::byte* data() const noexcept { return allocation_->memory->data(); }
        [[nodiscard]] std::size_t size() const noexcept { return allocation_->memory->size(); }

        /// While this lives, the memory is neither freed nor leased again.
        [[nodiscard]] std::shared_ptr<const void> owner() const noexcept {
            return allocation_->memory;
        }
        [[nodiscard]] bool is_shared() const noexcept {
            return allocation_->memory.use_count() > 1;
        }

        // Each copies the first `bytes`, or those from `first` on.
        void upload(void* to, std::size_t bytes, StreamHandle stream, std::size_t first = 0) const;
        void download(const void* from, std::size_t bytes, StreamHandle stream) const;
        /// With repeats of a pattern on the device, once the last copy is done.
        void fill(const void* pattern, std::size_t pattern_bytes, std::size_t bytes,
                  StreamHandle stream) const;

        /// For the last copy. Throws Interrupted.
        void wait() const;

    private:
        friend class PinnedPool;
        struct Return {
            PinnedPool* pool;
            void operator()(Allocation* allocation) const noexcept;
        };
        std::unique_ptr<Allocation, Return> allocation_;
    };

    /// It waits only if the caller has run many copies ahead of the device.
    [[nodiscard]] Lease lease(std::size_t bytes);

private:
    std::unique_ptr<Allocation> take_returned(std::size_t size);

    Runtime& runtime_;
    std::byte initial_;
    std::mutex mutex_;
    std::vector<std::unique_ptr<Allocation>> returned_;  // oldest first
    std::size_t made_ = 0;
};

}  // namespace sincline::detail
