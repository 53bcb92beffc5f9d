#include "engine/processors/custom/live.hpp"

#include <algorithm>
#include <cstring>

#include "engine/chain/checkpoints.hpp"
#include "engine/core/copy_samples.hpp"
#include "engine/processors/custom/custom_plan.hpp"

namespace sincline::detail::custom {
namespace {

class Cpu final : public LiveDevice {
public:
    void read(const Ring& from, Frames silence, const PlainRows& to) noexcept override {
        const AudioView view = view_of(to, from.channels);
        const Frames silent = std::clamp<Frames>(silence - to.range.begin, 0, view.frames());
        fill_silence(view.slice(0, silent));
        detail::read(from, to.range.begin + silent, view.from(silent));
    }

    void write(const PlainRows& from, const Ring& to) noexcept override {
        if (from.data == nullptr) return silence(to, from.range);
        detail::write(to, from.range.begin, view_of(from, to.channels));
    }

    void copy_states(void* to, const void* from, std::ptrdiff_t from_stride, std::ptrdiff_t bytes,
                     int count) noexcept override {
        for (int i = 0; i < count; ++i)
            std::memcpy(static_cast<std::byte*>(to) + i * bytes,
                        static_cast<const std::byte*>(from) + i * from_stride, bytes);
    }

    bool call(const CustomSpec& spec, const CustomBlock& block) noexcept override try {
        spec.cpu(block);
        return true;
    } catch (...) {
        return false;
    }

private:
    static AudioView view_of(const PlainRows& rows, int channels) noexcept {
        return AudioView::strided(rows.data, channels, rows.range.size(), rows.stride, 1);
    }
};

/// Points the block at its input: in the ring, unless that wraps or is partly silent.
void give_input(CustomBlock& block, const Ring& ring, Frames silence, const PlainRows& room,
                LiveDevice& device) noexcept {
    const FrameRange needed = room.range;
    const bool in_place =
        needed.begin >= silence && ring.slot(needed.begin) + needed.size() <= ring.capacity();
    if (!in_place) device.read(ring, silence, room);
    block.inputs = (in_place ? ring.channel<float>(0) + ring.slot(needed.begin) : room.data) +
                   (block.position - needed.begin);
    block.input_stride = in_place ? ring.stride : room.stride;
}

}  // namespace

void run_live(const StageIo& io, const StageState& state, LiveDevice& device) noexcept {
    const auto& plan = static_cast<const CustomPlan&>(*state.now.plan);
    const CustomSpec& spec = plan.spec();
    const FrameRange output = io.output_range;
    const Frames origin = state.silence - spec.lookahead_frames;
    if (output.begin < origin)
        device.write({.range = {output.begin, std::min(origin, output.end)}}, io.output);
    if (output.end <= std::max(origin, output.begin)) return;

    auto* const memory = static_cast<std::byte*>(state.now.memory);
    const auto rows = [&](std::size_t offset) { return reinterpret_cast<float*>(memory + offset); };
    const CustomPlan::Layout layout = plan.layout(io.history.channels);
    const Frames most = plan.call_frames();
    CustomBlock block = plan.block(io.history.channels, state.now.constants);
    block.states = memory;
    block.outputs = rows(layout.outputs);
    block.parameters = rows(layout.parameters);
    block.output_stride = block.parameter_stride = most;
    block.parameter_step = 1;

    Checkpoints* const checkpoints = state.now.checkpoints;
    const std::ptrdiff_t state_bytes = plan.state_stride();
    block.position = std::max(output.begin, origin);
    if (checkpoints != nullptr && (state.cold || output.begin <= origin)) {
        // A later stage may read from before the origin, but no state is saved until after it.
        const auto [frame, saved] =
            checkpoints->start_for(block.position, std::max(state.first, origin));
        const Frames idle_end = std::min(frame, state.idle - spec.lookahead_frames);
        const Frames earliest = state.fresh_start(frame, spec.lookahead_frames) - spec.tail_frames;
        block.position = saved != nullptr
                             ? frame
                             : std::max({earliest, idle_end - plan.idle_settling(), origin});
        device.copy_states(memory, saved != nullptr ? saved : state.now.constants,
                           saved != nullptr ? state_bytes : 0, state_bytes, block.instances);
    }

    for (; block.position < output.end; block.position += block.frames) {
        const Frames stop = block.position < output.begin ? output.begin : output.end;
        const FrameRange range{block.position, std::min((block.position & -most) + most, stop)};
        block.frames = range.size();
        give_input(block, io.history, state.silence,
                   {rows(layout.inputs),
                    layout.input_stride,
                    {range.begin - spec.history_frames, range.end + spec.lookahead_frames}},
                   device);
        // A kernel that walks through them would be slow to read them across the bus.
        if (state.parameters.channels > 0)
            device.read(state.parameters, range.begin, {rows(layout.parameters), most, range});
        const bool computed = device.call(spec, block);
        if (range.begin < output.begin) continue;
        device.write({computed ? block.outputs : nullptr, most, range}, io.output);
        if (std::byte* saved =
                checkpoints != nullptr ? checkpoints->save_at(range.end, output) : nullptr)
            device.copy_states(saved, memory, state_bytes, state_bytes, block.instances);
    }
}

void run_live_on_cpu(const StageIo& io, const StageState& state) noexcept {
    Cpu cpu;
    run_live(io, state, cpu);
}

}  // namespace sincline::detail::custom
