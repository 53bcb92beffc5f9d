#include <sincline/stream_bank.hpp>

#include <cmath>
#include <cstring>
#include <utility>

#include "engine/core/access.hpp"
#include "engine/core/checks.hpp"
#include "engine/core/float_scope.hpp"
#include "engine/core/parallel.hpp"
#include "engine/device/location.hpp"
#include "engine/run/bank/bank.hpp"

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
    if (config.packet_seconds != 0) {
        if (!(config.packet_seconds >= 0.001) || config.packet_seconds > 1)
            throw ConfigError{"packet_seconds must be from 0.001 to 1"};
        if (config.step_seconds != 0)
            throw ConfigError{"a step is one packet, so packet_seconds goes with no step_seconds"};
    }
    config.location = detail::checked(config.location);
    return config;
}

}  // namespace

struct StreamBank::Impl : Bank {
    using Bank::Bank;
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
    return impl_->streams.add(stream, impl_->last_step);
}

void StreamBank::remove(StreamId id) {
    impl_->streams.remove(impl_->streams.slot_of(id));
}

void StreamBank::flush(StreamId id) {
    impl_->streams.flush({&id, 1});
}

void StreamBank::flush(std::span<const StreamId> ids) {
    impl_->streams.flush(ids);
}

void StreamBank::finish(StreamId id) {
    impl_->streams.finish(id);
}

void StreamBank::clear(StreamId id) {
    impl_->streams.clear(id);
}

void StreamBank::set_gain(StreamId id, float db) {
    impl_->streams.set_gain(id, db);
}

void StreamBank::push(StreamId id, const void* samples, Frames frames) {
    if (samples == nullptr && frames > 0) {
        throw ConfigError{"the packet has frames but no memory; mark_lost() is for a lost one"};
    }
    StreamTable& streams = impl_->streams;
    void* staged = streams.stage(id, frames, StreamTable::Filling::whole);
    if (frames > 0) std::memcpy(staged, samples, frames * streams.format_of(id).frame_bytes());
}

void StreamBank::push(std::span<const StreamId> ids, std::span<const void* const> samples,
                      std::span<const Frames> frames) {
    impl_->push(ids, samples, frames);
}

void StreamBank::push_bytes(std::span<const StreamId> ids,
                            std::span<const std::span<const std::byte>> packets) {
    impl_->push_bytes(ids, packets);
}

void StreamBank::push(std::span<const StreamId> ids, const ArrayView& rows,
                      std::span<const Frames> lengths, StreamHandle stream) {
    impl_->push_rows(ids, rows, lengths, stream);
}

void* StreamBank::stage(StreamId id, Frames frames) {
    return impl_->streams.stage(id, frames, StreamTable::Filling::maybe);
}

void* StreamBank::stage(std::span<const StreamId> ids, Frames frames) {
    return impl_->streams.stage(ids, frames);
}

std::shared_ptr<const void> StreamBank::staging_owner() const noexcept {
    const StreamTable& streams = impl_->streams;
    return streams.burst ? std::shared_ptr<const void>{streams.burst} : streams.staging.owner();
}

void StreamBank::mark_lost(StreamId id, Frames frames) {
    impl_->streams.add_packet(id, {nullptr, frames});
}

BankStep StreamBank::step(const StepOptions& options) {
    return impl_->step(options);
}

std::size_t StreamBank::step_bytes() const {
    return impl_->step_bytes();
}

std::vector<std::byte> StreamBank::save(StreamId id) const {
    return impl_->save(id);
}

StreamId StreamBank::restore(std::span<const std::byte> snapshot) {
    return impl_->restore(snapshot);
}

BankStream StreamBank::stream(StreamId id) const {
    const FloatScope float_scope;
    const StreamState& state = impl_->streams.settings_of(id);
    const Timing& timing = impl_->streams.rates[state.rate].timing;
    return {timing.in_rate,  state.format.type, state.format.channels, 20 * std::log10(state.gain),
            timing.out_rate, state.out_type};
}

Frames StreamBank::waiting_frames(StreamId id) const {
    return impl_->streams.waiting_frames(id);
}

Frames StreamBank::latency_frames(StreamId id) const {
    return impl_->streams.rates[impl_->streams.settings_of(id).rate].latency();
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
