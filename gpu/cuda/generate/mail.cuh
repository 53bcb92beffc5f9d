// How the blocks of a cluster hand values on. A store carries its own news to the receiver's
// barrier, so a hop is one trip, with no fence. A block on its own just stores, and meets itself.
#pragma once

#include <cstdint>

namespace sincline::detail::cuda::wavenet {

class Mail {
public:
    enum Box : std::uint8_t { residual, sums };

    /// For all threads of the cluster, as is close().
    __device__ explicit Mail(int blocks) : blocks_{blocks} {
#if __CUDA_ARCH__ >= 900
        if (blocks > 1 && threadIdx.x < 2) {
            asm volatile(
                "mbarrier.init.shared::cta.b64 [%0], 1;"
                "fence.mbarrier_init.release.cluster;"
                :
                : "r"(barrier(static_cast<Box>(threadIdx.x)))
                : "memory");
        }
#endif
        close();
    }

    /// No block may end while another can still write to it.
    __device__ void close() const {
        __syncthreads();
#if __CUDA_ARCH__ >= 900
        if (blocks_ > 1)
            asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" : : : "memory");
#endif
    }

    /// To the same place in that block. The values go round a ring, so it has read the last ones.
    __device__ __forceinline__ void send([[maybe_unused]] Box box, [[maybe_unused]] int block,
                                         float* place, float value) const {
#if __CUDA_ARCH__ >= 900
        if (blocks_ > 1) {
            asm volatile(
                "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b32 [%0], %1, [%2];"
                :
                : "r"(in_block(shared(place), block)), "r"(__float_as_uint(value)),
                  "r"(in_block(barrier(box), block))
                : "memory");
            return;
        }
#endif
        *place = value;
    }

    /// For all threads of a block, once in each step.
    __device__ __forceinline__ void expect([[maybe_unused]] Box box,
                                           [[maybe_unused]] int floats) const {
#if __CUDA_ARCH__ >= 900
        if (blocks_ == 1 || threadIdx.x != 0) return;
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                     :
                     : "r"(barrier(box)), "r"(4 * floats)
                     : "memory");
#endif
    }

    /// For any thread. In a block on its own, that must be the one that sent what it will read.
    __device__ __forceinline__ void await([[maybe_unused]] Box box,
                                          [[maybe_unused]] int step) const {
#if __CUDA_ARCH__ >= 900
        for (std::uint32_t arrived = blocks_ == 1; arrived == 0;) {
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
        if (blocks_ == 1) __syncthreads();
    }

private:
#if __CUDA_ARCH__ >= 900
    __device__ static std::uint32_t shared(const void* address) {
        return static_cast<std::uint32_t>(__cvta_generic_to_shared(address));
    }

    __device__ static std::uint32_t barrier(Box box) {
        __shared__ std::uint64_t barriers[2];
        return shared(barriers + box);
    }

    __device__ static std::uint32_t in_block(std::uint32_t address, int block) {
        asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(block));
        return address;
    }
#endif

    int blocks_;
};

}  // namespace sincline::detail::cuda::wavenet
