// What all the work of one call to a batch shares.
#pragma once

#include <memory>
#include <optional>

#include "engine/device/pinned_pool.hpp"
#include "engine/run/clips/clip_stage.hpp"

namespace sincline::detail {

/// What a batch keeps for each device that it has used.
struct OpenDevice {
    explicit OpenDevice(const std::shared_ptr<Runtime>& opened)
        : runtime{opened}, pinned{*opened} {}

    std::shared_ptr<Runtime> runtime;
    PinnedPool pinned;
};

struct BatchCall {
    OpenDevice& host;
    OpenDevice& device;          ///< The GPU that it uses, or else the host.
    const ClipStage& converter;  ///< Copies rows to another type, layout or place.
    bool input_on_gpu = false, result_on_gpu = false;
    int threads = 1;
    StreamHandle stream = nullptr;
    std::optional<std::int64_t> wave_bytes{};

    [[nodiscard]] ClipContext context(bool on_gpu) const noexcept {
        OpenDevice& place = on_gpu ? device : host;
        return {.runtime = place.runtime,
                .pinned = place.pinned,
                .threads = threads,
                .stream = stream,
                .wave_bytes = wave_bytes};
    }
};

}  // namespace sincline::detail
