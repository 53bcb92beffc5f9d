// What a bank needs of the steps that follow its conversion.
#pragma once

#include <sincline/stream_bank.hpp>

#include <memory>

#include "engine/run/bank/bank_job.hpp"
#include "engine/run/clips/clip_stage.hpp"

namespace sincline::detail {

/// Immutable. All [control], within a FloatScope.
class BankChain {
public:
    BankChain() = default;
    BankChain(const BankChain&) = delete;
    BankChain& operator=(const BankChain&) = delete;
    virtual ~BankChain() = default;

    /// Of a stream. It is zeros at the start of an utterance.
    [[nodiscard]] virtual std::size_t state_bytes() const noexcept = 0;

    /// For BankFilter::effects. Throws ConfigError if a step cannot run at that rate.
    [[nodiscard]] virtual DeviceMemory effects_at(std::int64_t rate) const = 0;

    /// The frames that an utterance has given after so much audio, which may be all of it.
    [[nodiscard]] virtual Frames frames_after(Frames audio, bool ended) const noexcept = 0;

    /// Of audio, for each frame that it gives.
    [[nodiscard]] virtual Frames hop() const noexcept = 0;

    /// Of each such frame.
    [[nodiscard]] virtual int values() const noexcept = 0;

    /// It needs so many floats of room before each row of audio.
    [[nodiscard]] virtual Frames history() const noexcept = 0;

    /// From the audio that the job has left in its `out`.
    virtual void run(const BankJob& job, const BankRows& result,
                     const ClipContext& where) const = 0;
};

/// [control] Defined beside its kernels. Null if it has no steps. Throws ConfigError for a step
/// that a bank cannot run, and BackendError if that device cannot.
[[nodiscard]] std::unique_ptr<const BankChain> make_bank_chain(const BankConfig& config,
                                                               Runtime& runtime);

}  // namespace sincline::detail
