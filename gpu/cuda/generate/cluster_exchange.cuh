// How the blocks of a cluster hand values on. A store carries its own news to the receiver's
// barrier, so a hop is one trip, with no fence. A block on its own just stores, and meets itself.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "gpu/cuda/generate/layout.hpp"

// st.async came with CUDA 12.1.
#define SINCLINE_ASYNC_STORES (CUDART_VERSION >= 12010)
#define SINCLINE_CLUSTERS (SINCLINE_ASYNC_STORES && __CUDA_ARCH__ >= 900)

namespace sincline::detail::cuda::wavenet {

inline constexpr bool toolkit_has_clusters = SINCLINE_ASYNC_STORES;

/// Waits at one of a block's barriers until so many warps have met or passed there.
__device__ __forceinline__ void meet(int barrier, int count) {
    asm volatile("bar.sync %0, %1;" : : "r"(barrier), "r"(32 * count) : "memory");
}

__device__ __forceinline__ void pass(int barrier, int count) {
    asm volatile("bar.arrive %0, %1;" : : "r"(barrier), "r"(32 * count) : "memory");
}

enum class Box : std::uint8_t { residual, sums };

template <bool Cluster>
class ClusterExchange {
public:
    /// For all threads of the cluster, as is close().
    __device__ explicit ClusterExchange([[maybe_unused]] int next_block) {
#if SINCLINE_CLUSTERS
        if (Cluster) {
            __shared__ std::uint64_t barriers[2 * most_turns];
            barriers_ = shared(barriers);
            asm("mapa.shared::cluster.u32 %0, %1, %2;"
                : "=r"(to_next_)
                : "r"(barriers_), "r"(next_block));
            to_next_ -= barriers_;
        }
        if (Cluster && threadIdx.x < 2 * most_turns) {
            asm volatile(
                "mbarrier.init.shared::cta.b64 [%0], 1;"
                "fence.mbarrier_init.release.cluster;"
                :
                : "r"(barriers_ + 8 * threadIdx.x)
                : "memory");
        }
#endif
        close();
    }

    /// Each turn has boxes of its own.
    [[nodiscard]] __device__ ClusterExchange of_turn([[maybe_unused]] int turn) const {
        ClusterExchange exchange = *this;
#if SINCLINE_CLUSTERS
        exchange.barriers_ += 2 * 8 * turn;
#endif
        return exchange;
    }

    /// No block may end while another can still write to it.
    __device__ void close() const {
        __syncthreads();
#if SINCLINE_CLUSTERS
        if (Cluster) asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" : : : "memory");
#endif
    }

    /// To the same place in the next block. The values go round a ring, so it has read the last
    /// ones.
    __device__ __forceinline__ void send([[maybe_unused]] Box box, float* place,
                                         float value) const {
#if SINCLINE_CLUSTERS
        if (Cluster) {
            asm volatile(
                "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b32 [%0], %1, [%2];"
                :
                : "r"(shared(place) + to_next_), "r"(__float_as_uint(value)),
                  "r"(barrier(box) + to_next_)
                : "memory");
            return;
        }
#endif
        *place = value;
    }

    /// For all threads of a block, once in each step.
    __device__ __forceinline__ void expect([[maybe_unused]] Box box,
                                           [[maybe_unused]] int floats) const {
#if SINCLINE_CLUSTERS
        if (!Cluster || threadIdx.x != 0) return;
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                     :
                     : "r"(barrier(box)), "r"(4 * floats)
                     : "memory");
#endif
    }

    /// For any thread. In a block on its own, that must be the one that sent what it will read.
    __device__ __forceinline__ void await([[maybe_unused]] Box box,
                                          [[maybe_unused]] int step) const {
#if SINCLINE_CLUSTERS
        for (std::uint32_t arrived = !Cluster; arrived == 0;) {
            asm volatile(
                "{ .reg .pred done;"
                "  mbarrier.try_wait.parity.shared::cta.b64 done, [%1], %2;"
                "  selp.u32 %0, 1, 0, done; }"
                : "=r"(arrived)
                : "r"(barrier(box)), "r"(step & 1)
                : "memory");
        }
#endif
    }

    /// Both, for all threads of a block.
    __device__ __forceinline__ void receive(Box box, int floats, int step) const {
        expect(box, floats);
        await(box, step);
        if (!Cluster) __syncthreads();
    }

private:
#if SINCLINE_CLUSTERS
    __device__ static std::uint32_t shared(const void* address) {
        return static_cast<std::uint32_t>(__cvta_generic_to_shared(address));
    }

    [[nodiscard]] __device__ std::uint32_t barrier(Box box) const {
        return barriers_ + 8 * static_cast<int>(box);
    }

    std::uint32_t barriers_ = 0, to_next_ = 0;
#endif
};

}  // namespace sincline::detail::cuda::wavenet
