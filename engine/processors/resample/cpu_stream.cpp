#include "engine/processors/resample/cpu_stream.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "engine/core/float_scope.hpp"
#include "engine/processors/resample/prototype.hpp"
#include "engine/processors/resample/stream_stages.hpp"

namespace sincline::detail {
namespace {

/// Stage i reads buffer i and writes the next. Positions count from the last whole period of the
/// ratio before the restart.
template <class T, class Stage, std::size_t Count>
class StagedStream final : public CpuStream {
public:
    StagedStream(std::array<Stage, Count> stages, Ratio ratio, Frames lookahead, int channels)
        : stages_{std::move(stages)},
          ratio_{ratio},
          lookahead_{lookahead},
          // The buffers should stay in the cache beside the taps.
          step_{std::clamp<Frames>(ratio.inverse().floor(768), 1,
                                   std::clamp(4096 / channels, 128, 512))} {
        Frames growth = step_;
        for (std::size_t i = 0; i < Count; ++i) {
            const PieceSize piece = stages_[i].size();
            buffers_[i] = {channels, piece.reads + piece.overrun, growth + piece.overrun};
            growth = piece.ratio.ceil(growth) + 2 * piece.writes;
        }
        buffers_[Count] = {channels, ratio.ceil(lookahead + 1) + 1, growth};
    }

    void restart(Frames position) noexcept override {
        input_ = position % ratio_.down;
        output_ = ratio_.ceil(input_);
        Frames heard = input_;
        for (std::size_t i = 0; i < Count; ++i) {
            stages_[i].restart(heard);
            buffers_[i].restart(stages_[i].reading(), heard);
            heard = stages_[i].done();
        }
        buffers_[Count].restart(heard, heard);
    }

    std::int64_t run(const ConstAudioView* in, Frames frames, const AudioView& out,
                     Frames outputs) noexcept override {
        std::int64_t bad = 0;
        Progress done;
        do {
            const Frames take = std::min(frames - done.consumed, step_);
            buffers_[0].trim(stages_[0].reading(), input_);
            const Planes<T> room = buffers_[0].planes({input_, input_ + take});
            if (in) {
                bad += read_checked(*in, done.consumed, room);
            } else {
                fill_silence(room.view());
            }
            input_ += take;
            done.consumed += take;
            Frames give = outputs - done.produced;
            if (done.consumed < frames) {
                give = std::clamp<Frames>(ratio_.ceil(input_ - lookahead_) - output_, 0, give);
            }
            compute(give);
            write_planes(buffers_[Count].planes({output_, output_ + give}), out, done.produced);
            output_ += give;
            done.produced += give;
        } while (done.consumed < frames);
        return bad;
    }

private:
    void compute(Frames wanted) noexcept {
        // Many calls only move samples, and a FloatScope would be a good part of their time.
        if (input_ < stages_[0].waiting() && output_ + wanted <= stages_.back().done()) return;
        const FloatScope float_scope;
        Frames end = input_;
        for (std::size_t i = 0; i < Count; ++i) {
            buffers_[i + 1].trim(i + 1 < Count ? stages_[i + 1].reading() : output_,
                                 stages_[i].done());
            stages_[i].run(buffers_[i], end, buffers_[i + 1]);
            end = stages_[i].done();
        }
        if constexpr (requires { &Stage::run_early; }) {
            if (wanted > 0) reach<Count - 1>(output_ + wanted);
        }
    }

    /// Makes a stage's output right up to `end`, where the lookahead is too short for whole pieces.
    template <std::size_t Index>
    void reach(Frames end) noexcept {
        Stage& stage = stages_[Index];
        if (end <= stage.done()) return;
        if constexpr (Index > 0) {
            const Frames needed = stage.input_end(end);
            reach<Index - 1>(needed);
            stage.run(buffers_[Index], needed, buffers_[Index + 1]);
        }
        if (end > stage.done()) stage.run_early(buffers_[Index], buffers_[Index + 1]);
    }

    std::array<Stage, Count> stages_;
    std::array<StreamBuffer<T>, Count + 1> buffers_;
    Ratio ratio_;
    Frames lookahead_, step_;
    Frames input_ = 0, output_ = 0;
};

}  // namespace

std::unique_ptr<CpuStream> CpuStream::of(const ResampleSpec& spec, const StreamLayout& layout,
                                         int channels) {
    const Ratio ratio = Ratio::of_rates(spec.in_rate, spec.out_rate);
    return with_type(working_type(spec.quality), [&]<class T>(T) -> std::unique_ptr<CpuStream> {
        const auto stream = [&]<class Stage, std::size_t Count>(std::array<Stage, Count> stages) {
            return std::make_unique<StagedStream<T, Stage, Count>>(std::move(stages), ratio,
                                                                   layout.lookahead, channels);
        };
        const auto tiles = [&](std::size_t i) {
            return TileStage<T>{
                {spec.quality, spec.phase}, layout.tiles[i], layout.bridge, channels};
        };
        if (layout.blocks) return stream(std::array{BlockStage<T>{*layout.blocks, ratio}});
        if (layout.tiles.size() == 2) return stream(std::array{tiles(0), tiles(1)});
        if (layout.tiles.size() == 1) return stream(std::array{tiles(0)});
        return nullptr;
    });
}

}  // namespace sincline::detail
