// The CPU as a back end. Its queue runs each job as it is added, so it suits the audio thread too.
#include <fstream>
#include <string>

#include "engine/amp/cpu_job.hpp"
#include "engine/backend/device.hpp"
#include "engine/convolve/live_cpu.hpp"
#include "engine/resample/cpu_kernel.hpp"

namespace sincline::detail {
namespace {

class CpuQueue final : public Queue {
public:
    void add(const ResampleJob& job) override {
        copy(job.io.fresh, job.io.history, job.io.fresh_range);
        resample_on_cpu(job);
    }
    void add(const live::Job& job) override {
        copy(job.io().fresh, job.io().history, job.io().fresh_range);
        convolve_on_cpu(job);
    }
    void add(const amp::Job& job) override { amp::play_on_cpu(job); }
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
    DeviceMemory constants(const HostMemory& memory, Use) override { return map(memory); }
    std::unique_ptr<Queue> make_queue(bool) override { return std::make_unique<CpuQueue>(); }
};

std::string model_name() {
    std::ifstream info{"/proc/cpuinfo"};
    for (std::string line; std::getline(info, line);) {
        const auto colon = line.find(": ");
        if (line.starts_with("model name") && colon != std::string::npos) {
            return line.substr(colon + 2);
        }
    }
    return "CPU";
}

}  // namespace

std::shared_ptr<Device> make_cpu_device() {
    return std::make_shared<CpuDevice>();
}

DeviceInfo describe_cpu() {
    return {.backend = Backend::cpu,
            .available = true,
            .name = model_name(),
            .detail = cpu_instruction_set(),
            .memory_bytes = static_cast<std::int64_t>(physical_memory_bytes())};
}

}  // namespace sincline::detail
