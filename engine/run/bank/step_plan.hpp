// Turns what waits in a stream table into one step's job.
#pragma once

#include <sincline/stream_bank.hpp>

#include <utility>
#include <vector>

#include "engine/core/thread_pool.hpp"
#include "engine/run/bank/advance.hpp"

namespace sincline::detail {

/// A large bank goes in parts, so that a GPU filters one while the next is described and copied.
struct StepPart {
    std::size_t first_slot = 0, end_slot = 0;
    std::int64_t first_row = 0, rows = 0;
    Frames width = 0;        ///< The largest of its lengths.
    Frames most_frames = 0;  ///< Of audio that an active stream is given.
    std::int64_t streams_behind = 0;
    std::size_t active = 0;
    std::size_t most_packets = 0;
    std::size_t unstaged_bytes = 0;  ///< That the step has yet to move to pinned memory.
    std::size_t left_bytes = 0;      ///< About those of the samples that it leaves waiting.
};

struct StepSizes {
    std::int64_t rows = 0;
    Frames width = 0, most_frames = 0;
    std::vector<StepPart> parts;
};

/// [control] Changes no stream. It fills in the ids, lengths and streams_behind of any `step`.
[[nodiscard]] StepSizes measure_step(const StreamTable& streams, BankStep* step, ThreadPool& pool,
                                     int threads);

/// A part's descriptors, and the samples that were not staged.
class StepNotes {
public:
    /// [control] Gets all the memory that write() needs, on the host and on the device. The stream
    /// table's staging must have its place there.
    StepNotes(const std::shared_ptr<Runtime>& runtime, PinnedPool& pool, StreamTable& streams,
              const StepPart& part, StreamHandle stream);

    /// [control] Advances the part's streams, and touches no other.
    void write();

    /// Of the staging that its packets lie in.
    [[nodiscard]] std::size_t staged_end() const noexcept { return staged_end_; }

    /// [control] Drops the streams that are finished, and notes those that ended an utterance. It
    /// uploads the job on that stream, and returns all of it that does not depend on the result.
    [[nodiscard]] BankJob finish(BankStep& step, StreamHandle copies);

private:
    void describe(std::uint32_t slot);
    void add_packet(StreamState& stream, const void* samples, Frames frames);
    void add_history(const StreamState& stream, const void* samples, FrameRange frames);
    void put(const BankPacket& packet);
    const std::byte* add_bytes(const std::byte* bytes, std::size_t size);
    const std::byte* staged(const std::byte* samples, std::size_t bytes);
    void take_history(StreamState& stream);
    void take_rest(StreamState& stream, Frames frames);
    void end_utterance(std::uint32_t slot);

    StreamTable& streams_;
    Staging notes_;
    StepPart part_;
    std::uint32_t* counter_ = nullptr;
    BankFilter* filters_ = nullptr;
    StagingSegment* segments_ = nullptr;
    BankOrder* orders_ = nullptr;
    BankRecord* records_ = nullptr;
    std::byte* samples_ = nullptr;
    BankPacket* packets_ = nullptr;
    std::uint32_t record_count_ = 0, packet_count_ = 0;
    std::uint32_t most_products_ = 0;
    std::int64_t still_active_ = 0;
    std::size_t staged_end_ = 0, most_usual_bytes_ = 0;
    std::vector<std::uint32_t> ended_;                          // slots
    std::vector<std::pair<std::uint32_t, void*>> short_rings_;  // left by streams of these rates
    std::vector<std::shared_ptr<const void>> spent_;  // on the device, until the step is queued
};

}  // namespace sincline::detail
