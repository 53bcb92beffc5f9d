// Mel recipes. Their features come from a chain.
#include <sincline/mel.hpp>

#include <nanobind/stl/vector.h>

#include "host/python/bindings.hpp"

namespace sincline::python {

void bind_mel(nb::module_& module) {
    nb::enum_<MelStyle>(module, "MelStyle")
        .value("vocoder", MelStyle::vocoder)
        .value("whisper", MelStyle::whisper)
        .value("kaldi", MelStyle::kaldi);
    nb::class_<MelRecipe>(module, "MelRecipe")
        .def(nb::init<std::int64_t, int, int, int, int, int, double, double, double, MelStyle>())
        .def_static("of", &MelRecipe::of)
        .def("fields",
             [](const MelRecipe& r) {
                 return nb::make_tuple(r.sample_rate, r.bands, r.hop, r.offset, r.window,
                                       r.fft_size, r.low_hz, r.high_hz, r.floor, r.style);
             })
        .def("frames", &mel_frames)
        .def("window", &mel_window)
        .def("filters", &mel_filters);
}

}  // namespace sincline::python
