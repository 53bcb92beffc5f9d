#include "engine/run/bank/advance.hpp"

#include <algorithm>

namespace sincline::detail {
namespace {

using Rate = RateTable::Rate;

/// A stream gets the usual step, or more if that is its pace. Packets need not divide a step, so
/// it may bring a long packet's worth and one of its own. More at once is a burst, and counts only
/// as its longest packet that is not one itself.
Advance intake_of(const StreamState& stream, const Rate& rate) {
    if (!stream.rest) return {stream.waiting, stream.waiting};
    if (!stream.long_ring) return {std::min(stream.waiting, rate.step_frames)};
    const auto& packets = stream.rest->packets;
    Frames arrived = stream.first_frames, longest = arrived;
    for (std::size_t i = stream.rest->settled; i < packets.size(); ++i) {
        arrived += packets[i].frames;
        if (packets[i].frames <= rate.packet_frames) longest = std::max(longest, packets[i].frames);
    }
    const bool burst = arrived > rate.packet_frames + longest;
    const Frames pace =
        std::max(stream.rest->pace, burst ? longest : std::min(arrived, rate.packet_frames));
    return {std::min(stream.waiting, std::max(rate.step_frames, RateTable::with_spare(pace))),
            pace};
}

Advance inward(const StreamTable& streams, const StreamState& stream, const Rate& rate) {
    Advance advance = intake_of(stream, rate);
    advance.ends = stream.is_flushed() && stream.rest->ends.front() <= advance.taken;
    if (advance.ends) advance.taken = stream.rest->ends.front();
    const Frames end = stream.position + advance.taken;
    const Frames produced = produced_at(rate, end, streams.config.steady && !advance.ends);
    advance.outputs = produced - stream.produced;
    if (streams.config.steady && stream.produced == 0 && end > 0) {
        const auto silence_by = [&](Frames input) {
            return std::min(rate.timing.ratio.ceil(input), rate.latency());
        };
        advance.lead = silence_by(end) - silence_by(stream.position);
    }
    const BankChain* const chain = streams.rates.chain();
    advance.length =
        advance.lead + (chain == nullptr ? advance.outputs
                                         : chain->frames_after(produced, advance.ends) -
                                               chain->frames_after(stream.produced, false));
    advance.behind = stream.waiting > advance.taken;
    return advance;
}

Advance outward(const StreamTable& streams, const StreamState& stream, const Rate& rate) {
    const bool flushed = stream.is_flushed();
    const Frames there = flushed ? stream.rest->ends.front() : stream.waiting;
    const Frames ready = rate.timing.output_end(stream.position + there) - stream.produced;
    Advance advance;
    if (flushed && ready <= rate.out_packet) {
        advance = {.taken = there, .outputs = std::max<Frames>(ready, 0), .ends = true};
        advance.behind = rate.timing.output_end(stream.waiting - there) >= rate.out_packet;
    } else if (ready >= rate.out_packet) {
        advance.outputs = rate.out_packet;
        advance.taken = rate.timing.input_end(stream.produced + rate.out_packet) - stream.position;
        advance.behind = flushed || ready >= 2 * rate.out_packet;
    }
    if (advance.outputs > 0 || streams.config.steady)
        advance.length = rate.out_packet * static_cast<Frames>(sample_bytes(stream.out_type));
    return advance;
}

}  // namespace

Frames produced_at(const Rate& rate, Frames position, bool steady) noexcept {
    const Timing& timing = rate.timing;
    return std::max<Frames>(
        steady ? timing.ratio.ceil(position) - rate.latency() : timing.output_end(position), 0);
}

Advance advance_of(const StreamTable& streams, const StreamState& stream) noexcept {
    const Rate& rate = streams.rates[stream.rate];
    Advance advance = (streams.rates.is_outward() ? outward : inward)(streams, stream, rate);
    advance.behind |= stream.rest && stream.rest->ends.size() > (advance.ends ? 1 : 0);
    return advance;
}

bool can_repeat(const StreamTable& streams, const StreamState& stream,
                const Advance& advance) noexcept {
    const Ratio ratio = streams.rates[stream.rate].timing.ratio;
    const BankChain* const chain = streams.rates.chain();
    return !stream.rest && !stream.fresh && advance.taken > 0 && advance.lead == 0 &&
           advance.taken <= SlotTable::Usual::most_frames && stream.position < max_position / 2 &&
           advance.taken * ratio.up == advance.outputs * ratio.down &&
           advance.outputs == advance.length * (chain != nullptr ? chain->hop() : 1);
}

}  // namespace sincline::detail
