// Thousands of live streams at mixed rates, which advance together.
//
//     StreamBank bank{{.out_rate = 16'000, .location = {Backend::cuda}}};
//     const StreamId caller = bank.add({.in_rate = 8'000, .type = SampleType::mulaw});
//     bank.push(caller, packet, 160);
//     const BankStep step = bank.step({.stream = my_stream});  // a row for each stream
//
// Each stream gives what a Resampler and then the chain would, however its packets and the steps
// fall. With `packet_seconds` a bank works outward, from a model's speech to each caller's packets.
#pragma once

#include <sincline/array.hpp>
#include <sincline/chain.hpp>
#include <sincline/resample_spec.hpp>

#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace sincline {

/// Positive, and never used twice by one bank.
using StreamId = std::int64_t;

inline constexpr int max_packet_channels = 8;

struct BankConfig {
    std::int64_t out_rate = 16'000;
    Quality quality = Quality::high;
    Phase phase = Phase::linear;
    SampleType type = SampleType::float32;  ///< Of the results. Any type.
    Location location{};                    ///< Of the results.
    /// `automatic` takes the GPU that is to hold the results, and else the CPU.
    Backend backend = Backend::automatic;
    int device = 0;   ///< Which GPU, when the results lie on the host.
    int threads = 0;  ///< For the CPU's work. 0 is default_threads().
    /// The most audio that a step takes from one stream, from 1 ms to 10 s. The rest waits for
    /// later steps, so that one stream's burst cannot widen every row. With 0 it is 60 ms, or more
    /// for a stream that needs it to keep up, with packets or steps of up to 250 ms.
    double step_seconds = 0;
    /// Runs on each stream at its output rate, on the CPU or with CUDA. It may hold gains, filters,
    /// gates and compressors, and end with an fx::Mel at `out_rate`.
    ChainSpec chain{};
    /// An utterance begins with latency_frames() of silence, and a step gives exactly the frames
    /// that are due for its input. Outward, a stream with nothing to say gets a silent packet.
    bool steady = false;
    /// From 1 ms to 1 s, it turns the bank outward. A step then gives each stream one packet of
    /// this length, at its own rate and in its own type, or none until there is input for a whole
    /// one.
    double packet_seconds = 0;
};

struct BankStream {
    std::int64_t in_rate = 0;
    SampleType type = SampleType::int16;  ///< Of its input: int16, mulaw, alaw or float32.
    int channels = 1;                     ///< They come interleaved, and are averaged.
    float gain_db = 0;
    // Outward, these take the place of the bank's. The type is one of the same four.
    std::int64_t out_rate = 0;
    std::optional<SampleType> out_type{};
};

struct StepOptions {
    /// GPU work is queued here. If the results lie on the GPU, step() does not wait for it. If they
    /// lie on the host, null is a stream of the bank's own, which waits for no other work.
    StreamHandle stream = nullptr;
    std::optional<Buffer> buffer{};
};

/// It stays valid until it is released, whatever the bank does meanwhile.
struct BankStep {
    /// A row for each stream, as wide as the longest. Each is padded with silence. With fx::Mel a
    /// frame is that recipe's bands, and outward a row is a packet's bytes, as uint8.
    Array audio{};
    std::vector<StreamId> ids{};
    /// In frames, or outward in bytes. 0 for a stream that had nothing.
    std::vector<std::int32_t> lengths{};
    std::int64_t streams_behind = 0;  ///< Streams that have more to give with no more input.
    std::vector<StreamId> ended{};    ///< Those whose row ends an utterance.
};

/// All calls are [control], for one thread at a time. A call that throws has changed nothing; an
/// unknown id is a ConfigError. After a BackendError from step(), the bank is of no more use.
class StreamBank {
public:
    explicit StreamBank(const BankConfig& config);
    ~StreamBank();
    StreamBank(StreamBank&&) noexcept;
    StreamBank& operator=(StreamBank&&) noexcept;

    /// The filters of all the rates in use may take 256 MB.
    [[nodiscard]] StreamId add(const BankStream& stream);

