#include "engine/run/clips/waves.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "engine/run/clips/split.hpp"

namespace sincline::detail {
namespace {

constexpr std::int64_t megabyte = 1 << 20;

/// A core's share of the last cache, about. Less would not pay for starting the threads again.
constexpr std::int64_t cached_bytes = 4 * megabyte;

/// The fewest rows of input that make whole instances of every stage.
std::int64_t rows_together(const ClipRanges& ranges) {
    const std::int64_t all = ranges.clip().input.rows;
    std::int64_t groups = all;
    for (const ClipRanges::Stage& stage : ranges.stages())
        groups = std::gcd(groups, ranges.instances(stage, all));
    return all / groups;
}

}  // namespace

ClipWaves::ClipWaves(const BatchCall& call, std::size_t clips)
    : call_{call},
      most_bytes_{
          std::min(call.wave_bytes.value_or(256 * megabyte), call.device.runtime->most_scratch())} {
    steps_.reserve(clips);
}

void ClipWaves::add(const ClipLayout& clip, std::span<const ClipNode> chain,
                    const ClipSpan& result) {
    if (chain.size() == 1 && add_in_place(clip, *chain.front().stage, result)) return;
    add_parts(std::make_shared<ClipRanges>(clip, chain, *call_.device.runtime, *call_.host.runtime),
              result);
}

/// The commonest case needs no ranges and no memory, and may come by the hundred thousand.
bool ClipWaves::add_in_place(const ClipLayout& clip, const ClipStage& stage,
                             const ClipSpan& result) {
    const StageTraits& traits = stage.traits();
    const bool on_gpu = runs_on_gpu(stage, *call_.device.runtime);
    if (!traits.any_layout || traits.state_bytes != 0 || traits.side_inputs != 0 ||
        !can_reach(traits, on_gpu, call_.input_on_gpu) ||
        !can_reach(traits, on_gpu, call_.result_on_gpu)) {
        return false;
    }
    steps_.begin_sequence();
    steps_.add({{&stage, clip.input.span, result, clip.input.rows / traits.inputs},
                on_gpu,
                on_gpu && !call_.input_on_gpu,
                on_gpu && !call_.result_on_gpu});
    return true;
}

void ClipWaves::add_parts(const std::shared_ptr<ClipRanges>& ranges, const ClipSpan& result) {
    const ClipLayout& clip = ranges->clip();
    const std::int64_t group = rows_together(*ranges);
    const ClipPart whole{0, clip.input.rows / group, ranges->whole()};
    const auto rows_of = [&](const ClipPart& part, const ClipState* state = nullptr) {
        return ChainPart{part.first * group, part.instances * group, part.output, result, state};
    };
    const auto cost = [&](const ClipPart& part) {
        ClipScratch counted;
        add_steps(*ranges, rows_of(part), call_, counted, nullptr);
        return counted.total();
    };

    if (!ranges->has_state()) {
        const bool frames_first = is_best_cut_by_frames(clip.input.span);
        const std::int64_t aim = call_.device.runtime->is_host()
                                     ? std::min(call_.threads * cached_bytes, most_bytes_)
                                     : most_bytes_;
        const auto take_part = [&](const ClipPart& part, std::int64_t bytes) {
            take({ranges, nullptr, rows_of(part)}, bytes, aim);
        };
        // The cache is worth only a little work done twice.
        split(whole, {.budget = aim, .frames_first = frames_first, .most_overlap = 0.005}, cost,
              [&](const ClipPart& part, std::int64_t bytes) {
                  if (bytes <= most_bytes_) return take_part(part, bytes);
                  split(part, {most_bytes_, frames_first}, cost, take_part);
              });
        return;
    }

    const bool stays_whole = clip.from != nullptr || clip.to != nullptr;
    if (!stays_whole && !ranges->needs_initial_state()) {
        if (const std::int64_t bytes = cost(whole); bytes <= most_bytes_)
            return take({ranges, nullptr, rows_of(whole)}, bytes, most_bytes_);
    }

    // Only instances can run side by side, so as many stay together as their state allows.
    const auto state_bytes = [&](const ClipPart& part) {
        return ClipState::bytes_for(*ranges, part.instances * group);
    };
    const auto take_rows = [&](const ClipPart& rows, std::int64_t held_bytes) {
        if (state_bytes_ + held_bytes > most_bytes_) launch();
        const auto state = std::make_shared<ClipState>(*ranges, rows.instances * group, call_);
        split(rows, {.budget = most_bytes_, .by_instances = false}, cost,
              [&](const ClipPart& part, std::int64_t bytes) {
                  if (part.output.begin != rows.output.begin) launch();
                  take({ranges, state, rows_of(part, state.get())}, bytes, most_bytes_);
              });
        state_bytes_ += held_bytes;
        if (clip.to != nullptr) checkpointed_.push_back(parts_.back());
    };
    split(whole, {.budget = most_bytes_, .by_instances = !stays_whole, .most_overlap = 0},
          state_bytes, take_rows);
}

void ClipWaves::take(HeldPart held, std::int64_t bytes, std::int64_t budget) {
    if (!parts_.empty() && scratch_.total() + bytes > budget) launch();
    add_steps(*held.ranges, held.part, call_, scratch_, nullptr);
    parts_.push_back(std::move(held));
}

void ClipWaves::launch() {
    const auto [host_bytes, gpu_bytes] = std::exchange(scratch_, {}).bytes;
    // The host's is kept, since new pages would be neither mapped nor cached.
    if (host_bytes > 0 && (!host_scratch_ || std::cmp_less(host_scratch_->size(), host_bytes)))
        host_scratch_.emplace(call_.host.runtime, host_bytes, call_.stream);
    std::optional<Storage> gpu_scratch;
    if (gpu_bytes > 0) gpu_scratch.emplace(call_.device.runtime, gpu_bytes, call_.stream);
    ClipScratch scratch{{host_scratch_ ? host_scratch_->data() : nullptr,
                         gpu_scratch ? gpu_scratch->data() : nullptr}};
    for (const HeldPart& held : parts_) add_steps(*held.ranges, held.part, call_, scratch, &steps_);
    steps_.run(call_);
    parts_.clear();
    state_bytes_ = 0;
}

void ClipWaves::finish() {
    launch();
    for (const HeldPart& last : checkpointed_)
        *last.ranges->clip().to = last.state->checkpoint(*last.ranges, call_);
}

}  // namespace sincline::detail
