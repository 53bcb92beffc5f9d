#include <sincline/stream_bank.hpp>

#include "engine/c_api/chain.hpp"
#include "engine/c_api/convert.hpp"

using namespace sincline;
using namespace sincline::detail::c_api;

struct sincline_bank {
    StreamBank self;
};

struct sincline_step {
    explicit sincline_step(BankStep step) noexcept : self{std::move(step)}, audio{self.audio} {}

    BankStep self;
    sincline_array audio;
};

sincline_status sincline_bank_create(const sincline_bank_config* config, sincline_bank** bank) {
    return create(bank, [&] {
        const sincline_bank_config given = read_struct(config, "config");
        BankConfig wanted{.out_rate = given.out_rate,
                          .quality = to_quality(given.quality),
                          .phase = to_phase(given.phase),
                          .type = to_type(given.type).value_or(SampleType::float32),
                          .location = to_location(given.location).value_or(Location{}),
                          .backend = to_backend(given.backend),
                          .device = given.device,
                          .threads = given.threads,
                          .chain = given.chain != nullptr ? given.chain->self : ChainSpec{},
                          .steady = given.steady != 0,
                          .packet_seconds = given.packet_seconds};
        set_if_given(wanted.step_seconds, given.step_seconds);
        return StreamBank{wanted};
    });
}

void sincline_bank_destroy(sincline_bank* bank) {
    delete bank;
}

sincline_status sincline_bank_add(sincline_bank* bank, const sincline_bank_stream* stream,
                                  sincline_stream_id* id) {
    return guarded([&] {
        required(id, "id") = 0;
        const sincline_bank_stream given = read_struct(stream, "stream");
        const SampleType type = to_type(given.type).value_or(SampleType::int16);
        *id = required(bank, "bank")
                  .self.add({.in_rate = given.in_rate,
                             .type = type,
                             .channels = given.channels != 0 ? given.channels : 1,
                             .gain_db = static_cast<float>(given.gain_db),
                             .out_rate = given.out_rate,
                             .out_type = to_type(given.out_type)});
    });
}

sincline_status sincline_bank_remove(sincline_bank* bank, sincline_stream_id id) {
    return guarded([&] { required(bank, "bank").self.remove(id); });
}

sincline_status sincline_bank_finish(sincline_bank* bank, sincline_stream_id id) {
    return guarded([&] { required(bank, "bank").self.finish(id); });
}

sincline_status sincline_bank_flush(sincline_bank* bank, sincline_stream_id id) {
    return guarded([&] { required(bank, "bank").self.flush(id); });
}

sincline_status sincline_bank_clear(sincline_bank* bank, sincline_stream_id id) {
    return guarded([&] { required(bank, "bank").self.clear(id); });
}

sincline_status sincline_bank_set_gain(sincline_bank* bank, sincline_stream_id id, float db) {
    return guarded([&] { required(bank, "bank").self.set_gain(id, db); });
}

sincline_status sincline_bank_push(sincline_bank* bank, sincline_stream_id id, const void* samples,
                                   sincline_frames frames) {
    return guarded([&] {
        if (frames > 0) require_pointer(samples, "samples");
        required(bank, "bank").self.push(id, samples, frames);
    });
}

sincline_status sincline_bank_push_bytes(sincline_bank* bank, const sincline_stream_id* ids,
                                         size_t count, const void* const* packets,
                                         const size_t* bytes) {
    return guarded([&] {
        require_pointer(ids, "ids", count);
        require_pointer(static_cast<const void*>(packets), "packets", count);
        require_pointer(bytes, "bytes", count);
        std::vector<std::span<const std::byte>> spans(count);
        for (size_t i = 0; i < count; ++i) {
            require_pointer(packets[i], "a packet", bytes[i]);
            spans[i] = {static_cast<const std::byte*>(packets[i]), bytes[i]};
        }
        required(bank, "bank").self.push_bytes({ids, count}, spans);
    });
}

sincline_status sincline_bank_push_rows(sincline_bank* bank, const sincline_stream_id* ids,
                                        const sincline_array_view* rows,
                                        const sincline_frames* lengths, void* stream) {
    return guarded([&] {
        const ArrayView view = to_view(required(rows, "rows"));
        const auto count = static_cast<size_t>(std::max<int64_t>(view.rows, 0));
        require_pointer(ids, "ids", count);
        required(bank, "bank")
            .self.push({ids, count}, view, {lengths, lengths ? count : 0}, stream);
    });
}

