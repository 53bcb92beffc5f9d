// Reads a file once, and cuts it into pieces that overlap.
#pragma once

#include "host/cli/pump/piece_plan.hpp"

#include <deque>

namespace sincline::host {

/// Samples that are not cleared, so that memory which a short file never reaches costs nothing.
class SampleBuffer {
public:
    SampleBuffer(SampleType type, int channels, Frames frames)
        : frame_bytes_{channels * static_cast<Frames>(sample_bytes(type))},
          data_{std::make_unique_for_overwrite<std::byte[]>(
              static_cast<std::size_t>(frame_bytes_ * frames))} {}

    /// The frames from `first` up to `last`.
    [[nodiscard]] std::span<std::byte> span(Frames first, Frames last) const {
        return {data_.get() + first * frame_bytes_, data_.get() + last * frame_bytes_};
    }

private:
    Frames frame_bytes_;
    std::unique_ptr<std::byte[]> data_;
};

/// For one thread at a time.
class PieceReader {
public:
    PieceReader(AudioReader& reader, const PieceRunner& runner)
        : reader_{reader}, runner_{runner} {}

    /// The pieces from here on follow this plan, with a buffer for each of its threads.
    void follow(const PiecePlan& plan);

    /// It lies in that thread's buffer. There is none at the end, after an error, or once the
    /// plan has been outgrown.
    [[nodiscard]] std::optional<Piece> next(int thread);

    [[nodiscard]] bool is_over() const noexcept { return is_over_; }

    /// The output that has been handed out.
    [[nodiscard]] Frames done_frames() const noexcept { return done_; }

    /// Whether the next piece would need input that has been let go, as after a change of device.
    [[nodiscard]] bool lacks_history() const;

private:
    [[nodiscard]] std::optional<Piece> cut(const SampleBuffer& buffer);
    void read_into(std::span<std::byte> room);
    [[nodiscard]] Frames read_as_floats(std::span<float> room);
    [[nodiscard]] Frames clip_frames() const;
    [[nodiscard]] bool has_given_all() const;
    [[nodiscard]] bool has_outgrown_plan() const;
    [[nodiscard]] Frames kept_frames() const;
    [[nodiscard]] Frames ready_frames() const;

    AudioReader& reader_;
    const PieceRunner& runner_;
    PiecePlan plan_;
    std::deque<SampleBuffer> buffers_;
    std::span<const std::byte> held_;  // In one of them. It ends where the reader stands.
    std::vector<double> doubles_;      // On their way to floats.
    Frames done_ = 0;
    bool ended_ = false;  // Of the input.
    bool is_over_ = false;
};

}  // namespace sincline::host
