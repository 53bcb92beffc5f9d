// Pinned memory that holds only silence, so that a packet which nobody fills plays no other's
// audio. A large bank has no time to clear it on the host, so the device does, between steps.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "engine/device/pinned_pool.hpp"
#include "engine/device/storage.hpp"

namespace sincline::detail {

/// The byte that a packet's samples have in silence.
[[nodiscard]] std::byte silence_in(SampleType type) noexcept;

/// All [control].
class SilentMemory {
public:
    explicit SilentMemory(std::shared_ptr<Runtime> runtime) : runtime_{std::move(runtime)} {}

    /// Each of its bytes is `silence`.
    [[nodiscard]] PinnedPool::Lease lease(std::size_t bytes, std::byte silence);

    /// Every lease must come back here, with the bytes that may have been written.
    void recycle(PinnedPool::Lease lease, std::size_t bytes, std::byte silence);

    /// Starts to clear what has come back, unless someone can still write to it.
    void clear_recycled();

private:
    struct Kind {
        Kind(const std::shared_ptr<Runtime>& runtime, std::byte silence, StreamHandle stream);
        Storage pattern;  ///< On the device.
        PinnedPool pool;
    };
    struct Used {
        PinnedPool::Lease lease;
        std::size_t bytes;
        std::byte silence;
    };

    std::shared_ptr<Runtime> runtime_;
    std::shared_ptr<void> stream_;
    std::map<std::byte, Kind> kinds_;
    std::vector<Used> used_;
};

}  // namespace sincline::detail
