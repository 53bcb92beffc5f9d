#include "engine/chain/timeline.hpp"

#include <algorithm>

namespace sincline::detail {

Timeline::Timeline(const Chain& chain, TickRing ticks) noexcept : chain_{chain}, ticks_{ticks} {
    if (!chain.variable()) return;
    const Timing& first = chain.timing(0);
    ramp_.emplace(first.ratio, first.variable.value_or(RatioRange{}), ticks);
}

void Timeline::restart(Frames first, Frames steerable, Frames silence) noexcept {
    silences_ = chain_.silences(silence);
    first_ = first;
    if (!ramp_) return;
    ramp_->restart(chain_.input_read(first, silences_, 1));
    ramp_->commit(Ratio{chain_.timing(0).out_rate, chain_.out_rate()}.ceil(steerable));
}

Status Timeline::set_ratio(double ratio, Frames ramp_frames) noexcept {
    return ramp_ && ramp_->steer(ratio, ramp_frames) ? Status::ok : Status::bad_ratio;
}

double Timeline::ratio() const noexcept {
    return ramp_ ? ramp_->ratio() : chain_.first_ratio().to_double();
}

void Timeline::commit_output(Frames output_end) noexcept {
    if (ramp_) ramp_->commit(chain_.input_end(output_end, 1));
}

void Timeline::commit_input(Frames input_end) noexcept {
    if (ramp_) ramp_->commit(ramp_->output_from(input_end - chain_.timing(0).lookahead));
}

Frames Timeline::output_end(Frames input_end) const noexcept {
    if (!ramp_) return chain_.output_end(input_end);
    return chain_.output_end(ramp_->output_from(input_end - chain_.timing(0).lookahead), 1);
}

Frames Timeline::input_end(Frames output_end) const noexcept {
    if (!ramp_) return chain_.input_end(output_end);
    return chain_.timing(0).window_end(ramp_->frame_of(chain_.input_end(output_end, 1) - 1));
}

Frames Timeline::input_begin(Frames output) const noexcept {
    if (!ramp_) return chain_.input_read(output, silences_);
    const Timing& first = chain_.timing(0);
    return first.window_end(ramp_->frame_of(chain_.input_read(output, silences_, 1))) -
           first.window;
}

Frames Timeline::stage_output_from(Frames input, std::size_t stage) const noexcept {
    const std::int64_t rate = chain_.timing(stage).out_rate;
    if (!ramp_) return Ratio{rate, chain_.in_rate()}.ceil(input);
    return Ratio{rate, chain_.timing(0).out_rate}.ceil(ramp_->output_from(input));
}

void Timeline::copy_ticks(FrameRange output, bool earlier, const TickRing& to) const noexcept {
    if (!ramp_) return;
    Frames tick =
        earlier ? chain_.input_end(output.begin, 1) : chain_.input_read(output.begin, silences_, 1);
    for (const Frames end = chain_.input_end(output.end, 1); tick < end;) {
        // Both rings have one size, so they wrap together.
        const Frames count = std::min(end - tick, to.capacity() - (&to[tick] - to.data));
        std::copy_n(&ticks_[tick], count, &to[tick]);
        tick += count;
    }
}

}  // namespace sincline::detail
