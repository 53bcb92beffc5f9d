#include <sincline/engine.hpp>
#include <sincline/loudness.hpp>

#include <algorithm>
#include <map>
#include <string>

#include "engine/core/checks.hpp"
#include "engine/core/float_scope.hpp"
#include "engine/processors/loudness/energy.hpp"
#include "engine/processors/loudness/gated_mean.hpp"
#include "engine/processors/loudness/kernels.hpp"
#include "engine/run/clips/layout.hpp"

namespace sincline {

using namespace detail;

namespace {

/// At 48 kHz they are the standard's two filters within 0.002 dB, but for a constant gain.
std::vector<Processor> k_weighting(std::int64_t rate) {
    require_range("for loudness, the rate in Hz", rate, min_loudness_rate, max_rate);
    return {Processor::filter(rate, {FilterKind::highshelf, 1500.3F, 0.707175F, 3.99984F}),
            Processor::filter(rate, {FilterKind::highpass, 38.13547F, 0.500327F})};
}

std::vector<float> checked_weights(int channels, std::span<const float> weights) {
    if (weights.empty()) return loudness_weights(channels);
    if (std::ssize(weights) != channels) {
        throw ConfigError{"there are " + std::to_string(weights.size()) + " weights for " +
                          std::to_string(channels) + " channels"};
    }
    for (const float weight : weights) require_within("a channel's weight", weight, 0, 100);
    return {weights.begin(), weights.end()};
}

/// A channel with no weight may hold anything.
template <class EnergyOf>
double weighted_sum(std::span<const float> weights, EnergyOf energy_of) {
    double sum = 0;
    for (std::int64_t channel = 0; channel < std::ssize(weights); ++channel) {
        if (weights[channel] != 0) sum += double{weights[channel]} * energy_of(channel);
    }
    return sum;
}

/// One clip's chain up to its hops' energies, and what it takes to read those.
class Measurement {
public:
    using Filters = std::map<std::int64_t, std::vector<Processor>>;

    Measurement(const LoudnessClip& clip, const BatchOptions& options, Filters& filters)
        : chain_{clip.chain.begin(), clip.chain.end()},
          rate_{chain_.empty() ? clip.rate : chain_.back().out_rate()} {
        if (!chain_.empty() && chain_.front().in_rate() != clip.rate) {
            throw ConfigError{"the chain takes " + std::to_string(chain_.front().in_rate()) +
                              " Hz, but is given " + std::to_string(clip.rate) + " Hz"};
        }
        const std::int64_t rows = options.mono ? 1 : clip.input.rows;
        const ChainShape shape = chain_.empty()
                                     ? ChainShape{rows, clip.input.frames}
                                     : BatchChain::output_shape({clip.input, chain_}, options);
        frames_ = shape.frames - (clip.tail || shape.frames == 0 ? 0 : shape.tail_frames);
        const std::int64_t channels = clip.channels == 0 ? shape.rows : clip.channels;
        require_range("a recording's channels", channels, 1, max_amp_channels);
        if (shape.rows % channels != 0) {
            throw ConfigError{std::to_string(shape.rows) + " rows are not whole recordings of " +
                              std::to_string(channels) + " channels"};
        }
        weights_ = checked_weights(static_cast<int>(channels), clip.weights);

        if (!filters.contains(rate_)) filters[rate_] = k_weighting(rate_);
        chain_.insert(chain_.end(), filters[rate_].begin(), filters[rate_].end());
        chain_.push_back(hop_energies(rate_, frames_));
    }

    [[nodiscard]] ChainClip job(const ArrayView& input) const {
        return {input, chain_, Range{0, Ratio{hops_per_second, rate_}.ceil(frames_)}};
    }

