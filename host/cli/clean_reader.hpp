// A file's audio as a filter should see it: finite, and with just the channels that are wanted.
#pragma once

#include "host/cli/input_options.hpp"

namespace sincline::host {

/// Its warnings include those of the reader inside it.
class CleanReader final : public AudioReader {
public:
    /// With `frames`, it is an error if any other number comes. Samples beyond `largest` count as
    /// NaN.
    CleanReader(std::unique_ptr<AudioReader> source, const InputOptions& options,
                std::optional<Frames> frames, double largest = max_sample);

    [[nodiscard]] bool is_streaming() const noexcept override { return source_->is_streaming(); }
    [[nodiscard]] bool has_sure_length() const noexcept override {
        return source_->has_sure_length();
    }
    [[nodiscard]] bool mixes() const noexcept { return std::ssize(picked_) > info().channels; }

private:
    Frames decode(std::span<double> samples) override;
    Frames read_finite(std::span<double> samples);
    Frames read_picked(std::span<double> samples);
    void mix(std::span<double> samples);
    void refuse_cancelling() const;

    std::unique_ptr<AudioReader> source_;
    std::optional<Frames> counted_frames_;
    double largest_;
    std::vector<int> picked_;  // Empty if all channels pass as they are.
    std::vector<double> unmixed_;
    // Of some of the frames that were mixed.
    double channel_energy_ = 0;
    double mix_energy_ = 0;
    std::int64_t measured_frames_ = 0;
    std::int64_t bad_samples_ = 0;
};

}  // namespace sincline::host
