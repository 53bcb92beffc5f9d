// The stream around a sinc filter: when it takes input, where outputs fall, and how it ends.
#include <algorithm>
#include <cstring>

#include "compat/samplerate/converter.hpp"
#include "compat/samplerate/sinc_filter.hpp"

namespace sincline::samplerate {
namespace {

// Input that the history can take, over what its longest filter needs.
constexpr Frames least_spare = 4096;

template <class T>
class SincConverter final : public Converter {
public:
    SincConverter(const Design<T>& design, int channels, double least)
        : design_{design},
          least_{least},
          behind_{design.reach(std::min(least, 1.0))},
          history_{detail::ring_shape(channels, 2 * behind_ + least_spare, design.type)},
          memory_{history_.bytes()},
          filter_{design, channels},
          instants_(SincFilter<T>::most_outputs) {
        history_.data = memory_.data();
    }

    double process(Data& data, Ramp ramp) noexcept override {
        const Frames lookahead = design_.lookahead(std::min({ramp.ratio(), data.ratio, 1.0}));
        const auto out = AudioView::interleaved(data.out, history_.channels, data.out_frames);
        while (data.made < data.out_frames) {
            const Frames origin = stream_.next.frame;
            const Frames most = std::min(data.out_frames - data.made, std::ssize(instants_));
            Frames count = 0;
            do {
                count = place(count, most, origin, lookahead, data.made, ramp);
            } while (count < most && take(data, origin, lookahead));
            if (count == 0) break;
            filter_.compute({history_, origin, stream_.written}, std::span{instants_}.first(count),
                            out.slice(data.made, count), stream_.width);
            data.made += count;
        }
        return ramp.ratio();
    }

    void reset() noexcept override {
        silence(history_, {0, std::min(stream_.written, history_.capacity())});
        stream_ = {};
    }

    std::unique_ptr<Converter> clone() const override {
        auto copy = std::make_unique<SincConverter>(design_, history_.channels, least_);
        std::memcpy(copy->history_.data, history_.data, history_.bytes());
        copy->stream_ = stream_;
        return copy;
    }

private:
    struct Stream {
        Position next;       // of the next output
        Frames written = 0;  // silence after the end included
        Frames end = -1;     // of the input, once that is known
        double width = 0;    // for the filter
    };

    /// Adds the instants that the input allows to the first `count`, and returns the new count.
    Frames place(Frames count, Frames most, Frames origin, Frames lookahead, Frames made,
                 Ramp& callers_ramp) noexcept {
        // Copies, which can stay in registers.
        Ramp ramp = callers_ramp;
        Position next = stream_.next;
        const Frames limit = stream_.written - lookahead, end = stream_.end;
        Instant* instants = instants_.data();
        for (; count < most && next.frame < limit; ++count) {
            if (end >= 0 && is_past_end(next, ramp.step())) break;
            ramp.move_to(made + count);
            instants[count] = {static_cast<double>(next.frame - origin) + next.part,
                               std::min(ramp.ratio(), 1.0)};
            next.advance(ramp.step());
        }
        callers_ramp = ramp;
        stream_.next = next;
        return count;
    }

    /// libsamplerate's lengths: mono stops when an output's whole step no longer fits, and more
    /// channels go on while a smaller share of it does.
    [[nodiscard]] bool is_past_end(Position at, double step) const noexcept {
        const Frames channels = history_.channels;
        const double reached = static_cast<double>(at.frame * channels) + at.part + step;
        const auto end = static_cast<double>(stream_.end * channels);
        return channels == 1 ? reached > end : reached >= end;
    }

    /// Takes input only when an output waits for it, and then all that fits. False if none came.
    bool take(Data& data, Frames origin, Frames lookahead) noexcept {
        const Frames kept = stream_.written - origin + behind_ + SincFilter<T>::overhang;
        const Frames room = history_.capacity() - kept;
        const Frames offered = data.in_frames - data.used;
        if (stream_.end < 0 && offered == 0 && data.end_of_input != 0) {
            stream_.end = stream_.written;
        }
        const bool ended = stream_.end >= 0;
        const Frames count =
            std::min(room, ended ? stream_.end + lookahead - stream_.written : offered);
        if (count <= 0) return false;
        if (ended) {
            silence(history_, {stream_.written, stream_.written + count});
        } else {
            const float* in = data.in + data.used * history_.channels;
            write(history_, stream_.written,
                  ConstAudioView::interleaved(in, history_.channels, count));
            data.used += count;
        }
        stream_.written += count;
        return true;
    }

    const Design<T>& design_;
    double least_;
    Frames behind_;  // kept before the next output, as the ratio may fall at any time
    detail::Ring history_;
    detail::HostMemory memory_;
    SincFilter<T> filter_;
    std::vector<Instant> instants_;
    Stream stream_;
};

}  // namespace

std::unique_ptr<Converter> make_sinc_converter(int type, int channels, double least) {
    if (type == type::best) {
        return std::make_unique<SincConverter<double>>(best_design(), channels, least);
    }
    return std::make_unique<SincConverter<float>>(
        type == type::medium ? medium_design() : fastest_design(), channels, least);
}

}  // namespace sincline::samplerate
