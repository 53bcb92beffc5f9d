#include "host/live/audio_system.hpp"

#include "host/io/console.hpp"
#include "host/io/descriptor.hpp"
#include "host/io/quiet_stderr.hpp"
#include "host/live/deadline.hpp"
#include "host/os/files.hpp"
#include "host/os/process.hpp"
#include "host/os/sound.hpp"

#include <sincline/error.hpp>

#include <cmath>
#include <csignal>
#include <tuple>

namespace sincline::host {
namespace {

using namespace std::chrono_literals;

/// Becomes whichever function pointer it is assigned to.
struct Symbol {
    void* address;

    template <class Function>
    operator Function*() const noexcept {
        return reinterpret_cast<Function*>(address);
    }
};

PortAudio load() {
    const os::Library library{"portaudio", 2};
    const auto find = [&](const char* name) {
        if (void* address = library.find(name)) return Symbol{address};
        throw Error{"PortAudio (" + library.file() + ") cannot be loaded; " +
                    os::portaudio_advice()};
    };
    const PortAudio calls{find("Pa_Initialize"),
                          find("Pa_Terminate"),
                          find("Pa_GetErrorText"),
                          find("Pa_GetLastHostErrorInfo"),
                          find("Pa_GetHostApiInfo"),
                          find("Pa_GetDeviceCount"),
                          find("Pa_GetDeviceInfo"),
                          find("Pa_GetDefaultInputDevice"),
                          find("Pa_GetDefaultOutputDevice"),
                          find("Pa_IsFormatSupported"),
                          find("Pa_OpenStream"),
                          find("Pa_StartStream"),
                          find("Pa_GetStreamInfo"),
                          find("Pa_IsStreamActive"),
                          find("Pa_StopStream"),
                          find("Pa_CloseStream")};
    // The clients of a verbose JACK server print to standard output, where JSON or audio may go.
    using Printer = void(const char*);
    if (void (*set_printer)(Printer*) = Symbol{library.find("jack_set_info_function")}) {
        set_printer([](const char*) {});
    }
    return calls;
}

/// PortAudio asserts on some configurations, and its own words for that are hidden.
void explain_aborts() {
    static const int messages = os::duplicate(os::standard_error);
    std::ignore = std::signal(SIGABRT, [](int) {
        std::ignore = std::signal(SIGABRT, SIG_DFL);
        // NOLINTNEXTLINE(bugprone-signal-handler): it is one write().
        std::ignore = os::write(messages,
                                "sincline: aborted while using the audio system; set "
                                "SINCLINE_AUDIO_LOG=1 to see why\n");
    });
}

}  // namespace

const PortAudio& PortAudio::get() {
    static const PortAudio calls = load();
    return calls;
}

std::string PortAudio::describe(PaError error) const {
    const char* host = error == paUnanticipatedHostError ? last_host_error()->errorText : nullptr;
    return host && *host ? host : error_text(error);
}

AudioSystem::AudioSystem() {
    const PortAudio& audio = PortAudio::get();
    if (os::environment("SINCLINE_AUDIO_LOG").empty()) {
        explain_aborts();
        quiet_ = std::make_unique<QuietStderr>();
    }
    open([&audio] {
        if (const PaError error = audio.initialize(); error != paNoError) {
            throw Error{"the audio system cannot start: " + audio.describe(error) +
                        "; check the sound server and ALSA's configuration"};
        }
    });
}

AudioSystem::~AudioSystem() {
    close([] { PortAudio::get().terminate(); });
}

std::vector<AudioDevice> AudioSystem::devices() const {
    const PortAudio& audio = PortAudio::get();
    std::vector<AudioDevice> devices;
    for (int index = 0; index < audio.device_count(); ++index) {
        const PaDeviceInfo& info = *audio.device_info(index);
        const PaHostApiInfo& api = *audio.host_api_info(info.hostApi);
        devices.push_back({.index = index,
                           .name = info.name,
                           .api = api.type == paJACK ? "JACK" : api.name,
                           .is_jack = api.type == paJACK,
                           .rate = std::llround(info.defaultSampleRate),
                           .input = {info.maxInputChannels, index == audio.default_input(),
                                     info.defaultLowInputLatency},
                           .output = {info.maxOutputChannels, index == audio.default_output(),
                                      info.defaultLowOutputLatency}});
    }
    return devices;
}

void AudioSystem::open(std::function<void()> call) {
    if (!is_abandoned_ && returns_within(10s, std::move(call))) return;
    abandon();
    throw Error{
        "the audio system does not answer; restart the sound server, or plug the device "
        "in again"};
}

bool AudioSystem::close(std::function<void()> call) noexcept {
    try {
        if (!is_abandoned_ && returns_within(2s, std::move(call))) return true;
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the same as a hang.
    }
    abandon();
    return false;
}

void AudioSystem::abandon() noexcept {
    if (std::exchange(is_abandoned_, true)) return;
    skip_cleanup_at_exit();
    // The drivers' threads go on, and so must the silence.
    std::ignore = quiet_.release();
}

}  // namespace sincline::host