sincline_status sincline_bank_stage(sincline_bank* bank, const sincline_stream_id* ids,
                                    size_t count, sincline_frames frames, void** packets) {
    return guarded([&] {
        required(packets, "packets") = nullptr;
        require_pointer(ids, "ids", count);
        *packets = required(bank, "bank").self.stage(std::span{ids, count}, frames);
    });
}

sincline_status sincline_bank_mark_lost(sincline_bank* bank, sincline_stream_id id,
                                        sincline_frames frames) {
    return guarded([&] { required(bank, "bank").self.mark_lost(id, frames); });
}

sincline_status sincline_bank_step(sincline_bank* bank, const sincline_step_options* options,
                                   sincline_step** step) {
    return create(step, [&] {
        const sincline_step_options given = read_struct(options, "options");
        return required(bank, "bank")
            .self.step({given.stream, to_buffer(given.buffer, given.buffer_bytes)});
    });
}

sincline_status sincline_bank_step_bytes(const sincline_bank* bank, size_t* bytes) {
    return guarded([&] { required(bytes, "bytes") = required(bank, "bank").self.step_bytes(); });
}

sincline_status sincline_step_get_info(const sincline_step* step, sincline_step_info* info) {
    return guarded([&] {
        const BankStep& self = required(step, "step").self;
        write_struct({.size = 0,
                      .audio = &step->audio,
                      .rows = std::ssize(self.ids),
                      .ids = self.ids.data(),
                      .lengths = self.lengths.data(),
                      .streams_behind = self.streams_behind,
                      .ended = self.ended.data(),
                      .ended_count = std::ssize(self.ended)},
                     info, "info");
    });
}

void sincline_step_destroy(sincline_step* step) {
    delete step;
}

sincline_status sincline_bank_save(const sincline_bank* bank, sincline_stream_id id, void* snapshot,
                                   size_t capacity, size_t* bytes) {
    return guarded([&] {
        required(bytes, "bytes") = 0;
        const std::vector<std::byte> saved = required(bank, "bank").self.save(id);
        *bytes = saved.size();
        copy_out("the snapshot", saved.data(), saved.size(), snapshot, capacity);
    });
}

sincline_status sincline_bank_restore(sincline_bank* bank, const void* snapshot, size_t bytes,
                                      sincline_stream_id* id) {
    return guarded([&] {
        required(id, "id") = 0;
        require_pointer(snapshot, "snapshot", bytes);
        const std::span saved{static_cast<const std::byte*>(snapshot), bytes};
        *id = required(bank, "bank").self.restore(saved);
    });
}

sincline_status sincline_bank_waiting_frames(const sincline_bank* bank, sincline_stream_id id,
                                             sincline_frames* frames) {
    return guarded(
        [&] { required(frames, "frames") = required(bank, "bank").self.waiting_frames(id); });
}

sincline_status sincline_bank_latency_frames(const sincline_bank* bank, sincline_stream_id id,
                                             sincline_frames* frames) {
    return guarded(
        [&] { required(frames, "frames") = required(bank, "bank").self.latency_frames(id); });
}

sincline_status sincline_bank_get_stream(const sincline_bank* bank, sincline_stream_id id,
                                         sincline_bank_stream* stream) {
    return guarded([&] {
        const BankStream found = required(bank, "bank").self.stream(id);
        write_struct({.size = 0,
                      .in_rate = found.in_rate,
                      .type = to_c(found.type),
                      .reserved = 0,
                      .channels = found.channels,
                      .out_type = to_c(found.out_type.value_or(SampleType::float32)),
                      .out_rate = found.out_rate,
                      .gain_db = found.gain_db},
                     stream, "stream");
    });
}

int32_t sincline_bank_contains(const sincline_bank* bank, sincline_stream_id id) {
    return bank && bank->self.contains(id);
}

int64_t sincline_bank_size(const sincline_bank* bank) {
    return bank ? bank->self.size() : 0;
}

sincline_backend sincline_bank_backend(const sincline_bank* bank) {
    return bank ? to_c(bank->self.backend()) : 0;
}
