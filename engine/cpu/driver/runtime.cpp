// Batches and banks on the CPU.
#include <cstring>

#include "engine/core/os/memory.hpp"
#include "engine/cpu/driver/kernel_table.hpp"

namespace sincline::detail {
namespace {

constexpr std::size_t alignment = 64;

class PassedFence final : public Fence {
public:
    [[nodiscard]] bool passed() const override { return true; }
    void wait() const override {}
};

class CpuRuntime final : public Runtime {
public:
    CpuRuntime() : Runtime{open_device(Backend::cpu), {}} {
        kernels_.make(cpu_kernel_table(), *this);
    }

    void check_address(const void*, const std::string&) override {}
    void check_stream(StreamHandle) override {}
    std::shared_ptr<void> make_stream() override { return nullptr; }

    void* allocate(std::size_t bytes, StreamHandle) override {
        require_memory(bytes, "ask for less at a time");
        void* const address = os::allocate_aligned(bytes, alignment);
        os::prefer_huge_pages(address, bytes);
        return address;
    }
    void free(void* address, StreamHandle) noexcept override { os::free_aligned(address); }
    void copy(void* to, const void* from, std::size_t bytes, StreamHandle) override {
        std::memcpy(to, from, bytes);
    }

    FencePointer fence(StreamHandle) override { return passed_; }
    void follow(const Fence&, StreamHandle) override {}

private:
    [[nodiscard]] const BatchKernels& kernels() const noexcept override { return kernels_; }

    FencePointer passed_ = std::make_shared<PassedFence>();
    BatchKernels kernels_;
};

}  // namespace

std::shared_ptr<Runtime> make_cpu_runtime() {
    return std::make_shared<CpuRuntime>();
}

}  // namespace sincline::detail
