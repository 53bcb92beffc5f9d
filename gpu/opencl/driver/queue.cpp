// A kernel cannot reach host memory, so a mapping is a stand-in on the device. Each job's input is
// copied to it first, and its output back from it afterwards.
#include "gpu/opencl/driver/queue.hpp"

#include <algorithm>

#include "engine/chain/checkpoints.hpp"
#include "engine/core/float_scope.hpp"
#include "gpu/opencl/driver/kernel_table.hpp"
#include "gpu/opencl/driver/move.hpp"
#include "gpu/opencl/driver/transfers.hpp"

namespace sincline::detail::opencl {
namespace {

class OpenClQueue final : public Queue {
public:
    explicit OpenClQueue(std::shared_ptr<Context> context)
        : context_{std::move(context)}, queue_{context_->lend_queue()} {}

    void add(const Kind& kind, const StageIo& io, const StageState& state) override {
        if (failure_ != nullptr) return;
        guarded([&] {
            static_cast<void>(api());  // it throws after a fork()
            bring_input(io, state);
            find_row(kernel_table(), kind)->live->run(*context_, queue_.get(), io, state);
            copy(Direction::to_host, io.output, sample_bytes(io.output.type), io.output_range);
            return_checkpoints(state.now.checkpoints, io.output_range);
        });
    }

    void barrier() override {}

    void get_ready() override {
        if (failure_ != nullptr) return;
        // A launch with no task takes the same path through the driver.
        guarded([&] {
            const MoveTask nothing{};
            context_->launch(queue_.get(), {.kernel = &move_kernel, .first_task = &nothing},
                             Precision::floats);
            check(api().clFlush(queue_.get()), "launching a kernel");
        });
    }

    const char* finish() override {
        // Also after a failure: earlier copies must be over before their memory is used again.
        guarded([&] { transfers_.finish(); });
        return failure_;
    }

private:
    enum class Direction : std::uint8_t { to_device, to_host };

    template <class Work>
    void guarded(Work work) noexcept {
        const FloatScope float_scope;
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

    void bring_input(const StageIo& io, const StageState& state) {
        if (io.fresh_range.size() > 0) {
            copy(Direction::to_device, io.fresh, sample_bytes(io.fresh.type), io.fresh_range);
            const Move move{locate(io.fresh), io.fresh_range, locate(io.history), io.fresh_range,
                            io.history.channels};
            context_->run(queue_.get(), move_kernel, move.task, move.groups, move.bindings);
        }
        if (io.ticks)
            copy(Direction::to_device, {io.ticks.data, io.ticks.mask + 1, io.ticks.mask, 1},
                 sizeof(Tick), io.output_range);
        FrameRange parameters = io.output_range;
        if (state.cold && parameters.size() > 0) {
            bring_checkpoint(state, parameters.begin);
            parameters.begin -= state.now.plan->timing().parameter_history + state.run_in;
        }
        if (state.parameters.channels > 0)
            copy(Direction::to_device, state.parameters, sizeof(float), parameters);
    }

    [[nodiscard]] static Rectangle bytes_at(const std::byte* address, std::size_t bytes) {
        const auto [buffer, offset] = find(address);
        return {buffer, static_cast<std::size_t>(offset), bytes, 1, bytes};
    }

    /// The one that a cold step starts from, which the CPU may have computed.
    void bring_checkpoint(const StageState& state, Frames output) {
        const Checkpoints* const checkpoints = state.now.checkpoints;
        if (checkpoints == nullptr) return;
        if (const std::byte* saved = checkpoints->start_for(output, state.first).state)
            transfers_.upload(bytes_at(saved, checkpoints->bytes()));
    }

    void return_checkpoints(Checkpoints* checkpoints, FrameRange output) {
        if (checkpoints == nullptr) return;
        for (Frames at = checkpoints->floor(output.end); at > output.begin;
             at -= checkpoints->interval())
            transfers_.download(bytes_at(checkpoints->save_at(at, output), checkpoints->bytes()));
    }

    /// Does nothing for a ring that is the device's own.
    void copy(Direction direction, const Ring& ring, std::size_t size, FrameRange range) {
        const auto [buffer, offset] = find(ring.data);
        if (buffer->host == nullptr) return;
        for (Frames at = range.begin; at < range.end;) {
            const Frames count = std::min(range.end - at, ring.capacity() - ring.slot(at));
            const Rectangle part{buffer, offset + ring.slot(at) * size, count * size,
                                 static_cast<std::size_t>(ring.channels), ring.stride * size};
            direction == Direction::to_device ? transfers_.upload(part) : transfers_.download(part);
            at += count;
        }
    }

    std::shared_ptr<Context> context_;
    std::shared_ptr<_cl_command_queue> queue_;
    Transfers transfers_{*context_, queue_.get()};
    const char* failure_ = nullptr;
};

}  // namespace

std::unique_ptr<Queue> make_queue(std::shared_ptr<Context> context) {
    return std::make_unique<OpenClQueue>(std::move(context));
}

}  // namespace sincline::detail::opencl
