#include "engine/run/live/worker_client.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "engine/run/live/planar_blocks.hpp"

namespace sincline::detail {
namespace {

constexpr std::chrono::seconds longest_wait{10};
// After a longer gap between looks the whole process may have been paused, the worker included.
constexpr Clock::duration longest_gap = std::chrono::milliseconds{500};
constexpr std::size_t uncached_bytes = 1 << 20;
constexpr FrameRange nothing{std::numeric_limits<Frames>::max(),
                             std::numeric_limits<Frames>::min()};

/// A ring still holds what it was sent, and a convolver's whole window is slow to copy.
void restart_at(Frames begin, FrameRange& sent) noexcept {
    if (begin < sent.begin || begin > sent.end) sent = {begin, begin};
}

void copy_checkpoints(const Pipeline& from, const Pipeline& to, std::size_t stage,
                      const PlanSet* set, FrameRange range) noexcept {
    const auto sources = from.checkpoints(stage, set), targets = to.checkpoints(stage, set);
    for (std::size_t i = 0; i < sources.size(); ++i) {
        if (sources[i] != nullptr && targets[i] != nullptr)
            targets[i]->copy_from(*sources[i], range);
    }
}

}  // namespace

WorkerClient::WorkerClient(const History& history, const std::shared_ptr<Device>& device,
                           const Config& config)
    : history_{history},
      backend_{device->backend()},
      least_chunk_{config.least_chunk},
      contention_{config.contention},
      worker_{Worker::of(device, config.resident)},
      channel_{std::make_shared<WorkerChannel>(history.chain, device,
                                               history.rings.input().channels, history.rings.span(),
                                               config.swaps)},
      sent_parameters_(history.chain.size()) {
    worker_->attach(channel_);
    // The first chunk pays for loading kernels. The rings hold silence, and it leaves them so.
    Timeline timeline{history.chain, channel_->rings.ticks()};
    timeline.restart(0, 0, 0);
    timeline.commit_output(1);
    channel_->chunks.try_enqueue({{0, 1}, true});
    in_flight_ = 1;
    last_look_ = Clock::now();
    worker_->wake();
    reset();
    wait_for(0, nullptr);
}

WorkerClient::~WorkerClient() {
    try {
        worker_->detach(channel_);
    } catch (const std::bad_alloc&) {
        return;  // The channel stays with the worker, and goes when that does.
    }
}

void WorkerClient::reset() noexcept {
    forget();
    sent_input_ = nothing;
    std::ranges::fill(sent_parameters_, nothing);
}

void WorkerClient::forget() noexcept {
    in_step_ = false;
    ready_ = nothing;
}

void WorkerClient::prefetch(const BlockRanges& block) const noexcept {
    detail::prefetch(channel_->rings.input(), block.input);
    detail::prefetch(channel_->rings.output(), block.output);
}

void WorkerClient::collect(RoundTripLog* log) noexcept {
    if (in_flight_ == 0) return;
    const auto now = Clock::now();
    stall_ += std::min(now - std::exchange(last_look_, now), longest_gap);
    for (Completion done; channel_->completions.try_dequeue(done);) {
        in_flight_ -= done.chunks;
        stall_ = {};
        if (done.failure != nullptr) {
            failure_ = done.failure;
            forget();
            continue;
        }
        if (in_step_) ready_.end = done.output_end;
        contention_.step_ended(std::chrono::nanoseconds{done.contended_ns});
        if (log != nullptr) log->record(done.round_trip_ns);
    }
}

bool WorkerClient::has_room(const BlockRanges& block, Frames wanted) const noexcept {
    return block.ahead - std::min(ready_.end, wanted) <= channel_->rings.span();
}

std::int64_t WorkerClient::take_input(const BlockRanges& block, Frames wanted,
                                      const ConstAudioView& in) noexcept {
    const Ring& history = history_.rings.input();
    if (in_step_ && sent_input_.end == block.input.begin && has_room(block, wanted)) {
        // Only a rescue would read either ring on this side, and both outsize the cache.
        const bool past_cache = backend_ != Backend::cpu && history.bytes() >= uncached_bytes;
        if (const auto bad =
                write_both(history, channel_->rings.input(), block.input.begin, in, past_cache)) {
            sent_input_.end = block.input.end;
            return *bad;
        }
    }
    return write(history, block.input.begin, in);
}

void WorkerClient::send(const BlockRanges& block, Frames wanted, bool now) noexcept {
    if (failure_ != nullptr) return;
    const Timeline& timeline = history_.timeline;
    const Frames input_end = block.input.end, output_end = block.ahead;
    if (in_step_ && !has_room(block, wanted)) forget();
    const bool restart = !in_step_;
    if (restart) {
        if (in_flight_ > 0 || output_end <= wanted) return;
        in_step_ = true;
        restart_at(timeline.input_begin(wanted), sent_input_);
        sent_output_ = wanted;
        ready_ = {wanted, wanted};
        fetched_.reset();
        send_checkpoints(wanted, block.plan_set.set);
    } else if (output_end == sent_output_ || in_flight_ == WorkerChannel::most_in_flight ||
               (!now && block.clock - sent_clock_ < least_chunk_)) {
        return;
    }
    copy(history_.rings.input(), channel_->rings.input(), {sent_input_.end, input_end});
    timeline.copy_ticks({sent_output_, output_end}, !restart, channel_->rings.ticks());
    if (history_.rings.has_parameters() && (restart || !parameters_rest_ || !block.parameters_rest))
        parameters_rest_ =
            send_parameters({sent_output_, output_end}, restart) && block.parameters_rest;
    block.plan_set.hold();
    channel_->chunks.try_enqueue(
        {{sent_output_, output_end}, restart, timeline.start(), block.plan_set});
    if (in_flight_++ == 0) last_look_ = Clock::now();
    if (!untold_from_) untold_from_ = sent_output_;
    sent_input_.end = input_end;
    sent_output_ = output_end;
    sent_clock_ = block.clock;
}

bool WorkerClient::send_parameters(FrameRange output, bool restart) noexcept {
    const Chain& chain = history_.chain;
    const Chain::Positions begins = chain.ends(output.begin), ends = chain.ends(output.end);
    bool everywhere = true;
    for (std::size_t i = 0; i < chain.size(); ++i) {
        const Ring& values = history_.rings.parameters(i);
        if (values.channels == 0) continue;
        FrameRange& sent = sent_parameters_[i];
        if (restart)
            restart_at(chain.parameters_read(output.begin, history_.timeline.silences(), i), sent);
        if (!restart && parameters_rest_) sent.end = std::max(sent.end, begins[i + 1]);
        const Frames steady_from = history_.rings.steady_from(i).load(std::memory_order_relaxed);
        channel_->rings.steady_from(i).store(steady_from, std::memory_order_relaxed);
        // Once round the ring, steady values are everywhere already.
        const Frames last =
            std::min(ends[i + 1], std::max(steady_from, sent.begin) + values.capacity());
        if (sent.end < last) copy(values, channel_->rings.parameters(i), {sent.end, last});
        sent.end = std::max(sent.end, ends[i + 1]);
        everywhere = everywhere && last < sent.end;
    }
    return everywhere;
}

void WorkerClient::send_checkpoints(Frames output, const PlanSet* set) const noexcept {
    if (!history_.rescue.has_checkpoints(set)) return;
    channel_->pipeline.clear_checkpoints(set);
    for (std::size_t i = 0; i < history_.chain.size(); ++i) {
        const Frames first = history_.chain.input_read(output, history_.timeline.silences(), i + 1);
        copy_checkpoints(history_.rescue, channel_->pipeline, i, set, {first, first});
    }
}

void WorkerClient::fetch_checkpoints(FrameRange output, const PlanSet* set) noexcept {
    const bool follows = std::exchange(fetched_, output.end) == output.begin;
    if (!history_.rescue.has_checkpoints(set)) return;
    const Chain& chain = history_.chain;
    const Chain::Positions begins = chain.ends(output.begin), ends = chain.ends(output.end);
    for (std::size_t i = 0; i < chain.size(); ++i) {
        const Frames begin =
            follows ? begins[i + 1]
                    : chain.input_read(output.begin, history_.timeline.silences(), i + 1);
        // Most blocks pass none. A plan that was swapped in may have another interval.
        const Frames interval = chain.checkpoint_interval(i);
        if (follows && set == nullptr && (begin & -interval) == (ends[i + 1] & -interval)) continue;
        copy_checkpoints(channel_->pipeline, history_.rescue, i, set, {begin, ends[i + 1]});
    }
}

void WorkerClient::wake() noexcept {
    if (std::exchange(untold_from_, std::nullopt)) worker_->wake();
}

void WorkerClient::wait_for(Frames output_end, RoundTripLog* log) noexcept {
    if (untold_from_ < output_end) wake();
    wait_until([&] {
        collect(log);
        return in_flight_ == 0 || ready_.end >= output_end || failure(longest_wait) != nullptr;
    });
}

void WorkerClient::poll_for(Frames output_end, Seconds limit, RoundTripLog* log) noexcept {
    if (untold_from_ < output_end) wake();
    const auto coming = [&] {
        return in_step_ && ready_.end < output_end && output_end <= sent_output_;
    };
    for (const auto start = Clock::now(); coming() && Clock::now() - start < limit;) collect(log);
}

const char* WorkerClient::failure(Clock::duration longest_stall) const noexcept {
    if (failure_ != nullptr) return failure_;
    if (!worker_->alive()) return "the worker thread has ended";
    return stall_ > longest_stall ? "the device has stopped answering" : nullptr;
}

}  // namespace sincline::detail
