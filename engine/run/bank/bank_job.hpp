// One step of a bank, for every back end: packets go into rings, and then rows are filtered.
// Plain data.
//
// The device keeps a record of the last work of each stream. If a stream brings the same again, the
// host only says where its packet lies, and the device moves the record on.
#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/core/codec.hpp"
#include "engine/core/ring.hpp"
#include "engine/core/samples.hpp"

namespace sincline::detail {

/// What the streams of one pair of rates share.
struct BankFilter {
    alignas(8) std::byte descriptor[48] = {};  ///< The kernel's own.
    Ring shape{};
    const void* effects = nullptr;   ///< The chain's own.
    std::uint32_t period = 1;        ///< Outputs this far apart take the same arithmetic.
    std::uint32_t period_input = 1;  ///< The input that passes meanwhile.
    std::uint32_t products = 0;      ///< For each output.
};

/// A factor, which may still be gliding there in a straight line.
struct BankGain {
    float factor = 1;
    float slope = 0;
    std::uint32_t glide_frames = 0;

    [[nodiscard]] constexpr float at(std::uint32_t frame) const {
        return frame < glide_frames ? factor + slope * static_cast<float>(glide_frames - frame)
                                    : factor;
    }
};

struct BankPacket {
    const void* samples = nullptr;  ///< Null is silence.
    void* ring = nullptr;
    std::uint32_t mask = 0;
    std::uint32_t position = 0;  ///< Its low bits.
    std::uint32_t frames = 0;
    BankGain gain{};
    SampleType type = SampleType::float32;
    std::uint8_t channels = 1;

    /// What goes into the ring, which may hold only finite samples.
    template <class T>
    [[nodiscard]] constexpr T scaled(T mean, std::uint32_t frame) const {
        return sanitized(sanitized(mean) * gain.at(frame));
    }
};

struct BankRecord {
    BankPacket packet;                      ///< Its first.
    std::byte* state = nullptr;             ///< The chain's.
    const std::byte* state_from = nullptr;  ///< Where that is now. Null is zeros.
    Frames produced = 0;                    ///< Of this utterance, before these outputs.
    std::uint32_t filter = 0;
    /// Low bits of where the window begins for the start of the table's current period.
    std::uint32_t window = 0;
    std::uint32_t row = 0;  ///< How far into the period the first output is.
    std::uint32_t outputs = 0;
    std::uint32_t lead = 0;                 ///< Frames of silence before them.
    SampleType type = SampleType::float32;  ///< Of its result.
    bool ends = false;                      ///< They are the last of their utterance.
    bool idle = false;                      ///< It gives nothing in this step.

    [[nodiscard]] constexpr std::uint32_t given() const { return idle ? 0 : lead + outputs; }
};

/// What a row does in a step.
struct BankOrder {
    static constexpr std::uint32_t idle = 0, described = 1U << 31U;

    std::uint32_t slot = 0;
    /// `idle`; `described` plus the index of its new record; or else one more than the place in
    /// staging of a packet with which it repeats its last work.
    std::uint32_t action = idle;
};

/// Staging from this place on, up to the next segment.
struct StagingSegment {
    std::size_t place = 0;
    const std::byte* data = nullptr;
};

/// Where the filter or the chain writes.
struct BankRows {
    std::byte* data = nullptr;
    std::size_t stride = 0;  ///< In bytes.
    /// Of a result, each row has its record's type, and silence up to the stride. Otherwise it is
    /// float32, and nothing follows its frames.
    bool is_result = true;

    [[nodiscard]] constexpr SampleType type_for(const BankRecord& record) const {
        return is_result ? record.type : SampleType::float32;
    }
    [[nodiscard]] constexpr std::uint32_t width(SampleType type, std::uint32_t given) const {
        return is_result ? stride / sample_bytes(type) : given;
    }
};

/// Streams that are owed the same outputs of the same filter, so that they can share its taps.
struct BankTile {
    static constexpr std::uint32_t most_streams = 4;

    struct Work {
        std::uint32_t filter, row, outputs, lead;
        SampleType type;

        friend bool operator==(const Work&, const Work&) = default;
    };

    void* rings[most_streams];
    std::uint32_t windows[most_streams];
    std::uint32_t result_rows[most_streams];
    std::uint32_t streams;
    Work work;

    [[nodiscard]] static constexpr Work work_of(const BankRecord& record, const BankRows& out) {
        if (record.given() == 0) return {record.filter, 0, 0, 0, out.type_for(record)};
        return {record.filter, record.row, record.outputs, record.lead, out.type_for(record)};
    }

    constexpr void set(std::uint32_t stream, const BankRecord& record, std::uint32_t result_row) {
        rings[stream] = record.packet.ring;
        windows[stream] = record.window;
        result_rows[stream] = result_row;
    }
};

struct BankJob {
    const BankFilter* filters = nullptr;
    const BankOrder* orders = nullptr;  ///< One for each row.
    const BankRecord* described = nullptr;
    const BankPacket* packets = nullptr;  ///< Those that are not a record's first.
    const StagingSegment* segments = nullptr;
    BankRecord* records = nullptr;     ///< By slot.
    std::uint32_t* counter = nullptr;  ///< For the kernels. It begins as 0.
    std::uint32_t rows = 0, packet_count = 0, segment_count = 0;
    std::uint32_t most_products = 0;  ///< Of any of the filters.
    std::uint32_t most_frames = 0;    ///< That a row is given.
    BankRows out{};
    SampleType ring_type = SampleType::float32;
    /// The same lists, for a back end whose kernels cannot follow an address.
    struct {
        const BankFilter* filters = nullptr;
        const BankRecord* described = nullptr;
        const BankPacket* packets = nullptr;
    } on_host{};

    [[nodiscard]] constexpr BankRecord& record_of(std::uint32_t row) const {
        return records[orders[row].slot];
    }

    /// Those of the updated rows, and then the others. Null for a row that has none.
    [[nodiscard]] constexpr const BankPacket* packet(std::uint32_t index) const {
        if (index >= rows) return packets + (index - rows);
        return record_of(index).idle ? nullptr : &record_of(index).packet;
    }

    /// Makes a row's record that of this step.
    constexpr BankRecord& update(std::uint32_t row) const {
        const auto [slot, action] = orders[row];
        BankRecord& record = records[slot];
        if (action >= BankOrder::described)
            return record = described[action - BankOrder::described];
        record.idle = action == BankOrder::idle;
        if (record.idle) return record;

        const StagingSegment* segment = segments + segment_count - 1;
        while (segment->place >= action) --segment;
        record.packet.samples = segment->data + (action - 1 - segment->place);
        record.packet.position += record.packet.frames;
        record.state_from = record.state;
        record.produced += record.outputs;
        const BankFilter& filter = filters[record.filter];
        const std::uint32_t next = record.row + record.outputs;
        record.row = next % filter.period;
        record.window += next / filter.period * filter.period_input;
        return record;
    }
};

}  // namespace sincline::detail
