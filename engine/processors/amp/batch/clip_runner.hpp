// Takes clips to their models' rates and devices, through the models, and back. They go in waves,
// so that the memory between those steps is bounded, and the data may outsize a GPU.
#pragma once

#include <memory>
#include <vector>

#include "engine/core/ratio.hpp"
#include "engine/processors/amp/clip_job.hpp"
#include "engine/run/clips/host_pipe.hpp"

namespace sincline::detail::amp {

/// All [control].
class ClipRunner {
public:
    struct Route {
        Location input;
        Location result;
        ClipFilter filter;
        int threads = 1;
        StreamHandle stream = nullptr;
        std::int64_t wave_bytes = 0;
    };

    /// `worker` resamples and moves audio, through its `pipe`. `player` runs the models, and is the
    /// same or the CPU.
    ClipRunner(std::shared_ptr<Runtime> worker, HostPipe& pipe, std::shared_ptr<Runtime> player,
               const Route& route);

    /// The job's input is a whole clip, and `ratio` leads from its rate to the model's.
    void add(ClipJob job, Ratio ratio);

    /// On return, the host's side is done with.
    void finish();

private:
    /// Some of a clip's instances and output, and the frames that each step needs for that.
    struct Part {
        ClipJob job;
        Ratio ratio;
        FrameRange sounding;  ///< At the model's rate: the clip, and its filters' ringing.
        FrameRange fed{};     ///< Into the model.
        FrameRange played{};  ///< Out of the model.

        [[nodiscard]] bool resamples() const noexcept { return ratio.up != ratio.down; }
        [[nodiscard]] std::int64_t inputs() const noexcept;
        [[nodiscard]] std::int64_t outputs() const noexcept;
    };

    [[nodiscard]] Part cut(Part part, std::int64_t first, std::int64_t instances,
                           FrameRange output) const;
    [[nodiscard]] std::int64_t bytes_for(const Part& part) const;
    void take(const Part& part);
    void carry(const std::vector<detail::ClipJob>& jobs, Location from, Location to);

    std::shared_ptr<Runtime> worker_;
    HostPipe& pipe_;
    std::shared_ptr<Runtime> player_;
    Route route_;
    std::vector<Part> wave_;
    std::int64_t wave_bytes_ = 0;
};

}  // namespace sincline::detail::amp
