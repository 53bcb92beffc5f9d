// One step of an Engine's chain.
#pragma once

#include <sincline/amp_model.hpp>
#include <sincline/parameter.hpp>
#include <sincline/resample_spec.hpp>
#include <sincline/response.hpp>

#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace sincline {

struct CustomSpec;

namespace detail {
class Plan;
struct Access;
}  // namespace detail

/// What a convolver keeps room for, so that other responses can be swapped in. Neither is ever less
/// than its first response needs.
struct ConvolverRoom {
    /// As in Response. 0 is a cabinet's worth, which is a second, for up to 8 inputs and 8 outputs.
    /// A convolver that is never swapped can save that memory with 1.
    Frames frames = 0;
    /// Pre-ring beyond it is cut, if that keeps the error under -60 dB, as it does for a cabinet.
    Frames latency_frames = 0;
};

inline constexpr int max_amp_channels = 65'536;

/// What an amp keeps room for, so that other models can be swapped in.
struct AmpRoom {
    /// As in AmpModel, and never less than its first model needs. Every stock shape fits this.
    Frames receptive_frames = 8'000;
};

/// Immutable and cheap to copy. Any number of engines and threads can share one.
class Processor {
public:
    /// [control] A sample-rate conversion. Only a chain's first may have a variable ratio.
    /// Throws ConfigError.
    [[nodiscard]] static Processor resampler(const ResampleSpec& spec);

    /// [control] Runs at the response's rate, and turns its inputs into its outputs. It adds no
    /// latency but the response's. Throws ConfigError, with the size, if it would not fit in
    /// memory.
    [[nodiscard]] static Processor convolver(const Response& response, ConvolverRoom room = {});

    /// [control] Runs at the model's rate, and adds no latency. Each channel, or each
    /// model.inputs() of them, plays through an instance of its own. Throws ConfigError.
    [[nodiscard]] static Processor amp(const AmpModel& model, AmpRoom room = {});

    /// [control] Scales every channel. Its one parameter, "db", is at most 120, and minus infinity
    /// mutes. The factor is what glides. Throws ConfigError.
    [[nodiscard]] static Processor gain(std::int64_t rate, float db = 0);

    /// [control] One of your own, as <sincline/custom.hpp> describes. It copies all that `spec`
    /// points to. Throws ConfigError.
    [[nodiscard]] static Processor custom(const CustomSpec& spec);

    /// [control] The chain between two resamplers, so that it takes and gives `rate`. They cost
    /// nothing where the rates are the same, but are always there: each processor's number rises
    /// by one. Throws ConfigError.
    [[nodiscard]] static std::vector<Processor> at_rate(std::int64_t rate,
                                                        std::vector<Processor> chain,
                                                        Quality quality = Quality::high,
                                                        Phase phase = Phase::linear);

    /// [any] What Engine::set_parameter() can change.
    [[nodiscard]] std::span<const Parameter> parameters() const noexcept;

private:
    friend struct detail::Access;
    explicit Processor(std::shared_ptr<const detail::Plan> plan) : plan_{std::move(plan)} {}

    std::shared_ptr<const detail::Plan> plan_;
};

}  // namespace sincline
