#include "engine/run/live/late_policy.hpp"

#include <algorithm>
#include <cmath>

#include "engine/chain/checkpoints.hpp"
#include "engine/chain/measure.hpp"

namespace sincline::detail {
namespace {

bool fits_budget(const Chain& chain, const EngineConfig& config, Start start) {
    if (std::isinf(config.rescue_budget)) return true;
    // The work follows the faster side, so it grows as a ratio moves away from the pace's side.
    constexpr Frames long_run = Frames{1} << 20;
    const Ratio growth =
        config.pace == Pace::output
            ? Ratio{chain.most_input(long_run), chain.ratio().inverse().ceil(long_run)}
            : Ratio{chain.most_output(long_run), chain.ratio().ceil(long_run)};
    const double limit =
        (budget_for_a_frame(chain, config) * config.block_frames).count() / growth.to_double();
    return step_seconds(chain, open_device(Backend::cpu),
                        {config.channels, block_output(chain, config)}, start, limit) < limit;
}

}  // namespace

LatePolicy find_late_policy(const Chain& chain, const EngineConfig& config) {
    if (!fits_budget(chain, config, Start::warm)) return LatePolicy::fade;
    const bool starts_warm = chain.size() == 1 && chain.plan(0).state_bytes(config.channels) == 0;
    return starts_warm || fits_budget(chain, config, Start::checkpoint) ? LatePolicy::rescue
                                                                        : LatePolicy::shadow;
}

bool can_catch_up(const Chain& chain, const EngineConfig& config, LatePolicy policy) {
    if (policy != LatePolicy::rescue || config.pace != Pace::output) return false;
    for (std::size_t i = 0; i < chain.size(); ++i) {
        if (chain.plan(i).checkpoint_interval() > 0) return fits_budget(chain, config, Start::cold);
    }
    return true;
}

void require_room(const Chain& chain, const EngineConfig& config) {
    const auto shapes = chain.ring_shapes(config.channels, span_in_flight(chain, config));
    // The rescue and a channel on the CPU each have every ring, and a channel also stages its
    // input.
    std::size_t bytes = shapes.front().bytes();
    for (const Ring& shape : shapes) bytes += 2 * shape.bytes();
    for (std::size_t i = 0; i < chain.size(); ++i) {
        const Plan& plan = chain.plan(i);
        const Ring& input = shapes[chain.inputs(i).main];
        const std::size_t each =
            plan.state_bytes(input.channels) +
            Checkpoints::bytes_for(plan.checkpoints(input.channels), shapes[i + 1].capacity()) +
            plan.parameters().size() * input.stride * sizeof(float);
        bytes += plan.constants().size() + 2 * each;
    }
    if (config.backend != Backend::cpu) bytes += shapes.front().bytes() + shapes.back().bytes();
    require_memory(bytes);
}

Frames block_output(const Chain& chain, const EngineConfig& config) noexcept {
    return config.pace == Pace::output ? config.block_frames
                                       : chain.ratio().ceil(config.block_frames);
}

Frames span_in_flight(const Chain& chain, const EngineConfig& config) {
    // Three blocks are in flight when all is well. The rest lets a late worker catch up unaided.
    const Frames frames = 6 * config.block_frames;
    Frames span = config.pace == Pace::output ? frames : chain.most_output(frames);
    for (std::size_t i = 0; i < chain.size(); ++i) {
        if (chain.plan(i).state_bytes(chain.channels_at(i, config.channels)) == 0) continue;
        // Rebuilding a state takes many blocks' time, and must not itself count as falling behind.
        const Timing& timing = chain.timing(i);
        span = std::max(span, Ratio{chain.out_rate(), timing.in_rate}.ceil(timing.window / 4));
    }
    return span + chain.output_jitter();
}

Seconds block_duration(const Chain& chain, const EngineConfig& config) noexcept {
    const std::int64_t rate = config.pace == Pace::output ? chain.out_rate() : chain.in_rate();
    return Seconds{static_cast<double>(config.block_frames) / static_cast<double>(rate)};
}

Seconds budget_for_a_frame(const Chain& chain, const EngineConfig& config) noexcept {
    return config.rescue_budget * block_duration(chain, config) / config.block_frames;
}

}  // namespace sincline::detail
