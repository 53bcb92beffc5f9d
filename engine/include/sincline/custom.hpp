// A processor of your own, for any chain. It needs one function, which computes a block:
//
//     const Processor invert = Processor::custom({.rate = 48'000, .cpu = [](const CustomBlock& b) {
//         for (int i = 0; i < b.instances; ++i)
//             for (Frames f = 0; f < b.frames; ++f) b.output(i)[f] = -b.input(i)[f];
//     }});
//
// A frame may be computed more than once, on several threads and devices at a time. So its output
// must follow from the block alone, whatever its size, and the functions must change nothing else.
#pragma once

#include <sincline/c/custom.h>
#include <sincline/array.hpp>
#include <sincline/parameter.hpp>

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

/// Marks a function that both the CPU's function and a CUDA kernel call.
#ifdef __CUDACC__
#define SINCLINE_HOST_DEVICE __host__ __device__
#else
#define SINCLINE_HOST_DEVICE
#endif

namespace sincline {

inline constexpr Frames max_custom_frames = Frames{1} << 22;  ///< Of history, lookahead or tail.
/// The most of its tail that a state is given to settle on an amp's idle offset.
inline constexpr Frames max_custom_idle_frames = 8192;
inline constexpr std::size_t max_custom_state_bytes = std::size_t{1} << 20U;

/// Plain data, so it can be a kernel's argument. Its members are described with its base.
struct CustomBlock : sincline_block {
    /// It reaches back by history_frames, and on by lookahead_frames.
    [[nodiscard]] SINCLINE_HOST_DEVICE const float* input(int instance, int channel = 0) const {
        return inputs + (instance * input_channels + channel) * input_stride;
    }
    [[nodiscard]] SINCLINE_HOST_DEVICE float* output(int instance, int channel = 0) const {
        return outputs + (instance * output_channels + channel) * output_stride;
    }
    /// Its glide has been applied.
    [[nodiscard]] SINCLINE_HOST_DEVICE float parameter(int index, Frames frame) const {
        return parameters[index * parameter_stride + frame * parameter_step];
    }
    template <class State>
    [[nodiscard]] SINCLINE_HOST_DEVICE State& state(int instance) const {
        return *reinterpret_cast<State*>(static_cast<char*>(states) + instance * state_stride);
    }
};

struct CustomSpec {
    std::int64_t rate = 0;  ///< Hz, in and out.
    /// Each `inputs` channels of a stream go through an instance of their own, which gives
    /// `outputs`. The inputs that it does not give back are its sidechain.
    int inputs = 1;
    int outputs = 1;
    Frames history_frames = 0;    ///< The input that an output needs from before its own frame.
    Frames lookahead_frames = 0;  ///< And from after it. That is added to an engine's latency.
    /// How long a sound goes on after its input, if that is longer than its history. A state that
    /// must start afresh is also given so long to settle: after an amp, a seek or Status::lost.
    Frames tail_frames = 0;
    /// What an instance carries from one frame to the next. It is copied between devices, so it
    /// may hold no pointers.
    std::size_t state_bytes = 0;
    std::span<const std::byte> initial_state{};  ///< By default zeros.
    std::span<const std::byte> constants{};      ///< Tables, which each device gets a copy of.
    std::vector<Parameter> parameters{};

    /// [audio] If it throws, a live block is silent, and a batch throws that again.
    std::function<void(const CustomBlock&)> cpu{};
    /// Launches the same on the stream, a cudaStream_t, without waiting, and returns the
    /// cudaError_t. The device's context is current. If it fails, its engine leaves the GPU.
    /// Without it, or on OpenCL, the processor runs on the CPU, as EngineStats::cpu_only then says.
    std::function<int(const CustomBlock&, StreamHandle)> cuda{};
};

}  // namespace sincline
