// Turns what waits in a stream table into one step's job.
#pragma once

#include <sincline/stream_bank.hpp>

#include <array>
#include <utility>
#include <vector>

#include "engine/run/bank/stream_table.hpp"

namespace sincline::detail {

/// A large bank is described in parts: by several threads, or by one while a GPU filters the last.
struct StepPart {
    std::size_t first_slot = 0, end_slot = 0;
    std::int64_t first_row = 0, rows = 0;
    Frames width = 0;
    std::int64_t streams_behind = 0;
    std::size_t most_packets = 0;
    std::size_t unstaged_bytes = 0;  ///< Samples that the step has yet to move to pinned memory.
    std::size_t left_bytes = 0;      ///< About those of the samples that it leaves waiting.
};

struct StepSizes {
    std::int64_t rows = 0;
    std::int64_t width = 0;
    std::vector<StepPart> parts;
};

/// [control] Changes no stream. It fills in the step's ids, lengths and streams_behind.
[[nodiscard]] StepSizes measure_step(const StreamTable& streams, BankStep& step, int threads);

/// A part's descriptors, and the samples that were not staged.
class StepNotes {
public:
    /// [control] Gets all the memory that write() needs, on the host and on the device.
    StepNotes(const std::shared_ptr<Runtime>& runtime, PinnedPool& pool, const StreamTable& streams,
              const StepPart& part, StreamHandle stream);

    /// [control] Advances the part's streams, and touches no other. The stream table's staging must
    /// have its place on the device.
    void write(StreamTable& streams, const BankStep& step);

    /// [control] Drops the streams that have ended, and uploads the job, which lacks only its
    /// result.
    [[nodiscard]] BankJob finish(StreamTable& streams);

private:
    void add_packet(const StreamState& stream, const Ring& shape, const void* samples,
                    Frames frames, SampleType type);
    const void* add_samples(const std::byte* samples, std::size_t bytes);
    void move_history(const RateTable::Rate& rate, StreamState& stream, const void* short_ring);
    void take_input(StreamTable& streams, StreamState& stream);
    void take_rest(StreamTable& streams, StreamState& stream, Frames frames);
    void add_to_tile(const StreamState& stream, const RateTable::Rate& rate, std::uint32_t row,
                     std::uint32_t outputs);

    Staging notes_;
    StepPart part_;
    StreamHandle stream_;
    BankFilter* filters_ = nullptr;
    BankPacket* packets_ = nullptr;
    BankTile* tiles_ = nullptr;
    std::byte* samples_ = nullptr;
    std::uint32_t packet_count_ = 0;
    std::uint32_t tile_count_ = 0;
    std::uint32_t most_products_ = 0;
    std::vector<std::size_t> ended_;                            // slots
    std::vector<std::pair<std::uint32_t, void*>> short_rings_;  // left by streams of these rates
    std::array<BankTile*, 256> open_tiles_{};  // by a hash of what their streams share
};

}  // namespace sincline::detail
