#include "host/cli/pump/piece_reader.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace sincline::host {

void PieceReader::follow(const PiecePlan& plan) {
    const Frames held_frames = std::ssize(held_) / runner_.frame_bytes();
    plan_ = plan;
    plan_.input_frames = std::max(plan.input_frames, held_frames);
    std::deque<SampleBuffer> buffers;
    for (int thread = 0; thread < plan.threads; ++thread) {
        buffers.emplace_back(runner_.chain().type(), reader_.info().channels, plan_.input_frames);
    }
    const std::span moved = buffers.front().span(0, held_frames);
    std::ranges::copy(held_, moved.begin());
    held_ = moved;
    buffers_ = std::move(buffers);
}

std::optional<Piece> PieceReader::next(int thread) {
    if (is_over_ || has_outgrown_plan()) return {};
    is_over_ = true;
    const std::optional<Piece> piece = cut(buffers_[thread]);
    is_over_ = !piece;
    return piece;
}

bool PieceReader::lacks_history() const {
    return !has_given_all() && kept_frames() * runner_.frame_bytes() > std::ssize(held_);
}

std::optional<Piece> PieceReader::cut(const SampleBuffer& buffer) {
    if (has_given_all()) {
        // A Length can be complete before the reader has seen the end, and given its warnings.
        while (!ended_) read_into(buffer.span(0, plan_.input_frames));
        return {};
    }
    const Frames first = reader_.position() - kept_frames();
    const std::span kept =
        held_.last(static_cast<std::size_t>((reader_.position() - first) * runner_.frame_bytes()));
    if (!kept.empty()) std::memmove(buffer.span(0, 0).data(), kept.data(), kept.size_bytes());

    Frames ready = 0;
    do {
        read_into(buffer.span(reader_.position() - first, plan_.input_frames));
        ready = ready_frames();
    } while (ready == 0 && !ended_ && reader_.position() - first < plan_.input_frames);
    if (ready == 0 && ended_) return {};
    if (ready == 0) throw Error{"the filter needs more input than was planned"};

    held_ = buffer.span(0, reader_.position() - first);
    done_ += ready;
    return Piece{held_, {first, clip_frames()}, {done_ - ready, ready}};
}

void PieceReader::read_into(std::span<std::byte> room) {
    if (room.empty() || ended_) return;
    const Frames frames = std::ssize(room) / runner_.frame_bytes();
    const auto samples = static_cast<std::size_t>(frames * reader_.info().channels);
    if (runner_.chain().type() == SampleType::float32) {
        ended_ = read_as_floats({reinterpret_cast<float*>(room.data()), samples}) < frames;
        return;
    }
    const std::span doubles{reinterpret_cast<double*>(room.data()), samples};
    // What a pipe has is passed on at once, unless a short piece would cost as much as a long one.
    if (reader_.is_streaming() && !runner_.chain().has_long_pieces()) {
        ended_ = reader_.read_some(doubles) == 0;
    } else {
        ended_ = reader_.read(doubles) < frames;
    }
}

/// A few at a time, so that the doubles stay in the cache.
Frames PieceReader::read_as_floats(std::span<float> room) {
    const std::size_t channels = reader_.info().channels;
    doubles_.resize(std::min((1 << 16) / channels * channels, room.size()));
    std::size_t filled = 0;
    for (bool more = true; more && filled < room.size();) {
        const std::span part =
            std::span{doubles_}.first(std::min(doubles_.size(), room.size() - filled));
        const std::size_t count = reader_.read(part) * channels;
        std::ranges::copy(part.first(count), room.subspan(filled).begin());
        filled += count;
        more = count == part.size();
    }
    return static_cast<Frames>(filled / channels);
}

Frames PieceReader::clip_frames() const {
    if (runner_.chain().is_stretched()) return plan_.clip_frames;
    return reader_.position() + (ended_ ? 0 : plan_.clip_frames);
}

bool PieceReader::has_given_all() const {
    return done_ == runner_.chain().output_frames(clip_frames());
}

bool PieceReader::has_outgrown_plan() const {
    return runner_.has_state() && !ended_ &&
           runner_.input_needed({done_, 1}, clip_frames()).frames > plan_.reach;
}

/// How much of the input so far the next piece needs.
Frames PieceReader::kept_frames() const {
    const Frames first = runner_.input_needed({done_, 1}, clip_frames()).first;
    return std::max<Frames>(reader_.position() - first, 0);
}

/// The most output that the input so far gives.
Frames PieceReader::ready_frames() const {
    const Frames clip = clip_frames();
    Frames high = std::min(runner_.chain().output_frames(clip) - done_, plan_.output_frames);
    Frames low = ended_ ? high : 0;
    while (low < high) {
        const Frames middle = (low + high + 1) / 2;
        if (end_of(runner_.input_needed({done_, middle}, clip)) <= reader_.position()) {
            low = middle;
        } else {
            high = middle - 1;
        }
    }
    return low;
}

}  // namespace sincline::host
