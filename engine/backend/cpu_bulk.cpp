// Batches and banks on the CPU.
#include <sys/mman.h>

#include <cstdint>
#include <cstring>
#include <new>

#include "engine/amp/cpu_job.hpp"
#include "engine/backend/bulk.hpp"
#include "engine/bank/cpu_bank.hpp"
#include "engine/batch/cpu/cpu_clips.hpp"
#include "engine/convolve/batch/cpu_wave.hpp"
#include "engine/generate/cpu_network.hpp"

namespace sincline::detail {
namespace {

constexpr std::align_val_t alignment{64};

class PassedFence final : public Fence {
public:
    [[nodiscard]] bool passed() const override { return true; }
    void wait() const override {}
};

/// Faulting a large result in by small pages takes as long as computing it.
void prefer_huge_pages([[maybe_unused]] void* address, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
    constexpr std::size_t huge = std::size_t{1} << 21U;
    if (bytes >= 2 * huge && std::align(huge, huge, address, bytes) != nullptr) {
        madvise(address, bytes / huge * huge, MADV_HUGEPAGE);
    }
#endif
}

class CpuBulk final : public Bulk {
public:
    CpuBulk() : Bulk{open_device(Backend::cpu), {}} {}

    void check_address(const void*, const std::string&) override {}
    void check_stream(StreamHandle) override {}
    std::shared_ptr<void> make_stream() override { return nullptr; }

    void* allocate(std::size_t bytes, StreamHandle) override {
        require_memory(bytes, "ask for less at a time");
        void* address = ::operator new(bytes, alignment);
        prefer_huge_pages(address, bytes);
        return address;
    }
    void free(void* address, StreamHandle) noexcept override {
        ::operator delete(address, alignment);
    }
    void copy(void* to, const void* from, std::size_t bytes, StreamHandle) override {
        std::memcpy(to, from, bytes);
    }

    FencePointer fence(StreamHandle) override { return passed_; }
    void follow(const Fence&, StreamHandle) override {}

    [[nodiscard]] FrameRange input_needed(const Fraction& ratio, FrameRange output,
                                          ClipFilter filter) const override {
        return cpu_input_needed(ratio, output, filter);
    }
    void resample(std::span<const ClipJob> jobs, ClipFilter filter, int threads,
                  StreamHandle) override {
        resample_clips_on_cpu(jobs, filter, threads);
    }
    [[nodiscard]] int convolution_block(Frames taps) const override {
        return cpu_convolution_block(taps);
    }
    void convolve(const ConvolveWave& wave, float* scratch, int threads, StreamHandle) override {
        convolve_on_cpu(wave, scratch, threads);
    }
    void flag_non_finite(const std::vector<RowTask>& rows, std::byte* flags, int threads,
                         StreamHandle) override {
        flag_non_finite_on_cpu(rows, flags, threads);
    }
    void amplify(std::span<const amp::ClipJob> jobs, int threads, StreamHandle) override {
        amp::play_on_cpu(jobs, threads);
    }
    void advance(const BankJob& job, int threads, StreamHandle) override {
        advance_bank_on_cpu(job, threads);
    }
    std::unique_ptr<generate::Network> load(const generate::Model& model, Precision precision,
                                            StreamHandle) override {
        return generate::make_cpu_network(model, precision);
    }

private:
    FencePointer passed_ = std::make_shared<PassedFence>();
};

}  // namespace

std::shared_ptr<Bulk> make_cpu_bulk() {
    return std::make_shared<CpuBulk>();
}

}  // namespace sincline::detail
