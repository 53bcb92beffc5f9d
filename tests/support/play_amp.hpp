// Plays a clip through one amp, in an engine of its own.
#pragma once

#include "tests/support/play.hpp"

namespace sincline::test {

/// Takes the block sizes in turn. No chunk may be left to a rescue.
inline Audio<float> play(const AmpModel& model, const Audio<float>& input,
                         const std::vector<Frames>& blocks = {64}, Backend backend = Backend::cpu) {
    Engine engine{{Processor::amp(model, {0})},
                  {.channels = input.channels,
                   .block_frames = std::ranges::max(blocks),
                   .backend = backend,
                   .rescue_budget = HUGE_VAL,
                   .direct_on_cpu = true}};
    const Blocks in_turn = [&, turn = 0U]() mutable { return blocks[turn++ % blocks.size()]; };
    auto output = play(engine, input, in_turn,
                       backend == Backend::cpu ? Caller::audio_thread : Caller::offline);
    EXPECT_EQ(engine.stats().rescued_chunks, 0);
    EXPECT_EQ(engine.backend(), backend);
    return output;
}

}  // namespace sincline::test
