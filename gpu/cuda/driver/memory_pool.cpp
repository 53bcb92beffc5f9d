#include "gpu/cuda/driver/memory_pool.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <list>
#include <mutex>
#include <string>
#include <unordered_map>

#include "engine/core/ratio.hpp"
#include "gpu/cuda/driver/context.hpp"

namespace sincline::detail::cuda {
namespace {

void check_allocation(cudaError_t error, std::size_t bytes) {
    if (error != cudaSuccess) check(error, "allocating " + std::to_string(bytes) + " bytes");
}

/// A pool of our own, so that its settings are not the host program's.
class DriverPool final : public MemoryPool {
public:
    DriverPool(int device, std::uint64_t kept_bytes) {
        cudaMemPoolProps settings{};
        settings.allocType = cudaMemAllocationTypePinned;
        settings.location.type = cudaMemLocationTypeDevice;
        settings.location.id = device;
        cudaMemPool_t pool = nullptr;
        check(cudaMemPoolCreate(&pool, &settings), "creating a memory pool");
        pool_.reset(pool);
        check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept_bytes),
              "creating a memory pool");
    }

    void* allocate(std::size_t bytes, cudaStream_t stream) override {
        void* address = nullptr;
        check_allocation(cudaMallocFromPoolAsync(&address, bytes, pool_.get(), stream), bytes);
        return address;
    }

    void free(void* address, cudaStream_t stream) noexcept override {
        if (cudaFreeAsync(address, stream) != cudaSuccess) cudaGetLastError();
    }

    [[nodiscard]] bool suits_graphs() const noexcept override { return true; }

private:
    std::unique_ptr<CUmemPoolHandle_st, decltype(&cudaMemPoolDestroy)> pool_{nullptr,
                                                                             cudaMemPoolDestroy};
};

/// Reuses what cudaMalloc gave, because cudaFree waits for the whole device.
class PlainPool final : public MemoryPool {
public:
    explicit PlainPool(std::size_t kept_bytes) : kept_bytes_{kept_bytes} {}

    void* allocate(std::size_t bytes, cudaStream_t stream) override {
        // Eight sizes in each octave, so that an allocation suits later calls too.
        const std::size_t size =
            round_up(bytes, std::max<std::size_t>(std::bit_floor(bytes) / 8, 512));
        Blocks taken = take_spare(size, stream);
        if (taken.empty()) {
            Allocation& allocation = taken.emplace_back(size);
            check_allocation(cudaEventCreateWithFlags(&allocation.freed, cudaEventDisableTiming),
                             bytes);
            if (cudaMalloc(&allocation.address, size) != cudaSuccess) {
                cudaGetLastError();
                trim(0);
                check_allocation(cudaMalloc(&allocation.address, size), bytes);
            }
        } else {
            // One handle can name several streams, as each thread's default does.
            check_allocation(cudaStreamWaitEvent(stream, taken.front().freed), bytes);
        }
        void* address = taken.front().address;
        const std::scoped_lock lock{mutex_};
        used_[address] = std::move(taken);
        return address;
    }

    void free(void* address, cudaStream_t stream) noexcept override {
        std::unique_lock lock{mutex_};
        Blocks given = std::move(used_.extract(address).mapped());
        Allocation& allocation = given.front();
        allocation.stream = stream;
        if (cudaEventRecord(allocation.freed, stream) == cudaSuccess) {
            spare_bytes_ += allocation.size;
            spare_.splice(spare_.begin(), given);
        } else {
            cudaGetLastError();
        }
        lock.unlock();
        trim(kept_bytes_);
    }

private:
    struct Allocation {
        explicit Allocation(std::size_t bytes) : size{bytes} {}
        Allocation(const Allocation&) = delete;
        Allocation& operator=(const Allocation&) = delete;
        ~Allocation() {
            if (freed == nullptr) return;
            cudaEventSynchronize(freed);
            cudaEventDestroy(freed);
            if (cudaFree(address) != cudaSuccess) cudaGetLastError();
        }

        std::size_t size;
        void* address = nullptr;
        cudaStream_t stream = nullptr;  ///< That it was last freed on.
        cudaEvent_t freed = nullptr;
    };
    /// An allocation moves between lists, so that freeing allocates nothing.
    using Blocks = std::list<Allocation>;

    /// One that would make the stream wait for another is passed over.
    Blocks take_spare(std::size_t size, cudaStream_t stream) {
        const std::scoped_lock lock{mutex_};
        const auto found = std::ranges::find_if(spare_, [&](const Allocation& allocation) {
            return allocation.size == size &&
                   (allocation.stream == stream || cudaEventQuery(allocation.freed) == cudaSuccess);
        });
        Blocks taken;
        if (found != spare_.end()) {
            spare_bytes_ -= size;
            taken.splice(taken.end(), spare_, found);
        }
        return taken;
    }

    /// Frees the oldest, outside the lock.
    void trim(std::size_t most_bytes) noexcept {
        Blocks dropped;
        const std::scoped_lock lock{mutex_};
        while (spare_bytes_ > most_bytes) {
            spare_bytes_ -= spare_.back().size;
            dropped.splice(dropped.end(), spare_, std::prev(spare_.end()));
        }
    }

    std::size_t kept_bytes_;
    std::mutex mutex_;
    std::unordered_map<void*, Blocks> used_;
    Blocks spare_;  // the latest first
    std::size_t spare_bytes_ = 0;
};

}  // namespace

std::unique_ptr<MemoryPool> make_memory_pool(int device, std::size_t total, bool plain) {
    if (plain || attribute(cudaDevAttrMemoryPoolsSupported, device) == 0)
        return std::make_unique<PlainPool>(total / 16);
    return std::make_unique<DriverPool>(device, total / 16);
}

}  // namespace sincline::detail::cuda
