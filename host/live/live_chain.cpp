#include "host/live/live_chain.hpp"

namespace sincline::host {

LiveChain make_live_chain(const LiveOptions& options, std::int64_t in_rate, std::int64_t out_rate) {
    const std::int64_t middle = options.via_rate > 0 ? options.via_rate : out_rate;
    LiveChain chain{.first = {in_rate, middle, options.quality, options.phase}};
    if (middle != out_rate) {
        chain.then.push_back(
            Processor::resampler({middle, out_rate, options.quality, options.phase}));
    }
    return chain;
}

}  // namespace sincline::host
