// Walks a chain's steps, with those that lie within others.
#pragma once

#include <sincline/chain.hpp>

namespace sincline::host {

/// A step that holds others comes before them.
void for_each_step(std::span<const fx::Step> steps,
                   const std::function<void(const fx::Step&)>& visit);

/// Of a step that convolves, and otherwise null.
[[nodiscard]] const fx::Taps* taps_of(const fx::Step& step) noexcept;

/// With each fx::Convolve as an fx::Cabinet.
[[nodiscard]] ChainSpec level_matched(const ChainSpec& spec);

}  // namespace sincline::host