    /// Drops a stream at once, with whatever it holds.
    void remove(StreamId id);

    /// Ends an utterance. The coming steps give the rest of its output, and no row holds two
    /// utterances. What is pushed next begins another, which may be at once. Up to 1,024 may wait.
    void flush(StreamId id);
    void flush(std::span<const StreamId> ids);

    /// As flush(), but it takes no more input, and is gone after its last output.
    void finish(StreamId id);

    /// Drops all that a stream holds, as when the caller interrupts. It begins a new utterance.
    void clear(StreamId id);

    /// Scales the input that steps take from now on, before the chain. Within an utterance it
    /// glides there over 20 ms. It is at most 120, and minus infinity mutes.
    void set_gain(StreamId id, float db);

    /// Copies a packet. A stream may bring any number of them for a step, of any size, until 2^25
    /// frames or 2^20 packets of it wait, or the bank holds a quarter of the machine's memory.
    /// NaN, infinity and samples beyond 1e30 are taken as zero.
    void push(StreamId id, const void* samples, Frames frames);

    /// A packet for each of these streams, or for none if one is refused. Null samples are a lost
    /// packet. Many are copied on several threads.
    void push(std::span<const StreamId> ids, std::span<const void* const> samples,
              std::span<const Frames> frames);

    /// The same for packets that may end within a frame, whose rest must then come this way too.
    void push_bytes(std::span<const StreamId> ids,
                    std::span<const std::span<const std::byte>> packets);

    /// A row for each stream, of its type (uint8 does for G.711), and with a `frame_stride` of 1.
    /// `lengths` are in frames, for rows that are padded. The rows may lie on the bank's GPU: it
    /// then waits for `stream` to get to them, and keeps its copy there.
    void push(std::span<const StreamId> ids, const ArrayView& rows,
              std::span<const Frames> lengths = {}, StreamHandle stream = nullptr);

    /// As push(), without the copy: returns staging memory for the packet. Any thread may fill it,
    /// until the next step() or save(). What is not filled is silence.
    [[nodiscard]] void* stage(StreamId id, Frames frames);

    /// A packet for each of these streams, which have one type and number of channels. The packets
    /// follow each other.
    [[nodiscard]] void* stage(std::span<const StreamId> ids, Frames frames);

    /// For bindings that cannot take a pointer back. Called straight after stage(), it keeps that
    /// memory from being freed or used again, so that a late write touches no later packet.
    [[nodiscard]] std::shared_ptr<const void> staging_owner() const noexcept;

    /// A packet that never came. It becomes silence, and keeps its place in time.
    void mark_lost(StreamId id, Frames frames);

    /// Advances every stream by what it has brought, or outward by a packet.
    [[nodiscard]] BankStep step(const StepOptions& options = {});

    /// The size of buffer that step() would need now.
    [[nodiscard]] std::size_t step_bytes() const;

    /// A stream's whole state, waiting input included, in a versioned format. It waits for the GPU.
    [[nodiscard]] std::vector<std::byte> save(StreamId id) const;

    /// Adds the saved stream. The bank must have the output rate, quality, phase, chain, `steady`
    /// and `packet_seconds` that it had. Throws FormatError if the snapshot is damaged.
    [[nodiscard]] StreamId restore(std::span<const std::byte> snapshot);

    /// With its last gain, and with nothing left to the bank.
    [[nodiscard]] BankStream stream(StreamId id) const;

    /// The frames of input that no step has taken yet, with the silence that ends an utterance.
    [[nodiscard]] Frames waiting_frames(StreamId id) const;

    /// The most output that the conversion holds back.
    [[nodiscard]] Frames latency_frames(StreamId id) const;

    [[nodiscard]] bool contains(StreamId id) const noexcept;
    [[nodiscard]] std::int64_t size() const noexcept;

    /// Never `automatic`.
    [[nodiscard]] Backend backend() const noexcept;

private:
    friend struct detail::Access;
    struct Impl;
    explicit StreamBank(std::unique_ptr<Impl> impl) noexcept;

    std::unique_ptr<Impl> impl_;
};

}  // namespace sincline
