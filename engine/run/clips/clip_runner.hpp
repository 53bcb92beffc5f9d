// Runs a batch of clips, each through its own chain of stages. Every public batch is a front on it.
#pragma once

#include <sincline/batch.hpp>

#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <vector>

#include "engine/run/clips/call.hpp"
#include "engine/run/clips/layout.hpp"

namespace sincline::detail {

/// All [control], from any number of threads, inside a FloatScope.
class ClipRunner {
public:
    /// Throws ConfigError, or BackendError if it names a back end that is absent.
    explicit ClipRunner(const BatchConfig& config);

    /// For tests, before any other call. `runtime` stands in for the device at its location.
    void stand_in(const std::shared_ptr<Runtime>& runtime, Backend backend,
                  std::optional<std::int64_t> wave_bytes);

    [[nodiscard]] ClipFilter filter() const noexcept { return {config_.quality, config_.phase}; }

    /// `check` may refuse the call, after the runner's own checks and before anything is written.
    [[nodiscard]] std::vector<Array> run(const BatchLayout& layout, const BatchOptions& options,
                                         const std::function<void(const BatchCall&)>& check = {});

    /// Of the layout's first clip.
    [[nodiscard]] Range input_needed(const BatchLayout& layout);

private:
    OpenDevice& device_at(Location place);
    OpenDevice& device_for(const BatchLayout& layout);
    void check_clips(const BatchLayout& layout, Runtime& runtime,
                     const std::optional<Buffer>& results);

    BatchConfig config_;
    std::optional<std::int64_t> wave_bytes_;
    std::unique_ptr<ClipStage> converter_;
    OpenDevice host_{open_runtime({})};
    std::list<OpenDevice> gpus_;
};

}  // namespace sincline::detail
