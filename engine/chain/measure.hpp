// Times a load on a device, to choose a back end and a guarantee by what is really faster.
#pragma once

#include <sincline/error.hpp>

#include <cmath>
#include <memory>
#include <span>

#include "engine/chain/chain.hpp"
#include "engine/device/device.hpp"

namespace sincline::detail {

struct Load {
    int channels = 1;
    Frames output_frames = 1;  ///< In one step.
};

struct ChainLoad {
    Chain chain;
    Load load;
};

/// Where a step gets its state: from the last, from checkpoints and history, or from history alone.
enum class Start : std::uint8_t { warm, checkpoint, cold };

/// [control] Seconds for the dearest step of the chain's cycle. Each counts with the best of a few
/// tries, since a busy moment says nothing lasting. It stops at one that takes `limit_seconds`.
[[nodiscard]] double step_seconds(const Chain& chain, const std::shared_ptr<Device>& device,
                                  Load load, Start start, double limit_seconds = HUGE_VAL);

/// [control] The same for streams that step together, on one of the device's queues.
[[nodiscard]] double step_seconds(std::span<const ChainLoad> loads,
                                  const std::shared_ptr<Device>& device, Queue& queue, Start start,
                                  double limit_seconds = HUGE_VAL);

/// [control] GPU `index` if it is there and does this load faster than the CPU; else the CPU.
/// Below `least_cpu_seconds` a step, no GPU can win, and no driver is touched. If the GPU has no
/// kernels for the chain, `unsupported` gets the reason.
[[nodiscard]] std::shared_ptr<Device> faster_device(const Chain& chain, int index, Load load,
                                                    double least_cpu_seconds,
                                                    const char** unsupported = nullptr);

/// [control] Calls start(device), and says where that succeeded. If the caller asked for
/// `automatic`, a device that fails, such as a GPU with no memory left, gives way to the CPU.
template <class StartOn>
Backend start_on(const std::shared_ptr<Device>& device, Backend asked, StartOn start) {
    try {
        start(device);
        return device->backend();
    } catch (const BackendError&) {
        if (asked != Backend::automatic) throw;
    }
    start(open_device(Backend::cpu));
    return Backend::cpu;
}

}  // namespace sincline::detail
