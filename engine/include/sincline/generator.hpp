// Generates audio with an autoregressive WaveNet, chunk by chunk, for one stream or thousands.
//
//     Generator generator{GeneratorModel::shipped(), {.seed = 7}};
//     const StreamId ids[] = {generator.add()};
//     const Array audio = generator.run(ids, {.mel = {.data = mel, .frames = 10 * 80}}).audio;
//
// On one back end, a stream's output depends on neither its chunks nor the other streams.
#pragma once

#include <sincline/array.hpp>
#include <sincline/generator_model.hpp>
#include <sincline/stream_bank.hpp>

#include <memory>
#include <optional>
#include <span>

namespace sincline {

namespace detail {
class Runtime;
}  // namespace detail

enum class Precision : std::uint8_t {
    fp32,
    fp16,  ///< Of the weights, and on a GPU of what they multiply.
};

struct GeneratorConfig {
    Precision precision = Precision::fp32;
    std::uint64_t seed = 0;
    Location location{};  ///< Of the results.
    /// `automatic` takes the GPU that is to hold the results, and else the CPU.
    Backend backend = Backend::automatic;
    int device = 0;   ///< Which GPU, when the results lie on the host.
    int threads = 0;  ///< For the CPU's work. 0 is default_threads().
};

/// Each view has a row for each stream, or no data. A row's values follow each other, step by
/// step, and `frames` counts them all. A view may lie on the host, which is free again on return,
/// or on the generator's GPU. Give either `mel` or `conditioning`, and always the same for a
/// stream.
struct GeneratorChunk {
    ArrayView mel{};           ///< float32: frames × bands. Each frame makes a hop of steps.
    ArrayView conditioning{};  ///< float32: steps × L × 2R.
    /// float32: one for each step, in place of the seed's. They are held to [0, 1).
    ArrayView selectors{};
    /// int32: one for each step, which later steps see in place of the code that it chose.
    /// They are held to the model's classes.
    ArrayView forced_codes{};
    bool logits = false;
    bool activations = false;
    /// GPU work is queued here. If the results lie on the GPU, run() does not wait for it.
    StreamHandle stream = nullptr;
    /// For the results, which lie one after another in Generated's order, at 4 bytes a value.
    std::optional<Buffer> buffer{};
};

/// Each has a row for each stream.
struct Generated {
    Array audio{};        ///< float32: the codes, decoded.
    Array codes{};        ///< int32, each from 0 to A - 1 whatever the input was.
    Array logits{};       ///< If asked for, float32: steps × A.
    Array activations{};  ///< If asked for, float32: steps × L × R, the input of each layer.
};

/// All calls are [control], for one thread at a time. A ConfigError has changed nothing. After a
/// BackendError from run(), the generator is of no more use.
class Generator {
public:
    /// Throws ConfigError, or BackendError if the back end is absent or cannot generate.
    explicit Generator(const GeneratorModel& model, const GeneratorConfig& config = {});
    ~Generator();
    Generator(Generator&&) noexcept;
    Generator& operator=(Generator&&) noexcept;

    /// A stream at its start. Its random numbers follow from the seed, its key and its position.
    /// The key is by default its id, and ids count up from 1.
    [[nodiscard]] StreamId add(std::optional<std::uint64_t> key = {});
    void remove(StreamId id);

    /// Advances these streams by the same number of steps. The others wait.
    [[nodiscard]] Generated run(std::span<const StreamId> ids, const GeneratorChunk& chunk);

    /// Never `automatic`.
    [[nodiscard]] Backend backend() const noexcept;

private:
    friend struct detail::Access;
    struct Impl;
    Generator(std::shared_ptr<detail::Runtime> runtime, const GeneratorModel& model,
              const GeneratorConfig& config);

    std::unique_ptr<Impl> impl_;
};

}  // namespace sincline
