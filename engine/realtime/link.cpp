#include "engine/realtime/link.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace sincline::detail {
namespace {

constexpr std::chrono::seconds longest_wait{10};
// After a longer gap between looks the whole process may have been paused, the worker included.
constexpr Clock::duration longest_gap = std::chrono::milliseconds{500};
constexpr FrameRange nothing{std::numeric_limits<Frames>::max(),
                             std::numeric_limits<Frames>::min()};

}  // namespace

Link::Link(const Chain& chain, const std::shared_ptr<Device>& device, const Config& config)
    : backend_{device->backend()},
      least_chunk_{config.least_chunk},
      worker_{Worker::of(device, config.resident)},
      lane_{std::make_shared<Lane>(chain, device, config.channels, config.span, config.swaps)} {
    worker_->attach(lane_);
    // The first chunk pays for loading kernels. The rings hold silence, and it leaves them so.
    Timeline timeline{chain, lane_->rings.ticks()};
    timeline.restart(0, 0, 0);
    timeline.commit_output(1);
    lane_->chunks.try_enqueue({{0, 1}, true});
    in_flight_ = 1;
    last_look_ = Clock::now();
    worker_->wake();
    reset();
    wait_for(0, nullptr);
}

Link::~Link() {
    try {
        worker_->detach(lane_);
    } catch (const std::bad_alloc&) {
        return;  // The lane stays with the worker, and goes when that does.
    }
}

void Link::reset() noexcept {
    forget();
    sent_input_ = nothing;
}

void Link::forget() noexcept {
    in_step_ = false;
    ready_ = nothing;
}

void Link::prefetch(const Block& block) const noexcept {
    detail::prefetch(lane_->rings.input(), block.input);
    detail::prefetch(lane_->rings.output(), block.output);
}

void Link::collect(RoundTripLog* log) noexcept {
    if (in_flight_ == 0) return;
    const auto now = Clock::now();
    stall_ += std::min(now - std::exchange(last_look_, now), longest_gap);
    for (Completion done; lane_->completions.try_dequeue(done);) {
        in_flight_ -= done.chunks;
        stall_ = {};
        if (done.failure != nullptr) {
            failure_ = done.failure;
            forget();
            continue;
        }
        if (in_step_) ready_.end = done.output_end;
        if (log != nullptr) log->record(done.round_trip_ns);
    }
}

void Link::send(const Ring& history, const Timeline& timeline, const Block& block, Frames wanted,
                bool now) noexcept {
    if (failure_ != nullptr) return;
    const Frames input_end = block.input.end, output_end = block.ahead;
    if (in_step_ && output_end - std::min(ready_.end, wanted) > lane_->rings.span()) forget();
    const bool restart = !in_step_;
    if (restart) {
        if (in_flight_ > 0 || output_end <= wanted) return;
        in_step_ = true;
        // The ring still holds what it was sent, and a convolver's whole window is slow to copy.
        const Frames begin = timeline.input_begin(wanted);
        if (begin < sent_input_.begin || begin > sent_input_.end) sent_input_ = {begin, begin};
        sent_output_ = wanted;
        ready_ = {wanted, wanted};
    } else if (output_end == sent_output_ || in_flight_ == Lane::most_in_flight ||
               (!now && block.clock - sent_clock_ < least_chunk_)) {
        return;
    }
    copy(history, lane_->rings.input(), {sent_input_.end, input_end});
    timeline.copy_ticks({sent_output_, output_end}, !restart, lane_->rings.ticks());
    block.edition.hold();
    lane_->chunks.try_enqueue(
        {{sent_output_, output_end}, restart, timeline.silence(), block.edition});
    if (in_flight_++ == 0) last_look_ = Clock::now();
    if (!untold_from_) untold_from_ = sent_output_;
    sent_input_.end = input_end;
    sent_output_ = output_end;
    sent_clock_ = block.clock;
}

void Link::wake() noexcept {
    if (std::exchange(untold_from_, std::nullopt)) worker_->wake();
}

void Link::wait_for(Frames output_end, RoundTripLog* log) noexcept {
    if (untold_from_ < output_end) wake();
    wait_until([&] {
        collect(log);
        return in_flight_ == 0 || ready_.end >= output_end || failure(longest_wait) != nullptr;
    });
}

void Link::poll_for(Frames output_end, Seconds limit, RoundTripLog* log) noexcept {
    if (untold_from_ < output_end) wake();
    const auto coming = [&] {
        return in_step_ && ready_.end < output_end && output_end <= sent_output_;
    };
    for (const auto start = Clock::now(); coming() && Clock::now() - start < limit;) collect(log);
}

const char* Link::failure(Clock::duration longest_stall) const noexcept {
    if (failure_ != nullptr) return failure_;
    if (!worker_->alive()) return "the worker thread has ended";
    return stall_ > longest_stall ? "the device has stopped answering" : nullptr;
}

}  // namespace sincline::detail
