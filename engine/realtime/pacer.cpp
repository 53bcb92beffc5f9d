#include "engine/realtime/pacer.hpp"

#include <algorithm>

namespace sincline::detail {

Pacer::Pacer(const Chain& chain, TickRing ticks, Pace pace, Frames buffered) noexcept
    : chain_{chain},
      timeline_{chain, ticks},
      pace_{pace},
      buffered_{buffered},
      latency_{pace == Pace::output ? buffered : chain.latency(buffered)} {}

void Pacer::seek(Frames position) noexcept {
    const bool pulled = pace_ == Pace::output;
    const Frames start = pulled ? position : chain_.ratio().ceil(position);
    input_ = pulled ? std::max<Frames>(chain_.input_begin(position), 0) : position;
    output_ = start - latency_;
    first_sound_ = pulled ? position : chain_.output_end(position);
    timeline_.restart(first_sound_, start, input_);
}

Frames Pacer::due(Frames input_end) const noexcept {
    if (!chain_.variable()) return chain_.ratio().ceil(input_end) - latency_;
    return timeline_.output_end(input_end - buffered_);
}

Frames Pacer::output_for(Frames input_frames) const noexcept {
    if (pace_ != Pace::input || input_frames <= 0) return 0;
    return due(input_ + std::min(input_frames, chain_.longest_query())) - output_;
}

Frames Pacer::input_for(Frames output_frames) const noexcept {
    if (pace_ != Pace::output || output_frames <= 0) return 0;
    const Frames end = output_ + latency_ + std::min(output_frames, chain_.longest_query());
    return std::max<Frames>(timeline_.input_end(end) - input_, 0);
}

Block Pacer::advance(Frames frames) noexcept {
    const bool pulled = pace_ == Pace::output;
    const FrameRange input{input_, input_ + (pulled ? input_for(frames) : frames)};
    const FrameRange output{output_, output_ + (pulled ? frames : output_for(frames))};
    input_ = input.end;
    output_ = output.end;
    if (pulled) {
        timeline_.commit_output(output_ + latency_);
        return {input, output, output_ + latency_, output_};
    }
    timeline_.commit_input(input_);
    return {input, output, timeline_.output_end(input_), input_};
}

}  // namespace sincline::detail
