#include "gpu/cuda/driver/context.hpp"
#include "gpu/cuda/driver/queue_kernels.hpp"

namespace sincline::detail::cuda {
namespace {

template <class T>
__device__ void fetch_sample(const FetchTask& task, int channel, Frames frame) {
    task.to.channel<T>(channel)[task.to.slot(frame)] =
        __ldcv(task.from.channel<T>(channel) + task.from.slot(frame));
}

__global__ void fetch(const __grid_constant__ TaskBundle<FetchTask> bundle) {
    std::uint32_t item = 0;
    const FetchTask& task = bundle.find(blockIdx.x, item);
    const std::int64_t sample = std::int64_t{item} * FetchTask::item_samples + threadIdx.x;
    const auto channel = static_cast<int>(sample / task.range.size());
    const Frames frame = task.range.begin + sample % task.range.size();
    if (channel >= task.to.channels) return;
    task.to.type == SampleType::float32 ? fetch_sample<float>(task, channel, frame)
                                        : fetch_sample<double>(task, channel, frame);
}

__global__ void signal_host(volatile std::uint32_t* flag, std::uint32_t value) {
    __threadfence_system();
    *flag = value;
}

}  // namespace

void load_queue_kernels() {
    load_kernel(reinterpret_cast<const void*>(fetch));
    load_kernel(reinterpret_cast<const void*>(signal_host));
}

cudaError_t launch_fetch(TaskBundle<FetchTask>& bundle, cudaStream_t stream) {
    return bundle.launch(reinterpret_cast<const void*>(fetch), FetchTask::item_samples, stream);
}

cudaError_t launch_signal(std::uint32_t* flag, std::uint32_t value, cudaStream_t stream) {
    void* arguments[] = {static_cast<void*>(&flag), &value};
    return cudaLaunchKernel(reinterpret_cast<const void*>(signal_host), 1, 1, arguments, 0, stream);
}

}  // namespace sincline::detail::cuda
