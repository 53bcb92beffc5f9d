// What the user loads: amp models and impulse responses. All of it is [control].
#pragma once

#include <sincline/chain.hpp>

#include <array>
#include <memory>
#include <string>
#include <vector>

namespace sincline::plugin {

/// In the order of the sound. The last is no part of the rig, but is browsed as the others are.
enum class Slot : std::uint8_t { pedal, amp, cabinet_a, cabinet_b, room, preset };

inline constexpr std::array model_slots{Slot::pedal, Slot::amp};
inline constexpr std::array file_slots{Slot::pedal, Slot::amp, Slot::cabinet_a, Slot::cabinet_b,
                                       Slot::room};
inline constexpr std::array all_slots{Slot::pedal,     Slot::amp,  Slot::cabinet_a,
                                      Slot::cabinet_b, Slot::room, Slot::preset};

[[nodiscard]] constexpr std::size_t index_of(Slot slot) noexcept {
    return static_cast<std::size_t>(slot);
}
[[nodiscard]] constexpr bool holds_model(Slot slot) noexcept {
    return slot <= Slot::amp;
}

class ModelFile {
public:
    /// Throws ConfigError unless the model is mono.
    ModelFile(std::string from, AmpModel model, bool measured = true);

    /// The middle of the sizes, from 0 to 1, that give the same network as this one.
    [[nodiscard]] double network_size(double size) const;

    [[nodiscard]] bool can_normalize() const noexcept {
        return is_measured || amp.info().file_loudness_db;
    }
    [[nodiscard]] double normal_gain_db(double size) const;

    const std::string path;  ///< Where it came from, or only its name. It need not be there now.
    const AmpModel amp;
    /// Otherwise its project was mixed with the loudness that the file states, or with none.
    const bool is_measured;

private:
    [[nodiscard]] double find_normal_gain_db(const AmpModel& sized) const;

    double full_size_gain_db_ = 0;
};

struct ResponseFile {
    /// The taps are interleaved. Throws ConfigError.
    ResponseFile(std::string from, std::int64_t file_rate, int file_channels,
                 std::vector<float> samples);

    [[nodiscard]] Frames frames() const noexcept { return std::ssize(taps) / channels; }

    /// For one or two channels in, and at most `outputs` out.
    [[nodiscard]] fx::Taps taps_for(int inputs, int outputs) const;

    std::string path;
    std::int64_t rate;
    int channels;  ///< Mono, stereo, or LL, LR, RL and RR.
    std::vector<float> taps;
    double gain_db = 0;   ///< About how much louder it makes music. Normalizing takes it off.
    std::string warning;  ///< A fault that reading got past.
};

/// Each call takes one of file_slots, of the kind that it names. A slot that is empty holds null.
class LoadedFiles {
public:
    using Model = std::shared_ptr<const ModelFile>;
    using Response = std::shared_ptr<const ResponseFile>;

    [[nodiscard]] Model& model(Slot slot) noexcept { return models_[index_of(slot)]; }
    [[nodiscard]] const Model& model(Slot slot) const noexcept { return models_[index_of(slot)]; }
    [[nodiscard]] Response& response(Slot slot) noexcept {
        return responses_[index_of(slot) - models_.size()];
    }
    [[nodiscard]] const Response& response(Slot slot) const noexcept {
        return responses_[index_of(slot) - models_.size()];
    }

    [[nodiscard]] bool has(Slot slot) const noexcept {
        return holds_model(slot) ? model(slot) != nullptr : response(slot) != nullptr;
    }
    [[nodiscard]] std::string path(Slot slot) const;

    /// The amp, or else the pedal, whose rate the rig runs at.
    [[nodiscard]] const Model& last_model() const noexcept {
        return model(has(Slot::amp) ? Slot::amp : Slot::pedal);
    }

    void take(Slot slot, const LoadedFiles& from);

    bool operator==(const LoadedFiles&) const = default;

private:
    std::array<Model, model_slots.size()> models_{};
    std::array<Response, file_slots.size() - model_slots.size()> responses_{};
};

// These throw an Error that says what is wrong.

/// Opening a pipe could hang the host.
void require_file(const std::string& path);
[[nodiscard]] LoadedFiles::Model read_model(const std::string& path);
[[nodiscard]] LoadedFiles::Response read_response(const std::string& path);

}  // namespace sincline::plugin
