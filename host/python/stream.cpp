// Resampler, from a NumPy array or bytes of any type to a new one of the same.
#include <sincline/resampler.hpp>
#include <sincline/sample_types.hpp>

#include <nanobind/stl/optional.h>

#include "host/python/packet_joiner.hpp"
#include "host/python/scratch.hpp"

namespace sincline::python {
namespace {

/// What Python has found out about a block, and so about all that are like it.
struct BlockFormat {
    SampleType in_type = SampleType::float32;
    SampleType out_type = SampleType::float32;
    bool channels_last = false;
    bool mono = false;
    bool is_packet = false;  ///< Whether it came as bytes.
    bool repeats = false;    ///< Whether blocks like it need nothing more of Python.
};

class BlockResampler {
public:
    BlockResampler(const ResampleSpec& spec, const ResamplerConfig& config, PacketJoiner& joiner)
        : resampler_{spec, config},
          joiner_{&joiner},
          channels_{config.channels},
          width_{channels_ * std::max<Frames>(spec.out_rate / spec.in_rate, 1)},
          most_samples_{config.backend == Backend::cpu ? usual_piece_samples : 1 << 22} {}

    /// Takes a block that Python has checked.
    nb::object push_as(nb::handle block, const BlockFormat& format) {
        const PlainArray input{block, format.channels_last, format.in_type};
        if (input.axes() == 0) throw nb::type_error("the block's samples cannot be read");
        format_ = format;
        axes_ = input.axes();
        rows_ = input.rows().rows;
        return push(input);
    }

    /// Takes a block that differs from the last only in its length. For any other it gives None.
    nb::object push_like_last(nb::handle block) {
        if (!format_.repeats) return nb::none();
        if (format_.is_packet) return push_packet(block);
        if (joiner_->held_bytes() > 0) return nb::none();
        const PlainArray input{block, format_.channels_last};
        const bool alike =
            input.holds(format_.in_type) && input.axes() == axes_ && input.rows().rows == rows_;
        return alike ? push(input) : nb::none();
    }

    /// Gives None if nothing is held.
    nb::object flush() {
        if (resampler_.held_frames() == 0) return nb::none();
        const PlainArray result = new_result(resampler_.held_frames());
        {
            const WithoutGil released;
            fill(result, 0, result.rows().frames,
                 [&](AudioView to) { return resampler_.flush(to); });
        }
        return result.object();
    }

    void reset() noexcept { resampler_.reset(); }
    void forget_format() noexcept { format_.repeats = false; }

    [[nodiscard]] Frames latency_frames() const noexcept { return resampler_.latency_frames(); }
    [[nodiscard]] std::int64_t bad_samples() const noexcept { return resampler_.bad_samples(); }

private:
    [[nodiscard]] PlainArray new_result(Frames frames) const {
        return {format_.out_type, channels_, frames, axes_ == 1 || format_.mono,
                format_.channels_last};
    }

    nb::object push(const PlainArray& input) {
        return convert(input, new_result(resampler_.output_frames_for(input.rows().frames)));
    }

    nb::object push_packet(nb::handle block) {
        const PlainArray packet{block};
        if (packet.axes() == 0) return nb::none();
        std::vector<std::byte> room;
        const PlainArray input{joiner_->whole_frames(packet.bytes(), room), format_.in_type, rows_};
        const PlainArray result{format_.out_type, channels_,
                                resampler_.output_frames_for(input.rows().frames)};
        joiner_->advance(packet.bytes());
        return convert(input, result);
    }

    nb::object convert(const PlainArray& input, const PlainArray& result) {
        if (const Frames frames = input.rows().frames; frames > 0) {
            const Interruptible released;
            Frames written = 0;
            const auto work = [&](Frames first, Frames count) {
                const ConstAudioView from =
                    decoded_.floats_of(input, format_.in_type, channels_, first, count);
                const Frames ready =
                    count == frames ? result.rows().frames : resampler_.output_frames_for(count);
                fill(result, written, ready,
                     [&](AudioView to) { return resampler_.push(from, to); });
                written += ready;
            };
            in_pieces(frames, std::max(width_, rows_), work, most_samples_);
        }
        return result.object();
    }

    /// Has `produce` write these frames of the result.
    template <class Produce>
    void fill(const PlainArray& result, Frames first, Frames count, Produce produce) {
        const ArrayView& to = result.rows();
        if (to.type == working_type(to.type))
            return check(produce(result.view().slice(first, count)));
        const AudioView floats = to_encode_.view(to.type, channels_, count);
        check(produce(floats));
        check({.status = encode_samples(floats, result.frame(first), to.type, to.row_stride,
                                        to.frame_stride)});
    }

    Resampler resampler_;
    PacketJoiner* joiner_;
    int channels_;
    Frames width_;         // samples of work for a frame of input
    Frames most_samples_;  // in a piece: a CPU wants the scratch in its cache, a GPU few launches
    BlockFormat format_;
    int axes_ = 1;
    std::int64_t rows_ = 1;
    Scratch decoded_, to_encode_;
};

/// Takes `bytes`.
nb::bytes whole_frames(const PacketJoiner& joiner, nb::handle packet) {
    std::vector<std::byte> room;
    const auto frames = joiner.whole_frames(PlainArray{packet}.bytes(), room);
    return nb::bytes{frames.data(), frames.size()};
}

}  // namespace

void bind_stream(nb::module_& module) {
    const nb::call_guard<WithoutGil> released;
    module.def("working_type", &working_type);
    nb::class_<BlockFormat>(module, "BlockFormat")
        .def(nb::init<SampleType, SampleType, bool, bool, bool, bool>());
    nb::class_<PacketJoiner>(module, "PacketJoiner")
        .def("__init__",
             [](PacketJoiner* self, SampleType type, std::size_t channels) {
                 new (self) PacketJoiner{sample_bytes(type), channels};
             })
        .def("whole_frames", &whole_frames)
        .def("advance", [](PacketJoiner& self,
                           nb::handle packet) { self.advance(PlainArray{packet}.bytes()); })
        .def("held_bytes", &PacketJoiner::held_bytes)
        .def("clear", &PacketJoiner::clear);
    nb::class_<BlockResampler>(module, "Resampler")
        .def(
            "__init__",
            [](BlockResampler* self, std::int64_t in_rate, std::int64_t out_rate, Quality quality,
               Phase phase, int channels, int place, std::optional<double> max_delay, bool steady,
               PacketJoiner& joiner) {
                const Location worker = location_of(place);
                new (self) BlockResampler{{in_rate, out_rate, quality, phase},
                                          {.channels = channels,
                                           .backend = worker.backend,
                                           .device = worker.device,
                                           .max_delay = max_delay,
                                           .steady = steady},
                                          joiner};
            },
            nb::arg{}, nb::arg{}, nb::arg{}, nb::arg{}, nb::arg{}, nb::arg{}, nb::arg{}.none(),
            nb::arg{}, nb::arg{}, nb::keep_alive<1, 10>(), released)
        .def("push_as", &BlockResampler::push_as)
        .def("push_like_last", &BlockResampler::push_like_last, nb::arg{}.none())
        .def("flush", &BlockResampler::flush)
        .def("reset", &BlockResampler::reset, released)
        .def("forget_format", &BlockResampler::forget_format)
        .def("latency_frames", &BlockResampler::latency_frames)
        .def("bad_samples", &BlockResampler::bad_samples);
}

}  // namespace sincline::python
