// Stands in for PortAudio, with devices that fail in ways that no sound server can be made to.
// Inputs give 440 Hz on the left and 6 kHz on the right. Outputs write played.raw.
#include <portaudio.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <numbers>
#include <thread>
#include <vector>

namespace {

enum Device : std::uint8_t {
    mic,
    speakers,
    interface,
    earpiece,
    held,
    loose,
    shaky,
    tiring,
    sticky,
    spiky,
    bursting,
    surround
};

constexpr PaDeviceInfo device(const char* name, int inputs, int outputs, double rate = 48'000) {
    return {2, name, 0, inputs, outputs, 0.01, 0.01, 0.1, 0.1, rate};
}

constexpr std::array devices{
    device("Desk Mic", 1, 0, 44'100),
    device("USB Speakers", 0, 2),
    device("USB Interface (hw:1,0)", 8, 8),
    device("USB", 0, 1),
    device("Held", 2, 2),               // Another program has it.
    device("Loose", 2, 2),              // Goes quiet after a second, and then cannot be stopped.
    device("Shaky", 2, 2),              // Drops out unless its buffer is 40 ms.
    device("Tiring", 2, 2),             // The same with 20 ms, but only after a second.
    device("Sticky \x1b\"\xff", 2, 2),  // Works, but cannot be stopped.
    device("Spiky", 1, 0),              // Ten times a second, 1e6 takes the place of a zero.
    device("Bursting", 1, 0),           // Every 1.25 s it is 32 dB louder for 25 ms.
    device("Surround", 6, 8),           // Takes all of its channels or none.
};

constexpr PaHostApiInfo api{1, paALSA, "Fake", devices.size(), mic, speakers};
constexpr PaHostErrorInfo no_error{paALSA, 0, ""};

struct Stream {
    PaStreamParameters side;
    bool is_input;
    double rate;
    unsigned long frames;
    PaStreamCallback* callback;
    void* user;
    std::thread thread{};
    std::atomic<bool> is_active = false;

    [[nodiscard]] bool drops_out(double time) const {
        return (side.device == shaky && side.suggestedLatency < 0.039) ||
               (side.device == tiring && side.suggestedLatency < 0.019 && time > 1);
    }

    [[nodiscard]] double sample(std::size_t frame, bool is_right) const {
        if (side.device == spiky && frame % 4'800 == 0) return 1e6;
        const double level = side.device == bursting && frame % 60'000 < 1'200 ? 20 : 0.5;
        const double turns = static_cast<double>(frame) / rate * (is_right ? 6000 : 440);
        return level * std::sin(2 * std::numbers::pi * turns);
    }

    void run() {
        const auto channels = static_cast<std::size_t>(side.channelCount);
        std::vector<float> block(frames * channels);
        std::ofstream played;
        if (!is_input) played.open("played.raw", std::ios::binary);
        const auto start = std::chrono::steady_clock::now();
        for (std::size_t position = 0; is_active; position += frames) {
            const double time = static_cast<double>(position) / rate;
            if (side.device == loose && time > 1) return;
            for (std::size_t index = 0; index < block.size(); ++index) {
                block[index] =
                    static_cast<float>(sample(position + index / channels, index % channels == 1));
            }
            std::this_thread::sleep_until(start + std::chrono::duration<double>{time});
            const PaStreamCallbackTimeInfo times{time, time, time + side.suggestedLatency};
            const PaStreamCallbackFlags xrun = is_input ? paInputOverflow : paOutputUnderflow;
            if (callback(is_input ? block.data() : nullptr, is_input ? nullptr : block.data(),
                         frames, &times, drops_out(time) ? xrun : 0, user) != paContinue) {
                is_active = false;
            }
            played.write(reinterpret_cast<const char*>(block.data()),
                         static_cast<std::streamsize>(block.size() * sizeof(float)));
        }
    }
};

Stream& stream_of(PaStream* handle) {
    return *static_cast<Stream*>(handle);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)

PaError Pa_Initialize() {
    std::cerr << "ALSA lib chatter\n";
    std::ofstream{"initialised"} << "";
    return paNoError;
}

PaError Pa_Terminate() {
    return paNoError;
}

const char* Pa_GetErrorText(PaError) {
    return "Fake error";
}

const PaHostErrorInfo* Pa_GetLastHostErrorInfo() {
    return &no_error;
}

const PaHostApiInfo* Pa_GetHostApiInfo(PaHostApiIndex) {
    return &api;
}

PaDeviceIndex Pa_GetDeviceCount() {
    return api.deviceCount;
}

const PaDeviceInfo* Pa_GetDeviceInfo(PaDeviceIndex index) {
    return &devices.at(static_cast<std::size_t>(index));
}

PaDeviceIndex Pa_GetDefaultInputDevice() {
    return api.defaultInputDevice;
}

PaDeviceIndex Pa_GetDefaultOutputDevice() {
    return api.defaultOutputDevice;
}

PaError Pa_IsFormatSupported(const PaStreamParameters* in, const PaStreamParameters* out,
                             double rate) {
    const PaStreamParameters& side = in ? *in : *out;
    const PaDeviceInfo& info = *Pa_GetDeviceInfo(side.device);
    if (side.device == held) return paDeviceUnavailable;
    const int most = in ? info.maxInputChannels : info.maxOutputChannels;
    if (side.channelCount > most || (side.device == surround && side.channelCount < most)) {
        return paInvalidChannelCount;
    }
    return rate == 44'100 || rate == 48'000 ? PaError{paFormatIsSupported} : paInvalidSampleRate;
}

PaError Pa_OpenStream(PaStream** handle, const PaStreamParameters* in,
                      const PaStreamParameters* out, double rate, unsigned long frames,
                      PaStreamFlags, PaStreamCallback* callback, void* user) {
    if (const PaError error = Pa_IsFormatSupported(in, out, rate)) return error;
    *handle =
        new Stream{in ? *in : *out, in != nullptr, rate, frames ? frames : 512, callback, user};
    return paNoError;
}

const PaStreamInfo* Pa_GetStreamInfo(PaStream*) {
    static constexpr PaStreamInfo info{1, 0.01, 0.01, 48'000};
    return &info;
}

PaError Pa_StartStream(PaStream* handle) {
    Stream& stream = stream_of(handle);
    stream.is_active = true;
    stream.thread = std::thread{[&stream] { stream.run(); }};
    return paNoError;
}

PaError Pa_IsStreamActive(PaStream* handle) {
    return stream_of(handle).is_active ? 1 : 0;
}

PaError Pa_StopStream(PaStream* handle) {
    Stream& stream = stream_of(handle);
    if (stream.side.device == loose || stream.side.device == sticky) {
        std::this_thread::sleep_for(std::chrono::hours{1});
    }
    stream.is_active = false;
    stream.thread.join();
    return paNoError;
}

PaError Pa_CloseStream(PaStream* handle) {
    delete &stream_of(handle);
    return paNoError;
}

// NOLINTEND(readability-identifier-naming)
