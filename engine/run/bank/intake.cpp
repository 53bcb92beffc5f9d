// Takes in packets for many streams: for all of them, or for none.
#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstring>
#include <deque>
#include <numeric>
#include <string>
#include <thread>
#include <unordered_map>

#include "engine/core/checks.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/prefetch.hpp"
#include "engine/device/fence_wait.hpp"
#include "engine/device/location.hpp"
#include "engine/run/bank/bank.hpp"
#include "engine/run/clips/layout.hpp"

namespace sincline::detail {
namespace {

using Bytes = std::span<const std::byte>;

/// It counts for as long as any of its rows waits.
class CountedStorage : public Storage {
public:
    CountedStorage(const std::shared_ptr<Runtime>& runtime, std::size_t bytes, StreamHandle stream,
                   std::size_t& total)
        : Storage{runtime, bytes, stream}, total_{total += bytes} {}
    ~CountedStorage() { total_ -= size(); }

private:
    std::size_t& total_;
};

/// add(i) queues packet(i), an id and its frames. If one throws, those before it are taken back.
template <class PacketAt, class Add>
void all_or_none(StreamTable& streams, std::size_t count, PacketAt packet, Add add) {
    const std::size_t held_bytes = streams.held_bytes;
    std::size_t done = 0;
    try {
        for (; done < count; ++done) add(done);
    } catch (...) {
        while (done-- > 0) streams.take_back(packet(done).id, packet(done).frames);
        streams.held_bytes = held_bytes;
        throw;
    }
}

/// Queues it, and returns where its samples are to go.
std::span<std::byte> place_for(StreamTable& streams, const Arrival& packet,
                               StreamTable::Filling filling) {
    if (packet.samples == nullptr) {
        streams.add_packet(packet.id, {nullptr, packet.frames});
        return {};
    }
    const std::size_t held = streams.held_bytes;
    std::byte* const place = streams.stage(packet.id, packet.frames, filling);
    return {place, streams.held_bytes - held};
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

/// Roughly by slot, so that a step can begin on its first streams before the last have crossed the
/// bus. Each stream's packets keep their order.
template <class PacketAt>
void sort_by_slot(std::size_t count, PacketAt packet, std::size_t slots,
                  std::vector<Arrival>& sorted) {
    constexpr std::size_t groups = 32;
    const int shift = std::bit_width(slots / groups);
    const auto group_of = [&](StreamId id) {
        return std::min<std::size_t>((id & (StreamTable::most_streams - 1)) >> shift, groups - 1);
    };
    std::array<std::size_t, groups> next{};
    for (std::size_t i = 0; i < count; ++i) ++next[group_of(packet(i).id)];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), std::size_t{0});
    if (sorted.size() < count) sorted.resize(count);
    for (std::size_t i = 0; i < count; ++i) {
        const Arrival each = packet(i);
        sorted[next[group_of(each.id)]++] = each;
    }
}

/// The other threads copy while this one finds the places.
void copy_on_threads(StreamTable& streams, std::span<Arrival> packets, StreamTable::Filling filling,
                     ThreadPool& pool, int threads) {
    constexpr std::size_t run = 256, ahead = 16;
    // Apart, so that those who wait do not slow the one who works.
    struct alignas(128) {
        std::atomic<std::size_t> placed{0}, next{0};
        std::atomic<bool> refused{false};
    } shared;
    std::vector<std::shared_ptr<const void>> bursts;  // which a refusal would free under a copy
    const auto find_places = [&] {
        const auto packet = [&](std::size_t i) -> const Arrival& { return packets[i]; };
        all_or_none(streams, packets.size(), packet, [&](std::size_t i) {
            if (i + 2 * ahead < packets.size())
                streams.prefetch(packets[i + 2 * ahead].id, packets[i + ahead].id);
            if (bursts.size() == bursts.capacity()) bursts.reserve(2 * bursts.size() + 1);
            packets[i].place = place_for(streams, packets[i], filling);
            if (streams.burst) bursts.push_back(streams.burst);
            if (i % run == 0) shared.placed.store(i, std::memory_order_release);
        });
        shared.placed.store(packets.size(), std::memory_order_release);
    };
    const auto copy_runs = [&shared, packets] {
        for (std::size_t i = 0; (i = shared.next.fetch_add(run)) < packets.size();) {
            const std::size_t end = std::min(i + run, packets.size());
            while (shared.placed.load(std::memory_order_acquire) < end) {
                if (shared.refused) return;
                std::this_thread::yield();
            }
            for (; i < end; ++i) {
                // Packets are too short, and too scattered, for the hardware to foresee.
                const Arrival& later = packets[std::min(i + 2, end - 1)];
                for (std::size_t at = 0; at < std::min<std::size_t>(later.place.size(), 1024);
                     at += 64)
                    prefetch_ahead(later.samples, at);
                copy_past_cache(packets[i].place, packets[i].samples);
            }
        }
    };
    pool.for_each(threads, threads, [&](std::int64_t thread) {
        try {
            if (thread == 0) find_places();
        } catch (...) {
            shared.refused = true;
            throw;
        }
        copy_runs();
        hwy::FlushStream();
    });
}

}  // namespace

