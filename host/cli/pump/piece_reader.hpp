// Reads a file once, and cuts it into pieces that overlap.
#pragma once

#include "host/cli/pump/piece_plan.hpp"

#include <deque>

namespace sincline::host {

/// Samples that are not cleared, so that memory which a short file never reaches costs nothing.
class SampleBuffer {
public:
    SampleBuffer(int channels, Frames frames)
        : channels_{channels},
          data_{std::make_unique_for_overwrite<double[]>(
              static_cast<std::size_t>(channels * frames))} {}

    /// The frames from `first` up to `last`.
    [[nodiscard]] std::span<double> span(Frames first, Frames last) const {
        return {data_.get() + first * channels_, data_.get() + last * channels_};
    }

private:
    int channels_;
    std::unique_ptr<double[]> data_;
};

/// For one thread at a time.
class PieceReader {
public:
    PieceReader(AudioReader& reader, const PieceRunner& runner)
        : reader_{reader}, runner_{runner} {}

    /// The pieces from here on follow this plan, with a buffer for each of its threads.
    void follow(const PiecePlan& plan);

    /// It lies in that thread's buffer. There is none at the end, or after an error.
    [[nodiscard]] std::optional<Piece> next(int thread);

    [[nodiscard]] bool is_over() const noexcept { return is_over_; }

    /// The output that has been handed out.
    [[nodiscard]] Frames done_frames() const noexcept { return done_; }

    /// Whether the next piece would need input that has been let go, as after a change of device.
    [[nodiscard]] bool lacks_history() const;

private:
    [[nodiscard]] std::optional<Piece> cut(const SampleBuffer& buffer);
    void read_into(std::span<double> room);
    [[nodiscard]] Frames clip_frames() const;
    [[nodiscard]] bool has_given_all() const;
    [[nodiscard]] Frames kept_frames() const;
    [[nodiscard]] Frames ready_frames() const;

    AudioReader& reader_;
    const PieceRunner& runner_;
    PiecePlan plan_;
    std::deque<SampleBuffer> buffers_;
    std::span<const double> held_;  // In one of them. It ends where the reader stands.
    Frames done_ = 0;
    bool ended_ = false;  // Of the input.
    bool is_over_ = false;
};

}  // namespace sincline::host
