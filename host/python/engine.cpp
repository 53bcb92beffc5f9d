// A chain of processors, which takes blocks on the host.
#include <sincline/engine.hpp>
#include <sincline/rig.hpp>

#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include "host/python/scratch.hpp"

namespace sincline::python {
namespace {

/// input(first, frames) gives each piece of the block.
template <class Pieces>
void process(Engine& self, Frames whole, int channels, Pieces input, AudioView to) {
    Frames written = 0;
    in_pieces(whole, std::max(channels, to.channels()), [&](Frames first, Frames frames) {
        const Progress step = self.process(input(first, frames), to.from(written));
        check(step);
        written += step.produced;
    });
}

/// The output in floats, if the block is a PlainArray of this form. Otherwise None.
nb::object push_plain(Engine& self, nb::handle block, SampleType type, bool takes_bytes, int axes,
                      int channels, bool channels_last, bool flat) {
    const auto input = PlainArray::block(block, channels_last, type, takes_bytes);
    const ArrayView& rows = input.rows();
    if (!input.holds(type) || input.axes() != axes || rows.rows != channels) return nb::none();
    const PlainArray result{working_type(type), self.output_channels(),
                            self.output_frames_for(rows.frames), flat, channels_last};
    {
        const Interruptible released;
        Scratch scratch;
        const auto piece = [&](Frames first, Frames frames) {
            return scratch.floats_of(input, type, channels, first, frames);
        };
        process(self, rows.frames, channels, piece, result.view());
    }
    return result.object();
}

}  // namespace

void bind_engine(nb::module_& module) {
    using namespace nb::literals;
    const nb::call_guard<Interruptible> released;
    nb::class_<Processor>(module, "Processor")
        .def_static(
            "convolver",
            [](const Response& response, Frames room, Frames latency_room) {
                return Processor::convolver(response, {room, latency_room});
            },
            released)
        .def("out_rate", &Processor::out_rate)
        .def("parameters", [](const Processor& self) {
            nb::list all;
            for (const Parameter& each : self.parameters())
                all.append(nb::make_tuple(each.name.c_str(), each.initial, each.least, each.most));
            return all;
        });
    nb::class_<Rig>(module, "Rig")
        .def(
            "__init__",
            [](Rig* self, std::int64_t rate, const AmpModel& model, Frames room,
               const std::optional<Response>& cabinet, Frames cabinet_room, Frames latency_room,
               Quality quality, Phase phase) {
                new (self) Rig{make_rig({.in_rate = rate,
                                         .model = model,
                                         .cabinet = cabinet,
                                         .quality = quality,
                                         .phase = phase,
                                         .amp_room = {room},
                                         .cabinet_room = {cabinet_room, latency_room}})};
            },
            "rate"_a, "model"_a, "room"_a, "cabinet"_a.none(), "cabinet_room"_a, "latency_room"_a,
            "quality"_a, "phase"_a, released)
        .def_ro("chain", &Rig::chain, nb::rv_policy::copy)
        .def_ro("amp", &Rig::amp)
        .def_ro("cabinet", &Rig::cabinet);
    module.attr("amp_room") = AmpRoom{}.receptive_frames;
    nb::class_<Engine>(module, "Engine")
        .def(
            "__init__",
            [](Engine* self, const std::vector<Processor>& chain, int channels, Frames block,
               int place) {
                const Location worker = location_of(place);
                new (self) Engine{chain,
                                  {.channels = channels,
                                   .block_frames = block,
                                   .backend = worker.backend,
                                   .device = worker.device,
                                   .direct_on_cpu = true}};
                self->set_offline(true);
            },
            released)
        .def(
            "process",
            [](Engine& self, const ConstBlock& in, const Block& out) {
                const ConstAudioView from = view_of(in);
                const auto piece = [&](Frames first, Frames frames) {
                    return from.slice(first, frames);
                };
                process(self, from.frames(), from.channels(), piece, view_of(out));
            },
            "block"_a.noconvert(), "out"_a.noconvert(), released)
        .def("push_plain", &push_plain, "block"_a.none(), "type"_a, "takes_bytes"_a, "axes"_a,
             "channels"_a, "channels_last"_a, "flat"_a)
        .def(
            "flush",
            [](Engine& self, const Block& out) {
                const AudioView to = view_of(out);
                Frames written = 0;
                in_pieces(to.frames(), to.channels(), [&](Frames, Frames frames) {
                    const Progress step = self.flush(to.slice(written, frames));
                    check(step);
                    written += step.produced;
                });
                return written;
            },
            "out"_a.noconvert(), released)
        .def("swap", nb::overload_cast<int, const Response&>(&Engine::swap), released)
        .def("swap", nb::overload_cast<int, const AmpModel&>(&Engine::swap), released)
        .def(
            "set_parameter",
            [](Engine& self, int processor, int parameter, float value, std::optional<Frames> frame,
               std::optional<Frames> glide) {
                const Status status =
                    self.set_parameter({processor, parameter, value, frame, glide});
                if (status != Status::ok) throw ConfigError{describe(status)};
            },
            "processor"_a, "parameter"_a, "value"_a, "frame"_a.none(), "glide_frames"_a.none())
        .def("reset", &Engine::reset, released)
        .def("output_frames_for", &Engine::output_frames_for)
        .def("output_channels", &Engine::output_channels)
        .def("tail_frames", &Engine::tail_frames)
        .def("latency_frames", &Engine::latency_frames)
        .def("bad_samples", [](const Engine& self) { return self.stats().bad_samples; })
        .def("stats", [](const Engine& self) {
            const EngineStats now = self.stats();
            return nb::make_tuple(now.on_time_chunks + now.rescued_chunks + now.lost_chunks,
                                  now.contended_chunks, now.device_failure);
        });
}

}  // namespace sincline::python
