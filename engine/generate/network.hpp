// What a back end supplies to generate with one model at one precision.
#pragma once

#include <sincline/array.hpp>

#include <cstddef>

#include "engine/generate/jobs.hpp"

namespace sincline::detail::generate {

/// All [control], for one thread at a time. Each job is queued after the one before, even where
/// the stream changes, and nothing here waits for the device. It is destroyed only after its last
/// job has finished.
class Network {
public:
    Network() = default;
    Network(const Network&) = delete;
    Network& operator=(const Network&) = delete;
    virtual ~Network() = default;

    /// Of one voice.
    [[nodiscard]] virtual std::size_t state_bytes() const noexcept = 0;

    /// How much conditioning the host logic may make or upload at a time. It cuts a chunk into
    /// runs to fit, down to one step. Conditioning that is on the device already is not cut.
    [[nodiscard]] virtual std::size_t conditioning_bytes(int voices) const noexcept = 0;

    virtual void take_frames(const FrameJob& job, int threads, StreamHandle stream) = 0;
    virtual void condition(const ConditionJob& job, int threads, StreamHandle stream) = 0;
    virtual void generate(const GenerateJob& job, int threads, StreamHandle stream) = 0;
};

}  // namespace sincline::detail::generate
