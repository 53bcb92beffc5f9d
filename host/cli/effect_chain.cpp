#include "host/cli/effect_chain.hpp"

#include "host/audio_file/response_file.hpp"
#include "host/audio_file/wav_markers.hpp"

#include <algorithm>

namespace sincline::host {

void set_output_channels(FileChain& chain, int channels) {
    if (channels == chain.output.channels) return;
    chain.output.channels = channels;
    forget_channels(chain.output);
}

Response add_response(FileChain& chain, const EffectOptions& options, std::int64_t rate,
                      int outputs) {
    AudioInfo& output = chain.output;
    const ResponseFile file = read_response(options.response.value_or(""), rate, output.channels,
                                            outputs, options.normalize_response, options.read.raw);
    std::ranges::copy(file.warnings, std::back_inserter(chain.warnings));
    chain.damage = file.damage;
    const bool spreads = output.channels == 1 && file.response.outputs() > 1;
    set_output_channels(chain, file.response.outputs());
    if (spreads) {
        output.layout = file.info.layout;
        output.ambisonic = file.info.ambisonic;
    }
    const Frames tail = file.response.frames() - file.response.latency_frames() - 1;
    chain.tail_frames = (tail * output.rate + rate - 1) / rate;
    if (output.frames && *output.frames > 0) *output.frames += chain.tail_frames;
    return file.response;
}

void run_effect(const EffectOptions& options, const std::optional<std::string>& model,
                double largest_input, const MakeChain& make_chain) {
    const auto open_input = [&] {
        return std::make_unique<CleanReader>(open_audio(options.input, options.read.raw),
                                             options.read, std::nullopt, largest_input);
    };
    run_on_one_file(options, {{"the --ir file", options.response}, {"the --model file", model}},
                    [&](const FileJob& job) {
                        return pump_file(options, Batches{}, job, open_input, make_chain);
                    });
}

}  // namespace sincline::host
