// Makes a chain's processors for a rate and a number of channels, and keeps the latest.
#pragma once

#include <sincline/chain.hpp>

#include <memory>
#include <tuple>
#include <vector>

#include "engine/core/recent_cache.hpp"

namespace sincline {

struct fx::Taps::Impl {
    explicit Impl(Response taps);
    ~Impl() { convolvers.clear(); }

    Response response;  ///< From one input to each channel.
    std::vector<const float*> planes;
    /// By rate, inputs, outputs, and whether it is level-matched.
    mutable detail::RecentCache<std::tuple<std::int64_t, int, int, bool>, Processor, 4> convolvers;
};

struct ChainSpec::Impl {
    explicit Impl(std::vector<fx::Step> checked) noexcept : steps{std::move(checked)} {}
    ~Impl() { built.clear(); }

    std::vector<fx::Step> steps;
    mutable detail::RecentCache<std::tuple<std::int64_t, int>, BuiltChain, 4> built;
};

namespace detail {

/// All [control], and they throw ConfigError.
class ChainBuilder {
public:
    /// As ChainSpec::build(), with a gain of 0 dB for each fx::Loudness, and for fx::Mel only the
    /// conversion to its rate.
    [[nodiscard]] static std::shared_ptr<const BuiltChain> build(const ChainSpec& chain,
                                                                 std::int64_t rate, int channels);

private:
    /// Moves the builder on to the end of the chain.
    [[nodiscard]] std::vector<Processor> add(const ChainSpec& chain);

    template <class Step>
    [[nodiscard]] Processor make(const Step& step);
    [[nodiscard]] Processor convolver(const fx::Taps& taps, int outputs, bool normalized);

    std::int64_t rate_ = 0;
    int channels_ = 0;
    int oversampling_ = 1;
};

/// None if the loudness is not finite, as that of silence is not.
[[nodiscard]] float gain_for(fx::Loudness wanted, double measured_lufs) noexcept;

}  // namespace detail
}  // namespace sincline
