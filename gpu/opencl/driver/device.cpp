#include "gpu/opencl/driver/device.hpp"

#include "gpu/opencl/driver/kernel_table.hpp"
#include "gpu/opencl/driver/move.hpp"
#include "gpu/opencl/driver/queue.hpp"

namespace sincline::detail {
namespace opencl {

std::shared_ptr<ClDevice> ClDevice::of(const std::shared_ptr<Context>& context) {
    static SharedCache<const Context*, ClDevice> open;
    return open.get(context.get(), [&] { return std::make_shared<ClDevice>(context); });
}

DeviceMemory ClDevice::allocate(std::size_t bytes) {
    return addresses_of(context_->filled(bytes));
}

DeviceMemory ClDevice::allocate_ring(const Ring& shape) {
    return allocate(shape.bytes() / shape.channels * round_up(shape.channels, 4));
}

DeviceMemory ClDevice::map(const HostMemory& memory) {
    context_->prepare(move_program, Precision::floats);
    const std::shared_ptr<DeviceBuffer> stand_in = context_->filled(memory.size());
    stand_in->host = memory.data();
    return addresses_of(stand_in);
}

DeviceMemory ClDevice::pin(const HostMemory& memory) {
    DeviceMemory pin{memory.data(), [self = shared_from_this()](void* address) {
                         const std::scoped_lock lock{cache_mutex()};
                         self->pinned_.erase(address);
                     }};
    const std::scoped_lock lock{cache_mutex()};
    pinned_[memory.data()] = memory.data() + memory.size();
    return pin;
}

bool ClDevice::is_pinned(const void* address) {
    const std::scoped_lock lock{cache_mutex()};
    const auto after = pinned_.upper_bound(address);
    return after != pinned_.begin() && std::less<const void*>{}(address, std::prev(after)->second);
}

DeviceMemory ClDevice::load(const Kind& kind, SampleType type, const HostMemory& constants) {
    const LiveKernel& kernel = *find_row(kernel_table(), kind)->live;
    const Precision precision =
        kernel.precision != nullptr ? kernel.precision(*context_) : precision_of(type);
    context_->prepare(kernel.program, precision);
    if (constants.size() == 0) return nullptr;
    return constants_.get(&constants, [&] {
        if (kernel.upload != nullptr) return addresses_of(kernel.upload(*context_, constants));
        const Texels texels = precision == Precision::doubles ? Texels::none : Texels::floats;
        return addresses_of(context_->filled(constants.size(), texels, constants.data()));
    });
}

std::unique_ptr<Queue> ClDevice::make_queue(bool) {
    return opencl::make_queue(context_);
}

}  // namespace opencl

std::shared_ptr<Device> open_opencl_device(int index) {
    return opencl::ClDevice::of(opencl::Context::open(index));
}

bool opencl_has_live_kernel(const Kind& kind) noexcept {
    const opencl::ClKernelRow* row = find_row(opencl::kernel_table(), kind);
    return row != nullptr && row->live != nullptr;
}

std::vector<DeviceInfo> describe_opencl() {
    using namespace opencl;
    try {
        std::vector<DeviceInfo> devices;
        for (cl_device_id device : all_devices()) {
            const Limits limits{device, Settings::from_environment()};
            devices.push_back({.backend = Backend::opencl,
                               .index = static_cast<int>(devices.size()),
                               .available = limits.unfit == nullptr,
                               .name = limits.name,
                               .detail = limits.describe(),
                               .memory_bytes = limits.memory_bytes,
                               .is_gpu = limits.is_gpu});
        }
        return devices;
    } catch (const Error& error) {
        return {absent(Backend::opencl, error)};
    }
}

}  // namespace sincline::detail
