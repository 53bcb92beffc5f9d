// One step of an Engine's chain.
#pragma once

#include <sincline/amp_model.hpp>
#include <sincline/effect_specs.hpp>
#include <sincline/parameter.hpp>
#include <sincline/resample_spec.hpp>
#include <sincline/response.hpp>

#include <memory>
#include <span>
#include <vector>

namespace sincline {

struct CustomSpec;

namespace detail {
class Plan;
struct Graph;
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

/// In one chain. Those within others count, and so do the steps that split and join branches.
inline constexpr int max_processors = 128;
inline constexpr int max_branches = 16;
inline constexpr int max_oversampling = 16;
inline constexpr int max_mix_channels = 64;  ///< Inputs, and also outputs.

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

    // All of these are [control], and throw ConfigError. Where one takes `channels`, each so many
    // go through an instance of their own.

    /// The matrix has a row for each output, and a column for each channel of an instance. Its
    /// entries are its parameters, row by row, named as in "out0_in1", and at most a million either
    /// way. With more than max_parameters of them, it is fixed and has none.
    [[nodiscard]] static Processor mix(std::int64_t rate,
                                       const std::vector<std::vector<float>>& matrix);

    /// On each channel.
    [[nodiscard]] static Processor filter(std::int64_t rate, const FilterSpec& spec);

    // The channels of an instance are linked: they share one gain.

    /// It listens before the chain `around`, and acts after it.
    [[nodiscard]] static Processor gate(std::int64_t rate, int channels, const GateSpec& spec,
                                        std::span<const Processor> around = {});
    [[nodiscard]] static Processor compressor(std::int64_t rate, int channels,
                                              const CompressorSpec& spec);
    [[nodiscard]] static Processor limiter(std::int64_t rate, int channels,
                                           const LimiterSpec& spec);

    // These hold other processors, and have all of their parameters, in order. A name begins with
    // the place of its processor, as in "2.db". Engine::swap() reaches an amp or a convolver within
    // one, if it is the only one there.

    [[nodiscard]] static Processor series(std::span<const Processor> chain);

    /// Sums the branches, lined up to the frame. An empty one is the dry sound. They must end at
    /// one rate, and with the same channels, or with one that is then heard in all. Names begin
    /// with the branch, as in "1.2.db".
    [[nodiscard]] static Processor parallel(std::int64_t rate, int channels,
                                            std::span<const std::vector<Processor>> branches);

    /// Takes and gives `rate`, around a chain that runs at 2 to 16 times that.
    [[nodiscard]] static Processor oversampled(std::int64_t rate, std::span<const Processor> chain,
                                               Quality quality = Quality::high,
                                               Phase phase = Phase::linear);

    /// Runs at `factor` times the model's rate, with the same tone and less aliasing. That costs
    /// `factor` instances.
    [[nodiscard]] static Processor oversampled_amp(const AmpModel& model, int factor,
                                                   AmpRoom room = {});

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

    /// [any] In Hz. 0 if it was moved from.
    [[nodiscard]] std::int64_t in_rate() const noexcept;
    [[nodiscard]] std::int64_t out_rate() const noexcept;

    /// [control] The channels that it makes of so many. Throws ConfigError if it cannot take them.
    [[nodiscard]] int outputs(int inputs) const;

    /// [any] What Engine::set_parameter() can change.
    [[nodiscard]] std::span<const Parameter> parameters() const noexcept;

private:
    friend struct detail::Access;
    explicit Processor(std::shared_ptr<const detail::Plan> plan);
    explicit Processor(detail::Graph graph);

    std::shared_ptr<const detail::Graph> graph_;
};

}  // namespace sincline
