#include "engine/run/bank/parallel_intake.hpp"

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <utility>

#include "engine/core/ratio.hpp"

namespace sincline::detail {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t run_packets = 512;  // that a thread copies at a time

/// For memory that no core reads soon. It saves fetching each whole line before it is overwritten,
/// where Highway's baseline can: that of 1.0.3 for x86 stores as usual.
HWY_ATTR void copy_past_cache(std::span<std::byte> to, const void* from) {
    namespace hn = hwy::HWY_NAMESPACE;
    const hn::CappedTag<std::uint32_t, 4> d;
    const auto* const source = static_cast<const std::byte*>(from);
    const auto address = reinterpret_cast<std::uintptr_t>(to.data());
    const std::size_t first = std::min(-address % cache_line, to.size());
    const std::size_t end = first + (to.size() - first) / cache_line * cache_line;
    if (first > 0) std::memcpy(to.data(), source, first);
    for (std::size_t at = first; at < end; at += hn::Lanes(d) * sizeof(std::uint32_t)) {
        hn::Stream(hn::LoadU(d, reinterpret_cast<const std::uint32_t*>(source + at)), d,
                   reinterpret_cast<std::uint32_t*>(&to[at]));
    }
    if (end < to.size()) std::memcpy(&to[end], source + end, to.size() - end);
}

}  // namespace

void ParallelIntake::SlotRange::find(const StreamTable& streams, const Arrivals& packets,
                                     std::size_t first, std::size_t end) {
    const std::size_t slots = streams.slots.size();
    // An id that names no slot must be refused by someone.
    const auto place_of = [&](std::size_t index) {
        return std::min<std::size_t>(StreamTable::slot_in(packets.ids[index]), slots - 1) - first;
    };
    repeats.clear();
    others.clear();
    seen.assign(end - first, 0);
    for (std::size_t index = 0, size = end - first; index < packets.ids.size(); ++index) {
        if (const std::size_t place = place_of(index); place < size) {
            others.push_back(index);
            seen[place] = seen[place] == 0 ? 1 : 2;
        }
    }
    repeat_bytes = other_bytes = 0;
    std::erase_if(others, [&](std::size_t index) {
        const StreamId id = packets.ids[index];
        const Frames frames = packets.frames[index];
        if (!streams.contains(id) || packets.samples[index] == nullptr) return false;
        const std::size_t slot = StreamTable::slot_in(id);
        const std::size_t bytes = std::clamp<Frames>(frames, 0, StreamTable::most_waiting_frames) *
                                  streams.slots.usual[slot].format().frame_bytes();
        if (seen[slot - first] > 1 || !streams.repeats_with(slot, frames)) {
            other_bytes += round_up(bytes, Staging::alignment);
            return false;
        }
        repeats.push_back({index, repeat_bytes, static_cast<std::uint32_t>(slot),
                           static_cast<std::uint32_t>(bytes)});
        repeat_bytes += round_up(bytes, Staging::alignment);
        return true;
    });
}

void ParallelIntake::copy(std::span<const Copy> copies) {
    // Packets are too short for the hardware to foresee.
    constexpr std::size_t ahead = 4, most_prefetched = 1024;
    for (std::size_t i = 0; i < copies.size(); ++i) {
        if (i + ahead < copies.size()) {
            const Copy& later = copies[i + ahead];
            for (std::size_t at = 0; at < std::min(later.to.size(), most_prefetched);
                 at += cache_line)
                prefetch_ahead(later.from, at);
        }
        if (!copies[i].to.empty()) copy_past_cache(copies[i].to, copies[i].from);
    }
    hwy::FlushStream();
}

/// In the caller's order, which is most likely that of the caller's memory.
void ParallelIntake::copy_repeats(const Arrivals& packets, std::size_t first,
                                  std::byte* staged) const {
    std::array<Copy, run_packets> copies{};
    for (const SlotRange& range : ranges_) {
        for (auto each = std::ranges::lower_bound(range.repeats, first, {}, &Repeat::index);
             each != range.repeats.end() && each->index < first + run_packets; ++each) {
            copies[each->index - first] = {packets.samples[each->index],
                                           {staged + range.offset + each->offset, each->bytes}};
        }
    }
    copy(copies);
}

void ParallelIntake::run(StreamTable& streams, const Arrivals& packets, ThreadPool& pool,
                         int threads) {
    const std::size_t slots = streams.slots.size();
    ranges_.resize(threads);
    pool.for_each(threads, threads, [&](std::size_t i) {
        ranges_[i].find(streams, packets, slots * i / threads, slots * (i + 1) / threads);
    });

    std::size_t repeat_bytes = 0, all_bytes = streams.staging.size();
    for (const SlotRange& range : ranges_) all_bytes += range.repeat_bytes + range.other_bytes;
    others_.clear();
    for (SlotRange& range : ranges_) {
        others_.insert(others_.end(), range.others.begin(), range.others.end());
        if (all_bytes < BankOrder::described) {
            range.offset = std::exchange(repeat_bytes, repeat_bytes + range.repeat_bytes);
            continue;
        }
        for (const Repeat& repeat : std::exchange(range.repeats, {}))
            others_.push_back(repeat.index);
    }

    // These go first, or every part of the step would wait for the last of the samples.
    std::size_t place = 0;
    std::byte* staged = nullptr;
    other_copies_.clear();
    other_copies_.reserve(others_.size());
    all_or_none(
        streams, packets, others_,
        [&](std::size_t index) {
            constexpr std::size_t ahead = 16;
            if (const std::size_t i = other_copies_.size(); i + 2 * ahead < others_.size()) {
                streams.prefetch(packets.ids[others_[i + 2 * ahead]],
                                 packets.ids[others_[i + ahead]]);
            }
            other_copies_.push_back({packets.samples[index], packets.queue(streams, index)});
        },
        [&] {
            streams.require_room(Wide{streams.held_bytes} + repeat_bytes);
            place = streams.staging.size();
            if (repeat_bytes > 0) staged = streams.staging.take(repeat_bytes);
            streams.held_bytes += repeat_bytes;
        });

    const std::size_t other_runs = divide_up(std::ssize(others_), run_packets);
    const std::size_t runs = divide_up(std::ssize(packets.ids), run_packets);
    const auto fill = [&](std::size_t job) {
        if (job < ranges_.size()) {
            const SlotRange& range = ranges_[job];
            for (const Repeat& repeat : range.repeats)
                streams.slots.actions[repeat.slot] = place + range.offset + repeat.offset + 1;
        } else if (const std::size_t run = job - ranges_.size(); run < other_runs) {
            const auto rest = std::span{other_copies_}.subspan(run * run_packets);
            copy(rest.first(std::min(rest.size(), run_packets)));
        } else {
            copy_repeats(packets, (run - other_runs) * run_packets, staged);
        }
    };
    // By reference, since nothing may fail now.
    pool.for_each(threads + other_runs + runs, threads, std::cref(fill));
}

}  // namespace sincline::detail
