// What the user loads: an amp model and an impulse response. All of it is [control].
#pragma once

#include <sincline/amp_model.hpp>
#include <sincline/response.hpp>

#include <memory>
#include <string>
#include <vector>

namespace sincline::plugin {

enum class Slot : std::uint8_t { model, response };

struct ModelFile {
    /// Throws ConfigError unless the model is mono.
    ModelFile(std::string from, AmpModel model);

    std::string path;  ///< Where it came from, or only its name. It need not be there now.
    AmpModel amp;
    /// Otherwise its project was mixed with the loudness that the file states, or with none.
    bool is_measured = true;
};

struct ResponseFile {
    /// The taps are interleaved. Throws ConfigError.
    ResponseFile(std::string from, std::int64_t file_rate, int file_channels,
                 std::vector<float> samples);

    [[nodiscard]] Frames frames() const noexcept { return std::ssize(taps) / channels; }

    /// For one or two channels in, and at most `outputs` out.
    [[nodiscard]] Response wired(int inputs, int outputs) const;

    std::string path;
    std::int64_t rate;
    int channels;  ///< Mono, stereo, or LL, LR, RL and RR.
    std::vector<float> taps;
    double gain_db = 0;   ///< About how much louder it makes music. Normalizing takes it off.
    std::string warning;  ///< A fault that reading got past.
};

/// Either may be null.
struct LoadedFiles {
    std::shared_ptr<const ModelFile> model{};
    std::shared_ptr<const ResponseFile> response{};

    /// Empty if the slot is.
    [[nodiscard]] std::string path(Slot slot) const;
    [[nodiscard]] std::string name(Slot slot) const;  ///< Without its folder.
    bool operator==(const LoadedFiles&) const = default;
};

/// These throw an Error that says what is wrong.
[[nodiscard]] std::shared_ptr<const ModelFile> read_model(const std::string& path);
[[nodiscard]] std::shared_ptr<const ResponseFile> read_response(const std::string& path);

/// Such as ".nam", in lower case.
[[nodiscard]] std::vector<std::string> extensions_for(Slot slot);
[[nodiscard]] bool has_extension_for(Slot slot, const std::string& path);

/// The file for that slot after `path` in its folder, or the one before, going round. Names are in
/// the order that people expect: "Amp 2" before "amp 10". Throws Error if there is no other.
[[nodiscard]] std::string neighbour(Slot slot, const std::string& path, bool forward);

}  // namespace sincline::plugin
