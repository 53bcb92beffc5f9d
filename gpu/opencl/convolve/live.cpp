// A queue keeps its order, so each task is launched as it comes.
#include <limits>

#include "gpu/opencl/convolve/convolve.hpp"

namespace sincline::detail::opencl {
namespace {

static_assert(live::unit == 64 && live::piece_bins == 32 && live::most_levels == 8 &&
                  2 * live::largest_partition == twiddles && sizeof(live::Term) == 12,
              "the kernels count on these");

/// For an address that is known to lie in the buffer, which saves a search.
template <class T>
i64 offset_in(const DeviceBuffer* buffer, const void* address) {
    return (static_cast<const std::byte*>(address) - buffer->address) / i64{sizeof(T)};
}

Paths paths_of(const live::Weights& weights, const DeviceBuffer* buffer) {
    return {static_cast<u64>(offset_in<u32>(buffer, weights.terms)),
            static_cast<u64>(offset_in<u32>(buffer, weights.rows)),
            static_cast<u32>(offset_in<float>(buffer, weights.values) / 4), weights.indices};
}

class Launcher final : public live::Tasks {
public:
    Launcher(Context& context, cl_command_queue queue, const DeviceBuffer* state)
        : context_{context}, queue_{queue}, state_{state} {}

    void add(const live::Forward& task) override {
        const Located in = locate(task.input.ring);
        const i64 row_floats = i64{task.spectra.slots} * live::piece_floats;
        context_.run(queue_, forward_kernel,
                     {.size = task.size,
                      .in = in.audio,
                      .heard = {task.input.silence, std::numeric_limits<i64>::max()},
                      .bins = {floats(task.spectra.values), task.spectra.inputs * row_floats,
                               live::piece_bins},
                      .first_block = task.first_block,
                      .row_floats = row_floats,
                      .slot_floats = live::piece_floats,
                      .first_row = task.first_input,
                      .rows = task.inputs,
                      .first_slot = task.first_slot,
                      .slots = task.spectra.slots,
                      .sanitized = 1},
                     task.items(), {.a = twiddles_, .w = in.buffer, .x = state_});
    }

    void add(const live::Multiply& task) override {
        const DeviceBuffer* weights = find(task.weights.rows).buffer;
        context_.run(queue_, multiply_kernel,
                     {0, task.first_item, paths_of(task.weights, weights),
                      floats(task.spectra.values), floats(task.sums), task.spectra.inputs,
                      task.outputs, task.spectra.slots, task.newest_slot, task.ages, task.size},
                     task.items(), {.b = weights, .w = weights, .x = state_});
    }

    void add(const live::Inverse& task) override {
        const i64 stride = 2 * i64{task.size}, first = task.first_output * stride;
        context_.run(queue_, inverse_kernel,
                     {.size = task.size,
                      .out = {floats(task.results) + first, stride, 1, 0, -1},
                      .frames = {0, task.size},
                      .bins = {floats(task.sums) + first, live::piece_bins, task.size},
                      .rows = task.outputs},
                     task.items(), {.a = twiddles_, .w = state_, .x = state_});
    }

    void add(const live::Output& task) override {
        const Ring& history = task.input.ring;
        const Located out = locate(task.ring);
        for (u32 v = 0; v < task.response_count; ++v) {
            const live::ActiveResponse& response = task.responses[v];
            const DeviceBuffer* weights = find(response.head.rows).buffer;
            OutputTask part{.frames = task.frames,
                            .head = paths_of(response.head, weights),
                            .out = out.audio,
                            .position = task.position,
                            .newest = task.newest,
                            .silence = task.input.silence,
                            .ring_stride = history.stride,
                            .ring_mask = history.mask};
            if (task.response_count == 2)
                part.fade = {task.position - static_cast<i64>(task.fade),
                             static_cast<i64>(task.fade_frames), 1, v};
            for (int level = 0; level < live::most_levels; ++level) {
                part.results[level] =
                    response.results[level] != nullptr ? floats(response.results[level]) : -1;
                part.strides[level] = response.strides[level];
            }
            context_.run(queue_, output_kernel, part, task.items(),
                         {.a = find(history.data).buffer,
                          .b = weights,
                          .w = weights,
                          .x = state_,
                          .y = out.buffer});
        }
    }

private:
    /// Into the state.
    [[nodiscard]] i64 floats(const float* address) const {
        return offset_in<float>(state_, address);
    }

    Context& context_;
    cl_command_queue queue_;
    const DeviceBuffer* state_;
    const DeviceBuffer* twiddles_ = context_.table_of(convolve_program);
};

}  // namespace

void convolve(Context& context, cl_command_queue queue, live::Job job) {
    Launcher launcher{context, queue, find(job.memory()).buffer};
    while (job.next_round(launcher)) continue;
}

}  // namespace sincline::detail::opencl
