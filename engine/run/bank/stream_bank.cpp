#include <sincline/stream_bank.hpp>

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <string>
#include <utility>

#include "engine/core/access.hpp"
#include "engine/core/checks.hpp"
#include "engine/core/float_scope.hpp"
#include "engine/core/parallel.hpp"
#include "engine/device/location.hpp"
#include "engine/run/bank/snapshot.hpp"
#include "engine/run/bank/step_plan.hpp"

namespace sincline {

using namespace detail;

namespace {

BankConfig checked(BankConfig config) {
    const FloatScope float_scope;
    require_range("the output rate in Hz", config.out_rate, 1, max_rate);
    require_filter(config.quality, config.phase);
    require_known(config.type);
    require_range("threads", config.threads, 0, max_threads);
    if (config.step_seconds != 0 && (!(config.step_seconds >= 0.001) || config.step_seconds > 10)) {
        throw ConfigError{"step_seconds must be from 0.001 to 10, unless it is left to the bank"};
    }
    config.location = detail::checked(config.location);
    return config;
}

std::string describe(const ResampleSpec& spec) {
    constexpr std::array qualities{"fast", "high", "best"};
    return std::to_string(spec.out_rate) + " Hz at `" +
           qualities.at(static_cast<std::size_t>(spec.quality)) + "` with " +
           (spec.phase == Phase::linear ? "linear" : "minimum") + " phase";
}

}  // namespace

struct StreamBank::Impl {
    Impl(std::shared_ptr<Runtime> opened, const BankConfig& given)
        : config{given},
          runtime{std::move(opened)},
          pinned{*runtime},
          streams{runtime, pinned, config} {}
    Impl(const Impl&) = delete;
    Impl& operator=(const Impl&) = delete;

    /// The rings are freed in no caller's order, so their last use must be over.
    ~Impl() {
        try {
            if (last_step) last_step->wait();
        } catch (const std::exception&) {
            return;
        }
    }

    void require_whole() const {
        if (torn) throw BackendError{"an earlier step failed, so this bank is of no more use"};
    }

    /// Part of it may have been queued, and the destructor must wait for that too.
    void cover_torn_step(StreamHandle stream) noexcept try {
        if (torn) last_step = runtime->fence(stream);
    } catch (const std::exception&) {
        return;
    }

    [[nodiscard]] std::size_t result_bytes(const StepSizes& sizes) const {
        return sizes.rows * sizes.width * sample_bytes(config.type);
    }

    [[nodiscard]] ResampleSpec spec(std::int64_t in_rate) const {
        return {in_rate, config.out_rate, config.quality, config.phase};
    }

    BankStep step(const StepOptions& options) {
        StreamHandle stream = options.stream;
        // The packets cross the bus while the host does its bookkeeping.
        streams.staging.place(stream);
        streams.staging.upload(stream);

        BankStep step;
        const int threads = thread_count(config.threads);
        const StepSizes sizes = measure_step(streams, step, threads);
        const std::size_t bytes = result_bytes(sizes);
        const bool to_host = config.location != runtime->location();
        auto result = std::make_shared<Storage>(to_host ? host : runtime, bytes, stream,
                                                options.buffer, sample_bytes(config.type));
        const Storage on_device{runtime, to_host ? bytes : 0, stream};
        const PinnedPool::Lease way_back = to_host ? pinned.lease(bytes) : PinnedPool::Lease{};
        std::deque<StepNotes> parts;
        for (const StepPart& part : sizes.parts)
            parts.emplace_back(runtime, pinned, streams, part, stream);
        if (last_step) runtime->follow(*last_step, stream);

        torn = true;
        for (std::int64_t part = 0; part < std::ssize(parts); ++part) {
            if (part % threads == 0) {
                parallel_for(
                    std::min<std::int64_t>(threads, std::ssize(parts) - part), threads,
                    [&](std::int64_t index, int) { parts[part + index].write(streams, step); });
            }
            BankJob job = parts[part].finish(streams);
            job.result = (to_host ? on_device : *result).data();
            job.width = sizes.width;
            job.result_type = config.type;
            job.ring_type = streams.rates.ring_type();
            streams.rates.kernel().advance(job, threads, stream);
        }
        last_step = runtime->fence(stream);
        streams.staging.clear();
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
        torn = false;

        const ArrayView view{result->data(), config.type, sizes.rows,     sizes.width,
                             sizes.width,    1,           config.location};
        step.audio = Access::array(view, std::move(result));
        return step;
    }

