// One description of a job of several steps, which runs live, on arrays, on files and on folders.
//
//     const ChainSpec chain{{fx::Filter{FilterKind::highpass, 80}, fx::Amp{plexi},
//                            fx::Cabinet{cab}, fx::Limiter{-1}}};
//     Engine engine{chain.build(48'000, 2).processors, {.channels = 2}};
//
// It names no rate or channels of its own, so it fits any audio.
#pragma once

#include <sincline/batch_chain.hpp>
#include <sincline/processor.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace sincline {

inline constexpr int max_chain_steps = 64;  ///< Those within others count.
inline constexpr int max_chain_depth = 8;   ///< Of steps that hold others, one in another.

class ChainSpec;

namespace detail {
class ChainBuilder;
}

namespace fx {

/// An impulse response as a file holds it, before it is wired to any channels. Immutable and cheap
/// to copy.
class Taps {
public:
    /// Copies them. Throws ConfigError.
    Taps(ConstAudioView audio, std::int64_t rate);

    [[nodiscard]] ConstAudioView audio() const noexcept;  ///< Planar float32.
    [[nodiscard]] std::int64_t rate() const noexcept;

private:
    friend class detail::ChainBuilder;
    struct Impl;
    std::shared_ptr<const Impl> impl_;
};

struct Gain {
    float db = 0;
};
struct Mix {
    std::vector<std::vector<float>> matrix{};  ///< A row for each output.
};
using Filter = FilterSpec;
using Compressor = CompressorSpec;
using Limiter = LimiterSpec;
/// It may not lie within another step.
struct Loudness {
    float lufs = -23;
};
/// It may not lie within an Oversample.
struct Resample {
    std::int64_t rate = 0;
    Quality quality = Quality::high;
    Phase phase = Phase::linear;
};
/// Wired as by Response::of_channels().
struct Convolve {
    Taps taps;
    int outputs = 0;
};
/// The same, level-matched as by Response::normalized().
struct Cabinet {
    Taps taps;
    int outputs = 0;
};
/// With conversions to the model's rate and back, where that differs.
struct Amp {
    AmpModel model;
    Quality quality = Quality::high;
    Phase phase = Phase::linear;
};
/// Converts to the recipe's rate, and gives features in place of audio. Only a chain's last step
/// may be one, and only a ChainJob or a StreamBank runs it.
struct Mel {
    MelRecipe recipe{};
};
struct Gate;
struct Parallel;
struct Oversample;

using Step = std::variant<Gain, Mix, Filter, Gate, Compressor, Limiter, Parallel, Oversample,
                          Loudness, Resample, Convolve, Cabinet, Amp, Mel>;

}  // namespace fx

/// Reads the files that a chain names in place of holding their contents, once for each name.
/// Without a function, such a name is an error.
struct ChainFiles {
    std::function<fx::Taps(const std::string& path)> taps{};
    std::function<AmpModel(const std::string& path)> model{};
};

struct BuiltChain {
    /// One for each step, so they have the same numbers. An empty chain gets one that does nothing.
    std::vector<Processor> processors{};
    std::int64_t out_rate = 0;
    int outputs = 0;  ///< Of one instance.
};

/// Immutable and cheap to copy. All calls are [control]. A ConfigError names the step, counting
/// from 0, and a setting's range.
class ChainSpec {
public:
    ChainSpec() noexcept = default;
    /// Checks all that does not depend on the audio.
    ChainSpec(std::vector<fx::Step> steps);  // NOLINT(google-explicit-constructor)

    /// From words such as "highpass=80", "compress=-20,ratio=3" or "amp=plexi.nam".
    [[nodiscard]] static ChainSpec parse(std::span<const std::string> words,
                                         const ChainFiles& files = {});

    /// The words and their settings, as lines of up to 80 columns for a program's help.
    [[nodiscard]] static std::string words_help();

    /// The stored form: JSON, with its responses and models inside. load() takes every version
    /// of it, and throws FormatError.
    [[nodiscard]] std::string save() const;
    [[nodiscard]] static ChainSpec load(std::string_view text, const ChainFiles& files = {});

    /// For people to read: a line for each step.
    [[nodiscard]] std::string describe() const;

    [[nodiscard]] std::span<const fx::Step> steps() const noexcept;

    /// Of the fx::Mel that ends it, if one does.
    [[nodiscard]] std::optional<MelRecipe> features() const noexcept;

    /// Whether their stored forms are the same.
    [[nodiscard]] bool operator==(const ChainSpec& other) const;

    /// For an Engine or a BatchChain, whose `channels` are linked. It refuses fx::Loudness and
    /// fx::Mel. The chain and its Taps keep what they built last, so another call is quick.
    [[nodiscard]] BuiltChain build(std::int64_t rate, int channels) const;

    /// The chain whose output the first fx::Loudness must measure, if there is such a step. That
    /// output has its tail if the result is to have one.
    [[nodiscard]] std::optional<ChainSpec> before_loudness() const;

    /// With that step as the gain that this loudness calls for. Silence gets none.
    [[nodiscard]] ChainSpec with_loudness(double measured_lufs) const;

private:
    friend class detail::ChainBuilder;
    struct Impl;
    std::shared_ptr<const Impl> impl_;
};

namespace fx {

struct Gate {
    GateSpec spec{};
    ChainSpec around{};  ///< It listens before these steps, and acts after them.
};
struct Parallel {
    std::vector<ChainSpec> branches{};
};
struct Oversample {
    int factor = 2;
    ChainSpec chain{};
    /// Of its conversions, which take the place of an amp's at either end of the chain.
    Quality quality = Quality::high;
    Phase phase = Phase::linear;
};

}  // namespace fx

struct SpecClip {
    ArrayView input{};
    std::int64_t rate = 0;
    ChainSpec chain{};
    int channels = 0;   ///< Each so many rows are a recording of their own. 0 is all of them.
    bool tail = false;  ///< Without it, a result is as long as its input, at the output's rate.
};

struct SpecShape {
    std::int64_t rows = 0;
    Frames frames = 0;
    std::int64_t rate = 0;
    int bands = 0;  ///< With fx::Mel, each frame of a row is so many values.
};

/// Clips, each with its chain built for it. Any number of threads may use one.
class ChainJob {
public:
    /// [control] Checks them all, and does no work. Throws a ConfigError that names the clip.
    explicit ChainJob(std::span<const SpecClip> clips);

    [[nodiscard]] SpecShape shape(std::size_t clip) const;
    [[nodiscard]] std::size_t output_bytes(const BatchOptions& options = {}) const;

    /// [control] As BatchChain::run(), and it measures for fx::Loudness too, which waits for a GPU.
    /// It refuses `mono`, which is a job for fx::Mix.
    [[nodiscard]] std::vector<Array> run(const BatchChain& batch,
                                         const BatchOptions& options = {}) const;

private:
    struct Impl;
    std::shared_ptr<const Impl> impl_;
};

}  // namespace sincline
