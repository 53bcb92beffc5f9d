// A neural model of an amplifier or pedal, from a Neural Amp Modeler file (.nam).
//
//     const AmpModel amp = AmpModel::load("plexi.nam").normalized();
//     Engine engine{Processor::at_rate(44'100, {Processor::amp(amp)}), {.channels = 1}};
//
// A model is causal and adds no latency. It starts in the state that silence leads to, and is
// right only at its own rate.
#pragma once

#include <sincline/audio_view.hpp>
#include <sincline/backend.hpp>

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sincline {

namespace detail {
struct Access;
}

/// What the file says of itself. None of it changes the network's output. The levels are those of
/// the submodel in use, where that gives them.
struct AmpInfo {
    std::string architecture{};
    std::optional<double> loudness_db{};
    std::optional<double> input_level_dbu{};
    std::optional<double> output_level_dbu{};
    std::optional<double> compression{};  ///< The file's "gain", from 0 to 1, for display.
    /// For display, under the file's keys: name, modeled_by, gear_make, gear_model, gear_type,
    /// tone_type, and date as year-month-day.
    std::map<std::string, std::string> text{};
    /// The rising values of the size control at which a larger network takes over. Empty if the
    /// model has one size.
    std::vector<double> size_steps{};
    std::vector<std::string> warnings{};
    std::optional<double> file_loudness_db{};  ///< What the file gives outside any submodel.
};

enum class AmpLoudness : std::uint8_t {
    stated,    ///< What the file gives, or if it gives none, the measured one.
    measured,  ///< With a second of guitar notes, which matches models of any origin.
};

/// Immutable and cheap to copy. Whatever makes one is [control]; the rest is [any].
class AmpModel {
public:
    /// At full size, with no gain. A FormatError names what is wrong with the model, and a
    /// ConfigError says why the file cannot be read.
    [[nodiscard]] static AmpModel load(const std::filesystem::path& path);
    [[nodiscard]] static AmpModel parse(std::string_view text);

    // Each of these keeps what it does not set, and throws ConfigError for a bad argument.

    /// The size control, from 0 to 1. A smaller network takes less work. Its levels may
    /// differ, and the gains of normalized() and calibrated() follow them.
    [[nodiscard]] AmpModel at_size(double size) const;

    /// Sets the gains before and after the network, each within 120 dB.
    [[nodiscard]] AmpModel with_gains(double input_db, double output_db) const;

    /// Sets the output gain that brings its loudness to -18 dB. Measuring adds at most 60 dB, and
    /// nothing to a model that stays silent.
    [[nodiscard]] AmpModel normalized(AmpLoudness loudness = AmpLoudness::stated) const;

    /// Sets both gains so that levels are those of the real gear, for an audio interface that
    /// reaches full scale at this level. A level that the file does not give counts as equal to it.
    [[nodiscard]] AmpModel calibrated(double interface_dbu = 12) const;

    [[nodiscard]] std::int64_t rate() const noexcept;  ///< To the nearest Hz.
    [[nodiscard]] int inputs() const noexcept;         ///< 1 in nearly all models.
    [[nodiscard]] int outputs() const noexcept;
    [[nodiscard]] double size() const noexcept;
    [[nodiscard]] double input_gain_db() const noexcept;
    [[nodiscard]] double output_gain_db() const noexcept;
    [[nodiscard]] const AmpInfo& info() const noexcept;

    /// The input frames that an output depends on, or 0 for a recurrent model, which has no bound.
    [[nodiscard]] Frames receptive_frames() const noexcept;

    /// The file's contents, for storing. parse() takes them back.
    [[nodiscard]] std::string_view text() const noexcept;

    /// Why that back end cannot run it, in static storage, or null if it can.
    [[nodiscard]] const char* unsupported_on(Backend backend) const noexcept;

private:
    friend struct detail::Access;
    struct Impl;
    explicit AmpModel(std::shared_ptr<const Impl> impl) noexcept;

    std::shared_ptr<const Impl> impl_;
};

}  // namespace sincline