    [[nodiscard]] std::vector<std::byte> history(const StreamState& stream) const {
        const RateTable::Rate& rate = streams.rates[stream.rate];
        const void* short_ring = stream.rest ? stream.rest->short_ring : nullptr;
        const Ring& shape = short_ring != nullptr ? rate.filters[0].shape : streams.ring_of(stream);
        const std::size_t size = sample_bytes(shape.type);
        std::vector<std::byte> samples(rate.timing.window * size);
        if (stream.fresh) {
            return stream.rest && !stream.rest->history.empty() ? stream.rest->history : samples;
        }
        const std::size_t first = shape.slot(stream.position - rate.timing.window) * size;
        const std::size_t run = std::min(samples.size(), shape.capacity() * size - first);
        const auto* ring =
            static_cast<const std::byte*>(short_ring != nullptr ? short_ring : stream.ring);
        last_step->wait();
        const std::shared_ptr<void> reader = runtime->make_stream();
        runtime->copy(samples.data(), ring + first, run, reader.get());
        runtime->copy(samples.data() + run, ring, samples.size() - run, reader.get());
        runtime->fence(reader.get())->wait();
        return samples;
    }

    BankConfig config;
    std::shared_ptr<Runtime> runtime;
    std::shared_ptr<Runtime> host = open_runtime({});
    PinnedPool pinned;
    StreamTable streams;
    FencePointer last_step;
    bool torn = false;  // a step failed after it had begun to change the streams
};

StreamBank::StreamBank(const BankConfig& config) {
    const BankConfig valid = checked(config);
    impl_ = std::make_unique<Impl>(
        open_runtime(choose_worker(valid.backend, valid.device, {}, valid.location)), valid);
}

StreamBank::StreamBank(std::unique_ptr<Impl> impl) noexcept : impl_{std::move(impl)} {}
StreamBank::~StreamBank() = default;
StreamBank::StreamBank(StreamBank&&) noexcept = default;
StreamBank& StreamBank::operator=(StreamBank&&) noexcept = default;

StreamBank Access::bank_on(std::shared_ptr<Runtime> runtime, const BankConfig& config) {
    return StreamBank{
        std::make_unique<StreamBank::Impl>(std::move(runtime), sincline::checked(config))};
}

StreamId StreamBank::add(const BankStream& stream) {
    return impl_->streams.add(stream, impl_->last_step).id;
}

void StreamBank::remove(StreamId id) {
    impl_->streams.remove(impl_->streams[id]);
}

void StreamBank::finish(StreamId id) {
    impl_->streams.finish(id);
}

void StreamBank::push(StreamId id, const void* samples, Frames frames) {
    if (samples == nullptr && frames > 0) {
        throw ConfigError{"the packet has frames but no memory; mark_lost() is for a lost one"};
    }
    void* staged = impl_->streams.stage(id, frames, true);
    if (frames > 0) std::memcpy(staged, samples, frames * sample_bytes(impl_->streams[id].type));
}

void StreamBank::push(std::span<const StreamId> ids, std::span<const void* const> samples,
                      std::span<const Frames> frames) {
    if (samples.size() != ids.size() || frames.size() != ids.size()) {
        throw ConfigError{"there must be samples and a length for each id"};
    }
    StreamTable& streams = impl_->streams;
    const std::size_t held_bytes = streams.held_bytes;
    std::size_t done = 0;
    try {
        for (; done < ids.size(); ++done) {
            samples[done] != nullptr ? push(ids[done], samples[done], frames[done])
                                     : mark_lost(ids[done], frames[done]);
        }
    } catch (...) {
        while (done-- > 0) streams.take_back(ids[done], frames[done]);
        streams.held_bytes = held_bytes;
        throw;
    }
}

void* StreamBank::stage(StreamId id, Frames frames) {
    return impl_->streams.stage(id, frames, false);
}

void* StreamBank::stage(std::span<const StreamId> ids, Frames frames) {
    return impl_->streams.stage(ids, frames);
}

std::shared_ptr<const void> StreamBank::staging_owner() const noexcept {
    const StreamTable& streams = impl_->streams;
    return streams.burst ? std::shared_ptr<const void>{streams.burst} : streams.staging.owner();
}

void StreamBank::mark_lost(StreamId id, Frames frames) {
    impl_->streams.add_silence(id, frames);
}

BankStep StreamBank::step(const StepOptions& options) {
    const FloatScope float_scope;
    impl_->require_whole();
    impl_->runtime->check_stream(options.stream);
    try {
        return impl_->step(options);
    } catch (...) {
        impl_->streams.staging.unplace();
        impl_->cover_torn_step(options.stream);
        throw;
    }
}

std::size_t StreamBank::step_bytes() const {
    BankStep unused;
    return impl_->result_bytes(measure_step(impl_->streams, unused, 1));
}

std::vector<std::byte> StreamBank::save(StreamId id) const {
    impl_->require_whole();
    const StreamState& state = impl_->streams[id];
    Snapshot saved{impl_->spec(stream(id).in_rate), state.type, state.finished, state.position,
                   impl_->history(state),           {}};
    if (state.first_frames > 0) saved.waiting.push_back({state.first_samples, state.first_frames});
    if (state.rest) {
        saved.waiting.insert(saved.waiting.end(), state.rest->packets.begin(),
                             state.rest->packets.end());
    }
    return saved.encode();
}

StreamId StreamBank::restore(std::span<const std::byte> snapshot) {
    Snapshot saved = Snapshot::decode(snapshot);
    const ResampleSpec ours = impl_->spec(saved.spec.in_rate);
    if (saved.spec.out_rate != ours.out_rate || saved.spec.quality != ours.quality ||
        saved.spec.phase != ours.phase) {
        throw ConfigError{"the snapshot is from a bank that gives " + describe(saved.spec) +
                          ", but this one gives " + describe(ours)};
    }
    StreamTable& streams = impl_->streams;
    const RateTable::Rate& rate = streams.rates[streams.rates.find(ours.in_rate, impl_->last_step)];
    if (saved.history.size() != rate.timing.window * sample_bytes(rate.plan->type())) {
        throw FormatError{"the snapshot is damaged: its history has the wrong length"};
    }
    auto rest = std::make_unique<StreamState::Rest>();
    rest->packets.assign(saved.waiting.begin(), saved.waiting.end());
    rest->history = std::move(saved.history);

    StreamState& state = streams.add({ours.in_rate, saved.type}, impl_->last_step);
    state.position = saved.position;
    state.produced = std::max<Frames>(rate.timing.output_end(saved.position), 0);
    for (const Packet& packet : rest->packets) state.waiting += packet.frames;
    state.rest = std::move(rest);
    state.finished = saved.finished;
    try {
        streams.fit_ring(state, state.waiting);
    } catch (...) {
        streams.remove(state);
        throw;
    }
    return state.id;
}

BankStream StreamBank::stream(StreamId id) const {
    const StreamState& state = impl_->streams[id];
    return {impl_->streams.rates[state.rate].timing.in_rate, state.type};
}

bool StreamBank::contains(StreamId id) const noexcept {
    return impl_->streams.contains(id);
}

std::int64_t StreamBank::size() const noexcept {
    return impl_->streams.size();
}

Backend StreamBank::backend() const noexcept {
    return impl_->runtime->location().backend;
}

}  // namespace sincline
