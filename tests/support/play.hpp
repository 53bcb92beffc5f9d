// Plays whole clips through a Resampler or an Engine, block by block, as a host would.
#pragma once

#include <gtest/gtest.h>
#include <sincline/engine.hpp>
#include <sincline/resampler.hpp>

#include <functional>
#include <limits>

#include "tests/support/audio.hpp"
#include "tests/support/audio_thread.hpp"

namespace sincline::test {

/// Gives the size of the next block. It runs between blocks, so it may also wait.
using Blocks = std::function<Frames()>;

inline Blocks blocks_of(Frames frames) {
    return [frames] { return frames; };
}

inline Blocks random_blocks(Frames most, unsigned seed) {
    return [most, random = std::mt19937{seed}]() mutable {
        return std::uniform_int_distribution<Frames>{0, most}(random);
    };
}

/// Pushes all of `input` and flushes. It checks each call against what was announced.
template <class T>
Audio<T> convert(Resampler& resampler, const Audio<T>& input,
                 const Blocks& blocks = blocks_of(std::numeric_limits<Frames>::max())) {
    Audio<T> output{input.channels, resampler.max_output_frames(input.frames()) + 1, T{7}};
    const auto call = [&](auto work) {
        return resampler.backend() == Backend::cpu ? on_audio_thread(work) : work();
    };
    Frames produced = 0;
    for (Frames at = 0; at < input.frames();) {
        const auto block = input.view().slice(at, std::min(blocks(), input.frames() - at));
        const Frames announced = resampler.output_frames_for(block.frames());
        const Progress step =
            call([&] { return resampler.push(block, output.view().from(produced)); });
        if (step.consumed != block.frames() || step.produced != announced) {
            ADD_FAILURE() << "push took " << step.consumed << " and gave " << step.produced;
            break;
        }
        at += step.consumed;
        produced += step.produced;
    }
    produced += call([&] { return resampler.flush(output.view().from(produced)); }).produced;
    EXPECT_EQ(output.at(produced), 7) << "it wrote past what it produced";
    return output.cut(0, produced);
}

enum class Caller : std::uint8_t { audio_thread, offline };

/// Plays `input` and enough silence after it, and returns the output without the latency.
template <class T>
Audio<T> play(Engine& engine, const Audio<T>& input, const Blocks& blocks, Caller caller) {
    engine.set_offline(caller == Caller::offline);
    const Frames length = engine.output_frames_for(input.frames());
    Frames total = input.frames();
    while (engine.output_frames_for(total) < length + engine.latency_frames()) ++total;
    const Audio<T> padded = input.cut(0, total);
    Audio<T> output{engine.output_channels(), engine.output_frames_for(total), T{7}};
    Frames produced = 0;
    for (Frames at = 0; at < total;) {
        const auto block = padded.view().slice(at, std::min(blocks(), total - at));
        const auto room = output.view().slice(produced, engine.output_frames_for(block.frames()));
        const auto work = [&] { return engine.process(block, room); };
        const Progress step = caller == Caller::offline ? work() : on_audio_thread(work);
        if (step.consumed != block.frames() || step.produced != room.frames()) {
            ADD_FAILURE() << "process took " << step.consumed << " and gave " << step.produced;
            break;
        }
        at += step.consumed;
        produced += step.produced;
    }
    EXPECT_EQ(produced, output.frames());
    return output.cut(engine.latency_frames(), length);
}

}  // namespace sincline::test
