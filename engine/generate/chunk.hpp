// Checks a caller's chunk before any stream moves.
#pragma once

#include <sincline/generator.hpp>

#include "engine/device/runtime.hpp"
#include "engine/generate/model.hpp"

namespace sincline::detail::generate {

inline constexpr int most_voices = 1 << 16;  // in a chunk
inline constexpr int most_steps = 1 << 30;   // in a chunk

/// A length with no data counts too, so that it is refused.
[[nodiscard]] inline bool given(const ArrayView& view) noexcept {
    return view.data != nullptr || view.frames != 0;
}

/// [control] The chunk's steps. Throws a ConfigError that names the view at fault.
[[nodiscard]] int checked_steps(const GeneratorChunk& chunk, std::int64_t voices,
                                const Model& model, Runtime& runtime);

}  // namespace sincline::detail::generate
