// The stages of a CpuStream, and the buffers between them.
#pragma once

#include <algorithm>
#include <cstring>

#include "engine/core/copy_samples.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/processors/resample/block_runner.hpp"
#include "engine/processors/resample/tile_kernels.hpp"

namespace sincline::detail {

/// A signal's recent frames, each channel's in one run, so that no kernel has to wrap.
template <class T>
class StreamBuffer {
public:
    StreamBuffer() = default;

    /// [control] It keeps up to `kept` frames, and `ahead` more may be touched after each trim().
    StreamBuffer(int channels, Frames kept, Frames ahead)
        : channels_{channels},
          slack_{std::clamp(2048 / channels, 32, 512)},
          last_end_{kept + slack_},
          // An odd number of cache lines keeps the channels out of each other's sets.
          stride_{round_up(last_end_ + ahead, 2 * Aligned<T>::line) + Frames{Aligned<T>::line}},
          memory_{channels * stride_ * sizeof(T)} {}

    [[nodiscard]] int channels() const noexcept { return channels_; }
    [[nodiscard]] Frames stride() const noexcept { return stride_; }
    [[nodiscard]] T* at(Frames frame) const noexcept { return memory_.as<T>() + (frame - first_); }

    [[nodiscard]] Planes<T> planes(FrameRange frames) const noexcept {
        return {at(frames.begin), stride_, frames.size(), channels_};
    }

    [[nodiscard]] ClipSpan span(FrameRange frames) const noexcept {
        return {at(frames.begin), frames, stride_, 1,
                sizeof(T) == sizeof(float) ? SampleType::float32 : SampleType::float64};
    }

    /// It then holds silence from `begin` to `end`, where writing goes on.
    void restart(Frames begin, Frames end) noexcept {
        first_ = std::min(begin, end);
        for (int c = 0; c < channels_; ++c)
            std::fill_n(at(first_) + c * stride_, end - first_, T{0});
    }

    /// Makes room after `end`. Nothing before `begin` will be read again.
    void trim(Frames begin, Frames end) noexcept {
        begin = std::min(begin, end);
        // Moving a little early keeps to the cache lines that are in use.
        if (end - first_ <= last_end_ && begin - first_ < std::max(slack_, end - begin)) return;
        for (int c = 0; c < channels_; ++c) {
            std::memmove(at(first_) + c * stride_, at(begin) + c * stride_,
                         (end - begin) * sizeof(T));
        }
        first_ = begin;
    }

private:
    int channels_ = 0;
    Frames slack_ = 0, last_end_ = 0, stride_ = 0;
    HostMemory memory_;  // Kernels multiply what has not been written by zero, so it is all finite.
    Frames first_ = 0;
};

/// A stage works in pieces at fixed positions, so that no cut of the stream changes a bit.
struct PieceSize {
    Ratio ratio;
    Frames reads = 0, writes = 0;  ///< The most frames that one piece touches.
    Frames overrun = 0;            ///< How far it may read past the input that has come.
};

template <class T>
class TileStage {
public:
    /// [control]
    TileStage(ClipFilter filter, const TileLayout& layout, const BridgeShape& bridge, int channels)
        : table_{TileTable<T>::of(filter, layout, bridge)},
          state_(layout.partitions > 0 ? channels * Partitioned::state(layout.partitions) : 0) {}

    [[nodiscard]] PieceSize size() const noexcept {
        const TileLayout& layout = table_->layout;
        if (layout.partitions > 0) {
            const Frames reads = table_->grid.step.quotient;
            return {layout.ratio, reads, layout.width, reads};
        }
        const Frames reads = Frames{layout.rows} * layout.depth;
        return {layout.ratio, reads, layout.room() + layout.lanes,
                reads - layout.behind - layout.ahead + 1};
    }

