// Batches and banks on an OpenCL device.
#include "engine/array/location.hpp"
#include "engine/core/float_scope.hpp"
#include "engine/generate/network.hpp"
#include "gpu/opencl/amps.hpp"
#include "gpu/opencl/clips.hpp"
#include "gpu/opencl/convolve.hpp"
#include "gpu/opencl/device.hpp"
#include "gpu/opencl/resample.hpp"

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

class ClBulk final : public Bulk {
public:
    explicit ClBulk(const std::shared_ptr<Context>& context)
        : Bulk{ClDevice::of(context), {Backend::opencl, context->number()}}, context_{*context} {}

    void check_address(const void* address, const std::string& what) override {
        const Block* block = find(address).block;
        if (block != nullptr && block->context == context_.handle()) return;
        throw ConfigError{what + " should lie on " + describe(location()) + ", but lies " +
                          (block != nullptr ? "in another OpenCL context" : "on the host")};
    }

    void check_stream(StreamHandle stream) override { context_.check_queue(native(stream)); }

    std::shared_ptr<void> make_stream() override { return context_.lend_queue(); }

    /// Half, since a wave ends only after it has passed its aim.
    [[nodiscard]] std::int64_t most_scratch() const noexcept override {
        return context_.pool().tile_bytes() / 2;
    }
    [[nodiscard]] bool streams_share_memory() const noexcept override { return false; }

    void* allocate(std::size_t bytes, StreamHandle stream) override {
        return context_.pool().take(bytes, Texels::floats, native(stream)).release()->address;
    }

    void free(void* address, StreamHandle stream) noexcept override {
        if (Block* block = find(address).block)
            context_.pool().give(std::unique_ptr<Block>{block}, native(stream));
    }

    void copy(void* to, const void* from, std::size_t bytes, StreamHandle stream) override {
        const FloatScope float_scope;
        const Api& cl = api();
        if (bytes == 0) return;
        const Place target = find(to), source = find(from);
        auto& device = static_cast<ClDevice&>(*Bulk::device());
        cl_command_queue queue = native(stream);
        cl_int code = CL_INVALID_MEM_OBJECT;
        if (source.block != nullptr && target.block != nullptr) {
            code = cl.clEnqueueCopyBuffer(queue, source.block->buffer.get(),
                                          target.block->buffer.get(), source.offset, target.offset,
                                          bytes, 0, nullptr, nullptr);
        } else if (target.block != nullptr) {
            code =
                cl.clEnqueueWriteBuffer(queue, target.block->buffer.get(), !device.is_pinned(from),
                                        target.offset, bytes, from, 0, nullptr, nullptr);
        } else if (source.block != nullptr) {
            code = cl.clEnqueueReadBuffer(queue, source.block->buffer.get(), !device.is_pinned(to),
                                          source.offset, bytes, to, 0, nullptr, nullptr);
        }
        check(code, "copying");
    }

    FencePointer fence(StreamHandle stream) override {
        return std::make_shared<Event>(native(stream));
    }

    void follow(const Fence& fence, StreamHandle stream) override {
        opencl::follow(static_cast<const Event&>(fence).handle.get(), native(stream));
    }

    [[nodiscard]] FrameRange input_needed(const Fraction& ratio, FrameRange output,
                                          ClipFilter filter) const override {
        return ratio == Fraction{} ? output : ClipMethod{ratio, filter}.input_needed(output);
    }

    void resample(std::span<const ClipJob> jobs, ClipFilter filter, int,
                  StreamHandle stream) override {
        opencl::resample(on(stream), *this, tables_, jobs, filter);
    }

    [[nodiscard]] int convolution_block(Frames taps) const override {
        return opencl::convolution_block(taps);
    }

    void convolve(const ConvolveWave& wave, float* scratch, int, StreamHandle stream) override {
        opencl::convolve(on(stream), wave, scratch);
    }

    void flag_non_finite(const std::vector<RowTask>& rows, std::byte* flags, int,
                         StreamHandle stream) override {
        opencl::flag_non_finite(on(stream), rows, flags);
    }

    void amplify(std::span<const amp::ClipJob> jobs, int, StreamHandle stream) override {
        opencl::amplify(on(stream), jobs);
    }

    void prepare_to_advance(SampleType ring_type) override {
        for (const Family family : {Family::move, Family::filter})
            context_.prepare(family, numbers_of(ring_type));
    }

    void advance(const BankJob& job, int, StreamHandle stream) override {
        opencl::advance(on(stream), job);
    }

    std::unique_ptr<generate::Network> load(const generate::Model&, Precision,
                                            StreamHandle) override {
        throw BackendError{"the generator is unsupported on OpenCL; use the CPU or CUDA"};
    }

private:
    [[nodiscard]] cl_command_queue native(StreamHandle stream) const noexcept {
        return stream != nullptr ? static_cast<cl_command_queue>(stream) : context_.queue();
    }

    [[nodiscard]] Stream on(StreamHandle stream) {
        static_cast<void>(api());  // it throws after a fork()
        return {context_, pinned_, native(stream)};
    }

    Context& context_;  // the device keeps it alive
    PinnedPool pinned_{*this};
    ClipTables tables_;
};

}  // namespace
}  // namespace opencl

std::shared_ptr<Bulk> open_opencl_bulk(int index) {
    static SharedCache<const opencl::Context*, Bulk> open;
    const auto context = opencl::Context::open(index);
    return open.get(context.get(), [&] { return std::make_shared<opencl::ClBulk>(context); });
}

}  // namespace sincline::detail
