// The plugin's parameters, and their values now.
//
// Hosts store automation as a share of a parameter's range. So once released, no key, range or
// number of choices may change, and new parameters go at the end.
#pragma once

#include <sincline/backend.hpp>

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace sincline::plugin {

enum class Id : std::uint8_t {
    rate,
    quality,
    phase,
    backend,
    input_gain,
    output_gain,
    mix,
    bypass,
    model_size,
    normalize,
    normalize_response,
    input,
    oversampling,
    gate,
    gate_threshold,
    gate_release,
    pedal,
    pedal_level,
    amp,
    bass,
    mid,
    treble,
    cabinet_a,
    cabinet_a_level,
    cabinet_a_pan,
    cabinet_a_invert,
    cabinet_b,
    cabinet_b_level,
    cabinet_b_pan,
    cabinet_b_invert,
    room,
    room_mix,
    calibrate,
    interface_level,
    tuner,
    tuner_mute,
    tuner_reference,
};

inline constexpr std::size_t parameter_count = static_cast<std::size_t>(Id::tuner_reference) + 1;

enum class Role : std::uint8_t {
    sound,
    setup,      ///< Of the player's own gear, so presets and A/B leave it alone.
    momentary,  ///< Undo leaves it alone too, and it reaches the tails of earlier sounds.
};

[[nodiscard]] Role role_of(Id id) noexcept;

enum class Input : std::uint8_t { automatic, left, right, stereo };

struct ParameterSpec {
    Id id{};
    const char* key = "";  ///< What hosts and stored state know it by.
    const char* name = "";
    const char* help = "";
    const char* unit = "";
    float least = 0;
    float most = 1;
    float initial = 0;
    std::span<const char* const> choices{};  ///< Its value is then an index.
    int spare_choices = 0;                   ///< The last of them, kept for later releases.

    [[nodiscard]] bool is_in_decibels() const noexcept {
        return std::string_view{unit}.starts_with("dB");
    }

    /// The nearest value that it can have.
    [[nodiscard]] float legal(float value) const noexcept;
    [[nodiscard]] float share_of(float value) const noexcept {
        return (value - least) / (most - least);
    }
    [[nodiscard]] float value_at(float share) const noexcept {
        return legal(least + share * (most - least));
    }

    [[nodiscard]] std::string text(float value) const;  ///< Without the unit.
    [[nodiscard]] std::optional<float> parse(std::string_view text) const;
};

[[nodiscard]] std::span<const ParameterSpec, parameter_count> parameter_specs() noexcept;
[[nodiscard]] const ParameterSpec& spec_of(Id id) noexcept;

/// In Hz, or 0 for Auto.
[[nodiscard]] std::int64_t rate_of_choice(int choice) noexcept;

/// Nothing for a spare choice.
[[nodiscard]] std::optional<Backend> backend_of_choice(int choice) noexcept;

struct Values {
    [[nodiscard]] float& operator[](Id id) noexcept { return all[static_cast<std::size_t>(id)]; }
    [[nodiscard]] float operator[](Id id) const noexcept {
        return all[static_cast<std::size_t>(id)];
    }
    [[nodiscard]] bool is_on(Id id) const noexcept { return (*this)[id] > 0; }

    /// Copies those of that role.
    void take(Role role, const Values& from) noexcept;

    bool operator==(const Values&) const = default;

    std::array<float, parameter_count> all{};
};

[[nodiscard]] Values initial_values() noexcept;

/// [any]
class Parameters {
public:
    Parameters() noexcept { set_all(initial_values()); }

    [[nodiscard]] float get(Id id) const noexcept { return values_[index(id)].load(); }
    [[nodiscard]] int choice(Id id) const noexcept { return static_cast<int>(get(id)); }
    void set(Id id, float value) noexcept { values_[index(id)].store(spec_of(id).legal(value)); }

    [[nodiscard]] Values all() const noexcept;

    void set_all(const Values& values) noexcept;

    /// Before values are set that belong together, and with one set of files.
    void begin_generation() noexcept { ++generation_; }
    [[nodiscard]] std::uint32_t generation() const noexcept { return generation_; }

private:
    [[nodiscard]] static std::size_t index(Id id) noexcept { return static_cast<std::size_t>(id); }

    std::array<std::atomic<float>, parameter_count> values_;
    std::atomic<std::uint32_t> generation_{0};
};

}  // namespace sincline::plugin
