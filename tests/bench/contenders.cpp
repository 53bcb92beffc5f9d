#include "tests/bench/contenders.hpp"

#include <samplerate.h>
#include <soxr.h>
#include <zita-resampler/resampler.h>
#include <zita-resampler/vresampler.h>
#include <sincline/resampler.hpp>

#include <algorithm>
#include <memory>
#include <optional>
#include <stdexcept>

namespace sincline::bench {
namespace {

double ratio(const ResampleSpec& spec) {
    return static_cast<double>(spec.out_rate) / static_cast<double>(spec.in_rate);
}

Push push_to_sincline(const ResampleSpec& spec, int channels, std::optional<double> max_delay) {
    auto stream = std::make_shared<Resampler>(
        spec, ResamplerConfig{.channels = channels, .max_delay = max_delay});
    return [stream, channels](const float* in, Frames frames, float* out, Frames room) {
        return stream
            ->push(ConstAudioView::interleaved(in, channels, frames),
                   AudioView::interleaved(out, channels, room))
            .produced;
    };
}

Push open_sincline(const ResampleSpec& spec, int channels) {
    return push_to_sincline(spec, channels, {});
}

Push open_soxr(const ResampleSpec& spec, int channels) {
    const soxr_quality_spec_t quality = soxr_quality_spec(SOXR_HQ, 0);
    const soxr_runtime_spec_t one_thread = soxr_runtime_spec(1);
    const std::shared_ptr<soxr> stream{
        soxr_create(static_cast<double>(spec.in_rate), static_cast<double>(spec.out_rate), channels,
                    nullptr, nullptr, &quality, &one_thread),
        soxr_delete};
    return [stream](const float* in, Frames frames, float* out, Frames room) {
        std::size_t produced = 0;
        soxr_process(stream.get(), in, frames, nullptr, out, room, &produced);
        return static_cast<Frames>(produced);
    };
}

Push open_at_soxrs_delay(const ResampleSpec& spec, int channels) {
    constexpr Frames block = 64, room = 1 << 16;
    const Push push = open_soxr(spec, 1);
    std::vector<float> in(block), out(room);
    double seconds = 0;
    for (Frames consumed = block, produced = 0; consumed < spec.in_rate; consumed += block) {
        produced += push(in.data(), block, out.data(), room);
        const double behind =
            static_cast<double>(consumed) - static_cast<double>(produced) / ratio(spec);
        seconds = std::max(seconds, behind / static_cast<double>(spec.in_rate));
    }
    return push_to_sincline(spec, channels, seconds);
}

Push open_libsamplerate(const ResampleSpec& spec, int channels) {
    int error = 0;
    const std::shared_ptr<SRC_STATE> stream{src_new(SRC_SINC_BEST_QUALITY, channels, &error),
                                            src_delete};
    return [stream, spec](const float* in, Frames frames, float* out, Frames room) {
        SRC_DATA data{in, out, frames, room, 0, 0, 0, ratio(spec)};
        src_process(stream.get(), &data);
        return static_cast<Frames>(data.output_frames_gen);
    };
}

template <class Zita>
Push push_to_zita(const std::shared_ptr<Zita>& stream) {
    // Its manual's way to align output with input.
    stream->inp_count = stream->inpsize() / 2 - 1;
    stream->out_count = 1;
    stream->inp_data = stream->out_data = nullptr;
    stream->process();
    return [stream](const float* in, Frames frames, float* out, Frames room) {
        stream->inp_data = const_cast<float*>(in);
        stream->inp_count = frames;
        stream->out_data = out;
        stream->out_count = room;
        stream->process();
        return room - stream->out_count;
    };
}

Push open_zita(const ResampleSpec& spec, int channels) {
    constexpr unsigned hlen = 96;
    const auto fixed = std::make_shared<::Resampler>();
    if (fixed->setup(spec.in_rate, spec.out_rate, channels, hlen) == 0) return push_to_zita(fixed);
    // The fixed-ratio class refuses more than 1,000 phases.
    const auto variable = std::make_shared<VResampler>();
    if (variable->setup(ratio(spec), channels, hlen) != 0) throw std::runtime_error{"zita refused"};
    return push_to_zita(variable);
}

}  // namespace

Contender at_soxrs_delay() {
    return {"sincline", open_at_soxrs_delay};
}

const std::vector<Contender>& contenders() {
    static const std::vector<Contender> all = {{"sincline", open_sincline},
                                               {"soxr", open_soxr},
                                               {"zita", open_zita},
                                               {"libsamplerate", open_libsamplerate}};
    return all;
}

}  // namespace sincline::bench
