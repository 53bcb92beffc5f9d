// An NVIDIA GPU as a back end.
#include "engine/device/device.hpp"

#include <string>

#include "engine/core/shared_cache.hpp"
#include "gpu/cuda/driver/context.hpp"
#include "gpu/cuda/driver/kernel_table.hpp"
#include "gpu/cuda/driver/queue.hpp"

namespace sincline::detail {
namespace {

class CudaDevice final : public Device {
public:
    explicit CudaDevice(int index) : context_{std::make_shared<cuda::Context>(index)} {}

    [[nodiscard]] Backend backend() const noexcept override { return Backend::cuda; }
    DeviceMemory allocate(std::size_t bytes) override { return context_->allocate(bytes); }
    DeviceMemory map(const HostMemory& memory) override { return context_->map(memory); }

    DeviceMemory load(const Kind&, SampleType, const HostMemory& constants) override {
        if (constants.size() == 0) return nullptr;
        return constants_.get(
            &constants, [&] { return context_->allocate(constants.size(), constants.data()); });
    }

    std::unique_ptr<Queue> make_queue(bool resident) override {
        return cuda::make_queue(context_, resident);
    }

private:
    std::shared_ptr<cuda::Context> context_;
    SharedCache<const HostMemory*, void> constants_;
};

}  // namespace

std::shared_ptr<Device> make_cuda_device(int index) {
    return std::make_shared<CudaDevice>(index);
}

bool cuda_has_live_kernel(const Kind& kind) noexcept {
    const cuda::CudaKernelRow* row = find_row(cuda::kernel_table(), kind);
    return row != nullptr && row->live != nullptr;
}

std::vector<DeviceInfo> describe_cuda() {
    try {
        std::vector<DeviceInfo> devices;
        for (int index = 0, count = cuda::count_devices(); index < count; ++index) {
            cudaDeviceProp about{};
            cuda::check(cudaGetDeviceProperties(&about, index), "listing devices");
            const bool supported = about.major * 10 + about.minor >= 75;
            devices.push_back({.backend = Backend::cuda,
                               .index = index,
                               .available = supported,
                               .name = about.name,
                               .detail = "compute capability " + std::to_string(about.major) + "." +
                                         std::to_string(about.minor) +
                                         (supported ? "" : ", but 7.5 is needed"),
                               .memory_bytes = static_cast<std::int64_t>(about.totalGlobalMem),
                               .is_gpu = true});
        }
        return devices;
    } catch (const BackendError& error) {
        return {absent(Backend::cuda, error)};
    }
}

}  // namespace sincline::detail
