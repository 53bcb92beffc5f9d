// Checks a batch of convolutions, and finds where in one buffer each result lies.
#pragma once

#include <sincline/batch_convolver.hpp>

#include <span>
#include <vector>

#include "engine/processors/convolve/wiring.hpp"
#include "engine/run/clips/clip_job.hpp"

namespace sincline::detail {

/// It points into its clip.
struct ConvolveJob {
    ClipSpan in;
    ClipSpan out;  ///< Its frames count the response's latency, and it has no address yet.
    int inputs = 0;
    int outputs = 0;
    std::size_t offset = 0;  ///< Of the result, in bytes.
    Frames longest_taps = 0;

    std::span<const ResponsePath> paths;  ///< Of a Response.
    const ArrayView* array = nullptr;     ///< Or of Taps, with
    std::vector<Wire> wires;              ///< its paths.

    struct Path {
        int input = 0;
        int output = 0;
        ClipSpan taps;
    };

    [[nodiscard]] bool empty() const noexcept { return out.frames.size() == 0; }
    [[nodiscard]] Location taps_location() const { return array ? array->location : Location{}; }
    [[nodiscard]] std::size_t path_count() const noexcept { return paths.size() + wires.size(); }
    /// In order of output, and then of input.
    [[nodiscard]] Path path(std::size_t index) const noexcept;
};

struct ConvolveLayout {
    /// [control] Looks at sizes alone. Throws a ConfigError that names the clip.
    ConvolveLayout(std::span<const ConvolverClip> clips, const BatchOptions& options);

    std::vector<ConvolveJob> jobs;
    Location input;
    Location gpu;  ///< That holds input or taps, or else the host.
    Location result;
    std::size_t bytes = 0;
    std::size_t alignment = 1;
};

[[nodiscard]] inline ClipSpan span_of(const ArrayView& view) noexcept {
    return {const_cast<void*>(view.data),
            {0, view.frames},
            view.row_stride,
            view.frame_stride,
            view.type};
}

}  // namespace sincline::detail
