#include "host/live/device_stream.hpp"

#include <sincline/engine.hpp>

#include <algorithm>
#include <cerrno>
#include <utility>

namespace sincline::host {
namespace {

/// The pair of arguments that PortAudio takes, of which one is null.
class StreamParameters {
public:
    explicit StreamParameters(const StreamSetup& setup)
        : parameters_{setup.device.index, setup.channels, paFloat32, setup.buffer_seconds,
                      os::stream_settings(setup.is_exclusive)},
          is_input_{setup.direction == Direction::input} {}

    [[nodiscard]] const PaStreamParameters* in() const {
        return is_input_ ? &parameters_ : nullptr;
    }
    [[nodiscard]] const PaStreamParameters* out() const {
        return is_input_ ? nullptr : &parameters_;
    }

private:
    PaStreamParameters parameters_;
    bool is_input_;
};

std::string other_rates(const PortAudio& audio, const StreamSetup& setup) {
    const StreamParameters parameters{setup};
    std::string rates;
    for (const int rate : {8'000, 11'025, 16'000, 22'050, 24'000, 32'000, 44'100, 48'000, 88'200,
                           96'000, 176'400, 192'000}) {
        if (audio.is_format_supported(parameters.in(), parameters.out(), rate) !=
            paFormatIsSupported)
            continue;
        rates += (rates.empty() ? "" : ", ") + std::to_string(rate);
    }
    return rates.empty() ? std::to_string(setup.device.rate) : rates;
}

std::string explain(const PortAudio& audio, const StreamSetup& setup, PaError error) {
    const std::string or_another =
        std::string{setup.is_exclusive ? ", leave out --exclusive" : ""} +
        ", or choose another with --" + name(setup.direction);
    if (error == paInvalidSampleRate) {
        return setup.title() + " cannot run at " + std::to_string(setup.rate) + " Hz; set " +
               (setup.direction == Direction::input ? "--in-rate" : "--out-rate") +
               " to a rate that it takes: " + other_rates(audio, setup) +
               (setup.is_exclusive ? ", or leave out --exclusive" : "");
    }
    if (error == paDeviceUnavailable ||
        (error == paUnanticipatedHostError && audio.last_host_error()->errorCode == -EBUSY)) {
        return setup.title() + " is busy; close the program that holds it" + or_another;
    }
    // This is how PortAudio reports any other failure to open an ALSA device.
    const std::string cause = error == paBadIODeviceCombination ? "" : ": " + audio.describe(error);
    return setup.title() + " cannot be opened" + cause + "; check that it is plugged in" +
           or_another;
}

}  // namespace

std::string StreamSetup::title() const {
    return name(direction) + " '" + device.name + "'";
}

DeviceStream::DeviceStream(const StreamSetup& setup, Callback callback)
    : rate_{static_cast<double>(setup.rate)},
      callback_{std::move(callback)},
      channels_{setup.channels} {
    if (const PaError refusal = open(setup); refusal != paNoError) {
        const std::string message = explain(audio_, setup, refusal);
        // WASAPI gives all of a device's channels or none.
        StreamSetup whole = setup;
        whole.channels = setup.device.side(setup.direction).channels;
        first_channels_.resize(max_block_frames * channels_);
        if (whole.channels == channels_ || open(whole) != paNoError) throw Error{message};
    }
    const PaStreamInfo& info = *audio_.stream_info(stream_);
    longest_gap_seconds_ = os::longest_gap_buffers(setup.is_exclusive) *
                           std::max({info.inputLatency, info.outputLatency, setup.buffer_seconds});
    if (const PaError error = audio_.start_stream(stream_); error != paNoError) {
        const std::string message = explain(audio_, setup, error);
        audio_.close_stream(stream_);
        throw Error{message};
    }
}

PaError DeviceStream::open(const StreamSetup& setup) {
    const StreamParameters parameters{setup};
    device_channels_ = setup.channels;
    return audio_.open_stream(&stream_, parameters.in(), parameters.out(), rate_,
                              static_cast<unsigned long>(setup.block_frames), paNoFlag, on_block,
                              this);
}

DeviceStream::~DeviceStream() {
    // Pa_AbortStream would cancel the callback's thread, at a point that ALSA may not survive.
    end();
    audio_.stop_stream(stream_);
    audio_.close_stream(stream_);
}

bool DeviceStream::is_active() const {
    return audio_.is_stream_active(stream_) == 1;
}

void DeviceStream::pass_first_channels(const float* in, float* out, Frames frames) noexcept {
    float* const first = first_channels_.data();
    if (out) std::fill_n(out, frames * device_channels_, 0.0F);
    for (Frames done = 0; done < frames; done += max_block_frames) {
        const Frames count = std::min(frames - done, max_block_frames);
        for (Frames frame = 0; in && frame < count; ++frame)
            std::copy_n(in + (done + frame) * device_channels_, channels_,
                        first + frame * channels_);
        callback_(in ? first : nullptr, out ? first : nullptr, count);
        for (Frames frame = 0; out && frame < count; ++frame)
            std::copy_n(first + frame * channels_, channels_,
                        out + (done + frame) * device_channels_);
    }
}

int DeviceStream::on_block(const void* in, void* out, unsigned long frames,
                           const PaStreamCallbackTimeInfo* times, PaStreamCallbackFlags flags,
                           void* user) noexcept {
    DeviceStream& self = *static_cast<DeviceStream*>(user);
    const auto count = static_cast<Frames>(frames);
    if (self.first_channels_.empty()) {
        self.callback_(static_cast<const float*>(in), static_cast<float*>(out), count);
    } else {
        self.pass_first_channels(static_cast<const float*>(in), static_cast<float*>(out), count);
    }

    const double block_seconds = static_cast<double>(count) / self.rate_;
    const double delay = out ? times->outputBufferDacTime - times->currentTime
                             : times->currentTime - times->inputBufferAdcTime - block_seconds;
    // Drivers that do not know a time leave it at zero.
    if (delay > -1 && delay < 10) {
        const double weight =
            std::max(std::min(block_seconds, 1.0), 1.0 / static_cast<double>(self.calls_ + 1));
        const double mean = self.delay_seconds_;
        self.delay_seconds_ = mean + weight * (std::max(delay, 0.0) - mean);
    }
    const double gap =
        times->currentTime - std::exchange(self.last_call_seconds_, times->currentTime);
    // The first calls fill the buffer before the device starts.
    const bool is_late = self.calls_ > 2 && gap > self.longest_gap_seconds_;
    if (is_late || (flags & (paInputOverflow | paOutputUnderflow)) != 0) ++self.xruns_;
    if (count > self.largest_block_) self.largest_block_ = count;
    self.thread_ = os::this_thread_id();
    ++self.calls_;
    return self.is_ending_ ? paAbort : paContinue;
}

}  // namespace sincline::host
