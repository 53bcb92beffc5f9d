// Batches and banks on an OpenCL device.
#include "engine/core/float_scope.hpp"
#include "engine/device/location.hpp"
#include "gpu/opencl/driver/device.hpp"
#include "gpu/opencl/driver/kernel_table.hpp"

namespace sincline::detail {
namespace opencl {
namespace {

class Event final : public Fence {
public:
    explicit Event(cl_command_queue queue) : handle{mark(queue)} {}

    [[nodiscard]] bool passed() const override { return has_passed(handle.get()); }
    void wait() const override { wait_for(handle.get()); }

    Owned<cl_event> handle;
};

class ClRuntime final : public Runtime {
public:
    explicit ClRuntime(const std::shared_ptr<Context>& context)
        : Runtime{ClDevice::of(context), {Backend::opencl, context->number()}}, context_{*context} {
        kernels_.make(kernel_table(), setup_);
    }

    void check_address(const void* address, const std::string& what) override {
        const DeviceBuffer* buffer = find(address).buffer;
        if (buffer != nullptr && buffer->context == context_.handle()) return;
        throw ConfigError{what + " should lie on " + describe(location()) + ", but lies " +
                          (buffer != nullptr ? "in another OpenCL context" : "on the host")};
    }

    void check_stream(StreamHandle stream) override { context_.check_queue(setup_.native(stream)); }

    std::shared_ptr<void> make_stream() override { return context_.lend_queue(); }

    /// Half, since a wave ends only after it has passed its aim.
    [[nodiscard]] std::int64_t most_scratch() const noexcept override {
        return context_.pool().tile_bytes() / 2;
    }
    [[nodiscard]] bool streams_share_memory() const noexcept override { return false; }

    void* allocate(std::size_t bytes, StreamHandle stream) override {
        return context_.pool()
            .take(bytes, Texels::floats, setup_.native(stream))
            .release()
            ->address;
    }

    void free(void* address, StreamHandle stream) noexcept override {
        if (DeviceBuffer* buffer = find(address).buffer)
            context_.pool().give(std::unique_ptr<DeviceBuffer>{buffer}, setup_.native(stream));
    }

    void copy(void* to, const void* from, std::size_t bytes, StreamHandle stream) override {
        const FloatScope float_scope;
        const Api& cl = api();
        if (bytes == 0) return;
        const Place target = find(to), source = find(from);
        auto& device = static_cast<ClDevice&>(*Runtime::device());
        cl_command_queue queue = setup_.native(stream);
        cl_int code = CL_INVALID_MEM_OBJECT;
        if (source.buffer != nullptr && target.buffer != nullptr) {
            code = cl.clEnqueueCopyBuffer(queue, source.buffer->handle.get(),
                                          target.buffer->handle.get(), source.offset, target.offset,
                                          bytes, 0, nullptr, nullptr);
        } else if (target.buffer != nullptr) {
            code =
                cl.clEnqueueWriteBuffer(queue, target.buffer->handle.get(), !device.is_pinned(from),
                                        target.offset, bytes, from, 0, nullptr, nullptr);
        } else if (source.buffer != nullptr) {
            code = cl.clEnqueueReadBuffer(queue, source.buffer->handle.get(), !device.is_pinned(to),
                                          source.offset, bytes, to, 0, nullptr, nullptr);
        }
        check(code, "copying");
    }

    FencePointer fence(StreamHandle stream) override {
        return std::make_shared<Event>(setup_.native(stream));
    }

    void follow(const Fence& fence, StreamHandle stream) override {
        opencl::follow(static_cast<const Event&>(fence).handle.get(), setup_.native(stream));
    }

private:
    [[nodiscard]] const BatchKernels& kernels() const noexcept override { return kernels_; }

    Context& context_;  // the device keeps it alive
    PinnedPool pinned_{*this};
    const BatchSetup setup_{*this, context_, pinned_};
    BatchKernels kernels_;
};

}  // namespace
}  // namespace opencl

std::shared_ptr<Runtime> open_opencl_runtime(int index) {
    static SharedCache<const opencl::Context*, Runtime> open;
    const auto context = opencl::Context::open(index);
    return open.get(context.get(), [&] { return std::make_shared<opencl::ClRuntime>(context); });
}

}  // namespace sincline::detail
