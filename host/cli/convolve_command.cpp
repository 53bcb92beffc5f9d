#include "host/cli/convolve_command.hpp"

namespace sincline::host {

void run_convolve(const EffectOptions& options, int outputs) {
    run_effect(options, std::nullopt, max_sample, [&](const AudioInfo& input) {
        FileChain chain{.output = input, .least_reaches = 2};
        const Response response = add_response(chain, options, input.rate, outputs);
        chain.processors = {Processor::convolver(response, {.frames = 1})};
        return chain;
    });
}

}  // namespace sincline::host
