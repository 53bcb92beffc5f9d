// The table of a chain's steps and their settings, from which all checking, reading and writing
// follow. All [control], within a FloatScope.
#pragma once

#include <sincline/chain.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sincline::detail::spec {

/// Its value travels as a double, and a choice's as its place among the choices.
struct Setting {
    enum class Type : std::uint8_t { float32, float64, whole, choice };

    std::string_view name;
    std::string_view unit;
    Type type;
    double least, most;
    std::span<const std::string_view> choices;
    double (*get)(const fx::Step&);  ///< Null if it only changes other settings.
    void (*set)(fx::Step&, double);
    std::string_view most_in_words{};  ///< Where that depends on the audio.

    /// Throws a ConfigError that gives the range.
    void check(double value) const;
    /// Throws a ConfigError that gives the choices.
    [[nodiscard]] double choice(std::string_view text) const;
    /// The shortest that reads back as the same value, in any locale.
    [[nodiscard]] std::string text(double value) const;
};

/// What a step has besides its settings.
enum class Holds : std::uint8_t { nothing, matrix, taps, model, steps, branches };

using Matrix = std::vector<std::vector<float>>;

/// A step as it is being read.
struct Draft {
    Matrix matrix;
    std::optional<fx::Taps> taps;
    std::optional<AmpModel> model;
    std::vector<ChainSpec> chains;
    std::map<const Setting*, double> values;  ///< So in the table's order.

    /// Throws ConfigError if it has been given already.
    void give(const Setting& setting, double value);
};

struct StepType {
    std::string_view name;
    std::string_view alias;  ///< A shorter word for it.
    fx::Step (*blank)(Draft&);
    std::span<const Setting> settings{};
    Holds holds = Holds::nothing;
    bool needs_first = false;  ///< Its first setting has no default.
    std::size_t ignored = 0;   ///< So many settings at the end do nothing.

    [[nodiscard]] std::span<const Setting> used() const noexcept {
        return settings.first(settings.size() - ignored);
    }

    /// Throws ConfigError.
    [[nodiscard]] fx::Step make(Draft draft) const;
};

[[nodiscard]] std::span<const StepType> step_types() noexcept;

// These throw a ConfigError that lists what there is.
[[nodiscard]] const StepType& type_of(const fx::Step& step);
[[nodiscard]] const StepType& type_named(std::string_view name);
[[nodiscard]] const Setting& setting_named(std::span<const Setting> settings,
                                           std::string_view name);

/// The name may leave out its unit, as in "attack". Null if there is none.
[[nodiscard]] const Setting* find_setting(std::span<const Setting> settings,
                                          std::string_view name) noexcept;

/// Null if it holds none.
[[nodiscard]] const fx::Taps* taps_of(const fx::Step& step) noexcept;
[[nodiscard]] std::span<const ChainSpec> chains_of(const fx::Step& step) noexcept;

/// As a word has it: "1,0/0,1".
[[nodiscard]] std::string matrix_text(const Matrix& matrix);

// Each throws the ConfigError for its limit.
[[noreturn]] void refuse_steps();
[[noreturn]] void refuse_depth();

/// Calls the caller's functions once for each name, so that steps share what it holds.
class FileCache {
public:
    explicit FileCache(const ChainFiles& files) noexcept : files_{files} {}

    /// Gives the draft its taps or its model.
    void read(Holds holds, const std::string& path, Draft& draft);

private:
    const ChainFiles& files_;
    std::map<std::string, fx::Taps> taps_;
    std::map<std::string, AmpModel> models_;
};

}  // namespace sincline::detail::spec
