#include "host/live/live_chain.hpp"

#include "host/audio_file/response_file.hpp"
#include "host/io/console.hpp"
#include "host/io/file_error.hpp"
#include "host/io/input_file.hpp"

#include <sincline/rig.hpp>

#include <algorithm>

namespace sincline::host {

LiveChain make_live_chain(const LiveOptions& options, const StreamSetup& in,
                          const StreamSetup& out) {
    LiveChain chain;
    chain.inputs = chain.outputs = std::min(in.channels, out.channels);
    const auto take_outputs = [&](int outputs, const std::string& file,
                                  const std::vector<std::string>& warnings) {
        if (outputs > out.channels) {
            throw FileError{
                file, (chain.outputs == 1 ? "on a mono signal it gives " : "on stereo it gives ") +
                          counted(outputs, "channel") + ", but " + out.title() + " plays " +
                          std::to_string(out.channels)};
        }
        for (const std::string& warning : warnings) warn(warning);
        chain.outputs = outputs;
    };
    RigSettings rig{.out_rate = out.rate, .quality = options.quality, .phase = options.phase};
    if (const auto& path = options.model.path) {
        const ModelFile file = read_model(options.model, chain.inputs, options.backend);
        take_outputs(file.outputs, *path, file.warnings);
        rig.model = file.model;
    }
    const std::int64_t effects_rate = rig.model ? rig.model->rate() : out.rate;
    if (!options.response.empty()) {
        const ResponseFile file = read_response(options.response, effects_rate, chain.outputs, 0,
                                                options.normalize_response, options.raw_response);
        take_outputs(file.response.outputs(), InputFile::name_of(options.response), file.warnings);
        rig.cabinet = file.response;
    }
    // The bridge's own resampler makes the first change of rate.
    rig.in_rate = options.via_rate > 0 ? options.via_rate : effects_rate;
    chain.first = {in.rate, rig.in_rate, options.quality, options.phase};
    if (rig.model || rig.cabinet || rig.in_rate != out.rate) chain.then = make_rig(rig).chain;
    return chain;
}

}  // namespace sincline::host
