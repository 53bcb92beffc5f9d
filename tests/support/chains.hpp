// What the tests of chains share.
#pragma once

#include <gmock/gmock.h>
#include <sincline/chain.hpp>

#include <string>
#include <vector>

#include "tests/support/amp_models.hpp"
#include "tests/support/audio.hpp"

namespace sincline::test {

template <class... Steps>
ChainSpec chain_of(const Steps&... steps) {
    return std::vector<fx::Step>{steps...};
}

/// A response that dies away. Its taps are the same with any standard library.
inline Audio<float> ringing(int channels, Frames frames) {
    Audio<float> taps{channels, frames};
    for (int i = 0; float& tap : taps.samples) {
        tap = static_cast<float>((i * i * 7 + 90) % 97 - 48) / static_cast<float>(64 + 8 * i);
        ++i;
    }
    return taps;
}

/// The message, if it throws an E.
template <class E = ConfigError>
std::string refusal(const std::function<void()>& work) {
    try {
        work();
    } catch (const E& error) {
        return error.what();
    }
    return "nothing was refused";
}

}  // namespace sincline::test
