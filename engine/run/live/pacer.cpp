#include "engine/run/live/pacer.hpp"

#include <algorithm>

namespace sincline::detail {

Pacer::Pacer(const Chain& chain, TickRing ticks, Pace pace, Frames buffered) noexcept
    : chain_{chain},
      timeline_{chain, ticks},
      pace_{pace},
      buffered_{buffered},
      latency_{pace == Pace::output ? buffered : chain.latency(buffered)} {}

void Pacer::seek(Frames position, bool with_past) noexcept {
    const bool pulled = pace_ == Pace::output;
    const Frames start = pulled ? position : chain_.ratio().ceil(position);
    input_ = position;
    if (pulled) {
        input_ = std::max<Frames>(
            with_past ? chain_.input_begin(position) : chain_.input_without_past(position), 0);
    }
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

Frames Pacer::most_held() const noexcept {
    const bool pulled = pace_ == Pace::output;
    Frames held = latency_ + (pulled ? chain_.latency(0) : 0);
    if (chain_.variable()) {
        // What the first stage holds is fixed in input frames, and a ratio stretches that.
        const Frames input = chain_.timing(0).lookahead + (pulled ? 0 : buffered_);
        held += chain_.most_output(input) - chain_.ratio().floor(input);
    }
    // A block of output can end within an input frame.
    bool uneven = chain_.variable();
    for (std::size_t i = 0; pulled && i < chain_.size(); ++i)
        uneven = uneven || chain_.timing(i).in_rate != chain_.timing(i).out_rate;
    return held + (uneven ? chain_.output_jitter() : 0);
}

BlockRanges Pacer::advance(Frames frames) noexcept {
    return pace_ == Pace::output ? move(input_for(frames), frames)
                                 : move(frames, output_for(frames));
}

BlockRanges Pacer::drain(Frames output_frames, Frames most) noexcept {
    if (pace_ == Pace::output) return advance(std::min(output_frames, most));
    // The least input that gives so much. The rest of its last frame's output waits.
    Frames least = 0;
    while (least < most) {
        const Frames middle = least + (most - least) / 2;
        due(input_ + middle) - output_ < output_frames ? least = middle + 1 : most = middle;
    }
    return move(least, std::min(output_frames, due(input_ + least) - output_));
}

BlockRanges Pacer::move(Frames input_frames, Frames output_frames) noexcept {
    const FrameRange input{input_, input_ + input_frames};
    const FrameRange output{output_, output_ + output_frames};
    input_ = input.end;
    output_ = output.end;
    if (pace_ == Pace::output) {
        timeline_.commit_output(output_ + latency_);
        return {input, output, output_ + latency_, output_, output_frames};
    }
    timeline_.commit_input(input_);
    return {input, output, timeline_.output_end(input_), input_, input_frames};
}

}  // namespace sincline::detail
