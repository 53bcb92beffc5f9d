// Batches and banks on an NVIDIA GPU.
#include "engine/device/runtime.hpp"

#include <string>
#include <tuple>

#include "engine/device/location.hpp"
#include "gpu/cuda/driver/kernel_table.hpp"

namespace sincline::detail {
namespace {

using cuda::check;
using cuda::Context;
using cuda::enter;
using cuda::native;

class Event final : public Fence {
public:
    Event(const std::shared_ptr<Context>& context, cudaStream_t stream) : context_{*context} {
        const auto scope = enter(context_);
        cudaEvent_t event = nullptr;
        check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
        event_ = own(context, event, cudaEventDestroy);
        check(cudaEventRecord(event, stream), "recording an event");
    }

    [[nodiscard]] bool passed() const override {
        const auto scope = enter(context_);
        const cudaError_t state = cudaEventQuery(event_.get());
        if (state == cudaErrorNotReady) return false;
        check(state, "running queued work");
        return true;
    }
    void wait() const override {
        const auto scope = enter(context_);
        check(cudaEventSynchronize(event_.get()), "running queued work");
    }
    [[nodiscard]] cudaEvent_t get() const noexcept { return event_.get(); }

private:
    const Context& context_;  // event_ keeps it alive
    std::shared_ptr<CUevent_st> event_;
};

/// An event in a graph could not be asked about, and the graph's owner orders its runs.
class CapturedFence final : public Fence {
public:
    [[nodiscard]] bool passed() const override { return true; }
    void wait() const override {
        throw ConfigError{"this work was captured in a graph, so wait for the graph instead"};
    }
};

class CudaRuntime final : public Runtime {
public:
    CudaRuntime(int index, bool as_oldest)
        : Runtime{open_device(Backend::cuda, index), {Backend::cuda, index}},
          context_{std::make_shared<Context>(index, as_oldest)} {
        const auto scope = enter(*context_);
        const cuda::BatchSetup setup{*this, context_, as_oldest};
        kernels_.make(cuda::kernel_table(), setup);
    }

    void check_address(const void* address, const std::string& what) override {
        const auto scope = enter(*context_);
        cudaPointerAttributes about{};
        check(cudaPointerGetAttributes(&about, address), "looking at " + what);
        const bool elsewhere =
            about.type == cudaMemoryTypeDevice && about.device != location().device;
        if (about.type == cudaMemoryTypeUnregistered || elsewhere) {
            throw ConfigError{
                what + " should lie on " + describe(location()) + ", but lies on " +
                describe(elsewhere ? Location{Backend::cuda, about.device} : Location{})};
        }
    }

    void check_stream(StreamHandle stream) override {
        if (is_captured(stream))
            throw ConfigError{"the stream is being captured, but this call cannot go in a graph"};
    }

    bool is_captured(StreamHandle stream) override {
        const auto scope = enter(*context_);
        auto state = cudaStreamCaptureStatusNone;
        check(cudaStreamIsCapturing(native(stream), &state), "looking at the stream");
        if (state == cudaStreamCaptureStatusNone) return false;
        if (context_->pool().suits_graphs()) return true;
        throw ConfigError{"the stream is being captured, which needs a GPU with memory pools"};
    }

    void keep_for_graph(const std::shared_ptr<const void>& memory, StreamHandle stream) override {
        using Owner = std::shared_ptr<const void>;
        const auto scope = enter(*context_);
        const std::string doing = "giving memory to a graph";
        auto state = cudaStreamCaptureStatusNone;
        cudaGraph_t graph = nullptr;
        check(cudaStreamGetCaptureInfo(native(stream), &state, nullptr, &graph), doing);
        auto owner = std::make_unique<Owner>(memory);
        const auto drop = [](void* given) { delete static_cast<Owner*>(given); };
        cudaUserObject_t object = nullptr;
        check(cudaUserObjectCreate(&object, owner.get(), drop, 1, cudaUserObjectNoDestructorSync),
              doing);
        std::ignore = owner.release();
        const cudaError_t retained = cudaGraphRetainUserObject(graph, object);
        cudaUserObjectRelease(object);
        check(retained, doing);
    }

    [[nodiscard]] std::int64_t spare_scratch() const noexcept override {
        return static_cast<std::int64_t>(context_->memory_bytes() / 64);
    }

    std::shared_ptr<void> make_stream() override { return stream_with(0); }

    /// The driver holds a priority to those that the device has, and lower numbers go first.
    std::shared_ptr<void> make_urgent_stream() override { return stream_with(-64); }

    void* allocate(std::size_t bytes, StreamHandle stream) override {
        const auto scope = enter(*context_);
        return context_->pool().allocate(bytes, native(stream));
    }

    void free(void* address, StreamHandle stream) noexcept override {
        if (!context_->usable()) return;
        const Context::Scope scope{*context_};
        context_->pool().free(address, native(stream));
    }

    void copy(void* to, const void* from, std::size_t bytes, StreamHandle stream) override {
        const auto scope = enter(*context_);
        check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, native(stream)), "copying");
    }

    FencePointer fence(StreamHandle stream) override {
        if (is_captured(stream)) return std::make_shared<CapturedFence>();
        return std::make_shared<Event>(context_, native(stream));
    }

    void follow(const Fence& fence, StreamHandle stream) override {
        const auto* event = dynamic_cast<const Event*>(&fence);
        if (event == nullptr) return;
        const auto scope = enter(*context_);
        check(cudaStreamWaitEvent(native(stream), event->get()), "ordering two streams");
    }

private:
    std::shared_ptr<void> stream_with(int priority) {
        const auto scope = enter(*context_);
        cudaStream_t stream = nullptr;
        check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, priority),
              "creating a stream");
        return own(context_, stream, cudaStreamDestroy);
    }

    [[nodiscard]] const BatchKernels& kernels() const noexcept override { return kernels_; }

    std::shared_ptr<Context> context_;
    BatchKernels kernels_;
};

}  // namespace

std::shared_ptr<Runtime> make_cuda_runtime(int index, bool as_oldest) {
    return std::make_shared<CudaRuntime>(index, as_oldest);
}

}  // namespace sincline::detail
