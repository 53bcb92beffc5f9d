#include "host/live/live_chain.hpp"

#include "host/io/console.hpp"
#include "host/io/file_error.hpp"

#include <algorithm>
#include <cmath>

namespace sincline::host {
namespace {

/// That of the first amp which all audio passes through, so that it needs no conversions of its
/// own, which would add latency.
std::optional<std::int64_t> amp_rate_of(const ChainSpec& spec) {
    for (const fx::Step& step : spec.steps()) {
        std::optional<std::int64_t> rate;
        if (const auto* amp = std::get_if<fx::Amp>(&step)) rate = amp->model.rate();
        if (const auto* gate = std::get_if<fx::Gate>(&step)) rate = amp_rate_of(gate->around);
        if (const auto* more = std::get_if<fx::Oversample>(&step)) rate = amp_rate_of(more->chain);
        if (rate) return rate;
    }
    return std::nullopt;
}

/// What an error calls that which gives the chain its last channels.
std::string name_of_end(const ChainOptions& options) {
    if (options.file || !options.words.empty()) return "the chain";
    return InputFile::name_of(options.response.value_or(options.model.path.value_or("")));
}

/// Between two gains, and beside the dry sound. Its first and last parameters are those of the
/// dry sound and of the output, and the input's is found by name.
Processor with_controls(const BuiltChain& steps, std::int64_t rate, int inputs,
                        const LiveOptions& options) {
    std::vector<Processor> wet{Processor::gain(rate)}, dry{Processor::gain(rate, -INFINITY)};
    wet.insert(wet.end(), steps.processors.begin(), steps.processors.end());
    wet.push_back(Processor::gain(steps.out_rate));
    if (steps.outputs < inputs) dry.push_back(Processor::mix(rate, {{0.5F, 0.5F}}));
    if (steps.out_rate != rate)
        dry.push_back(Processor::resampler({rate, steps.out_rate, options.quality, options.phase}));
    return Processor::parallel(rate, inputs, std::array{dry, wet});
}

}  // namespace

std::vector<ParameterChange> LiveChain::changes_for(const LiveControls& controls) const {
    if (controlled < 0) return {};
    const std::span<const Parameter> all = then[controlled].parameters();
    const auto input = std::ranges::find(all, "1.0.db", &Parameter::name) - all.begin();
    return {{controlled, 0, controls.is_bypassed ? 0 : -INFINITY},
            {controlled, static_cast<int>(input), controls.input_db},
            {controlled, static_cast<int>(all.size()) - 1,
             controls.is_bypassed ? -INFINITY : controls.output_db}};
}

LiveChain make_live_chain(const LiveOptions& options, const LoadedChain& steps,
                          const StreamSetup& in, const StreamSetup& out) {
    LiveChain chain;
    chain.inputs = chain.outputs = std::min(in.channels, out.channels);
    const std::int64_t steps_rate = amp_rate_of(steps.spec()).value_or(out.rate);
    // The bridge's own resampler makes the first change of rate.
    std::int64_t rate = options.via_rate > 0 ? options.via_rate : steps_rate;
    chain.first = {in.rate, rate, options.quality, options.phase};
    const auto go_to = [&](std::int64_t next) {
        if (next == rate) return;
        chain.then.push_back(Processor::resampler(
            {std::exchange(rate, next), next, options.quality, options.phase}));
    };
    go_to(steps_rate);
    const BuiltChain built = steps.spec().steps().empty()
                                 ? BuiltChain{{}, rate, chain.inputs}
                                 : steps.build(steps.spec(), rate, chain.inputs);
    if (options.has_controls && built.outputs <= out.channels) {
        chain.controlled = static_cast<int>(chain.then.size());
        chain.then.push_back(with_controls(built, rate, chain.inputs, options));
    } else {
        std::ranges::copy(built.processors, std::back_inserter(chain.then));
    }
    rate = built.out_rate;
    chain.outputs = built.outputs;
    go_to(out.rate);
    if (chain.outputs > out.channels) {
        throw FileError{name_of_end(options.chain),
                        (chain.inputs == 1 ? "on a mono signal it gives " : "on stereo it gives ") +
                            counted(chain.outputs, "channel") + ", but " + out.title() + " plays " +
                            std::to_string(out.channels)};
    }
    return chain;
}

}  // namespace sincline::host
