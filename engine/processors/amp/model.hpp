// Reads a Neural Amp Modeler file (.nam), versions 0.5 to 0.7.
#pragma once

#include <sincline/amp_model.hpp>

#include <cstdint>
#include <string_view>

#include "engine/processors/amp/program.hpp"

namespace sincline::detail::amp {

/// What a file may ask for. In brackets is the most that a stock model does. Totals count all the
/// models in a file.
namespace limits {
inline constexpr int file_bytes = 16 << 20;      // (0.7 MB)
inline constexpr int json_depth = 64;            // (10)
inline constexpr int json_values = 1 << 20;      // (15,000)
inline constexpr int json_structures = 1 << 17;  // strings, lists and objects (1,000)
inline constexpr int model_depth = 4;            // models within models (2)
inline constexpr int width = 512;                // (24)
inline constexpr int list_length = 1024;         // of layers, arrays or submodels (23)
inline constexpr int operations = 1 << 14;       // in total (150)
inline constexpr int dense_weights = 1 << 21;    // in total, with groups filled out (15,000)
inline constexpr int receptive_field = 1 << 18;  // (6,347)
inline constexpr int state_samples = 1 << 23;    // in total (90,000)
inline constexpr int sample_rate = 768'000;      // (48,000)
/// The multiply-adds that settle a recurrent model (60 million).
inline constexpr std::int64_t settling_work = std::int64_t{1} << 33;
}  // namespace limits

struct Model {
    AmpInfo info;
    double sample_rate = 0;
    Program program;  ///< At the size that was asked for.
};

/// [control] Throws a FormatError that names what is wrong and where, even in a part that this
/// size does not use, or a ConfigError unless `size` is from 0 to 1.
[[nodiscard]] Model parse_model(std::string_view text, double size = 1);

/// [control] Throws ConfigError unless it is from 0 to 1.
void require_size(double size);

}  // namespace sincline::detail::amp
