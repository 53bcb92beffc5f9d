// Cuts jobs into waves and runs them. On a GPU, what lies on the host travels with its wave, so it
// may outsize the device, and the host packs one wave while the device works on the last.
#pragma once

#include <sincline/response.hpp>

#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "engine/device/pinned_pool.hpp"
#include "engine/device/storage.hpp"
#include "engine/processors/convolve/wave.hpp"
#include "engine/processors/convolve/wiring.hpp"
#include "engine/run/clips/clip_stage.hpp"
#include "engine/run/clips/host_packing.hpp"

namespace sincline::detail {

/// Of those that hold these frames, which are not negative.
[[nodiscard]] constexpr FrameRange blocks_of(FrameRange frames, int block_frames) noexcept {
    return {frames.begin / block_frames, (frames.end - 1) / block_frames + 1};
}

/// One instance of a stage.
struct ConvolveJob {
    ClipSpan in{};
    ClipSpan out{};  ///< Its frames count the response's latency.
    int inputs = 0, outputs = 0;
    Frames longest_taps = 0;
    Frames clip_frames = 0;  ///< As in StageJob.

    std::span<const ResponsePath> paths;  ///< Of a Response.
    const ArrayView* array = nullptr;     ///< Or of Taps, with
    std::span<const Wire> wires;          ///< its paths.

    struct Path {
        int input = 0;
        int output = 0;
        ClipSpan taps;
    };

    [[nodiscard]] std::size_t path_count() const noexcept { return paths.size() + wires.size(); }
    /// In order of output, and then of input.
    [[nodiscard]] Path path(std::size_t index) const noexcept;
};

/// For one list of jobs. All [control].
class WaveRunner {
public:
    explicit WaveRunner(const ClipContext& context);

    void add(const ConvolveJob& job);

    /// On return, the host's side is done with.
    void finish();

private:
    /// Rows that are the same, over the same blocks, share their spectra.
    using Key =
        std::tuple<void*, Frames, Frames, Frames, Frames, std::ptrdiff_t, SampleType, int, bool>;

    std::int64_t add_spectra(SpectraTask task, bool on_host);
    void add_sum(const ConvolveJob& job, SumTask sum, std::size_t first_path, std::size_t end_path);
    void launch();
    void collect();

    const ClipContext& context_;
    std::int64_t wave_bytes_;  // an aim: one output of a large matrix may need more
    std::optional<Storage> scratch_;

    ConvolveWave wave_;
    std::map<Key, std::int64_t> offsets_;
    std::int64_t sum_bytes_ = 0;
    std::int64_t limit_bytes_ = 0;
    HostPacking uploads_, downloads_;
    std::vector<std::size_t> uploaded_;  // which of the spectra

    HostPacking coming_back_;
    PinnedPool::Lease returns_;
};

}  // namespace sincline::detail
