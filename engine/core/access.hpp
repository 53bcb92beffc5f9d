// The way inside the public classes, for the library itself and its tests.
#pragma once

#include <sincline/batch.hpp>
#include <sincline/batch_amp.hpp>
#include <sincline/batch_convolver.hpp>
#include <sincline/engine.hpp>
#include <sincline/resampler.hpp>

#include <functional>
#include <memory>
#include <utility>
#include <vector>

namespace sincline {
class BatchChain;
class Generator;
class GeneratorModel;
class StreamBank;
struct BankConfig;
struct GeneratorConfig;
}  // namespace sincline

namespace sincline::detail {

class Device;
class Runtime;
struct Kind;
namespace amp {
struct Amp;
}

struct Access {
    /// Both throw ConfigError if it was moved from. The plan is its first, and most have only one.
    static const Graph& graph(const Processor& processor);
    static const std::shared_ptr<const Plan>& plan(const Processor& processor);

    static Processor processor(Graph graph);

    /// Throws ConfigError if it was moved from.
    static const detail::amp::Amp& amp(const AmpModel& model);

    /// With no more latency than this, or as it is if that would colour it.
    static Response cut_pre_ring(const Response& response, Frames latency);

    static Array array(const ArrayView& view, std::shared_ptr<Storage> storage) {
        Array made;
        made.view_ = view;
        made.storage_ = std::move(storage);
        return made;
    }

    /// Another part of the memory that `owner` lies in.
    static Array array(const ArrayView& view, const Array& owner) {
        return array(view, owner.storage_);
    }

    /// Swaps in what `make` makes of that processor's plan. Throws ConfigError if it is of another
    /// kind.
    static void swap_plan(Engine& engine, int processor, const Kind& kind,
                          const std::function<std::shared_ptr<const Plan>(const Plan&)>& make);

    // These run on the given device, whatever the configuration's back end says.
    static Engine engine_on(std::shared_ptr<Device> device, const std::vector<Processor>& chain,
                            const EngineConfig& config);
    static Resampler resampler_on(std::shared_ptr<Device> device, const ResampleSpec& spec,
                                  const ResamplerConfig& config);
    static BatchResampler batch_on(const std::shared_ptr<Runtime>& runtime, BatchConfig config);
    static BatchConvolver convolver_on(const std::shared_ptr<Runtime>& runtime,
                                       BatchConvolverConfig config,
                                       std::optional<std::int64_t> wave_bytes);
    // It stands in for the GPU, wherever the configuration would take that.
    static BatchAmp amps_on(const std::shared_ptr<Runtime>& runtime, BatchConfig config,
                            std::optional<std::int64_t> wave_bytes);
    static BatchChain chain_on(const std::shared_ptr<Runtime>& runtime, BatchConfig config,
                               std::optional<std::int64_t> wave_bytes);
    static Generator generator_on(std::shared_ptr<Runtime> runtime, const GeneratorModel& model,
                                  const GeneratorConfig& config);
    static StreamBank bank_on(std::shared_ptr<Runtime> runtime, const BankConfig& config);
};

}  // namespace sincline::detail
