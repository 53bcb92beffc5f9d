// A kernel cannot reach host memory, so a mapping is a stand-in on the device. Each job's input is
// copied to it first, and its output back from it afterwards.
#include "gpu/opencl/queue.hpp"

#include <algorithm>

#include "gpu/opencl/amps.hpp"
#include "gpu/opencl/convolve.hpp"
#include "gpu/opencl/resample.hpp"

namespace sincline::detail::opencl {
namespace {

Ring ring_of(const amp::Rows& rows, i64 channels) {
    return {rows.data, static_cast<u32>(rows.row_stride), static_cast<u32>(rows.mask),
            static_cast<i32>(channels), rows.type};
}

class OpenClQueue final : public Queue {
public:
    explicit OpenClQueue(std::shared_ptr<Context> context)
        : context_{std::move(context)}, queue_{context_->lend_queue()} {}

    void add(const ResampleJob& job) override {
        run(job.io, [&] { resample(*context_, queue_.get(), job); });
    }

    void add(const live::Job& job) override {
        run(job.io(), [&] { convolve(*context_, queue_.get(), job); });
    }

    void add(const amp::Job& job) override {
        const i64 inputs = job.instances * job.inputs;
        const StageIo io{ring_of(job.fresh, inputs), job.fresh_range, ring_of(job.in, inputs),
                         ring_of(job.out, job.instances * job.outputs), job.output};
        run(io, [&] { amplify(*context_, queue_.get(), job, io.history, io.output); });
    }

    void barrier() override {}

    const char* finish() override {
        // Also after a failure: earlier copies must be over before their memory is used again.
        guarded([&] {
            const char* doing = "running queued work";
            const Owned<cl_event> last = std::move(last_copy_);
            check(api().clFinish(queue_.get()), doing);
            if (last) static_cast<void>(has_passed(last.get()));
        });
        return failure_;
    }

private:
    enum class Way : std::uint8_t { to_device, to_host };

    template <class Work>
    void guarded(Work work) noexcept {
        const char* reason = nullptr;
        try {
            work();
        } catch (const DriverError& error) {
            reason = error.reason;
        } catch (const std::exception&) {
            reason =
                usable() ? "OpenCL could not start a kernel" : "OpenCL cannot be used after fork()";
        }
        if (failure_ == nullptr) failure_ = reason;
    }

    template <class Launch>
    void run(const StageIo& io, Launch launch) noexcept {
        if (failure_ != nullptr) return;
        guarded([&] {
            static_cast<void>(api());  // it throws after a fork()
            if (io.fresh_range.size() > 0) {
                copy(Way::to_device, io.fresh, sample_bytes(io.fresh.type), io.fresh_range);
                const Move move{locate(io.fresh), io.fresh_range, locate(io.history),
                                io.fresh_range, io.history.channels};
                context_->run(queue_.get(), move.task, move.groups, move.bindings);
            }
            if (io.ticks)
                copy(Way::to_device, {io.ticks.data, io.ticks.mask + 1, io.ticks.mask, 1},
                     sizeof(Tick), io.output_range);
            launch();
            copy(Way::to_host, io.output, sample_bytes(io.output.type), io.output_range);
        });
    }

    /// Does nothing for a ring that is the device's own.
    void copy(Way way, const Ring& ring, std::size_t size, FrameRange range) {
        const auto [block, offset] = find(ring.data);
        if (block->host == nullptr) return;
        const std::size_t pitch = ring.stride * size;
        for (Frames at = range.begin; at < range.end;) {
            const Frames count = std::min(range.end - at, ring.capacity() - ring.slot(at));
            const std::size_t first = offset + ring.slot(at) * size;
            const std::size_t origin[] = {first, 0, 0}, none[] = {0, 0, 0};
            const std::size_t region[] = {count * size, static_cast<std::size_t>(ring.channels), 1};
            const auto enqueue = [&](auto call, cl_event* event) {
                check(call(queue_.get(), block->buffer.get(), CL_FALSE, origin, none, region, pitch,
                           0, pitch, 0, block->host + first, 0, nullptr, event),
                      "copying");
            };
            if (way == Way::to_device) {
                enqueue(api().clEnqueueWriteBufferRect, nullptr);
            } else {
                cl_event event = nullptr;
                enqueue(api().clEnqueueReadBufferRect, &event);
                last_copy_.reset(event);
            }
            at += count;
        }
    }

    std::shared_ptr<Context> context_;
    std::shared_ptr<_cl_command_queue> queue_;
    Owned<cl_event> last_copy_;  // only an event tells of a kernel that failed as it ran
    const char* failure_ = nullptr;
};

}  // namespace

std::unique_ptr<Queue> make_queue(std::shared_ptr<Context> context) {
    return std::make_unique<OpenClQueue>(std::move(context));
}

}  // namespace sincline::detail::opencl
