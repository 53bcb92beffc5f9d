// An autoregressive WaveNet as it comes from a file, and the features that condition it.
//
//     const GeneratorModel voice = GeneratorModel::shipped();
//     const std::vector<float> mel = mel_features(*voice.info().mel, speech_at_16_khz);
#pragma once

#include <sincline/mel.hpp>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace sincline {

namespace detail::generate {
struct Model;
}  // namespace detail::generate

struct GeneratorInfo {
    int layers = 0;             ///< L
    int residual_channels = 0;  ///< R
    int skip_channels = 0;      ///< S
    int classes = 0;            ///< A, the number of mu-law codes.
    int max_dilation = 0;
    std::int64_t sample_rate = 0;
    std::optional<MelRecipe> mel{};  ///< Without one, it takes only conditioning in full.
    std::string credit{};
};

/// Immutable, and cheap to copy. All calls are [control], from any thread.
class GeneratorModel {
public:
    /// The small vocoder that is built into the library.
    [[nodiscard]] static GeneratorModel shipped();

    /// From a safetensors file. Throws a FormatError that names the tensor or the setting at
    /// fault, or ConfigError if the file cannot be read.
    [[nodiscard]] static GeneratorModel load(const std::filesystem::path& path);
    [[nodiscard]] static GeneratorModel parse(std::span<const std::byte> file);

    [[nodiscard]] const GeneratorInfo& info() const noexcept;

private:
    friend class Generator;
    explicit GeneratorModel(std::shared_ptr<const detail::generate::Model> model) noexcept;

    std::shared_ptr<const detail::generate::Model> model_;
};

}  // namespace sincline
