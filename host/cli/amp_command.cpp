#include "host/cli/amp_command.hpp"

#include "host/audio_file/real_level.hpp"

#include <sincline/rig.hpp>

namespace sincline::host {

void run_amp(const EffectOptions& options, const ModelOptions& model_options) {
    // A model can answer one wild sample with seconds of far wilder ones.
    run_effect(options, model_options.path, loudest_real_sample, [&](const AudioInfo& input) {
        const ModelFile file = read_model(model_options, input.channels, options.backend);
        FileChain chain{.output = input,
                        .is_cpu_only = file.model.unsupported_on(Backend::cuda) != nullptr,
                        .least_reaches = 4,
                        .warnings = file.warnings};
        set_output_channels(chain, file.outputs);
        RigSettings rig{.in_rate = input.rate, .model = file.model};
        if (options.response) rig.cabinet = add_response(chain, options, file.model.rate(), 0);
        chain.processors = make_rig(rig).chain;
        return chain;
    });
}

}  // namespace sincline::host
