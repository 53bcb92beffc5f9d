// The CPU as a back end. Its queue runs each job as it is added, so it suits the audio thread too.
#include "engine/chain/plan.hpp"
#include "engine/core/instruction_set.hpp"
#include "engine/core/os/memory.hpp"
#include "engine/core/os/process.hpp"

namespace sincline::detail {
namespace {

class CpuQueue final : public Queue {
public:
    void add(const Kind&, const StageIo& io, const StageState& state) override {
        copy(io.fresh, io.history, io.fresh_range);
        state.now.plan->run_on_cpu(io, state);
    }
    void barrier() override {}
    const char* finish() override { return nullptr; }
};

class CpuDevice final : public Device {
public:
    // Asking for the name makes Highway choose its target now, and not on the audio thread.
    CpuDevice() { static_cast<void>(cpu_instruction_set()); }

    [[nodiscard]] Backend backend() const noexcept override { return Backend::cpu; }

    DeviceMemory allocate(std::size_t bytes) override {
        auto memory = std::make_shared<HostMemory>(bytes);
        return {memory, memory->data()};
    }
    DeviceMemory map(const HostMemory& memory) override { return {DeviceMemory{}, memory.data()}; }
    DeviceMemory load(const Kind&, SampleType, const HostMemory& constants) override {
        return map(constants);
    }
    std::unique_ptr<Queue> make_queue(bool) override { return std::make_unique<CpuQueue>(); }
};

}  // namespace

std::shared_ptr<Device> make_cpu_device() {
    return std::make_shared<CpuDevice>();
}

DeviceInfo describe_cpu() {
    return {.backend = Backend::cpu,
            .available = true,
            .name = os::cpu_name(),
            .detail = cpu_instruction_set(),
            .memory_bytes = static_cast<std::int64_t>(os::physical_memory_bytes())};
}

}  // namespace sincline::detail