    [[nodiscard]] std::vector<double> lufs(const ArrayView& energies) const {
        std::vector<double> results;
        for (std::int64_t row = 0; row < energies.rows; row += std::ssize(weights_)) {
            GatedMean mean{rate_};
            for (Frames hop = 0; hop < energies.frames; ++hop) {
                const double energy = weighted_sum(weights_, [&](std::int64_t channel) {
                    return static_cast<const float*>(
                        energies.data)[(row + channel) * energies.row_stride + hop];
                });
                mean.add(energy, std::min(mean.room(), frames_ - hop_begin(hop, rate_)));
            }
            results.push_back(mean.lufs());
        }
        return results;
    }

private:
    std::vector<Processor> chain_;
    std::int64_t rate_;
    Frames frames_ = 0;
    std::vector<float> weights_;
};

}  // namespace

std::vector<float> loudness_weights(int channels, std::uint32_t channel_mask) {
    require_range("a recording's channels", channels, 1, max_amp_channels);
    constexpr std::uint32_t front = 0x3, centre = 0x4, lfe = 0x8, back = 0x30, side = 0x600;
    if (channel_mask == 0) {
        if (channels == 4) channel_mask = front | back;
        if (channels == 5) channel_mask = front | centre | back;
        if (channels == 6) channel_mask = front | centre | lfe | back;
        if (channels == 8) channel_mask = front | centre | lfe | back | side;
    }
    // Only with a pair at the sides does the back pair stand behind the listener.
    const std::uint32_t surround = (channel_mask & side) != 0 ? side : back;
    std::vector<float> weights(channels);
    for (float& weight : weights) {
        const std::uint32_t speaker = channel_mask & ~(channel_mask - 1);  // its lowest bit
        channel_mask -= speaker;
        weight = speaker == lfe ? 0 : (speaker & surround) != 0 ? 1.41F : 1;
    }
    return weights;
}

std::vector<std::vector<double>> measure_loudness(const BatchChain& batch,
                                                  std::span<const LoudnessClip> clips,
                                                  const BatchOptions& options) {
    const FloatScope float_scope;
    const BatchOptions to_host{.type = SampleType::float32,
                               .location = Location{},
                               .mono = options.mono,
                               .stream = options.stream};
    Measurement::Filters filters;
    std::vector<Measurement> measurements;
    std::vector<ChainClip> jobs;
    measurements.reserve(clips.size());
    for (const LoudnessClip& clip : clips) {
        try {
            jobs.push_back(measurements.emplace_back(clip, to_host, filters).job(clip.input));
        } catch (const ConfigError& error) {
            // output_shape() calls any clip the first.
            constexpr std::string_view first = "clip 0: ";
            const std::string why = error.what();
            blame_clip(jobs.size(),
                       ConfigError{why.substr(why.starts_with(first) ? first.size() : 0)});
        }
    }
    std::vector<std::vector<double>> results;
    for (const Array& energies : batch.run(jobs, to_host))
        results.push_back(measurements[results.size()].lufs(energies.view()));
    return results;
}

struct LoudnessMeter::Impl {
    Impl(std::int64_t rate, int channels, std::span<const float> given)
        : weights{checked_weights(channels, given)},
          block_frames{std::clamp(32'768 / channels, 16, 2'048)},
          filters{k_weighting(rate),
                  {.channels = channels,
                   .block_frames = block_frames,
                   .backend = Backend::cpu,
                   .direct_on_cpu = true}},
          filtered(channels * block_frames),
          mean{rate} {}

    std::vector<float> weights;
    Frames block_frames;
    Engine filters;
    std::vector<float> filtered;
    GatedMean mean;
};

LoudnessMeter::LoudnessMeter(std::int64_t rate, int channels, std::span<const float> weights)
    : impl_{std::make_unique<Impl>(rate, channels, weights)} {}
LoudnessMeter::~LoudnessMeter() = default;
LoudnessMeter::LoudnessMeter(LoudnessMeter&&) noexcept = default;
LoudnessMeter& LoudnessMeter::operator=(LoudnessMeter&&) noexcept = default;

void LoudnessMeter::add(ConstAudioView audio) {
    const FloatScope float_scope;
    auto& [weights, block_frames, filters, filtered, mean] = *impl_;
    const auto channels = static_cast<int>(weights.size());
    while (audio.frames() != 0) {
        const Frames frames = std::min({audio.frames(), block_frames, mean.room()});
        const auto out = AudioView::strided(filtered.data(), channels, frames, frames, 1);
        if (const Status status = filters.process(audio.slice(0, frames), out).status;
            status != Status::ok) {
            throw ConfigError{"a meter of " + std::to_string(channels) +
                              " channels cannot take this audio: " + describe(status)};
        }
        const auto energy_of = [&](std::int64_t channel) {
            return energy_on_cpu(std::span{impl_->filtered}.subspan(channel * frames, frames));
        };
        mean.add(weighted_sum(weights, energy_of), frames);
        audio = audio.from(frames);
    }
}

double LoudnessMeter::lufs() const {
    const FloatScope float_scope;
    return impl_->mean.lufs();
}

}  // namespace sincline
