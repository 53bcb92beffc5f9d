// Takes in packets for many streams: for all of them, or for none.
#include <sincline/threads.hpp>

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <deque>
#include <string>
#include <thread>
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

/// For memory that no core reads soon. It saves fetching each line before it is overwritten.
void copy_past_cache(std::span<std::byte> to, const void* from) {
    namespace hn = hwy::HWY_NAMESPACE;
    const hn::CappedTag<std::uint32_t, 4> d;
    const auto* const source = static_cast<const std::byte*>(from);
    const std::size_t size = hn::Lanes(d) * sizeof(std::uint32_t);
    const bool aligned = reinterpret_cast<std::uintptr_t>(to.data()) % size == 0;
    std::size_t at = 0;
    for (; aligned && at + size <= to.size(); at += size) {
        hn::Stream(hn::LoadU(d, reinterpret_cast<const std::uint32_t*>(source + at)), d,
                   reinterpret_cast<std::uint32_t*>(&to[at]));
    }
    if (at < to.size()) std::memcpy(&to[at], source + at, to.size() - at);
}

/// samples_of(i) is null for a lost packet.
template <class SamplesOf>
void copy_in(StreamTable& streams, std::span<const StreamId> ids, std::span<const Frames> frames,
             StreamTable::Filling filling, SamplesOf samples_of) {
    const auto place_for = [&](std::size_t i) -> std::span<std::byte> {
        const std::size_t held = streams.held_bytes;
        if (samples_of(i) == nullptr) {
            streams.add_packet(ids[i], {nullptr, frames[i]});
            return {};
        }
        std::byte* const place = streams.stage(ids[i], frames[i], filling);
        return {place, streams.held_bytes - held};
    };
    // One core cannot copy a large bank's packets in the time that they last.
    constexpr std::size_t packets_for_a_thread = 4096, most_threads = 8, run = 256;
    const std::size_t wanted = std::min(ids.size() / packets_for_a_thread, most_threads);
    const int threads =
        wanted < 2 ? 1 : std::min<int>(wanted, thread_count(streams.config.threads));
    if (threads == 1) {
        return all_or_none(streams, ids, frames, [&](std::size_t i) {
            if (const auto place = place_for(i); !place.empty())
                std::memcpy(place.data(), samples_of(i), place.size());
        });
    }

    // The others copy while this one finds the places. A burst's memory must outlast its refusal.
    std::vector<std::span<std::byte>> places(ids.size());
    std::vector<std::shared_ptr<const void>> bursts;
    std::atomic<std::size_t> placed{0}, next{0};
    std::atomic<bool> refused{false};
    const auto find_places = [&] {
        try {
            all_or_none(streams, ids, frames, [&](std::size_t i) {
                if (bursts.size() == bursts.capacity()) bursts.reserve(2 * bursts.size() + 1);
                places[i] = place_for(i);
                if (streams.burst) bursts.push_back(streams.burst);
                if (i % run == 0) placed.store(i, std::memory_order_release);
            });
        } catch (...) {
            refused = true;
            throw;
        }
        placed.store(ids.size(), std::memory_order_release);
    };
    // Unlike parallel_for(), this cannot be interrupted with packets half copied.
    run_on_threads(threads, [&](int thread) {
        if (thread == 0) find_places();
        for (std::size_t i = 0; !refused && (i = next.fetch_add(run)) < ids.size();) {
            const std::size_t end = std::min(i + run, ids.size());
            while (placed.load(std::memory_order_acquire) < end && !refused)
                std::this_thread::yield();
            for (; i < end && !refused; ++i) {
                if (i + 1 < end) __builtin_prefetch(samples_of(i + 1));
                copy_past_cache(places[i], samples_of(i));
            }
        }
        hwy::FlushStream();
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
