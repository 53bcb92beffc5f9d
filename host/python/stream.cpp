// Resampler, on host arrays of shape (channels, frames).
#include <sincline/resampler.hpp>

#include "host/python/bindings.hpp"

namespace sincline::python {
namespace {

using Block = nb::ndarray<nb::ndim<2>, nb::device::cpu>;
using ConstBlock = nb::ndarray<nb::ndim<2>, nb::device::cpu, nb::ro>;

template <class View, class Float, class Double, class Samples>
View view_of(const Samples& block) {
    const auto strided = [&](auto* samples) {
        return View::strided(samples, static_cast<int>(block.shape(0)), block.shape_ptr()[1],
                             block.stride(0), block.stride(1));
    };
    if (block.dtype() == nb::dtype<float>()) return strided(static_cast<Float*>(block.data()));
    if (block.dtype() == nb::dtype<double>()) return strided(static_cast<Double*>(block.data()));
    throw nb::type_error("a stream works in float32 or float64");
}

void check(const Progress& progress) {
    if (progress.status != Status::ok) throw ConfigError{describe(progress.status)};
}

void push(Resampler& self, const ConstBlock& in, const Block& out) {
    check(self.push(view_of<ConstAudioView, const float, const double>(in),
                    view_of<AudioView, float, double>(out)));
}

void flush(Resampler& self, const Block& out) {
    check(self.flush(view_of<AudioView, float, double>(out)));
}

}  // namespace

void bind_stream(nb::module_& module) {
    using namespace nb::literals;
    const nb::call_guard<nb::gil_scoped_release> released;
    nb::class_<Resampler>(module, "Resampler")
        .def(
            "__init__",
            [](Resampler* self, std::int64_t in_rate, std::int64_t out_rate, Quality quality,
               Phase phase, int channels, int place) {
                const Location worker = location_of(place);
                new (self) Resampler{{in_rate, out_rate, quality, phase},
                                     {channels, worker.backend, worker.device}};
            },
            released)
        .def("push", &push, "block"_a.noconvert(), "out"_a.noconvert(), released)
        .def("flush", &flush, "out"_a.noconvert(), released)
        .def("reset", &Resampler::reset, released)
        .def("output_frames_for", &Resampler::output_frames_for)
        .def("held_frames", &Resampler::held_frames)
        .def("latency_frames", &Resampler::latency_frames)
        .def("bad_samples", &Resampler::bad_samples);
}

}  // namespace sincline::python
