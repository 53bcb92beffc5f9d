// Takes in packets for many streams: for all of them, or for none.
#include <algorithm>
#include <cstring>
#include <deque>
#include <ranges>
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

auto indices_of(const Arrivals& packets) {
    return std::views::iota(std::size_t{0}, packets.ids.size());
}

}  // namespace

void Bank::copy_in(const Arrivals& packets) {
    constexpr std::size_t packets_for_a_thread = 4096, most_threads = 16;
    const std::size_t wanted = std::min(packets.ids.size() / packets_for_a_thread, most_threads);
    if (const int threads = wanted < 2 ? 1 : std::min<int>(wanted, thread_count(config.threads));
        threads > 1 && streams.size() > 0) {
        return parallel_intake_.run(streams, packets, helpers_, threads);
    }
    all_or_none(streams, packets, indices_of(packets), [&](std::size_t i) {
        if (const auto place = packets.queue(streams, i); !place.empty())
            std::memcpy(place.data(), packets.samples[i], place.size());
    });
}

void Bank::push(std::span<const StreamId> ids, std::span<const void* const> samples,
                std::span<const Frames> frames) {
    if (samples.size() != ids.size() || frames.size() != ids.size())
        throw ConfigError{"there must be samples and a length for each id"};
    copy_in({ids, frames, samples});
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
    copy_in({ids, frames, samples, StreamTable::Filling::bytes});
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
    std::vector<const void*> samples(ids.size());
    for (std::int64_t i = 0; i < rows.rows && !is_empty; ++i)
        samples[i] = input.span.part(i, {}).data;
    copy_in({ids, frames, samples});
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
    const Arrivals packets{ids, frames, {}};
    all_or_none(streams, packets, indices_of(packets), [&](std::size_t i) {
        streams.add_packet(ids[i], {kept->data() + i * stride, frames[i], kept, true});
    });
}

}  // namespace sincline::detail