template <class PacketAt>
void Bank::copy_in(std::size_t count, StreamTable::Filling filling, PacketAt packet) {
    // One core cannot copy a large bank's packets in the time that they last.
    constexpr std::size_t packets_for_a_thread = 4096, most_threads = 8;
    const std::size_t wanted = std::min(count / packets_for_a_thread, most_threads);
    if (const int threads = wanted < 2 ? 1 : std::min<int>(wanted, thread_count(config.threads));
        threads > 1) {
        sort_by_slot(count, packet, streams.slots.size(), arrivals_);
        return copy_on_threads(streams, std::span{arrivals_}.first(count), filling, helpers_,
                               threads);
    }
    all_or_none(streams, count, packet, [&](std::size_t i) {
        const Arrival each = packet(i);
        if (const auto place = place_for(streams, each, filling); !place.empty())
            std::memcpy(place.data(), each.samples, place.size());
    });
}

void Bank::push(std::span<const StreamId> ids, std::span<const void* const> samples,
                std::span<const Frames> frames) {
    if (samples.size() != ids.size() || frames.size() != ids.size())
        throw ConfigError{"there must be samples and a length for each id"};
    copy_in(ids.size(), StreamTable::Filling::whole,
            [&](std::size_t i) { return Arrival{ids[i], frames[i], samples[i]}; });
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
    copy_in(ids.size(), StreamTable::Filling::bytes,
            [&](std::size_t i) { return Arrival{ids[i], frames[i], samples[i]}; });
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
    copy_in(ids.size(), StreamTable::Filling::whole, [&](std::size_t i) {
        return Arrival{ids[i], frames[i],
                       is_empty ? nullptr : input.span.part(static_cast<std::int64_t>(i), {}).data};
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
    const std::size_t bytes = stride * ids.size();
    streams.require_room(Wide{device_bytes_} + bytes);
    // Left to a step, this wait would hold up every stream for as long as a model takes.
    wait_unless_interrupted(*runtime->fence(stream));
    const auto kept =
        std::make_shared<CountedStorage>(runtime, bytes, own_stream_.get(), device_bytes_);
    const ClipSpan given = span_of(rows);
    const bool is_dense = rows.row_stride == rows.frames;
    for (std::int64_t row = 0; row < (is_dense ? 1 : rows.rows); ++row) {
        runtime->copy(kept->data() + row * stride, given.part(row, {}).data,
                      is_dense ? bytes : stride, own_stream_.get());
    }
    runtime->fence(own_stream_.get())->wait();
    const auto packet = [&](std::size_t i) { return Arrival{ids[i], frames[i]}; };
    all_or_none(streams, ids.size(), packet, [&](std::size_t i) {
        streams.add_packet(ids[i], {kept->data() + i * stride, frames[i], kept, true});
    });
}

}  // namespace sincline::detail
