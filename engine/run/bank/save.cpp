// Between a bank's stream and a Snapshot.
#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <utility>

#include "engine/core/float_scope.hpp"
#include "engine/run/bank/bank.hpp"
#include "engine/run/bank/snapshot.hpp"

namespace sincline::detail {
namespace {

std::string text_of(const ResampleSpec& spec) {
    constexpr std::array qualities{"fast", "high", "best"};
    return std::to_string(spec.out_rate) + " Hz at `" +
           qualities.at(static_cast<std::size_t>(spec.quality)) + "` with " +
           (spec.phase == Phase::linear ? "linear" : "minimum") + " phase";
}

void require_same(const std::string& theirs, const std::string& ours) {
    if (theirs == ours) return;
    throw ConfigError{"the snapshot is from a bank that gives " + theirs + ", but this one gives " +
                      ours};
}

std::string pacing_text(bool outward, bool steady) {
    return outward ? "packets" : steady ? "steady rows" : "rows that are not steady";
}

std::string stored_form(const ChainSpec& chain) {
    return chain.steps().empty() ? std::string{} : chain.save();
}

void require_chain(const std::string& saved, const ChainSpec& ours) {
    if (saved == stored_form(ours)) return;
    const ChainSpec theirs = saved.empty() ? ChainSpec{} : ChainSpec::load(saved);
    if (theirs == ours) return;
    throw ConfigError{"the snapshot is from a bank with the chain:\n" + theirs.describe() +
                      "\nbut this one has:\n" + ours.describe()};
}

void require_intact(bool holds, const char* what) {
    if (!holds) throw FormatError{std::string{"the snapshot is damaged: "} + what};
}

}  // namespace

void Bank::read_back(std::byte* to, const void* from, std::size_t bytes) const {
    if (bytes > 0) runtime->copy(to, from, bytes, own_stream_.get());
}

std::vector<std::byte> Bank::save(StreamId id) {
    require_whole();
    const StreamState& stream = streams.activate(id);
    const RateTable::Rate& rate = streams.rates[stream.rate];
    const StreamState::Rest none, &rest = stream.rest ? *stream.rest : none;
    const BankChain* const chain = streams.rates.chain();
    const std::size_t size = sample_bytes(streams.rates.ring_type());
    Snapshot saved{
        .spec = {rate.timing.in_rate, rate.timing.out_rate, config.quality, config.phase},
        .format = stream.format,
        .finished = stream.finished,
        .position = stream.position,
        .history = rest.history,
        .produced = stream.produced,
        .steady = config.steady && !streams.rates.is_outward(),
        .out_packet = rate.out_packet,
        .out_type = streams.rates.is_outward() ? stream.out_type : SampleType::float32,
        .gain = stream.gain_now(),
        .chain = stored_form(config.chain),
        .chain_state = rest.chain_state,
        .partial = rest.partial,
        .ends = rest.ends};
    saved.history.resize(rate.history * size);
    saved.chain_state.resize(chain != nullptr ? chain->state_bytes() : 0);
    if (stream.first_frames > 0)
        saved.waiting.push_back({stream.first_samples, stream.first_frames});
    saved.waiting.insert(saved.waiting.end(), rest.packets.begin(), rest.packets.end());
    std::vector<std::vector<std::byte>> fetched;
    for (const Packet& packet : saved.waiting) {
        if (packet.on_device) fetched.emplace_back(packet.frames * stream.format.frame_bytes());
    }

    if (last_step) runtime->follow(*last_step, own_stream_.get());
    for (auto copy = fetched.begin(); Packet& packet : saved.waiting) {
        if (!packet.on_device) continue;
        read_back(copy->data(), packet.samples, copy->size());
        packet.samples = (copy++)->data();
    }
    if (!stream.fresh) {
        const bool moving = rest.short_ring != nullptr;
        const Ring& shape = moving ? rate.filters[0].shape : streams.ring_of(stream);
        const auto* ring = static_cast<const std::byte*>(moving ? rest.short_ring : stream.ring);
        const std::size_t first = shape.slot(stream.position - rate.history) * size;
        const std::size_t run =
            std::min<std::size_t>(saved.history.size(), shape.capacity() * size - first);
        read_back(saved.history.data(), ring + first, run);
        read_back(saved.history.data() + run, ring, saved.history.size() - run);
        read_back(saved.chain_state.data(), stream.chain_state, saved.chain_state.size());
    }
    if (!stream.fresh || !fetched.empty()) runtime->fence(own_stream_.get())->wait();
    return saved.encode();
}

StreamId Bank::restore(std::span<const std::byte> snapshot) {
    const FloatScope float_scope;
    Snapshot saved = Snapshot::decode(snapshot);
    const bool outward = streams.rates.is_outward();
    const ResampleSpec& spec = saved.spec;
    require_same(pacing_text(saved.out_packet > 0, saved.steady),
                 pacing_text(outward, config.steady));
    require_same(text_of(spec), text_of({spec.in_rate, outward ? spec.out_rate : config.out_rate,
                                         config.quality, config.phase}));
    require_chain(saved.chain, config.chain);
    const RateTable::Rate& rate =
        streams.rates[streams.rates.find(spec.in_rate, spec.out_rate, last_step)];
    const auto packet_text = [](Frames frames) {
        return "packets of " + std::to_string(frames) + " frames";
    };
    require_same(packet_text(saved.out_packet), packet_text(rate.out_packet));

    const BankChain* const chain = streams.rates.chain();
    require_intact(saved.history.size() == rate.history * sample_bytes(rate.plan->type()),
                   "its history has the wrong length");
    require_intact(saved.chain_state.size() == (chain != nullptr ? chain->state_bytes() : 0),
                   "its chain's state has the wrong length");
    const Frames produced =
        outward ? saved.produced : produced_at(rate, saved.position, config.steady);
    require_intact(
        !outward || (produced <= rate.timing.ratio.ceil(saved.position) &&
                     saved.position == (produced > 0 ? rate.timing.input_end(produced) : 0)),
        "its positions do not agree");

    auto rest = std::make_unique<StreamState::Rest>(
        StreamState::Rest{.packets = {saved.waiting.begin(), saved.waiting.end()},
                          .ends = std::move(saved.ends),
                          .partial = std::move(saved.partial),
                          .history = std::move(saved.history),
                          .chain_state = std::move(saved.chain_state),
                          .slope = saved.gain.slope,
                          .glide_frames = saved.gain.glide_frames});
    const StreamId id = streams.add({.in_rate = spec.in_rate,
                                     .type = saved.format.type,
                                     .channels = saved.format.channels,
                                     .out_rate = spec.out_rate,
                                     .out_type = outward ? saved.out_type : config.type},
                                    last_step);
    StreamState& stream = streams.activate(id);
    stream.position = saved.position;
    stream.produced = produced;
    for (const Packet& packet : rest->packets) stream.waiting += packet.frames;
    stream.rest = std::move(rest);
    stream.finished = saved.finished;
    stream.gain = saved.gain.factor;
    try {
        streams.fit_ring(stream, stream.waiting);
    } catch (...) {
        streams.remove(streams.slot_of(id));
        throw;
    }
    return id;
}

}  // namespace sincline::detail
