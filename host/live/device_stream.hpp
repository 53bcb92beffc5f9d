// One direction of one device, as interleaved floats, and what its callbacks show about it.
#pragma once

#include "host/live/audio_system.hpp"
#include "host/os/sound.hpp"

#include <sincline/audio_view.hpp>

#include <atomic>
#include <vector>

namespace sincline::host {

struct StreamSetup {
    AudioDevice device{};
    Direction direction = Direction::input;
    std::int64_t rate = 0;
    int channels = 0;
    Frames block_frames = 0;  ///< 0 leaves it to the device.
    double buffer_seconds = 0;
    bool is_exclusive = false;

    /// Such as "input 'USB Audio'".
    [[nodiscard]] std::string title() const;
};

/// Its constructor and destructor may hang, so they go through AudioSystem.
class DeviceStream {
public:
    /// [audio] Gets the input's block or fills the output's. The other pointer is null.
    using Callback = std::function<void(const float* in, float* out, Frames frames)>;

    /// Opens and starts it. Throws Error that says what to do.
    DeviceStream(const StreamSetup& setup, Callback callback);
    ~DeviceStream();
    DeviceStream(const DeviceStream&) = delete;
    DeviceStream& operator=(const DeviceStream&) = delete;

    /// Makes the next callback the last. It does not wait.
    void end() noexcept { is_ending_ = true; }

    [[nodiscard]] bool is_active() const;
    [[nodiscard]] std::int64_t calls() const noexcept { return calls_; }
    [[nodiscard]] Frames largest_block() const noexcept { return largest_block_; }

    /// Times that the device's own buffer ran dry or over.
    [[nodiscard]] std::int64_t xruns() const noexcept { return xruns_; }

    /// Between the converter and the callback, by the driver's account, less the block itself.
    [[nodiscard]] double delay_seconds() const noexcept { return delay_seconds_; }

    /// The callback's thread, once calls() is above 0.
    [[nodiscard]] os::ThreadId thread() const noexcept { return thread_; }

private:
    PaError open(const StreamSetup& setup);
    void pass_first_channels(const float* in, float* out, Frames frames) noexcept;
    static int on_block(const void* in, void* out, unsigned long frames,
                        const PaStreamCallbackTimeInfo* times, PaStreamCallbackFlags flags,
                        void* user) noexcept;

    const PortAudio& audio_ = PortAudio::get();
    double rate_;
    Callback callback_;
    int channels_, device_channels_ = 0;
    std::vector<float> first_channels_;  ///< Empty unless the device had to be opened with more.
    double longest_gap_seconds_ = 0, last_call_seconds_ = 0;
    PaStream* stream_ = nullptr;
    std::atomic<bool> is_ending_ = false;
    std::atomic<std::int64_t> calls_ = 0;
    std::atomic<std::int64_t> xruns_ = 0;
    std::atomic<Frames> largest_block_ = 0;
    std::atomic<double> delay_seconds_ = 0;
    std::atomic<os::ThreadId> thread_{};
};

}  // namespace sincline::host
