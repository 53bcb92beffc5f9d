#include "engine/run/clips/waves.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "engine/core/parallel.hpp"

namespace sincline::detail {
namespace {

constexpr std::int64_t megabyte = 1 << 20;

/// A core's share of the last cache, about. Less would not pay for starting the threads again.
constexpr std::int64_t cached_bytes = 4 * megabyte;

/// A part is so many times as long as what it shares with the next, unless memory is short.
constexpr Frames least_overlaps = 64;
constexpr Frames least_part_frames = 1 << 14;

/// Fewer take less than starting a thread.
constexpr std::int64_t thread_samples = 1 << 16;

std::int64_t wave_bytes_for(const BatchCall& call) {
    const Runtime& device = *call.device.runtime;
    // Each wave's kernels begin and end with a GPU that is partly idle.
    const std::int64_t spare = call.input_on_gpu && call.result_on_gpu ? device.spare_scratch() : 0;
    return std::min(call.wave_bytes.value_or(std::max(256 * megabyte, spare)),
                    device.most_scratch());
}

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
      most_bytes_{wave_bytes_for(call)},
      aim_{call.device.runtime->is_host() ? std::min(call.threads * cached_bytes, most_bytes_)
                                          : most_bytes_} {
    steps_.reserve(clips);
}

void ClipWaves::add(const ClipLayout& clip, std::span<const ClipNode> chain,
                    const ClipSpan& result) {
    if (chain.size() == 1 && add_in_place(clip, *chain.front().stage, result)) return;
    const auto ranges =
        std::make_shared<ClipRanges>(clip, chain, *call_.device.runtime, *call_.host.runtime);
    const std::int64_t group = rows_together(*ranges);
    const ClipRows rows{ranges, result, group, {0, clip.input.rows / group, ranges->whole()}};
    if (!ranges->has_state()) return add_stateless(rows);
    if (call_.threads > 1 && call_.device.runtime->is_host()) return waiting_.push_back(rows);
    add_stateful(rows, true);
}

/// The commonest case needs no ranges and no memory, and may come by the hundred thousand.
bool ClipWaves::add_in_place(const ClipLayout& clip, const ClipStage& stage,
                             const ClipSpan& result) {
    const StageTraits& traits = stage.traits();
    const bool on_gpu = runs_on_gpu(stage, *call_.device.runtime);
    const FrameRange frames = result.frames;
    const auto plain = [](const ClipSpan& span) {
        return span.type == SampleType::float32 && span.frame_stride == 1;
    };
    const bool has_state = traits.state_bytes != 0;
    const bool has_input =
        traits.pads_input() || (traits.window == 1 && covers(clip.input.span.frames, frames));
    if (!has_input || !(traits.any_layout || (plain(clip.input.span) && plain(result))) ||
        (has_state && (!traits.starts_itself || clip.from != nullptr || clip.to != nullptr)) ||
        traits.side_inputs != 0 || traits.whole_rows ||
        !can_reach(traits, on_gpu, call_.input_on_gpu) ||
        !can_reach(traits, on_gpu, call_.result_on_gpu)) {
        return false;
    }
    steps_.begin_sequence();
    steps_.add({{.stage = &stage,
                 .in = traits.pads_input() ? clip.input.span : clip.input.span.part(0, frames),
                 .out = result,
                 .instances = clip.input.rows / traits.inputs,
                 .clip_frames = clip.input.clip_frames,
                 .fresh = true,
                 .unheard = has_state ? frames.begin + traits.lookahead : 0},
                on_gpu,
                on_gpu && !call_.input_on_gpu,
                on_gpu && !call_.result_on_gpu});
    return true;
}

std::int64_t ClipWaves::cost(const ClipRows& rows, const ClipPart& part) const {
    ClipScratch counted;
    add_steps(*rows.ranges, rows.chain_part(part), call_, counted, nullptr);
    return counted.total();
}

/// In order, parts that fit `rule.budget` where that costs little, and that fit the memory anyway.
template <class Take>
void ClipWaves::cut(const ClipRows& rows, const ClipPart& whole, SplitRule rule,
                    const Take& take) const {
    const auto cost_of = [&](const ClipPart& part) { return cost(rows, part); };
    SplitRule to_fit{most_bytes_, rule.frames_first, rule.by_instances};
    if (rows.ranges->stages().back().traits().whole_rows)
        rule.least_frames = to_fit.least_frames = max_clip_frames;
    split(whole, rule, cost_of, [&](const ClipPart& part, std::int64_t bytes) {
        bytes <= most_bytes_ ? take(part, bytes) : split(part, to_fit, cost_of, take);
    });
}

void ClipWaves::add_stateless(const ClipRows& rows) {
    const auto take_part = [&](const ClipPart& part, std::int64_t bytes) {
        take({rows.ranges, nullptr, rows.chain_part(part)}, bytes, aim_);
    };
    if (const std::int64_t bytes = cost(rows, rows.part); bytes <= aim_)
        return take_part(rows.part, bytes);
    // The cache is worth only a little work done twice.
    cut(rows, rows.part,
        {.budget = aim_,
         .frames_first = is_best_cut_by_frames(rows.ranges->clip().input.span),
         .most_overlap = 0.005,
         .least_frames = rows.ranges->overlap() * least_overlaps},
        take_part);
}

void ClipWaves::add_stateful(const ClipRows& rows, bool for_cache) {
    const ClipRanges& ranges = *rows.ranges;
    const std::int64_t aim = for_cache ? aim_ : most_bytes_;
    const auto take_whole = [&](const ClipPart& part) {
        if (rows.stays_whole() || ranges.needs_initial_state()) return false;
        const std::int64_t bytes = cost(rows, part);
        if (bytes <= aim) take({rows.ranges, nullptr, rows.chain_part(part)}, bytes, aim);
        return bytes <= aim;
    };
    if (take_whole(rows.part)) return;

    // Only instances can run side by side, so as many stay together as fit in the shortest part
    // that wastes little.
    const bool walks = std::ranges::any_of(ranges.stages(), [](const ClipRanges::Stage& stage) {
        return stage.has_state() && (stage.runtime->is_host() || !stage.traits().scans);
    });
    const Frames least =
        walks ? std::max(ranges.overlap() * least_overlaps, least_part_frames) : max_clip_frames;
    const auto state_bytes = [&](const ClipPart& part) {
        return ClipState::bytes_for(ranges, part.instances * rows.group);
    };
    const auto least_bytes = [&](ClipPart part) {
        while (part.output.size() >= 2 * least) part.output.end -= part.output.size() / 2;
        return state_bytes(part) + cost(rows, part);
    };
    const auto take_rows = [&](const ClipPart& some, std::int64_t) {
        if (some.instances < rows.part.instances && take_whole(some)) return;
        const std::int64_t held_bytes = state_bytes(some);
        if (state_bytes_ + held_bytes > most_bytes_) launch();
        const auto state = std::make_shared<ClipState>(ranges, some.instances * rows.group, call_);
        cut(rows, some, {.budget = aim, .by_instances = false, .least_frames = least},
            [&](const ClipPart& part, std::int64_t bytes) {
                if (part.output.begin != some.output.begin) launch();
                take({rows.ranges, state, rows.chain_part(part, state.get())}, bytes, aim);
            });
        state_bytes_ += held_bytes;
        if (ranges.clip().to != nullptr) checkpointed_.push_back(parts_.back());
    };
    split(rows.part,
          {.budget = aim, .by_instances = !rows.stays_whole(), .least_frames = max_clip_frames},
          least_bytes, take_rows);
}

/// State keeps a stage to one thread for each instance. So where there are enough recordings, each
/// goes through its whole chain on one thread, and stays in that core's cache.
void ClipWaves::run_waiting() {
    std::vector<ClipRows> shares;
    std::int64_t total = 0, largest = 0;
    for (const ClipRows& rows : waiting_) {
        const std::int64_t each = rows.group * rows.part.output.size();
        const std::int64_t all = rows.part.instances;
        const std::int64_t step = rows.stays_whole() ? all : divide_up(thread_samples, each);
        for (std::int64_t first = 0; first < all; first += step)
            shares.emplace_back(rows).part = {first, std::min(step, all - first), rows.part.output};
        total += all * each;
        largest = std::max(largest, std::min(step, all) * each);
    }
    if (largest * call_.threads > total || total < 2 * thread_samples) {
        for (const ClipRows& rows : waiting_) add_stateful(rows, waiting_.size() == 1);
        return;
    }
    BatchCall alone = call_;
    alone.threads = 1;
    std::vector<std::optional<ClipWaves>> waves(call_.threads);
    parallel_for(std::ssize(shares), call_.threads, [&](std::int64_t index, int thread) {
        std::optional<ClipWaves>& own = waves[thread];
        ClipWaves& mine = own ? *own : own.emplace(alone, 1);
        ClipRows rows = shares[index];
        rows.ranges = std::make_shared<ClipRanges>(*rows.ranges);
        mine.add_stateful(rows, true);
        mine.end_wave();
    });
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
    if (!waiting_.empty()) run_waiting();
    end_wave();
}

void ClipWaves::end_wave() {
    launch();
    for (const HeldPart& last : std::exchange(checkpointed_, {}))
        *last.ranges->clip().to = last.state->checkpoint(*last.ranges, call_);
}

}  // namespace sincline::detail
