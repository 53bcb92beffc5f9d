// A response, transformed and laid out for a live convolver.
#pragma once

#include <sincline/processor.hpp>

#include <atomic>
#include <memory>

#include "engine/chain/plan.hpp"
#include "engine/processors/convolve/clip_stage.hpp"
#include "engine/processors/convolve/kernels.hpp"
#include "engine/processors/convolve/live_layout.hpp"

namespace sincline::detail::live {

class ConvolvePlan final : public Plan {
public:
    /// [control] The response must fit the layout, once it is delayed to this latency.
    ConvolvePlan(const Response& response, std::shared_ptr<const Layout> layout, Frames latency);
    ~ConvolvePlan() override { delete tables_.load(); }

    /// [control] For a swap. Throws ConfigError if it does not fit.
    [[nodiscard]] std::shared_ptr<const ConvolvePlan> with(const Response& response) const;

    [[nodiscard]] const Kind& kind() const noexcept override { return convolve_kind; }
    [[nodiscard]] const Timing& timing() const noexcept override { return timing_; }
    [[nodiscard]] int outputs(int inputs) const override;
    [[nodiscard]] bool is_linear() const noexcept override { return true; }
    [[nodiscard]] const HostMemory& constants() const override { return tables().memory; }
    [[nodiscard]] std::size_t state_bytes(int inputs) const noexcept override;
    [[nodiscard]] Frames cycle_frames() const noexcept override;
    [[nodiscard]] Frames tail_frames() const noexcept override { return tail_; }
    [[nodiscard]] bool keeps_channels_alike() const noexcept override {
        return layout_->outputs == 1;
    }
    [[nodiscard]] std::vector<float> settle(std::vector<float> frame) const override;
    [[nodiscard]] FrameRange fade_for(Frames swap_start) const noexcept override;
    [[nodiscard]] const ClipStage* clip_stage() const noexcept override { return &clip_stage_; }
    void run_on_cpu(const StageIo& io, const StageState& state) const noexcept override;

    [[nodiscard]] const Layout& layout() const noexcept { return *layout_; }

    // In a device's copy of constants().
    [[nodiscard]] Weights head(const void* constants) const noexcept;
    [[nodiscard]] Weights weights(std::size_t level, const void* constants) const noexcept;
    [[nodiscard]] const float* twist(std::size_t level, const void* constants) const noexcept;

private:
    /// The head, and then each level. In bytes from the start of the constants.
    struct Section {
        std::size_t values = 0, terms = 0, rows = 0, twist = 0;
        std::uint32_t indices = 0;
    };

    /// A path's gain at 0 Hz.
    struct Gain {
        int input = 0, output = 0;
        double value = 0;
    };

    struct Tables {
        HostMemory memory;
        std::vector<Gain> gains;
    };

    /// [control] They are made at first use, since a batch never needs them.
    [[nodiscard]] const Tables& tables() const;
    [[nodiscard]] Tables make_tables() const;
    [[nodiscard]] const Level* level_of(std::size_t section) const noexcept {
        return section == 0 ? nullptr : &layout_->levels[section - 1];
    }
    [[nodiscard]] static Weights locate(const Section& section, const void* constants) noexcept;

    Response response_;
    ConvolveStage clip_stage_{response_};
    std::shared_ptr<const Layout> layout_;
    Timing timing_;
    Frames tail_;
    std::vector<Section> sections_;
    std::size_t table_bytes_ = 0;
    mutable std::atomic<const Tables*> tables_{nullptr};
};

}  // namespace sincline::detail::live
