#include "host/live/live_chain.hpp"

#include "host/audio_file/response_file.hpp"
#include "host/io/console.hpp"
#include "host/io/file_error.hpp"
#include "host/io/input_file.hpp"

#include <algorithm>

namespace sincline::host {

LiveChain make_live_chain(const LiveOptions& options, const StreamSetup& in,
                          const StreamSetup& out) {
    const std::int64_t middle = options.via_rate > 0 ? options.via_rate : out.rate;
    LiveChain chain{.first = {in.rate, middle, options.quality, options.phase}};
    chain.inputs = chain.outputs = std::min(in.channels, out.channels);
    if (middle != out.rate) {
        chain.then.push_back(
            Processor::resampler({middle, out.rate, options.quality, options.phase}));
    }
    if (options.response.empty()) return chain;

    const ResponseFile file = read_response(options.response, out.rate, chain.inputs);
    chain.outputs = file.response.outputs();
    if (chain.outputs > out.channels) {
        throw FileError{InputFile::name_of(options.response),
                        "on a mono signal it gives " + counted(chain.outputs, "channel") +
                            ", but " + out.title() + " plays " + std::to_string(out.channels)};
    }
    for (const std::string& warning : file.warnings) warn(warning);
    chain.then.push_back(Processor::convolver(file.response));
    return chain;
}

}  // namespace sincline::host
