// Takes in packets for many streams: for all of them, or for none.
#include <sincline/threads.hpp>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <deque>
#include <string>
#include <unordered_map>

#include "engine/core/checks.hpp"
#include "engine/core/parallel.hpp"
#include "engine/device/fence_wait.hpp"
#include "engine/device/location.hpp"
#include "engine/run/bank/bank.hpp"
#include "engine/run/clips/layout.hpp"

namespace sincline::detail {
namespace {

using Bytes = std::span<const std::byte>;

/// add(i) queues frames[i] for stream i. If one throws, those before it are taken back.
template <class Add>
void all_or_none(StreamTable& streams, std::span<const StreamId> ids,
                 std::span<const Frames> frames, Add add) {
    const std::size_t held_bytes = streams.held_bytes;
    std::size_t done = 0;
    try {
        for (; done < ids.size(); ++done) add(done);
    } catch (...) {
        while (done-- > 0) streams.take_back(ids[done], frames[done]);
        streams.held_bytes = held_bytes;
        throw;
    }
}

/// samples_of(i) is null for a lost packet.
template <class SamplesOf>
void copy_in(StreamTable& streams, std::span<const StreamId> ids, std::span<const Frames> frames,
             StreamTable::Filling filling, SamplesOf samples_of) {
    std::vector<std::span<std::byte>> places(ids.size());
    const std::size_t before = streams.held_bytes;
    all_or_none(streams, ids, frames, [&](std::size_t i) {
        if (samples_of(i) == nullptr) return streams.add_packet(ids[i], {nullptr, frames[i]});
        const std::size_t held = streams.held_bytes;
        std::byte* const place = streams.stage(ids[i], frames[i], filling);
        places[i] = {place, streams.held_bytes - held};
    });
    // One core cannot copy a large bank's packets in the time that they last.
    constexpr std::size_t thread_bytes = std::size_t{1} << 22, most_threads = 8;
    const std::size_t pieces = std::min((streams.held_bytes - before) / thread_bytes, most_threads);
    const auto copy = [&](std::size_t first, std::size_t end) {
        for (std::size_t i = first; i < end; ++i) {
            if (!places[i].empty()) std::memcpy(places[i].data(), samples_of(i), places[i].size());
        }
    };
    if (pieces < 2) return copy(0, ids.size());
    // Unlike parallel_for(), this cannot be interrupted with packets half copied.
    constexpr std::size_t run = 256;
    std::atomic<std::size_t> next{0};
    run_on_threads(std::min<int>(pieces, thread_count(streams.config.threads)), [&](int) {
        for (std::size_t first = 0; (first = next.fetch_add(run)) < ids.size();)
            copy(first, std::min(first + run, ids.size()));
    });
}

}  // namespace

void Bank::push(std::span<const StreamId> ids, std::span<const void* const> samples,
                std::span<const Frames> frames) {
    if (samples.size() != ids.size() || frames.size() != ids.size())
        throw ConfigError{"there must be samples and a length for each id"};
    copy_in(streams, ids, frames, StreamTable::Filling::whole,
            [&](std::size_t i) { return samples[i]; });
}

void Bank::push_bytes(std::span<const StreamId> ids, std::span<const Bytes> packets) {
    if (packets.size() != ids.size()) throw ConfigError{"there must be a packet for each id"};
    std::vector<Frames> frames(ids.size());
    std::vector<const void*> samples(ids.size());
    // Few packets end or begin within a frame. Their streams change only once all are taken.
    std::unordered_map<StreamId, std::vector<std::byte>> partials;
    std::deque<std::vector<std::byte>> joined;
    for (std::size_t i = 0; i < ids.size(); ++i) {
        Bytes bytes = packets[i];
        if (bytes.data() == nullptr && !bytes.empty())
            throw ConfigError{"a packet has bytes but no memory"};
        const auto known = partials.empty() ? partials.end() : partials.find(ids[i]);
        const std::vector<std::byte>* const start =
            known != partials.end() ? &known->second : streams.partial_frame(ids[i]);
        if (start != nullptr && !start->empty()) {
            std::vector<std::byte>& both = joined.emplace_back(*start);
            both.insert(both.end(), bytes.begin(), bytes.end());
            bytes = both;
        }
        const auto size = static_cast<std::uint32_t>(streams.format_of(ids[i]).frame_bytes());
        samples[i] = bytes.data();
        frames[i] = static_cast<Frames>(bytes.size() / size);
        if (const Bytes left = bytes.last(bytes.size() % size); start != nullptr || !left.empty()) {
            partials[ids[i]].assign(left.begin(), left.end());
            (void)streams.activate(ids[i]).need_rest();
        }
    }
    copy_in(streams, ids, frames, StreamTable::Filling::bytes,
            [&](std::size_t i) { return samples[i]; });
    for (auto& [id, partial] : partials) streams.activate(id).rest->partial = std::move(partial);
}

void Bank::push_rows(std::span<const StreamId> ids, const ArrayView& rows,
                     std::span<const Frames> lengths, StreamHandle stream) {
    const ClipInput input{rows};
    if (rows.rows != std::ssize(ids) || (!lengths.empty() && lengths.size() != ids.size()))
        throw ConfigError{"there must be a row, and any length, for each id"};
    if (rows.frame_stride != 1 && rows.frames > 1)
        throw ConfigError{"the samples of a row must follow each other"};
    std::vector<Frames> frames(ids.size());
    for (std::size_t i = 0; i < ids.size(); ++i) {
        const auto [type, channels] = streams.format_of(ids[i]);
        const bool coded = type == SampleType::mulaw || type == SampleType::alaw;
        if (rows.type != type && !(coded && rows.type == SampleType::uint8)) {
            throw ConfigError{"stream " + std::to_string(ids[i]) + " takes " + name(type) +
                              ", but its row holds " + name(rows.type)};
        }
        const Frames room = channels == 1 ? rows.frames : rows.frames / channels;
        if (lengths.empty() && room * channels != rows.frames) {
            throw ConfigError{"stream " + std::to_string(ids[i]) + " has " +
                              std::to_string(channels) + " channels, but its row holds " +
                              std::to_string(rows.frames) + " samples"};
        }
        frames[i] = lengths.empty() ? room : lengths[i];
        if (frames[i] < 0 || frames[i] > room) require_range("a row's length", frames[i], 0, room);
    }
    const bool is_empty = ids.empty() || rows.frames == 0;
    if (!is_empty) check_memory(input.span, rows.rows, "the input", {});
    if (!is_empty && checked(rows.location) != Location{})
        return keep_on_device(ids, rows, frames, stream);
    copy_in(streams, ids, frames, StreamTable::Filling::whole, [&](std::size_t i) {
        return is_empty ? nullptr : input.span.part(static_cast<std::int64_t>(i), {}).data;
    });
}

void Bank::keep_on_device(std::span<const StreamId> ids, const ArrayView& rows,
                          std::span<const Frames> frames, StreamHandle stream) {
    if (checked(rows.location) != runtime->location()) {
        throw ConfigError{"the rows lie on " + describe(rows.location) +
                          ", but the bank works on " + describe(runtime->location())};
    }
    runtime->check_stream(stream);
    runtime->check_address(rows.data, "the input");
    const std::size_t size = sample_bytes(rows.type), stride = rows.frames * size;
    const std::size_t bytes = streams.packet_bytes({rows.type}, rows.frames, ids.size());
    // Left to a step, this wait would hold up every stream for as long as a model takes.
    wait_unless_interrupted(*runtime->fence(stream));
    keeps_device_input_ = true;
    const auto kept = std::make_shared<Storage>(runtime, bytes, own_stream_.get());
    const ClipSpan given = span_of(rows);
    const bool is_dense = rows.row_stride == rows.frames;
    for (std::int64_t row = 0; row < (is_dense ? 1 : rows.rows); ++row) {
        runtime->copy(kept->data() + row * stride, given.part(row, {}).data,
                      is_dense ? bytes : stride, own_stream_.get());
    }
    runtime->fence(own_stream_.get())->wait();
    all_or_none(streams, ids, frames, [&](std::size_t i) {
        streams.add_packet(ids[i], {kept->data() + i * stride, frames[i], kept, true});
    });
    streams.held_bytes += bytes;
}

}  // namespace sincline::detail
