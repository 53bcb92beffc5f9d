// Checks a batch, and finds where in one buffer each result lies.
#pragma once

#include <sincline/batch.hpp>

#include <span>
#include <string>
#include <vector>

#include "engine/run/clips/clip_job.hpp"

namespace sincline::detail {

/// More than any machine holds, and few enough that no size or offset can overflow.
inline constexpr std::int64_t most_samples = std::int64_t{1} << 48;

struct ClipLayout {
    ClipJob job;  ///< Its output has no address yet, and may have no frames or rows.
    Frames clip_frames = 0;
    std::size_t offset = 0;  ///< In bytes.

    [[nodiscard]] bool empty() const noexcept {
        return job.rows == 0 || job.out.frames.size() == 0;
    }
};

struct BatchLayout {
    /// [control] Looks at sizes alone. Throws a ConfigError that names the clip.
    BatchLayout(std::span<const Clip> given, const BatchOptions& options);

    std::vector<ClipLayout> clips;
    Location input;
    Location result;
    std::size_t bytes = 0;
    std::size_t alignment = 1;
};

/// [control] The range, or all of the output. Throws ConfigError if it does not lie inside.
[[nodiscard]] FrameRange wanted_frames(const std::optional<Range>& range, Frames whole);

/// [control] Throws ConfigError unless a clip lies where the first does.
void require_same_place(Location place, Location first);

/// [any] Whether a buffer shares memory with the stretch that holds these rows.
[[nodiscard]] bool overlaps(const ClipSpan& span, std::int64_t rows, const void* buffer,
                            std::size_t bytes);

/// [control] Throws a ConfigError that names `what` unless these rows can be read while the results
/// are written.
void check_memory(const ClipSpan& span, std::int64_t rows, const std::string& what,
                  const std::optional<Buffer>& results);

/// [control] Says which clip an error is about.
[[noreturn]] void blame_clip(std::size_t index, const ConfigError& error);

}  // namespace sincline::detail
