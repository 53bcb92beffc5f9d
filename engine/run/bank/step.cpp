// Queues a bank's step.
#include <algorithm>
#include <cstring>
#include <deque>
#include <utility>

#include "engine/core/access.hpp"
#include "engine/core/float_scope.hpp"
#include "engine/core/parallel.hpp"
#include "engine/run/bank/bank.hpp"

namespace sincline::detail {
namespace {

// Describing fewer takes less than waking threads, and less than a large step's first copies.
constexpr std::int64_t many_active_streams = 8'192;

// Less crosses the bus in the time that it takes to order two streams.
constexpr std::size_t least_overlapped_bytes = std::size_t{1} << 24;

}  // namespace

Bank::Bank(std::shared_ptr<Runtime> opened, BankConfig given)
    : config{std::move(given)},
      runtime{std::move(opened)},
      own_stream_{runtime->make_urgent_stream()},
      pinned_{*runtime},
      streams{runtime, pinned_, config} {}

/// The rings are freed in no caller's order, so their last use must be over.
Bank::~Bank() {
    try {
        if (last_step) last_step->wait();
    } catch (const std::exception&) {
        return;
    }
}

void Bank::require_whole() const {
    if (torn_) throw BackendError{"an earlier step failed, so this bank is of no more use"};
}

bool Bank::is_long_to_plan() const {
    return streams.active_streams >= many_active_streams;
}

int Bank::planning_threads() const {
    return is_long_to_plan() ? thread_count(config.threads) : 1;
}

std::size_t Bank::row_bytes(const StepSizes& sizes) const {
    if (streams.rates.is_outward()) return round_up(sizes.width, sizeof(float));
    const BankChain* const chain = streams.rates.chain();
    return sizes.width * (chain != nullptr ? chain->values() : 1) * sample_bytes(config.type);
}

std::size_t Bank::step_bytes() const {
    const StepSizes sizes = measure_step(streams, nullptr, helpers_, planning_threads());
    return sizes.rows * row_bytes(sizes);
}

void Bank::fit_records(StreamHandle stream) {
    const std::size_t wanted = streams.slots.ids.capacity();
    if (wanted <= record_count_ || !streams.rates.kernel().keeps_records()) return;
    records_.reserve(records_.size() + 1);
    const DeviceMemory larger = runtime->device()->allocate(wanted * sizeof(BankRecord));
    if (!records_.empty()) {
        runtime->copy(larger.get(), records_.back().get(), record_count_ * sizeof(BankRecord),
                      stream);
    }
    records_.push_back(larger);
    record_count_ = wanted;
}

BankStep Bank::queue_step(const StepOptions& options, StreamHandle stream, StreamHandle copies) {
    const auto order = [&](StreamHandle first, StreamHandle then) {
        if (first != then) runtime->follow(*runtime->fence(first), then);
    };
    // Packets cross the bus while the host does its bookkeeping. Copies go in the order in which
    // they were asked for, so the rest wait their turn between the parts' descriptors.
    Staging& staging = streams.staging;
    staging.place(stream);
    order(stream, copies);
    staging.upload(copies == stream || is_long_to_plan() ? staging.size() : staging.size() / 4,
                   copies);

    BankStep step;
    const int all_threads = thread_count(config.threads), threads = planning_threads();
    const StepSizes sizes = measure_step(streams, &step, helpers_, threads);
    const bool outward = streams.rates.is_outward();
    const SampleType type = outward ? SampleType::uint8 : config.type;
    const std::size_t stride = row_bytes(sizes), bytes = sizes.rows * stride;
    const bool to_host = config.location != runtime->location();
    auto result =
        std::make_shared<Storage>(to_host ? host_ : runtime, bytes, stream, options.buffer,
                                  outward ? sizeof(float) : sample_bytes(type));
    const Storage on_device{runtime, to_host ? bytes : 0, stream};
    const PinnedPool::Lease way_back = to_host ? pinned_.lease(bytes) : PinnedPool::Lease{};
    std::deque<StepNotes> parts;
    std::int64_t most_rows = 0;
    for (const StepPart& part : sizes.parts) {
        parts.emplace_back(runtime, pinned_, streams, part, stream);
        most_rows = std::max(most_rows, part.rows);
    }
    const BankChain* const chain = streams.rates.chain();
    // Kernels take the audio in whole, aligned runs.
    const auto bytes_for = [](Frames frames) { return round_up(frames, 8) * sizeof(float); };
    const std::size_t history_bytes = chain ? bytes_for(chain->history()) : 0;
    const std::size_t audio_stride = chain ? history_bytes + bytes_for(sizes.most_frames + 1) : 0;
    const Storage audio{runtime, most_rows * audio_stride, stream};
    order(stream, copies);
    if (last_step) runtime->follow(*last_step, stream);

    torn_ = true;
    fit_records(stream);
    streams.active_streams = 0;
    for (std::int64_t part = 0; part < std::ssize(parts); ++part) {
        if (part % threads == 0) {
            helpers_.for_each(std::min<std::int64_t>(threads, std::ssize(parts) - part), threads,
                              [&](std::int64_t index) { parts[part + index].write(); });
        }
        staging.upload(parts[part].staged_end(), copies);
        BankJob job = parts[part].finish(step, copies);
        order(copies, stream);
        const BankRows rows{
            (to_host ? on_device : *result).data() + sizes.parts[part].first_row * stride, stride};
        job.records = records_.empty() ? nullptr : static_cast<BankRecord*>(records_.back().get());
        job.most_frames = sizes.most_frames;
        job.out = chain ? BankRows{audio.data() + history_bytes, audio_stride, false} : rows;
        streams.rates.kernel().advance(job, all_threads, stream);
        if (chain) chain->run(job, rows, {runtime, pinned_, all_threads, stream});
    }
    order(copies, stream);
    last_step = runtime->fence(stream);
    if (device_bytes_ > 0) runtime->follow(*last_step, own_stream_.get());
    staging.clear();
    streams.burst = nullptr;
    streams.held_bytes = 0;
    for (const StepPart& part : sizes.parts) streams.held_bytes += part.left_bytes;
    if (to_host && bytes > 0) {
        way_back.download(on_device.data(), bytes, stream);
        way_back.wait();
        in_parallel_pieces(bytes, config.threads, [&](std::size_t at, std::size_t size) {
            std::memcpy(result->data() + at, way_back.data() + at, size);
        });
    }
    result->seal();
    torn_ = false;

    const auto width = static_cast<Frames>(stride / sample_bytes(type));
    const ArrayView view{result->data(), type, sizes.rows, width, width, 1, config.location};
    step.audio = Access::array(view, std::move(result));
    return step;
}

BankStep Bank::step(const StepOptions& options) {
    const FloatScope float_scope;
    require_whole();
    runtime->check_stream(options.stream);
    const bool on_own = options.stream == nullptr && config.location != runtime->location();
    StreamHandle stream = on_own ? own_stream_.get() : options.stream, copies = stream;
    if (streams.staging.size() >= least_overlapped_bytes && !runtime->is_host() &&
        runtime->streams_share_memory()) {
        if (!copy_stream_) copy_stream_ = runtime->make_stream();
        copies = copy_stream_.get();
    }
    try {
        return queue_step(options, stream, copies);
    } catch (...) {
        // Part of it may have been queued, and memory must outlast that.
        try {
            if (copies != stream) runtime->follow(*runtime->fence(copies), stream);
            if (torn_) last_step = runtime->fence(stream);
        } catch (const std::exception&) {
            torn_ = true;
        }
        streams.staging.unplace();
        throw;
    }
}

}  // namespace sincline::detail