    /// Where the next piece's input begins and ends, and its output begins.
    [[nodiscard]] Frames reading() const noexcept { return table_->grid.begin(next_); }
    [[nodiscard]] Frames waiting() const noexcept { return table_->grid.end(next_); }
    [[nodiscard]] Frames done() const noexcept { return done_; }

    [[nodiscard]] Frames input_end(Frames output_end) const noexcept {
        return table_->layout.ratio.inverse().floor(output_end - 1) + table_->layout.ahead + 1;
    }

    /// Goes to the first piece that input from `heard` on reaches.
    void restart(Frames heard) noexcept {
        const TileLayout& layout = table_->layout;
        const Frames tile = divide(layout.ratio.ceil(heard - layout.ahead), layout.width).quotient;
        done_ = tile * layout.width;
        const auto [frame, part] = layout.ratio.inverse().scale(done_);
        next_ = {frame, part, static_cast<int>(divide(tile, layout.period).remainder)};
        std::fill_n(state_.data(), state_.size(), T{0});
    }

    /// Computes each piece whose input has come.
    void run(const StreamBuffer<T>& in, Frames input_end, const StreamBuffer<T>& out) noexcept {
        const TileGrid grid = table_->grid;
        TilePlace place = next_;
        int tiles = 0;
        for (; grid.end(place) <= input_end; grid.advance(place)) ++tiles;
        if (tiles == 0) return;
        compute(in, out, tiles, true);
        count_ += tiles;
        done_ += Frames{tiles} * table_->layout.width;
        next_ = place;
    }

    /// Computes the next piece, which run() will do again. Outputs whose input has come are right.
    void run_early(const StreamBuffer<T>& in, const StreamBuffer<T>& out) noexcept {
        compute(in, out, 1, false);
    }

private:
    void compute(const StreamBuffer<T>& in, const StreamBuffer<T>& out, int tiles,
                 bool whole) noexcept {
        kernel_(*table_, {in.at(reading()),
                          out.at(done_),
                          in.stride(),
                          out.stride(),
                          in.channels(),
                          {0, next_.part, next_.phase},
                          tiles,
                          whole,
                          count_,
                          state_.data()});
    }

    std::shared_ptr<const TileTable<T>> table_;
    TileKernel<T> kernel_ = tile_kernel<T>();
    Aligned<T> state_;
    unsigned count_ = 0;
    Frames done_ = 0;
    TilePlace next_;
};

/// As TileStage. Its lookahead covers a whole block, so it never has to run early.
template <class T>
class BlockStage {
public:
    /// [control]
    BlockStage(const BlockLayout& layout, Ratio ratio) : layout_{layout}, ratio_{ratio} {
        runner_.prepare(layout.shape());
    }

    [[nodiscard]] PieceSize size() const noexcept {
        return {ratio_, layout_.input({0, 1}).size(), layout_.first_output(2) + 1};
    }

    [[nodiscard]] Frames reading() const noexcept { return input_.begin; }
    [[nodiscard]] Frames waiting() const noexcept { return input_.end; }
    [[nodiscard]] Frames done() const noexcept { return output_.begin; }

    void restart(Frames heard) noexcept {
        const Frames output = ratio_.ceil(heard);
        go_to(layout_.blocks({output, output + 1}).begin);
    }

    void run(const StreamBuffer<T>& in, Frames input_end, const StreamBuffer<T>& out) noexcept {
        for (; input_.end <= input_end; go_to(block_ + 1)) {
            const ClipJob job{.in = in.span(input_), .out = out.span(output_), .ratio = {}};
            for (int c = 0; c < in.channels(); ++c) runner_.run(job, layout_, c, block_);
        }
    }

private:
    void go_to(Frames block) noexcept {
        block_ = block;
        input_ = layout_.input({block, block + 1});
        output_ = {layout_.first_output(2 * block), layout_.first_output(2 * block + 2)};
    }

    BlockLayout layout_;
    Ratio ratio_;
    BlockRunner<T> runner_;
    Frames block_ = 0;
    FrameRange input_, output_;
};

}  // namespace sincline::detail
