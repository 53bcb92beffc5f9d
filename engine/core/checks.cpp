#include "engine/core/checks.hpp"

#include <sincline/processor.hpp>

#include <array>
#include <charconv>
#include <string>

#include "engine/core/ratio.hpp"

namespace sincline {

const char* describe(Status status) noexcept {
    switch (status) {
        case Status::ok:
            return "no error";
        case Status::wrong_channels:
            return "the view's channel count is not the stream's";
        case Status::invalid_view:
            return "the view has frames but no memory, or an impossible size";
        case Status::output_too_small:
            return "the output is smaller than output_frames_for() says it must be";
        case Status::flushed:
            return "the stream was flushed; reset it before giving it more input";
        case Status::out_of_range:
            return "the stream position must be from 0 to 2^52 frames";
        case Status::bad_ratio:
            return "the ratio must lie in the range that was declared, and a ramp may take from 0 "
                   "to 2^30 frames";
        case Status::input_too_small:
            return "the input is smaller than input_frames_for() says it must be";
        case Status::lost:
            return "output was lost, because the worker was late; to render faster than real time, "
                   "set the engine offline";
        case Status::bad_parameter:
            return "the processor has no such parameter, the value is outside its range, or the "
                   "glide is not from 0 to 2^30 frames";
        case Status::too_many_changes:
            return "4096 parameter changes are waiting for their frames already; send each nearer "
                   "to its time";
    }
    return "unknown status";
}

const char* name(SampleType type) noexcept {
    constexpr std::array names{"float32", "float64", "float16", "bfloat16", "int8",  "uint8",
                               "int16",   "uint16",  "int32",   "uint32",   "mulaw", "alaw"};
    const auto index = static_cast<std::size_t>(type);
    return index < names.size() ? names[index] : "unknown";
}

namespace detail {
namespace {

template <class Void>
Status check_view(const BasicAudioView<Void>& view, int channels) noexcept {
    if (view.frames() == 0) return Status::ok;
    if (view.frames() < 0 || view.frames() > max_position) return Status::invalid_view;
    if (view.channels() != channels) return Status::wrong_channels;
    for (int c = 0; c < channels; ++c) {
        const bool missing = view.type() == SampleType::float32
                                 ? view.template channel<float>(c) == nullptr
                                 : view.template channel<double>(c) == nullptr;
        if (missing) return Status::invalid_view;
    }
    return Status::ok;
}

}  // namespace

void require_range(const char* setting, std::int64_t value, std::int64_t least, std::int64_t most) {
    if (value >= least && value <= most) return;
    throw ConfigError{std::string{setting} + " is " + std::to_string(value) +
                      ", but must be from " + std::to_string(least) + " to " +
                      std::to_string(most)};
}

void require_within(std::string_view setting, double value, double least, double most) {
    if (value >= least && value <= most) return;
    // In the fewest digits, whatever the locale.
    const auto text = [](double number) {
        std::array<char, 32> digits{};
        const auto written =
            std::to_chars(digits.begin(), digits.end(), number, std::chars_format::general, 7);
        return std::string{digits.data(), written.ptr};
    };
    throw ConfigError{std::string{setting} + " is " + text(value) + "; it must be from " +
                      text(least) + " to " + text(most)};
}

int outputs_of_instances(const char* what, int channels, int inputs, int outputs) {
    const std::string name = what;
    require_range((name + "'s channels").c_str(), channels, 1, max_amp_channels);
    if (channels % inputs != 0) {
        throw ConfigError{name + " takes " + std::to_string(inputs) +
                          " channels at a time, but is given " + std::to_string(channels)};
    }
    const std::int64_t made = std::int64_t{channels / inputs} * outputs;
    require_range((name + "'s output channels").c_str(), made, 1, max_amp_channels);
    return static_cast<int>(made);
}

void require_filter(Quality quality, Phase phase) {
    require_range("quality", static_cast<int>(quality), 0, static_cast<int>(Quality::best));
    require_range("phase", static_cast<int>(phase), 0, static_cast<int>(Phase::minimum));
}

Status check_views(const ConstAudioView& in, const AudioView& out, int inputs,
                   int outputs) noexcept {
    const Status status = check_view(in, inputs);
    return status != Status::ok ? status : check_view(out, outputs);
}

}  // namespace detail
}  // namespace sincline
