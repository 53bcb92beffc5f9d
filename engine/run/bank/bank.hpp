// All that a StreamBank holds, and its larger jobs. Each has a file of its own.
#pragma once

#include <sincline/stream_bank.hpp>

#include <memory>
#include <span>
#include <vector>

#include "engine/run/bank/parallel_intake.hpp"
#include "engine/run/bank/step_plan.hpp"

namespace sincline::detail {

/// All [control], as in StreamBank.
class Bank {
public:
    /// The configuration has been checked.
    Bank(std::shared_ptr<Runtime> opened, BankConfig given);
    ~Bank();
    Bank(const Bank&) = delete;
    Bank& operator=(const Bank&) = delete;

    // step.cpp
    [[nodiscard]] BankStep step(const StepOptions& options);
    [[nodiscard]] std::size_t step_bytes() const;

    // intake.cpp
    void push(std::span<const StreamId> ids, std::span<const void* const> samples,
              std::span<const Frames> frames);
    void push_bytes(std::span<const StreamId> ids,
                    std::span<const std::span<const std::byte>> packets);
    void push_rows(std::span<const StreamId> ids, const ArrayView& rows,
                   std::span<const Frames> lengths, StreamHandle stream);

    // save.cpp
    [[nodiscard]] std::vector<std::byte> save(StreamId id);
    [[nodiscard]] StreamId restore(std::span<const std::byte> snapshot);

    const BankConfig config;
    const std::shared_ptr<Runtime> runtime;

private:
    void require_whole() const;
    [[nodiscard]] bool is_long_to_plan() const;
    [[nodiscard]] int planning_threads() const;
    [[nodiscard]] std::size_t row_bytes(const StepSizes& sizes) const;
    BankStep queue_step(const StepOptions& options, StreamHandle stream, StreamHandle copies);
    void fit_records(StreamHandle stream);
    void copy_in(const Arrivals& packets);
    void keep_on_device(std::span<const StreamId> ids, const ArrayView& rows,
                        std::span<const Frames> frames, StreamHandle stream);
    void read_back(std::byte* to, const void* from, std::size_t bytes) const;

    std::shared_ptr<Runtime> host_ = open_runtime({});
    /// Input that is kept on the device is freed in the order of the first, which then follows
    /// every step. The second takes a large step's copies.
    std::shared_ptr<void> own_stream_, copy_stream_;
    PinnedPool pinned_;
    mutable ThreadPool helpers_;
    std::vector<DeviceMemory> records_;  // the last is in use, and a step may still read the others
    std::size_t record_count_ = 0;
    ParallelIntake parallel_intake_;
    std::size_t device_bytes_ = 0;  // of input that is kept there
    bool torn_ = false;             // a step failed after it had begun to change the streams

public:
    StreamTable streams;  ///< Last, since it goes first.
    FencePointer last_step;
};

}  // namespace sincline::detail
