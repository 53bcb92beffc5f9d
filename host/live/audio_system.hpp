// PortAudio, loaded only when it is needed: other commands neither touch a device nor need the
// library. While it is open, what drivers print is hidden, unless SINCLINE_AUDIO_LOG is set.
#pragma once

#include "host/live/audio_device.hpp"

#include <portaudio.h>

#include <chrono>
#include <functional>
#include <memory>

namespace sincline::host {

class QuietStderr;

/// The library's functions, which stay loaded for good.
struct PortAudio {
    decltype(&Pa_Initialize) initialize;
    decltype(&Pa_Terminate) terminate;
    decltype(&Pa_GetErrorText) error_text;
    decltype(&Pa_GetLastHostErrorInfo) last_host_error;
    decltype(&Pa_GetHostApiInfo) host_api_info;
    decltype(&Pa_GetDeviceCount) device_count;
    decltype(&Pa_GetDeviceInfo) device_info;
    decltype(&Pa_GetDefaultInputDevice) default_input;
    decltype(&Pa_GetDefaultOutputDevice) default_output;
    decltype(&Pa_IsFormatSupported) is_format_supported;
    decltype(&Pa_OpenStream) open_stream;
    decltype(&Pa_StartStream) start_stream;
    decltype(&Pa_GetStreamInfo) stream_info;
    decltype(&Pa_IsStreamActive) is_stream_active;
    decltype(&Pa_StopStream) stop_stream;
    decltype(&Pa_CloseStream) close_stream;

    /// Throws Error if the library is not installed.
    [[nodiscard]] static const PortAudio& get();

    /// A phrase for an error that has just been returned.
    [[nodiscard]] std::string describe(PaError error) const;
};

/// One at a time.
class AudioSystem {
public:
    /// Throws Error.
    AudioSystem();
    ~AudioSystem();
    AudioSystem(const AudioSystem&) = delete;
    AudioSystem& operator=(const AudioSystem&) = delete;

    [[nodiscard]] std::vector<AudioDevice> devices() const;

    /// For calls that open something. `call` must own all that it uses, as it may be left running.
    /// Throws Error if it hangs, and whatever it throws.
    void open(std::function<void()> call);

    /// Likewise, for calls that close something. Whether it was made, and came back.
    bool close(std::function<void()> call) noexcept;

    /// Makes no more calls. Once a server has gone, PortAudio hangs or aborts in cleaning up.
    void abandon() noexcept;

private:
    std::unique_ptr<QuietStderr> quiet_;
    bool is_abandoned_ = false;
};

}  // namespace sincline::host
